//go:build linux

package systemd

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// imageRuntimes are the units by which an OS image runs a runtime of its own, on the socket that ours needs.
var imageRuntimes = []string{"docker.socket", "docker.service", "containerd.service", "crio.service"}

// Prepare readies the machine for a node whose pods hang on this bridge.
func Prepare(ctx context.Context, iptables, bridge string) error {
	if err := stopIfActive(ctx, imageRuntimes...); err != nil {
		return err
	}
	// A Service's replies cross the bridge, and need br_netfilter. A kernel may have both built in, and no modprobe.
	if err := run(ctx, "modprobe", "--all", "overlay", "br_netfilter"); err != nil {
		log.Printf("warning: %v", err)
	}
	if err := keepMACAddresses(ctx, bridge); err != nil {
		log.Printf("warning: %v", err)
	}
	// COS drops all but SSH. Only the pods' own traffic is let through.
	for _, rule := range [][]string{{"INPUT", "-i", bridge, "-j", "ACCEPT"}, {"FORWARD", "-i", bridge, "-j", "ACCEPT"}} {
		if run(ctx, iptables, slices.Concat([]string{"--wait", "--check"}, rule)...) == nil {
			continue
		}
		if err := run(ctx, iptables, slices.Concat([]string{"--wait", "--insert"}, rule)...); err != nil {
			return err
		}
	}
	return nil
}

// keepMACAddresses stops udev from giving a pod's interface another address just after CNI has noted the first.
// CRI-O checks the two against each other, and refuses the pod.
func keepMACAddresses(ctx context.Context, bridge string) error {
	const dir = "/run/systemd/network"
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	rule := fmt.Sprintf("[Match]\nOriginalName=veth* %s\n[Link]\nMACAddressPolicy=none\n", bridge)
	if err := os.WriteFile(dir+"/10-prowgrid.link", []byte(rule), 0o644); err != nil {
		return err
	}
	return run(ctx, "udevadm", "control", "--reload")
}

// Clear ends the node's units and pods, and undoes the mounts under the folders, so that another cluster can start.
func Clear(ctx context.Context, bridge string, folders ...string) error {
	if err := stopIfActive(ctx, Kubelet, Runtime); err != nil {
		return err
	}
	// Stopping the slice would give each container its grace. systemctl fails if the slice is already empty.
	_ = run(ctx, "systemctl", "kill", "--signal=SIGKILL", "kubepods.slice")
	if err := stopIfActive(ctx, "kubepods.slice", ControlPlane); err != nil {
		return err
	}
	if _, err := net.InterfaceByName(bridge); err == nil {
		if err := run(ctx, "ip", "link", "delete", bridge); err != nil {
			return err
		}
	}
	for _, folder := range folders {
		if err := unmountBelow(folder); err != nil {
			return err
		}
	}
	return nil
}

// unmountBelow must succeed before the folder is deleted, since a pod's volume may lead to the machine's own files.
func unmountBelow(folder string) error {
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(folder))
	if err != nil {
		return err
	}
	// Children go before their parents.
	slices.SortFunc(mounts, func(a, b *mountinfo.Info) int { return strings.Compare(b.Mountpoint, a.Mountpoint) })
	for _, mount := range mounts {
		err := unix.Unmount(mount.Mountpoint, unix.MNT_DETACH)
		// A shared mount goes with its peer.
		if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("unmounting %s: %w", mount.Mountpoint, err)
		}
	}
	return nil
}
