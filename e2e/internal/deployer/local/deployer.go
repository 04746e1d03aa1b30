//go:build linux

// Package local is kubetest2-local, the deployer that runs a real cluster on this machine.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/systemd"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/agent"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

type localDeployer struct {
	*settings
	stderr io.Writer

	run   deployer.Run
	spec  *cluster.Spec
	store store

	cluster  *record  // nil until Up has made one, or Attach has found one
	lifeline *os.File // held open, so that the cluster learns if this process is killed
}

func (d *localDeployer) say(format string, args ...any) {
	fmt.Fprintf(d.stderr, "kubetest2-local: "+format+"\n", args...)
}

func (d *localDeployer) Configure(run deployer.Run) (err error) {
	d.run = run
	if run.Build && (d.binDir != "" || d.flags.Changed("kubernetes-version")) {
		return errors.New("--build runs what it builds: leave out --kubernetes-version and --kubernetes-bin-dir")
	}
	d.spec, err = d.settings.spec()
	if err != nil {
		return err
	}
	if ignored := d.shape.NeedingUp(); len(ignored) > 0 && !run.Up && !run.Down && !run.Build {
		d.say("warning: ignoring %s, which only --up can apply", strings.Join(ignored, ", "))
	}
	dir, err := run.StateDir()
	d.store = store(dir)
	return err
}

func (d *localDeployer) wantsNode() bool { return !d.shape.ControlPlaneOnly && parts.Privileged() }

func (d *localDeployer) Up(ctx context.Context) error {
	started := time.Now()
	if _, err := d.clearAbandoned(ctx); err != nil {
		d.say("warning: %v", err)
	}
	if err := d.up(ctx); err != nil {
		return errors.Join(err, d.removeCluster(context.WithoutCancel(ctx)))
	}
	what := "the control plane"
	nodes := "a node"
	if d.spec.Nodes > 1 {
		nodes = fmt.Sprint(d.spec.Nodes, " nodes")
	}
	switch {
	case d.cluster.Systemd:
		what += " and " + nodes + " (systemd units)"
	case d.cluster.Cgroups.Unified():
		what += " and " + nodes + " (cgroup v2)"
	case d.cluster.hasNode():
		what += " and " + nodes + " (cgroup v1)"
	}
	if d.shape.FakeNodes > 0 {
		what += fmt.Sprintf(", with %d fake nodes,", d.shape.FakeNodes)
	}
	d.say("started %s in %.1f s; logs are in %s", what, time.Since(started).Seconds(), d.spec.LogDir)
	if !d.run.Down && !agent.InJob() {
		d.say("use it with:\n  export KUBECONFIG=%s PATH=%s:\"$PATH\"\n"+
			"(a tester that you start yourself also needs --kubeconfig=\"$KUBECONFIG\")\n"+
			"and remove it with:\n  kubetest2-local --down --run-id=%s",
			shellword.Quote(d.cluster.dir.Kubeconfig()), shellword.Quote(d.run.Dir), shellword.Quote(d.run.ID))
	}
	return nil
}

func (d *localDeployer) up(ctx context.Context) (err error) {
	if d.wantsNode() {
		d.spec.Runtime = d.shape.Runtime
		d.spec.Nodes = d.shape.Nodes
		d.spec.Systemd = d.systemd
	} else {
		if !d.shape.ControlPlaneOnly {
			d.say("a real node needs root, with the right to make namespaces: starting the control plane alone")
		}
		if err := d.refuseNodeFlags(); err != nil {
			return err
		}
	}
	if d.spec.Systemd {
		if err := systemd.Check(ctx); err != nil {
			return err
		}
	}
	d.spec.Parts, err = d.findParts(d.spec.Runtime)
	if err != nil {
		return err
	}
	if err := d.launch(); err != nil {
		return err
	}
	for !d.cluster.dir.Ready() {
		if err := d.Health(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	if err := d.equip(ctx); err != nil || d.run.Down {
		return err
	}
	return d.cluster.dir.Keep()
}

// launch starts the supervisor, and does not wait for the cluster.
func (d *localDeployer) launch() error {
	apiSocket, apiPort, err := process.ReservePort(d.port)
	if err != nil {
		return fmt.Errorf("kube-apiserver: %w; leave out --apiserver-port to take any free port", err)
	}
	defer apiSocket.Close()
	schedulerSocket, schedulerPort, err := process.ReservePort(0)
	if err != nil {
		return err
	}
	defer schedulerSocket.Close()
	d.spec.Port = apiPort
	d.spec.SchedulerPort = schedulerPort
	d.spec.LogDir = filepath.Join(d.run.Artifacts, "cluster-logs")

	if err := d.claim(); err != nil {
		return err
	}
	if err := d.cluster.Cgroups.Create(); err != nil {
		return err
	}
	d.cluster.Supervisor, d.lifeline, err = cluster.Launch(d.cluster.dir, d.spec, apiSocket, schedulerSocket)
	if err != nil {
		return err
	}
	return d.cluster.save()
}

// claim puts the new cluster on record.
func (d *localDeployer) claim() (err error) {
	dir := d.store.dirFor(d.run.Home, d.run.ID)
	if err := dir.CheckLength(d.spec.Nodes); err != nil {
		return fmt.Errorf("%w: set PROWGRID_STATE_DIR to a shorter path", err)
	}
	if d.wantsNode() && !d.systemd {
		d.spec.Cgroups, err = sandbox.PlanCgroups(fmt.Sprintf("prowgrid-%s-%d", filepath.Base(string(dir)), os.Getpid()))
		if err != nil {
			return err
		}
	}
	r := &record{
		Version:  recordVersion,
		RunID:    d.run.ID,
		Home:     d.run.Home,
		Deployer: process.Identify(os.Getpid()),
		Cgroups:  d.spec.Cgroups,
		Systemd:  d.spec.Systemd,
		Kubectl:  d.spec.Parts.Programs["kubectl"],
		dir:      dir,
	}
	if err := d.store.create(r); err != nil {
		return err
	}
	d.cluster = r
	return nil
}

func (d *localDeployer) refuseNodeFlags() error {
	const remedy = "needs a real node, which takes root and no --control-plane-only"
	if flags := d.shape.NeedingNode(); len(flags) > 0 {
		return fmt.Errorf("%s %s", strings.Join(flags, ", "), remedy)
	}
	if needs := d.run.Needs; needs != nil && len(needs.Images) > 0 {
		return fmt.Errorf("with these flags %s %s", d.run.Tester, remedy)
	}
	return nil
}

// HasEquipment implements deployer.Equipper.
func (d *localDeployer) HasEquipment() bool { return d.shape.LoadsImages() }

// equip gives this run its kubectl and its images.
func (d *localDeployer) equip(ctx context.Context) error {
	link := filepath.Join(d.run.Dir, "kubectl")
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Symlink(d.cluster.Kubectl, link); err != nil {
		return err
	}
	if !d.cluster.hasNode() {
		return d.refuseNodeFlags()
	}
	return d.loadImages(ctx)
}

func (d *localDeployer) Attach(ctx context.Context) ([]string, error) {
	if d.cluster == nil {
		records, err := d.store.list(func(err error) { d.say("warning: %v", err) })
		if err != nil {
			return nil, err
		}
		d.cluster, err = choose(records, d.run)
		if err != nil {
			return nil, err
		}
		if d.cluster == nil {
			return nil, fmt.Errorf("no cluster is up for this run: add --up%s", others(records))
		}
		if err := d.Health(); err != nil {
			return nil, err
		}
		if err := d.equip(ctx); err != nil {
			return nil, err
		}
	}
	self, err := os.Executable()
	hook := func(verb string) string {
		return fmt.Sprintf("%s etcd %s %s", shellword.Quote(self), verb, shellword.Quote(string(d.cluster.dir)))
	}
	postgres, _ := postgresImage()
	return []string{
		"KUBECONFIG=" + d.cluster.dir.Kubeconfig(),
		contract.ClusterFileVariable + "=" + d.cluster.dir.Description(),
		contract.EtcdStopVariable + "=" + hook("stop"),
		contract.EtcdStartVariable + "=" + hook("start"),
		contract.PauseImageVariable + "=" + image.PauseName,
		contract.PostgresImageVariable + "=" + postgres,
		contract.WatchLoadImageVariable + "=" + image.WatchLoadName,
	}, err
}

func (d *localDeployer) Health() error {
	if d.cluster.Supervisor.Alive() && !d.cluster.dir.Failed() {
		return nil
	}
	return d.cluster.dir.Failure()
}

func (d *localDeployer) Down(ctx context.Context) error {
	// After --up, only what it made is ours to remove, even if it failed because the run's cluster was already up.
	if d.run.Up {
		return d.removeCluster(ctx)
	}
	records, clearErr := d.clearAbandoned(ctx)
	r, err := choose(records, d.run)
	if r == nil && err == nil {
		d.say("no cluster is up for this run%s", others(records))
	}
	d.cluster = r
	return errors.Join(clearErr, err, d.removeCluster(ctx))
}

func (d *localDeployer) removeCluster(ctx context.Context) error {
	if d.cluster == nil {
		return nil
	}
	started := time.Now()
	r := d.cluster
	d.cluster = nil
	if err := d.store.remove(ctx, r); err != nil {
		return err
	}
	d.say("removed the cluster in %.1f s", time.Since(started).Seconds())
	return nil
}
