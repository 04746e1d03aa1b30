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
