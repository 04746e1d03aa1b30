//go:build linux

package parts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// machine has an empty cache, and on its PATH only these scripts, which note their arguments in the file that it returns.
func machine(t *testing.T, scripts map[string]string) (calls string) {
	dir := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("PATH", dir)
	for name, body := range scripts {
		script := "#!/bin/sh\nPATH=/usr/bin:/bin\necho \"${0##*/} $*\" >>\"${0%/*}/calls\"\n" + body
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "calls")
}

var workingConda = `while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"
for p in ` + strings.Join(KubernetesPrograms(true), " ") + `; do : >"$2/bin/$p"; chmod +x "$2/bin/$p"; done
`

func expect(t *testing.T, s Setup, wantErr bool, wants ...string) {
	t.Helper()
	var log strings.Builder
	s.Log = &log
	err := s.Run(t.Context())
	if (err != nil) != wantErr {
		t.Fatalf("got error %v after:\n%s", err, &log)
	} else if err != nil {
		log.WriteString(err.Error())
	}
	for _, want := range wants {
		if !strings.Contains(log.String(), want) {
			t.Errorf("no %q in:\n%s", want, &log)
		}
	}
}

func read(file string) string {
	content, _ := os.ReadFile(file)
	return string(content)
}

func TestSetupInstallsKubernetesOnce(t *testing.T) {
	calls := machine(t, map[string]string{"conda": workingConda, "apt-get": ""})
	setup := Setup{Versions: []string{"1.2.3"}, Runtime: "containerd", DryRun: true}
	expect(t, setup, false, "will install Kubernetes 1.2.3", "with conda", "skipping containerd")
	if read(calls) != "" {
		t.Fatalf("a dry run ran %s", read(calls))
	}
	setup.DryRun = false
	expect(t, setup, false, "will install Kubernetes 1.2.3")
	expect(t, setup, false, "nothing to install")
	if got := read(calls); strings.Count(got, "\n") != 1 || !strings.Contains(got, "--override-channels --channel conda-forge kubernetes-server=1.2.3") {
		t.Errorf("ran:\n%s", got)
	}
	if _, err := Find(Need{Version: "1.2.3"}); err != nil {
		t.Error(err)
	}
}

func TestAFailedInstallDoesNotLookComplete(t *testing.T) {
	machine(t, map[string]string{"micromamba": workingConda + "echo disk full; exit 1"})
	expect(t, Setup{Versions: []string{"1.2.3"}}, true, "disk full")
	if _, err := Find(Need{Version: "1.2.3"}); err == nil {
		t.Error("the set was found")
	}
}

func TestSetupWithoutCondaSaysWhatToDoAndDoesTheRest(t *testing.T) {
	calls := machine(t, map[string]string{"apt-get": ""})
	expect(t, Setup{Versions: []string{"1.2.3"}, Runtime: "containerd", Privileged: true}, true,
		"will install the system packages containerd", "install micromamba", "--kubernetes-bin-dir")
	if got := read(calls); !strings.Contains(got, "apt-get install") || !strings.Contains(got, " containerd") {
		t.Errorf("ran:\n%s", got)
	}
}

func TestSetupWithoutAptSaysWhatItSkips(t *testing.T) {
	machine(t, nil)
	expect(t, Setup{Runtime: "containerd", Privileged: true}, false, "skipping containerd", "no apt-get")
}
