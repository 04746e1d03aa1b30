//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// CgroupRoot is where cgroups are mounted.
const CgroupRoot = "/sys/fs/cgroup"

// Cgroup is the sandbox's place in one hierarchy.
type Cgroup struct {
	Mount       string `json:"mount"`       // where the hierarchy is mounted, outside and inside alike
	Controllers string `json:"controllers"` // as in /proc/self/cgroup; empty for v2
	Dir         string `json:"dir"`         // the sandbox's own cgroup, seen from outside
}

// Cgroups has a Cgroup for each hierarchy: one on cgroup v2, many on v1.
type Cgroups []Cgroup

// PlanCgroups chooses where cgroups of this name would go, and makes nothing.
func PlanCgroups(name string) (Cgroups, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	mountinfo, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	return planCgroups(name, CgroupRoot, string(membership), string(mountinfo))
}

func planCgroups(name, root, membership, mountinfo string) (Cgroups, error) {
	var plan Cgroups
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		mount, parent, found := findHierarchy(root, mountinfo, fields[1], fields[2])
		if !found {
			continue
		}
		if fields[1] == "" && mount == root {
			parent, found = delegatingAncestor(root, parent)
			if !found {
				return nil, fmt.Errorf("no cgroup above this process hands down the cpu, memory and pids controllers: "+
					"enable them in %s/cgroup.subtree_control, or pass --control-plane-only", root)
			}
		}
		plan = append(plan, Cgroup{Mount: mount, Controllers: fields[1], Dir: filepath.Join(parent, name)})
	}
	if len(plan) == 0 {
		return nil, fmt.Errorf("no cgroups are mounted in %s: a node needs them; pass --control-plane-only", root)
	}
	return plan, nil
}

// findHierarchy gives the mount that has these controllers, and the folder in it of the cgroup at path.
func findHierarchy(root, mountinfo, controllers, path string) (mount, dir string, found bool) {
	for line := range strings.Lines(mountinfo) {
		left, right, _ := strings.Cut(line, " - ")
		place, kind := strings.Fields(left), strings.Fields(right)
		if len(place) < 5 || len(kind) < 3 || !within(place[4], root) || !within(path, place[3]) {
			continue
		}
		first, _, _ := strings.Cut(controllers, ",")
		if kind[0] == "cgroup2" && controllers == "" || kind[0] == "cgroup" && slices.Contains(strings.Split(kind[2], ","), first) {
			return place[4], filepath.Join(place[4], strings.TrimPrefix(path, place[3])), true
		}
	}
	return "", "", false
}

// delegatingAncestor finds the nearest v2 cgroup whose children get the kubelet's controllers.
// One that holds processes, as ours does, cannot hand any down, and enabling them elsewhere would change the host.
func delegatingAncestor(root, dir string) (string, bool) {
	for ; within(dir, root); dir = filepath.Dir(dir) {
		text, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control"))
		enabled := strings.Fields(string(text))
		if slices.Contains(enabled, "cpu") && slices.Contains(enabled, "memory") && slices.Contains(enabled, "pids") {
			return dir, true
		}
	}
	return "", false
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Unified says whether the machine has cgroup v2 alone.
func (c Cgroups) Unified() bool { return len(c) == 1 && c[0].Controllers == "" }

// Below, called inside the sandbox, plans the cgroups of another sandbox within it.
func (c Cgroups) Below(name string) Cgroups {
	below := slices.Clone(c)
	for i, group := range c {
		below[i].Dir = filepath.Join(group.Mount, name)
	}
	return below
}

// Create makes the cgroups.
func (c Cgroups) Create() error {
	for _, group := range c {
		if err := group.mkdir(group.Dir); err != nil {
			return fmt.Errorf("%w: a node needs cgroups of its own; pass --control-plane-only", err)
		}
	}
	return nil
}

func (g Cgroup) mkdir(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if !slices.Contains(strings.Split(g.Controllers, ","), "cpuset") {
		return nil
	}
	// A v1 cpuset starts empty, and admits no process until it has CPUs and memory nodes.
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		inherited, err := os.ReadFile(filepath.Join(filepath.Dir(dir), file))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, file), inherited, 0); err != nil {
			return err
		}
	}
	return nil
}

func moveInto(dir string) error {
	return os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte("0"), 0)
}

// Join, called inside the sandbox, moves this process to a top-level cgroup of this name.
func (c Cgroups) Join(name string) error {
	for _, group := range c {
		dir := filepath.Join(group.Mount, name)
		if err := errors.Join(group.mkdir(dir), moveInto(dir)); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the cgroups and all below them. Their processes must have been killed.
func (c Cgroups) Remove() error {
	deadline := time.Now().Add(30 * time.Second)
	var errs []error
	for _, group := range c {
		err := removeCgroup(group.Dir)
		// A cgroup stays busy for a moment after its last process has gone.
		for ; errors.Is(err, unix.EBUSY) && time.Now().Before(deadline); err = removeCgroup(group.Dir) {
			time.Sleep(20 * time.Millisecond)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func removeCgroup(dir string) error {
	entries, _ := os.ReadDir(dir) // If this fails, so does the removal.
	for _, entry := range entries {
		if entry.IsDir() {
			if err := removeCgroup(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Remove(dir)
}

// mount shows each hierarchy from the sandbox's cgroup down. The caller is in a new cgroup namespace, with a new /sys.
func (c Cgroups) mount() error {
	if !c.Unified() {
		if err := mount("tmpfs", CgroupRoot, "tmpfs", 0, "mode=755"); err != nil {
			return err
		}
	}
	for _, group := range c {
		kind := "cgroup"
		if group.Controllers == "" {
			kind = "cgroup2"
		}
		if err := errors.Join(os.MkdirAll(group.Mount, 0o755), mount(kind, group.Mount, kind, 0, group.Controllers)); err != nil {
			return err
		}
		// Controllers that share a hierarchy, such as cpu,cpuacct, are also looked for under their own names.
		for name := range strings.SplitSeq(group.Controllers, ",") {
			if link := filepath.Join(CgroupRoot, name); strings.Contains(group.Controllers, ",") && link != group.Mount {
				if err := os.Symlink(group.Mount, link); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// handDown gives the sandbox's v2 cgroups every controller that it has. Its top must hold no process.
func (c Cgroups) handDown() error {
	if !c.Unified() {
		return nil
	}
	available, err := os.ReadFile(filepath.Join(CgroupRoot, "cgroup.controllers"))
	if err != nil {
		return err
	}
	enable := "+" + strings.Join(strings.Fields(string(available)), " +")
	return os.WriteFile(filepath.Join(CgroupRoot, "cgroup.subtree_control"), []byte(enable), 0)
}
