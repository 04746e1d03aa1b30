#!/usr/bin/env bash
# Writes a Debian 12 machine for QEMU into the folder given: disk.raw, vmlinuz and initrd. Needs root, mmdebstrap and mke2fs.
# Like a cloud's image it has systemd, cloud-init and sshd. Like COS it runs a containerd of its own, which a deployer must stop.
set -euo pipefail
out=${1:?usage: $0 FOLDER}
mkdir -p "$out"
root=$(mktemp -d "$out/root.XXXXXX")
trap 'rm -rf --one-file-system "$root" "$out/disk.partial"' EXIT
chmod 755 "$root"

system=systemd-sysv,udev,dbus,kmod,iproute2,iptables,e2fsprogs,locales,linux-image-cloud-amd64
access=openssh-server,sudo,cloud-init
# conmon and SQLite are for a CRI-O that was built on Debian, and is not static as its releases are.
runtimes=containerd,runc,conmon,libsqlite3-0
mmdebstrap --variant=apt --architectures=amd64 --include="$system,$access,$runtimes" bookworm "$root"

cat >"$root/etc/cloud/cloud.cfg.d/90-qemu.cfg" <<'END'
datasource_list: [NoCloud]
network: {config: disabled}
END
# The address that QEMU's user network forwards to. There is no gateway, so nothing leaves the machine.
cat >"$root/etc/systemd/network/qemu.network" <<'END'
[Match]
Name=en*
[Network]
Address=10.0.2.15/24
END
chroot "$root" systemctl enable systemd-networkd
chroot "$root" systemctl mask systemd-networkd-wait-online apt-daily.timer apt-daily-upgrade.timer
echo '/dev/vda / ext4 defaults 0 1' >"$root/etc/fstab"
echo debian >"$root/etc/hostname"
echo '127.0.0.1 localhost debian' >"$root/etc/hosts"
: >"$root/etc/resolv.conf"
: >"$root/etc/machine-id"
rm -f "$root"/etc/ssh/ssh_host_*

cp "$root"/boot/vmlinuz-* "$out/vmlinuz"
cp "$root"/boot/initrd.img-* "$out/initrd"
mke2fs -q -t ext4 -d "$root" "$out/disk.partial" 8G
mv "$out/disk.partial" "$out/disk.raw"
