package output

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const filesInWrite = 12

// version writes every file anew, removes the last version's marker, and makes a folder for its own.
func version(n int) map[string][]byte {
	wanted := map[string][]byte{fmt.Sprintf("v%d/marker", n-1): nil, fmt.Sprintf("v%d/marker", n): {}}
	for i := range filesInWrite {
		wanted[fmt.Sprintf("files/%d", i)] = []byte(strconv.Itoa(n))
	}
	return wanted
}

func writeVersion(t *testing.T, dir string, n int) {
	changes, err := Changes(dir, version(n))
	must(t, err)
	must(t, Apply(dir, changes))
}

func versionOnDisk(t *testing.T, dir string) int {
	n, err := strconv.Atoi(contents(t, dir)["files/0"])
	must(t, err)
	return n
}

func TestAKillAtAnyTimeIsFinishedOrUndone(t *testing.T) {
	const variable = "PROWGRID_TEST_WRITE_UNTIL_KILLED"
	if dir := os.Getenv(variable); dir != "" {
		first := versionOnDisk(t, dir) + 1
		for n := first; n < first+1000; n++ {
			writeVersion(t, dir, n)
		}
		return
	}
	dir := t.TempDir()
	writeVersion(t, dir, 1)
	killedIn := map[string]int{}
	for round := 0; killedIn[stagingJournal] < 3 || killedIn[movingJournal] < 3; round++ {
		if round == 300 {
			t.Fatalf("too few kills fell inside a write: %v", killedIn)
		}
		phase := stagingJournal
		if killedIn[phase] >= 3 {
			phase = movingJournal
		}
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), variable+"="+dir)
		must(t, writer.Start())
		for deadline := time.Now().Add(time.Minute); !exists(dir, phase) && time.Now().Before(deadline); {
			runtime.Gosched()
		}
		must(t, writer.Process.Kill())
		_ = writer.Wait()
		if exists(dir, phase) {
			killedIn[phase]++
		}

		unlock, err := Lock(t.Context(), dir)
		must(t, err)
		unlock()
		if left, err := Changes(dir, version(versionOnDisk(t, dir))); err != nil || len(left) > 0 {
			t.Fatalf("the files are of two versions: %v, %v", contents(t, dir), err)
		}
		for name := range contents(t, dir) {
			if strings.Contains(name, ".prowgrid") {
				t.Fatalf("%s is left", name)
			}
		}
	}
}

// exists does not use os.Stat, each call of which go test writes to its log.
func exists(dir, name string) bool { return syscall.Access(filepath.Join(dir, name), 0) == nil }

func TestAnEditAfterAKillIsNotWrittenOver(t *testing.T) {
	dir := t.TempDir()
	writeVersion(t, dir, 1)
	changes, err := Changes(dir, version(2))
	must(t, err)
	j, err := newJournal(dir, changes)
	must(t, err)
	must(t, j.begin())
	for i, file := range j.Files {
		must(t, j.stage(file, changes[i]))
	}
	must(t, os.Rename(j.full(stagingJournal), j.full(movingJournal)))
	must(t, os.WriteFile(filepath.Join(dir, "files/3"), []byte("by hand"), 0o644))

	if _, err := Lock(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "files/3 has been changed since") {
		t.Errorf("got %v", err)
	}
	if got := contents(t, dir); got["files/3"] != "by hand" || got["files/0"] != "1" {
		t.Errorf("got %v", got)
	}
}

func TestCommandsOnANewFolderTakeTurns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "there")
	var inside atomic.Int32
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			unlock, err := LockNew(t.Context(), dir)
			if err != nil {
				t.Error(err)
				return
			}
			defer unlock()
			if inside.Add(1) > 1 || !exists(dir, ".") {
				t.Error("the lock is held twice, or on a folder that is gone")
			}
			time.Sleep(10 * time.Millisecond)
			inside.Add(-1)
		})
	}
	group.Wait()

	unused := filepath.Join(t.TempDir(), "unused")
	unlock, err := LockNew(t.Context(), filepath.Join(unused, "deep"))
	must(t, err)
	unlock()
	if exists(unused, ".") {
		t.Error("a command that wrote nothing left a folder")
	}
}
