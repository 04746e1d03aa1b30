#!/usr/bin/env bash
# Writes a Debian 12 machine for arm64 into the folder given: disk.raw, vmlinuz and initrd. Needs root, mmdebstrap, mke2fs, depmod and cpio.
# The packages are only unpacked, since their scripts are slow to emulate. So a script boots it, with no systemd or cloud-init.
set -euo pipefail
out=$(realpath -m "${1:?usage: $0 FOLDER}")
mkdir -p "$out"
work=$(mktemp -d "$out/work.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root
initrd=$work/initrd

system=linux-image-cloud-arm64,busybox-static,base-files,dash,coreutils,grep,sed,mount,kmod,iproute2,iptables,openssh-server
runtime=containerd,runc,containernetworking-plugins
mmdebstrap --variant=extract --architectures=arm64 --include="$system,$runtime" bookworm "$root"
kernel=$(basename "$root"/lib/modules/*)
depmod --basedir "$root" "$kernel"
ln -s xtables-nft-multi "$root/usr/sbin/iptables"
echo '127.0.0.1 localhost' >"$root/etc/hosts"
: >"$root/etc/resolv.conf"

# The kernel's command line sets $user and $key. The user is root under another name.
cat >"$root/boot.sh" <<'END'
#!/bin/sh -eu
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo +cpu +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /run
mkdir /run/sshd
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
printf 'root:*:0:0::/root:/bin/sh\nsshd:*:100:65534::/run/sshd:/bin/false\n%s:*:0:0::/root:/bin/sh\n' "$user" >/etc/passwd
echo "$key" >/run/authorized_keys
ssh-keygen -q -t ed25519 -N '' -f /run/host_key
/usr/sbin/sshd -D -e -f /dev/null -h /run/host_key -o AuthorizedKeysFile=/run/authorized_keys -o StrictModes=no &
wait
END
chmod +x "$root/boot.sh"
rm -rf "$root/var/run"
ln -s /run "$root/var/run"

mkdir -p "$initrd"/{dev,root}
cp "$root/bin/busybox" "$initrd"
{
	echo '#!/busybox sh'
	modprobe --dirname "$root" --set-version "$kernel" --show-depends --all virtio_pci virtio_blk virtio_net virtio_rng crc32c ext4 |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			cp "$module" "$initrd"
			echo "/busybox insmod /${module##*/}"
		done
	echo '/busybox mount -t devtmpfs devtmpfs /dev'
	echo '/busybox mount -t ext4 /dev/vda /root'
	echo 'exec /busybox switch_root /root /boot.sh'
} >"$initrd/init"
chmod +x "$initrd/init"
(cd "$initrd" && find . | cpio --quiet --create --format=newc) >"$out/initrd"

cp "$root/boot/vmlinuz-$kernel" "$out/vmlinuz"
mke2fs -q -t ext4 -d "$root" "$work/disk.raw" 4G
mv "$work/disk.raw" "$out/disk.raw"
