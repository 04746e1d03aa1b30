//go:build linux

package vm

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
)

// newClient readies a client for all but checking the host's key.
func (d *vmDeployer) newClient(l login) (*remote.Client, error) {
	client := &remote.Client{Address: l.Address, Patience: d.reconnectTimeout, Sudo: l.Sudo, Say: d.say}
	client.Config.User = l.User
	return client, client.UseKey(l.KeyFile)
}

// trustingClient checks the host's key against the one that the VM booted with, or else against known_hosts.
func (d *vmDeployer) trustingClient(l login) (*remote.Client, error) {
	client, err := d.newClient(l)
	if err != nil {
		return nil, err
	}
	if l.HostKey != "" {
		client.TrustOnly(l.HostKey)
		return client, nil
	}
	if err := client.TrustKnownHosts(l.KnownHosts); err != nil {
		return nil, err
	}
	return client, nil
}

// openSSH readies d.ssh for the machine on record. It connects when it is first used.
func (d *vmDeployer) openSSH() (err error) {
	if d.ssh == nil {
		d.ssh, err = d.trustingClient(d.machine.Login)
	}
	return err
}

// logInToHost tries once, so that a wrong address or key is reported at once.
func (d *vmDeployer) logInToHost(ctx context.Context) (login, *remote.Client, error) {
	var l login
	l.User, l.Address, _ = parseHost(d.host) // The flags were checked.
	l.KeyFile = absolute(d.sshKey)
	l.KnownHosts = absolute(d.knownHosts)
	client, err := d.trustingClient(l)
	if err != nil {
		return l, nil, err
	}
	if err := client.Connect(ctx); err != nil {
		return l, nil, fmt.Errorf("--host=%s: %w", d.host, err)
	}
	if err := becomeRoot(ctx, client); err != nil {
		client.Close()
		return l, nil, fmt.Errorf("--host=%s: %w", d.host, err)
	}
	l.Sudo = client.Sudo
	return l, client, nil
}

// becomeRoot has the client use sudo, unless its user is root already.
func becomeRoot(ctx context.Context, client *remote.Client) error {
	id, err := client.Output(ctx, "id -u")
	if err != nil || strings.TrimSpace(id) == "0" {
		return err
	}
	client.Sudo = true
	if _, err := client.Output(ctx, "true"); err != nil {
		return fmt.Errorf("the user must be root, or have sudo without a password: %w", err)
	}
	return nil
}

// absolute makes a path hold for a later call from another folder. It keeps "" as it is.
func absolute(path string) string {
	full, err := filepath.Abs(path)
	if err != nil || path == "" {
		return path
	}
	return full
}

// Container-Optimized OS mounts /var with noexec. A folder that is mounted on itself can have other options.
const makeFolderScript = `
mkdir -p -m 700 "$1"
mkdir -p "$1/files"
printf '#!/bin/sh\n' >"$1/can-run"
chmod +x "$1/can-run"
if ! "$1/can-run" 2>/dev/null; then
	mount --bind "$1" "$1"
	mount -o remount,bind,exec,suid,dev "$1"
fi`

// makeFolder makes the one folder that holds all of the run's files on the machine.
func (d *vmDeployer) makeFolder(ctx context.Context) error {
	r := d.machine
	r.HasFolder = true
	if err := r.save(); err != nil {
		return err
	}
	if _, err := d.ssh.Output(ctx, makeFolderScript, r.far()); err != nil {
		return fmt.Errorf("making %s on the machine: %w", r.far(), err)
	}
	return nil
}

const removeFolderScript = `
while grep -qF " $1 " /proc/self/mounts; do umount "$1"; done
rm -rf "$1"`

// cleanHost leaves a user's machine as it was.
func (d *vmDeployer) cleanHost(ctx context.Context) error {
	r := d.machine
	if !r.HasFolder {
		return nil
	}
	if err := d.stopCluster(ctx); err != nil {
		return err
	}
	if _, err := d.ssh.Output(ctx, removeFolderScript, r.far()); err != nil {
		return fmt.Errorf("removing %s from the machine: %w", r.far(), err)
	}
	d.say("removed %s from %s", r.far(), r.Login.Address)
	return nil
}
