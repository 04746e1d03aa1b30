//go:build linux

package vm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/agent"
)

const (
	consoleLog  = "serial-console.log"
	journalLog  = "journal.log"
	clusterLogs = "cluster-logs"

	consolePatience = 20 * time.Second
	logsPatience    = 4 * time.Minute
)

// logFolders is brought back during every call, so that a machine which dies has left its logs up to then.
func (d *vmDeployer) logFolders() map[string]string {
	return map[string]string{clusterLogs: d.machine.far(upFolder, clusterLogs)}
}

// CollectLogs brings back what it can, and warns of the rest. A missing log does not undo a result.
func (d *vmDeployer) CollectLogs(ctx context.Context) error {
	// A step that needs the machine reports any trouble in finding it.
	if d.findMachine() != nil || d.machine == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, logsPatience)
	defer cancel()
	r := d.machine
	if r.VM != nil && r.VM.ID != "" {
		d.warn(d.saveConsole(ctx))
	}
	if r.Cluster != nil || r.Login.HostKey != "" {
		d.warn(d.saveFarLogs(ctx))
	}
	return nil
}

// saveConsole gives the only evidence there is when SSH never answers.
func (d *vmDeployer) saveConsole(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, consolePatience)
	defer cancel()
	if err := d.openCloud(ctx, d.machine.VM); err != nil {
		return err
	}
	text, err := d.provider.Console(ctx, d.machine.VM.ID)
	if err != nil {
		return fmt.Errorf("no %s: %w", consoleLog, err)
	}
	return os.WriteFile(filepath.Join(d.run.Artifacts, consoleLog), text, 0o644)
}

func (d *vmDeployer) saveFarLogs(ctx context.Context) error {
	if err := d.openSSH(); err != nil {
		return err
	}
	// One try, so that a machine which is gone does not hold up Down.
	if err := d.ssh.Connect(ctx); err != nil {
		return fmt.Errorf("the machine's last logs were not collected: %w", err)
	}
	if d.machine.Cluster != nil {
		if err := d.askAgent(ctx, agent.Request{Folders: d.logFolders()}); err != nil {
			return fmt.Errorf("the cluster's last logs were not collected: %w", err)
		}
	}
	// The journal of a user's own machine is private, and artifacts are often public.
	if d.machine.VM == nil {
		return nil
	}
	journal, err := d.ssh.Output(ctx, `[ ! -d /run/systemd/system ] || journalctl --boot --no-pager --output=short-precise --lines=100000`)
	if err != nil {
		return fmt.Errorf("no %s: %w", journalLog, err)
	}
	if journal == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(d.run.Artifacts, journalLog), []byte(journal), 0o644)
}
