//go:build linux

package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestACrashGivesTheEndOfTheLogAndACauseFarAboveIt(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "server.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	child, err := Start("server", exec.Command("sh", "-c", "echo chatter; echo 'F0102 the cause'; seq 500; exit 9"), log)
	if err != nil {
		t.Fatal(err)
	}
	got := child.Crash().Error()
	want := "server died (exit status 9); " + log.Name() + " ends:\n    F0102 the cause\n    486\n"
	if !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "\n    500") {
		t.Errorf("got:\n%s", got)
	}
}
