//go:build linux

package vm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/retry"
)

// bootScript ends once the VM has finished booting: sshd answers before cloud-init has run the user's boot file.
// It takes the seconds to wait, and prints the exit status of the wait.
const bootScript = `
status=0
if [ -d /run/cloud-init ] && command -v cloud-init >/dev/null; then
	timeout "$1" cloud-init status --wait >/dev/null 2>&1 || status=$?
fi
echo $status`

// awaitCloudInit waits for half of the boot's time: on some images cloud-init never says that it has finished.
func (d *vmDeployer) awaitCloudInit(ctx context.Context, client *remote.Client) error {
	const finished, timedOut = "0", "124"
	patience := max(time.Second, (d.bootTimeout / 2).Round(time.Second))
	status, err := client.Output(ctx, bootScript, strconv.Itoa(int(patience.Seconds())))
	if err != nil {
		return fmt.Errorf("%w: %w", errBooting, err)
	}
	problem := "cloud-init reported a problem"
	switch strings.TrimSpace(status) {
	case finished:
		return nil
	case timedOut:
		problem = fmt.Sprintf("cloud-init had not finished after %s", patience)
		if d.userDataFile != "" {
			return retry.Final(fmt.Errorf("%s, so --user-data may not have been applied: raise --boot-timeout, and see %s", problem, consoleLog))
		}
	}
	d.say("warning: %s; see %s", problem, journalLog)
	return nil
}

// awaitBoot waits until the VM runs, takes the key, and has finished booting.
func (d *vmDeployer) awaitBoot(interrupted context.Context) error {
	r := d.machine
	ctx, cancel := context.WithTimeout(interrupted, d.bootTimeout)
	defer cancel()
	lastProblem := errors.New("the cloud did not say that it runs")
	err := retry.For(ctx, d.bootTimeout, func() error {
		address, err := d.provider.Address(ctx, r.VM.ID)
		if err != nil {
			return retry.Final(err)
		}
		if address == "" {
			return lastProblem
		}
		r.Login.Address = net.JoinHostPort(address, strconv.Itoa(d.sshPort))
		err = d.logInToNewVM(ctx)
		if err != nil && (ctx.Err() == nil || errors.Is(err, errBooting)) {
			lastProblem = err
		}
		return err
	})
	switch {
	case err == nil:
		return errors.Join(r.save(), d.openSSH())
	case interrupted.Err() != nil:
		return context.Cause(interrupted)
	case ctx.Err() != nil || errors.Is(err, lastProblem):
		return fmt.Errorf("the VM was not ready within --boot-timeout=%s: %w; see %s in the artifacts",
			d.bootTimeout, lastProblem, consoleLog)
	}
	return err
}

var errBooting = errors.New("SSH answers, but the boot has not finished")

// logInToNewVM accepts any host key, since a new VM's is known to nobody and may change during the boot.
// The one that it has at the end is recorded, and no other is accepted from then on.
func (d *vmDeployer) logInToNewVM(ctx context.Context) error {
	login := &d.machine.Login
	client, err := d.newClient(*login)
	if err != nil {
		return retry.Final(err)
	}
	defer client.Close()
	var hostKey string
	client.Config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		hostKey = remote.KeyLine(key)
		return nil
	}
	if err := client.Connect(ctx); err != nil {
		return fmt.Errorf("SSH never answered: %w", err)
	}
	if err := becomeRoot(ctx, client); err != nil {
		return fmt.Errorf("%w: %w", errBooting, err)
	}
	if err := d.awaitCloudInit(ctx, client); err != nil {
		return err
	}
	client.Close()
	if err := client.Connect(ctx); err != nil {
		return fmt.Errorf("%w: %w", errBooting, err)
	}
	login.HostKey = hostKey
	login.Sudo = client.Sudo
	return nil
}

// prepareScript stops what would change or disturb the pinned OS: its updaters, which on Fedora CoreOS also reboot it.
// Amazon Linux has no iptables, and its packages are fixed by the image's release.
const prepareScript = `
[ -d /run/systemd/system ] || exit 0
for unit in zincati.service rpm-ostreed.service update-engine.service apt-daily.timer apt-daily-upgrade.timer; do
	systemctl stop "$unit" 2>/dev/null || true # No OS has them all.
done
systemctl mask --runtime --quiet zincati.service
if ! command -v iptables >/dev/null && command -v dnf >/dev/null; then
	dnf install --assumeyes --quiet iptables-nft
fi`

// prepareVM makes the changes that only a VM made for the run may have.
func (d *vmDeployer) prepareVM(ctx context.Context) error {
	if _, err := d.ssh.Output(ctx, prepareScript); err != nil {
		return fmt.Errorf("preparing the VM: %w", err)
	}
	return nil
}
