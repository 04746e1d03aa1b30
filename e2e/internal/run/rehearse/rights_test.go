package rehearse

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
)

func TestAJobsScriptCannotReachTheHost(t *testing.T) {
	t.Parallel()
	clustertest.RequireNode(t)
	d := newDesk(t)
	kept := t.TempDir()
	// It reads as a stand-in's call, so that a link to it would show in the results.
	const secret = "only the host knows this"
	d.check(os.WriteFile(filepath.Join(kept, "secret"), []byte(`{"argv": ["`+secret+`"], "effect": "recorded"}`), 0o644))
	d.check(os.CopyFS(d.dir, os.DirFS("testdata/rights")))
	d.shell("sed 's|/KEPT|" + kept + "|' grid.yaml >matrix/grid.yaml")

	run := d.rehearse("comment", "load", "--stand-ins=own", "-o", "json").exits(0, "kubeconfig: []", "all tries ended")
	results := run.results()
	if results["comment"].Outcome != ReachedStandIn || results["load"].Outcome != Passed {
		t.Errorf("got %+v", results)
	}
	recorded := []string{"prowgrid -C /nowhere pin check", "prowgrid --directory /nowhere report --out=page.html gs://bucket/logs"}
	if got := results["comment"].WouldRun; !slices.Equal(got, recorded) {
		t.Errorf("recorded %q, want %q", got, recorded)
	}
	d.contains("the differences", strings.Join(results["load"].Differences, "\n"),
		"--apiserver-flag=max-requests-inflight=50 was not applied: the cluster had started",
		"--apiserver-flag=authorization-mode=AlwaysAllow was not applied: it could lead")
	if strings.Contains(run.stdout.String(), "compaction-interval") {
		t.Errorf("a flag that only tunes the cluster was not applied:\n%s", &run.stdout)
	}

	if entries, err := os.ReadDir(kept); err != nil || len(entries) != 1 {
		t.Errorf("the host's folder holds %v (%v)", entries, err)
	}
	said := run.stdout.String() + run.stderr.String()
	d.check(filepath.WalkDir(filepath.Join(d.dir, "_artifacts"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(file)
		said += string(content)
		return err
	}))
	if strings.Contains(said, secret) {
		t.Error("the host's file is in the output or the artifacts")
	}
	d.leftNothing()
}

func TestADiskInsideTheMachinesFoldersIsMountedReadOnlyToo(t *testing.T) {
	// On any Linux, /dev/pts is a mount of its own inside /dev.
	if _, err := os.Stat("/dev/pts/ptmx"); err != nil {
		t.Skip("no /dev/pts")
	}
	paths, err := machineMounts([]string{"/dev", "/absent"})
	if err != nil || paths[0] != "/dev" || !slices.Contains(paths, "/dev/pts") || slices.Contains(paths, "/absent") {
		t.Errorf("got %q, %v", paths, err)
	}
}
