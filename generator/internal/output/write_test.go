package output

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(content)
		return err
	}))
	return found
}

// refused applies changes to three files, of which the last is made to fail, and holds that nothing changed.
func refused(t *testing.T, dir string, last []byte, sabotage func(), want string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, "kept"), []byte("old"), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "stale"), []byte("stale"), 0o644))
	must(t, os.Mkdir(filepath.Join(dir, "z"), 0o755))
	changes, err := Changes(dir, map[string][]byte{"kept": []byte("new"), "stale": nil, "made/here": {}, "z/last": last})
	must(t, err)
	sabotage()
	before := contents(t, dir)
	if err := Apply(dir, changes); err == nil || !strings.Contains(err.Error(), "z/last: "+want) || !strings.Contains(err.Error(), "nothing was changed") {
		t.Errorf("got %v, want %s", err, want)
	}
	if diff := cmp.Diff(before, contents(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestAFailedMoveIsUndone(t *testing.T) {
	dir := t.TempDir()
	refused(t, dir, []byte("x"), func() { must(t, os.MkdirAll(filepath.Join(dir, "z/last/in-the-way"), 0o755)) }, "")
}

func TestAFullDiskChangesNothing(t *testing.T) {
	// A cap on file size fails a write part of the way through, as a full disk does, and needs no root.
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	refused(t, t.TempDir(), make([]byte, 2<<20), func() {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	}, "file too large")
}

func TestAReadOnlyFolderChangesNothing(t *testing.T) {
	if os.Geteuid() == 0 { // root may write anywhere
		const nobody = 65534
		must(t, syscall.Seteuid(nobody))
		defer func() { must(t, syscall.Seteuid(0)) }()
	}
	dir, err := os.MkdirTemp("/tmp", "prowgrid-test-")
	must(t, err)
	defer os.RemoveAll(dir)
	refused(t, dir, []byte("x"), func() { must(t, os.Chmod(filepath.Join(dir, "z"), 0o555)) }, "permission denied")
}

func TestALinkAndItsModeSurvive(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "target"), []byte("old"), 0o600))
	must(t, os.Symlink("target", filepath.Join(dir, "link")))
	changes, err := Changes(dir, map[string][]byte{"link": []byte("new")})
	must(t, err)
	must(t, Apply(dir, changes))
	info, err := os.Stat(filepath.Join(dir, "target"))
	must(t, err)
	if got := contents(t, dir); got["target"] != "new" || len(got) != 3 || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v with mode %v", got, info.Mode())
	}
}

func TestLockKeepsASecondCommandOut(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Lock(t.Context(), dir)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), lockPatience/1000)
	defer cancel()
	if _, err := Lock(ctx, dir); err == nil {
		t.Fatal("the lock was taken twice")
	}
	unlock()
	unlock, err = Lock(t.Context(), dir)
	must(t, err)
	unlock()
}
