//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// RuntimeDataDir is where, inside, a runtime can keep its images.
const RuntimeDataDir = "/var/lib/runtime"

// replaced are the folders in which a node's programs write under fixed names.
var replaced = []string{"/run", "/var/lib", "/var/log"}

// kubeletSysctls are machine-wide, and the kubelet sets any that differs. It is shown plain files that hold what it wants.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", source, target, err)
	}
	return nil
}

func bind(source, target string) error { return mount(source, target, "", unix.MS_BIND, "") }

func makeReadOnly(target string) error {
	return mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}

func (s Spec) mountAll() error {
	return inOrder(
		// Nothing may be mounted before this has succeeded: it would reach the host.
		func() error { return mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") },
		func() error { return mount("proc", "/proc", "proc", 0, "") },
		mountSys,
		s.Cgroups.mount,
		s.replaceFolders,
		shieldSysctls,
		s.hideUnmountedHugetlb,
		// The kubelet's volumes need shared mounts. These are new peer groups, which the host is not in.
		func() error { return mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "") },
	)
}

func mountSys() error {
	// The host's cgroup mounts must leave the mount table, where the kubelet and runc would find them first.
	if err := unix.Unmount("/sys", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmounting /sys: %w", err)
	}
	return mount("sysfs", "/sys", "sysfs", unix.MS_RDONLY, "")
}

func (s Spec) replaceFolders() error {
	// Folders are opened first and bound by descriptor, because the mounts may hide their paths.
	type binding struct {
		source *os.File
		target string
	}
	var bindings []binding
	add := func(source, target string) error {
		dir, err := os.Open(source)
		bindings = append(bindings, binding{dir, target})
		return err
	}
	defer func() {
		for _, b := range bindings {
			b.source.Close()
		}
	}()
	for _, dir := range replaced[1:] {
		own := filepath.Join(s.Dir, dir)
		if err := errors.Join(os.MkdirAll(own, 0o755), add(own, dir)); err != nil {
			return err
		}
	}
	for _, dir := range s.Visible {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return err
		}
		for _, path := range slices.Compact([]string{dir, resolved}) {
			if slices.ContainsFunc(replaced, func(hidden string) bool { return within(path, hidden) }) {
				if err := add(dir, path); err != nil {
					return err
				}
			}
		}
	}
	if err := mount("tmpfs", "/run", "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, b := range bindings {
		source := fmt.Sprintf("/proc/self/fd/%d", b.source.Fd())
		if err := errors.Join(os.MkdirAll(b.target, 0o755), bind(source, b.target)); err != nil {
			return err
		}
	}
	// A runtime's overlays cannot be built on an overlay, which is what a container's own disk is.
	var disk unix.Statfs_t
	if err := unix.Statfs("/var/lib", &disk); err != nil || disk.Type != unix.OVERLAYFS_SUPER_MAGIC {
		return err
	}
	return errors.Join(os.MkdirAll(RuntimeDataDir, 0o711), mount("tmpfs", RuntimeDataDir, "tmpfs", 0, ""))
}

// shieldSysctls keeps the machine's settings as they are, whatever flags the node's programs are given.
func shieldSysctls() error {
	for _, dir := range []string{"/proc/sys/vm", "/proc/sys/kernel", "/proc/sys/fs"} {
		if err := errors.Join(bind(dir, dir), makeReadOnly(dir)); err != nil {
			return err
		}
	}
	for name, value := range kubeletSysctls {
		file := filepath.Join("/run/sysctl", name)
		err := errors.Join(
			os.MkdirAll(filepath.Dir(file), 0o755),
			os.WriteFile(file, []byte(value+"\n"), 0o644),
			bind(file, "/proc/sys/"+name),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

// hideUnmountedHugetlb is for CRI-O, which sets a hugetlb limit on every container if /proc/cgroups lists that controller.
// On cgroup v1 without its hierarchy, the node would be Ready and no container would start.
func (s Spec) hideUnmountedHugetlb() error {
	const listing, filtered = "/proc/cgroups", "/run/cgroups"
	mounted := slices.ContainsFunc(s.Cgroups, func(group Cgroup) bool { return strings.Contains(group.Controllers, "hugetlb") })
	if mounted || s.Cgroups.Unified() {
		return nil
	}
	content, err := os.ReadFile(listing)
	if err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(string(content)))
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "hugetlb") })
	return errors.Join(os.WriteFile(filtered, []byte(strings.Join(lines, "")), 0o444), bind(filtered, listing))
}
