//go:build linux

package vmtest

// An Imitation is a script that makes a machine behave as an OS is documented to. It runs before sshd does.
type Imitation string

// Boot is a Boot, in namespaces.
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

// lockDown follows Container-Optimized OS's documents. The root is read-only, and no program runs from what can be written to,
// but for four folders. There is no package manager, the firewall admits only SSH,
// and a containerd and a kubelet that must not be used are on PATH. It takes $writable, the folders that stay so.
const lockDown = `
mkdir -p /usr/local/bin
for own in containerd kubelet; do
	printf '#!/bin/sh\necho "the image has its own $0" >&2\nexit 1\n' >/usr/local/bin/$own
	chmod +x /usr/local/bin/$own
done
for manager in /usr/bin/apt /usr/bin/apt-get /usr/bin/dpkg /usr/bin/dnf; do
	[ ! -f $manager ] || mount --bind /dev/null $manager
done
for folder in $writable; do
	mountpoint -q $folder || mount --bind $folder $folder
	mount -o remount,bind,noexec,nosuid,nodev $folder
done
for folder in /var/lib/cloud /var/lib/docker /var/lib/google /var/lib/toolbox; do
	mkdir -p $folder
	mount --bind $folder $folder
	mount -o remount,bind,exec $folder
done
for fixed in / /root /opt /usr/local; do
	! mountpoint -q $fixed || mount -o remount,bind,ro $fixed
done
iptables --append INPUT --in-interface lo --jump ACCEPT
iptables --append INPUT --match conntrack --ctstate RELATED,ESTABLISHED --jump ACCEPT
iptables --append INPUT --protocol tcp --destination-port 22 --jump ACCEPT
iptables --policy INPUT DROP
iptables --policy FORWARD DROP
`

// LockedDown is as strict as COS, in namespaces. It first hides the host's /var.
const LockedDown Imitation = `
mount -t tmpfs -o mode=755 tmpfs /var
mkdir /var/lib /var/log /var/tmp
ln -s /run /var/run
mount --bind /run/machine/disk /var/lib
writable='/var /var/lib /home /tmp /run'
` + lockDown

// LockedDownVM is as strict as COS, under QEMU. Its own containerd runs, and its own kubelet is a unit that does not.
// At the end of the boot it writes to the console what was refused, so that a test can tell that systemd undid none of it.
const LockedDownVM Imitation = `
: >/etc/fstab
printf '[Service]\nExecStart=/usr/local/bin/kubelet\n' >/lib/systemd/system/kubelet.service
mkdir -p /var/lib/cloud/scripts/per-boot
cat >/var/lib/cloud/scripts/per-boot/try <<'END'
#!/bin/sh
refused=
touch /usr/local/written || refused="$refused writing"
for folder in /var/lib /home /tmp; do
	cp /bin/true $folder && ! $folder/true && refused="$refused $folder"
done
apt-get --version || refused="$refused apt-get"
echo "refused:$refused; $(iptables --list-rules INPUT | head -n 1); containerd is $(systemctl is-active containerd)" >/dev/console
END
chmod +x /var/lib/cloud/scripts/per-boot/try
writable='/etc /var /home /tmp /run'
` + lockDown

// LockedDownConsole is what a LockedDownVM writes to its console.
const LockedDownConsole = "refused: writing /var/lib /home /tmp apt-get; -P INPUT DROP; containerd is active"

// Unfit has no iptables or overlayfs, and a /var/lib that cannot be written to. Its one cgroup controller is not handed down.
const Unfit Imitation = `
for program in /usr/sbin/iptables /sbin/iptables /usr/sbin/modprobe /sbin/modprobe; do
	[ ! -f $program ] || mount --bind /dev/null $program
done
mount --bind /dev/null /proc/filesystems
umount --lazy /sys/fs/cgroup
mount -t tmpfs tmpfs /sys/fs/cgroup
echo cpu >/sys/fs/cgroup/cgroup.controllers
: >/sys/fs/cgroup/cgroup.subtree_control
mount -o remount,bind,ro /var/lib
`
