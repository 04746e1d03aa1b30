//go:build linux

package vmtest

// An Imitation is a script that makes a machine in namespaces behave as an OS is documented to. It runs before sshd does.
type Imitation string

// Boot is a Boot.
func (i Imitation) Boot(guest Guest) (Machine, error) { return startInNamespaces(guest, i) }

// Plain imitates nothing.
const Plain Imitation = ""

// Updaters has a systemctl that only writes to the console what it is asked.
const Updaters Imitation = `
mkdir -p /run/systemd/system /usr/local/bin
printf '#!/bin/sh\necho "systemctl $*" >>/run/machine/console\n' >/usr/local/bin/systemctl
chmod +x /usr/local/bin/systemctl
`

// EndlessCloudInit has a cloud-init that never finishes.
const EndlessCloudInit Imitation = `
mkdir -p /run/cloud-init /usr/local/bin
printf '#!/bin/sh\nexec sleep 3600\n' >/usr/local/bin/cloud-init
chmod +x /usr/local/bin/cloud-init
`

// LockedDown follows Container-Optimized OS's documents. The root is read-only, and no program runs from /var, /home, /tmp or /run.
// There is no package manager, the firewall drops by default, and a containerd and a kubelet that must not be used are on PATH.
const LockedDown Imitation = `
mkdir -p /usr/local/bin
for own in containerd kubelet; do
	printf '#!/bin/sh\necho "the image has its own $0" >&2\nexit 1\n' >/usr/local/bin/$own
	chmod +x /usr/local/bin/$own
done
for manager in /usr/bin/apt-get /usr/bin/dpkg /usr/bin/dnf; do
	[ ! -f $manager ] || mount --bind /dev/null $manager
done
mount -t tmpfs -o mode=755 tmpfs /var
mkdir /var/lib /var/log /var/tmp
ln -s /run /var/run
mount --bind /run/machine/disk /var/lib
for writable in /var /var/lib /home /tmp /run; do
	mount -o remount,bind,noexec,nosuid,nodev $writable
done
for fixed in / /root /opt /usr/local; do
	[ ! -d $fixed ] || mount -o remount,bind,ro $fixed
done
iptables --append INPUT --in-interface lo --jump ACCEPT
iptables --policy INPUT DROP
iptables --policy FORWARD DROP
`

// Unfit has no iptables and no cgroups, and a /var/lib that cannot be written to.
const Unfit Imitation = `
for iptables in /usr/sbin/iptables /sbin/iptables; do
	[ ! -f $iptables ] || mount --bind /dev/null $iptables
done
umount --lazy /sys/fs/cgroup
mount -o remount,bind,ro /var/lib
`
