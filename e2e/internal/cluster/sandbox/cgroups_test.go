//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPlanCgroupsV1(t *testing.T) {
	const mountinfo = `30 20 0:30 / /cg rw - tmpfs tmpfs rw
31 30 0:31 / /cg/cpuset rw shared:1 - cgroup cgroup rw,cpuset
32 30 0:32 / /cg/cpu,cpuacct rw shared:2 - cgroup cgroup rw,cpu,cpuacct
33 30 0:33 /docker/abc /cg/memory rw - cgroup cgroup rw,memory
34 30 0:34 / /cg/systemd rw - cgroup cgroup rw,xattr,name=systemd
35 30 0:35 / /cg/unified rw - cgroup2 cgroup2 rw
`
	got, err := planCgroups("mine", "/cg", "5:rdma:/\n4:cpu,cpuacct:/user\n3:memory:/docker/abc/job\n1:name=systemd:/a:b\n0::/user\n", mountinfo)
	want := Cgroups{
		{"/cg/cpu,cpuacct", "cpu,cpuacct", "/cg/cpu,cpuacct/user/mine"},
		{"/cg/memory", "memory", "/cg/memory/job/mine"},
		{"/cg/systemd", "name=systemd", "/cg/systemd/a:b/mine"},
		{"/cg/unified", "", "/cg/unified/user/mine"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" || got.Unified() {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestPlanCgroupsV2(t *testing.T) {
	root := t.TempDir()
	plan := func() (Cgroups, error) {
		return planCgroups("mine", root, "0::/user/1000/session\n", "30 20 0:30 / "+root+" rw - cgroup2 cgroup2 rw,nsdelegate\n")
	}
	enable := func(dir, controllers string) {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, dir, "cgroup.subtree_control"), []byte(controllers), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	enable("user/1000", "memory pids\n")
	if _, err := plan(); err == nil || !strings.Contains(err.Error(), "cgroup.subtree_control") {
		t.Errorf("with no cpu controller: %v", err)
	}
	enable(".", "cpuset cpu io memory pids\n")
	enable("user", "cpu memory pids\n")
	got, err := plan()
	if diff := cmp.Diff(Cgroups{{root, "", root + "/user/mine"}}, got); err != nil || diff != "" || !got.Unified() {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestPlanCgroupsWithNoneMounted(t *testing.T) {
	if _, err := planCgroups("mine", "/cg", "0::/\n", ""); err == nil || !strings.Contains(err.Error(), "--control-plane-only") {
		t.Errorf("got %v", err)
	}
}
