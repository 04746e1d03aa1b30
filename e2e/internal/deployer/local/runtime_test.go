//go:build linux

package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
)

// Each runtime runs every workload that needs a kubelet, and an image that is loaded later under a public name.
func TestOtherRuntimesRunTheWorkloads(t *testing.T) {
	for _, other := range []struct{ runtime, variable, reports string }{
		{"crio", "PROWGRID_CRIO_DIR", "cri-o://"},
		{"containerd", "PROWGRID_CONTAINERD2_DIR", "containerd://2."},
	} {
		t.Run(other.variable, func(t *testing.T) {
			dir := os.Getenv(other.variable)
			if dir == "" {
				t.Skipf("%s names no folder of that runtime's programs", other.variable)
			}
			flags := []string{"--runtime=" + other.runtime, "--runtime-bin-dir=" + dir}
			clustertest.RequireNode(t, append(flags, "--postgres-image")...)
			d := newDesk(t)
			d.check(os.Symlink(filepath.Join(clustertest.Bin(t), "kubetest2-tester-node-density"), d.path("kubetest2-tester-node-density")))
			before := hostState(d)
			d.start(append(flags, "--up")...).exits(0, "and a node")
			d.takeStock()

			for _, workload := range []string{"pause", "heavy", "configmap"} {
				d.start("--test=node-density", "--", "--workload="+workload, "--pods-per-node=4", "--hold=15s", "--startup-limit=0").
					exits(0, "node-density passed")
				d.has("_artifacts/node-density.json", other.reports)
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
