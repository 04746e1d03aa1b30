//go:build linux

package vm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/agent"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// downPatience keeps Down within the 15 minutes that Prow allows after a signal.
const downPatience = 12 * time.Minute

type vmDeployer struct {
	*settings
	stderr io.Writer
	run    deployer.Run
	store  store

	machine  *record // nil until Up has made one, or another step has found one
	provider cloud.Provider
	ssh      *remote.Client
	tunnel   net.Listener
	files    *agent.Receiver

	stopRenewing context.CancelFunc
	leaseLost    atomic.Pointer[error]
}

func (d *vmDeployer) say(format string, args ...any) {
	fmt.Fprintf(d.stderr, "kubetest2-vm: "+format+"\n", args...)
}

func (d *vmDeployer) warn(err error) {
	if err != nil {
		d.say("warning: %v", err)
	}
}

func (d *vmDeployer) Configure(run deployer.Run) error {
	d.run = run
	if err := d.check(run); err != nil {
		return err
	}
	dir, err := run.StateDir()
	if err != nil {
		return err
	}
	d.store = store(dir)
	d.files = &agent.Receiver{Dir: run.Artifacts, Take: d.takeFile}
	if needUp := d.cluster.NeedingUp(); len(needUp) > 0 && !run.Up && !run.Down && !run.Build {
		d.say("warning: ignoring %s, which only --up applies", strings.Join(needUp, ", "))
	}
	return nil
}

func (d *vmDeployer) Up(ctx context.Context) error {
	started := time.Now()
	reused, err := d.claim()
	if err != nil {
		return err
	}
	err = d.up(ctx, reused)
	if err == nil {
		d.say("the cluster is up on %s after %.1f s", d.machine.Login.Address, time.Since(started).Seconds())
		if !d.run.Down {
			use := shellword.Join([]string{"kubetest2-vm", "--run-id=" + d.run.ID, "--pre-test-cmd=kubectl,get,nodes"})
			d.say("use it with:\n  %s\nand remove it with:\n  %s", use, d.machine.downCommand())
		}
		return nil
	}
	if d.run.Down {
		return err // The steps that follow collect the logs and clean up.
	}
	// A failed Up leaves things as it found them: a kept machine stays, and a new one goes.
	ctx = context.WithoutCancel(ctx)
	d.warn(d.CollectLogs(ctx))
	return errors.Join(err, d.remove(ctx, reused))
}

// claim takes the machine that this run has kept, or puts a new one on record.
func (d *vmDeployer) claim() (reused bool, err error) {
	kept, err := readRecord(d.store.dirFor(d.run))
	switch {
	case err != nil:
		return false, err
	case kept == nil && d.host == "" && d.cloud == "":
		return false, errors.New("no machine: pass --host or --cloud")
	case kept == nil:
		d.machine, err = d.store.create(d.run, d.machineChoice())
		return false, err
	case kept.Deployer.Alive():
		return false, fmt.Errorf("run %q is in use by process %d: pass another --run-id", d.run.ID, kept.Deployer.PID)
	case kept.Cluster != nil:
		return false, fmt.Errorf("the cluster of run %q is already up: remove it with --down, or pass another --run-id", d.run.ID)
	case !kept.HasFolder:
		return false, fmt.Errorf("an earlier --up of run %q did not finish: remove what it left with `%s`", d.run.ID, kept.downCommand())
	}
	return true, d.adopt(kept)
}

// adopt takes over the machine of an earlier call.
func (d *vmDeployer) adopt(r *record) error {
	if err := r.checkChoice(d.machineChoice()); err != nil {
		return err
	}
	d.machine = r
	d.keepLease()
	if r.Deployer.Alive() {
		return nil
	}
	r.Deployer = process.Identify(os.Getpid())
	// A full disk must not keep --down from deleting the VM.
	d.warn(r.save())
	return nil
}

func (d *vmDeployer) up(ctx context.Context, reused bool) error {
	var programs *payload
	var err error
	switch {
	case reused:
		programs, err = d.readyKeptMachine(ctx)
	case d.cloud != "":
		programs, err = d.readyNewVM(ctx)
	default:
		programs, err = d.readyHost(ctx)
	}
	if err != nil {
		return err
	}
	if err := d.makeFolder(ctx); err != nil {
		return err
	}
	return d.startCluster(ctx, programs)
}

func (d *vmDeployer) readyKeptMachine(ctx context.Context) (*payload, error) {
	d.say("reusing the machine at %s", d.machine.Login.Address)
	if err := d.openSSH(); err != nil {
		return nil, err
	}
	return d.inspect(ctx, nil)
}

// readyNewVM gathers the programs first, so that a bad version or checksum costs no VM.
func (d *vmDeployer) readyNewVM(ctx context.Context) (*payload, error) {
	programs, err := d.gather(ctx, d.cloudArch())
	if err != nil {
		return nil, err
	}
	if err := d.createVM(ctx); err != nil {
		return nil, err
	}
	if err := d.awaitBoot(ctx); err != nil {
		return nil, err
	}
	if err := d.prepareVM(ctx); err != nil {
		return nil, err
	}
	return d.inspect(ctx, programs)
}

func (d *vmDeployer) readyHost(ctx context.Context) (*payload, error) {
	var err error
	d.machine.Login, d.ssh, err = d.logInToHost(ctx)
	if err != nil {
		return nil, err
	}
	return d.inspect(ctx, nil)
}

// findMachine looks for an earlier call's machine, unless this call has one. d.machine stays nil if there is none.
func (d *vmDeployer) findMachine() error {
	// After --up, only what it made or reused is this call's, even if it failed because the run's cluster was already up.
	if d.machine != nil || d.run.Up {
		return nil
	}
	found, err := d.store.find(d.run, d.warn)
	if found == nil {
		return err
	}
	return d.adopt(found)
}

// resume connects to the cluster, which an earlier call may have started, and loads the images that this call asks for.
func (d *vmDeployer) resume(ctx context.Context) error {
	if d.ssh != nil {
		return nil
	}
	if err := d.findMachine(); err != nil {
		return err
	}
	if d.machine == nil || d.machine.Cluster == nil || d.machine.Cluster.Kubeconfig == "" {
		return errors.New("no cluster is up for this run: add --up, or pass the --run-id of one that is")
	}
	if err := d.openSSH(); err != nil {
		return err
	}
	return d.loadImages(ctx)
}

func (d *vmDeployer) HasEquipment() bool { return d.cluster.LoadsImages() }

// Health knows of the lease alone. kubetest2-local watches the cluster, and stops a tester that runs beside it.
func (d *vmDeployer) Health() error {
	if lost := d.leaseLost.Load(); lost != nil {
		return *lost
	}
	return nil
}

func (d *vmDeployer) Down(ctx context.Context) error {
	if err := d.findMachine(); err != nil {
		return err
	}
	if !d.run.Up {
		defer d.deleteExpired(ctx)
	}
	if d.machine == nil && !d.run.Up && !d.keepMachine {
		return d.deleteUnrecorded(ctx)
	}
	return d.remove(ctx, d.keepMachine)
}

// remove takes away the cluster and, unless it is to be kept, all else. A machine that never became usable is not kept.
func (d *vmDeployer) remove(ctx context.Context, keep bool) error {
	r := d.machine
	if r == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, downPatience)
	defer cancel()
	if keep && r.HasFolder {
		if err := d.stopCluster(ctx); err != nil {
			return err
		}
		d.say("the machine is kept; remove it with:\n  %s", r.downCommand())
		return nil
	}
	var err error
	if r.Choice["cloud"] != "" {
		err = d.deleteVMAndLease(ctx)
	} else {
		err = d.cleanHost(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w\ntry again with: %s", err, r.downCommand())
	}
	d.machine = nil
	return os.RemoveAll(r.dir)
}

func (d *vmDeployer) disconnect() {
	if d.stopRenewing != nil {
		d.stopRenewing()
	}
	if d.tunnel != nil {
		d.tunnel.Close()
	}
	if d.ssh != nil {
		d.ssh.Close()
	}
}
