//go:build linux

package local

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
)

// runtimeIn gives the flags for the runtime in a folder, and what a node that runs it must report.
func runtimeIn(t *testing.T, dir string) (flags []string, reports string) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		t.Fatal(err)
	}
	for daemon, scheme := range map[string]string{"containerd": "containerd://", "crio": "cri-o://"} {
		if said, err := exec.Command(filepath.Join(dir, daemon), "--version").Output(); err == nil {
			version := regexp.MustCompile(`\d+\.\d+\.\d+`).Find(said)
			return []string{"--runtime=" + daemon, "--runtime-bin-dir=" + dir}, scheme + string(version)
		}
	}
	t.Fatalf("%s holds neither a containerd nor a crio that runs", dir)
	return nil, ""
}

// Each runtime runs every workload that needs a kubelet, and an image that is loaded later under a public name.
func TestOtherRuntimesRunTheWorkloads(t *testing.T) {
	dirs := append(strings.Fields(os.Getenv("PROWGRID_RUNTIME_DIRS")), os.Getenv("PROWGRID_CRIO_DIR"), os.Getenv("PROWGRID_CONTAINERD2_DIR"))
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
	if len(dirs) == 0 {
		t.Skip("no folder of a runtime's programs was given: see make test-runtimes")
	}
	for _, dir := range dirs {
		flags, reports := runtimeIn(t, dir)
		t.Run(strings.Replace(reports, "://", "-", 1), func(t *testing.T) {
			clustertest.RequireNode(t, append(flags, "--postgres-image")...)
			d := newDesk(t).withSuites()
			before := hostState(d)
			d.start(append(flags, "--up")...).exits(0, "and a node")
			d.takeStock()

			for _, workload := range []string{"pause", "heavy", "configmap"} {
				d.start("--test=node-density", "--", "--workload="+workload, "--pods-per-node=4", "--hold=15s", "--startup-limit=0").
					exits(0, "node-density passed")
				d.has("_artifacts/node-density.json", reports)
			}

			d.start("image", "--tester=echo", "--name=registry.example:5000/echo:1", "-o", "echo.tar").exits(0)
			d.start("--load-image=echo.tar").exits(0)
			d.tester("t", `
kubectl run loaded --restart=Never --image=registry.example:5000/echo:1 --image-pull-policy=Never -- from a tarball
kubectl wait '--for=jsonpath={.status.phase}=Succeeded' pod/loaded --timeout=2m
kubectl logs loaded`)
			d.start("--test=t").exits(0, "from a tarball")
			d.leftHostAlone(before)
			d.start("--down").exits(0, "removed the cluster")
		})
	}
}

func TestANodeThatStartsNoContainerFailsUp(t *testing.T) {
	clustertest.RequireNode(t)
	d := newDesk(t)
	d.write("runc", "#!/bin/sh\n[ \"$1\" != --version ] || exec echo runc version 0\necho this runc is broken >&2\nexit 1\n")
	d.start("--up").exits(1, "the node is Ready, but a first pod does not start", "FailedCreatePodSandBox")
}
