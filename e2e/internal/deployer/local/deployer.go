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
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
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
	d.postgresImage = d.postgresImage || testerFlag(run.TesterArgs, "workload") == "heavy"
	d.watchLoadImage = d.watchLoadImage || !slices.Contains([]string{"", "0"}, testerFlag(run.TesterArgs, "workers"))
	if run.Build && (d.binDir != "" || d.flags.Changed("kubernetes-version")) {
		return errors.New("--build runs what it builds: leave out --kubernetes-version and --kubernetes-bin-dir")
	}
	if d.spec, err = d.settings.spec(); err != nil {
		return err
	}
	if d.store, err = openStore(); err != nil {
		return err
	}
	if inside, err := filepath.Rel(run.Artifacts, string(d.store)); err == nil && filepath.IsLocal(inside) {
		return fmt.Errorf("the cluster's keys would be in the artifacts: set PROWGRID_STATE_DIR to a folder outside %s", run.Artifacts)
	}
	return nil
}

func (d *localDeployer) wantsNode() bool { return !d.controlPlaneOnly && parts.Privileged() }

func (d *localDeployer) Up(ctx context.Context) error {
	started := time.Now()
	if _, err := d.sweep(); err != nil {
		d.say("warning: %v", err)
	}
	if err := d.up(ctx); err != nil {
		return errors.Join(err, d.removeCluster())
	}
	what := "the control plane"
	switch {
	case d.cluster.Cgroups.Unified():
		what += " and a node (cgroup v2)"
	case d.cluster.hasNode():
		what += " and a node (cgroup v1)"
	}
	if d.fakeNodes > 0 {
		what += fmt.Sprintf(", with %d fake nodes,", d.fakeNodes)
	}
	d.say("started %s in %.1f s; logs are in %s", what, time.Since(started).Seconds(), d.spec.LogDir)
	if !d.run.Down {
		d.say("use it with:\n  export KUBECONFIG=%s PATH=%s:\"$PATH\"\nand remove it with:\n  kubetest2-local --down --run-id=%s",
			shellQuote(d.cluster.dir.Kubeconfig()), shellQuote(d.run.Dir), shellQuote(d.run.ID))
	}
	return nil
}

func (d *localDeployer) up(ctx context.Context) (err error) {
	if !d.wantsNode() {
		if !d.controlPlaneOnly {
			d.say("a real node needs root, with the right to make namespaces: starting the control plane alone")
		}
		if err := d.refuseNodeFlags(); err != nil {
			return err
		}
	}
	if d.spec.Parts, err = parts.Find(parts.Need{Version: d.version, BinDir: d.binDir, Node: d.wantsNode()}); err != nil {
		return err
	}
	port, number, err := process.ReservePort(d.port)
	if err != nil {
		return fmt.Errorf("kube-apiserver: %w; leave out --apiserver-port to take any free port", err)
	}
	defer port.Close()
	d.spec.Port, d.spec.LogDir = number, filepath.Join(d.run.Artifacts, "cluster-logs")

	if err := d.claim(); err != nil {
		return err
	}
	r := d.cluster
	if err := r.Cgroups.Create(); err != nil {
		return err
	}
	if r.Supervisor, d.lifeline, err = cluster.Launch(r.dir, d.spec, port); err != nil {
		return err
	}
	if err := r.save(); err != nil {
		return err
	}
	for !r.dir.Ready() {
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
	return r.dir.Keep()
}

// claim puts the new cluster on record.
func (d *localDeployer) claim() (err error) {
	dir := d.store.dirFor(d.run.Home, d.run.ID)
	if err := dir.CheckLength(); err != nil {
		return fmt.Errorf("%w: set PROWGRID_STATE_DIR to a shorter path", err)
	}
	if d.wantsNode() {
		if d.spec.Cgroups, err = sandbox.PlanCgroups(fmt.Sprintf("prowgrid-%s-%d", filepath.Base(string(dir)), os.Getpid())); err != nil {
			return err
		}
	}
	r := &record{
		Version: recordVersion, RunID: d.run.ID, Home: d.run.Home, Deployer: process.Identify(os.Getpid()), dir: dir,
		Cgroups: d.spec.Cgroups, Kubectl: d.spec.Parts.Programs["kubectl"], Ctr: d.spec.Parts.Programs["ctr"],
	}
	if err := d.store.create(r); err != nil {
		return err
	}
	d.cluster = r
	return nil
}

func (d *localDeployer) refuseNodeFlags() error {
	if flags := d.needNode(); len(flags) > 0 {
		return fmt.Errorf("%s needs a real node, which takes root and no --control-plane-only "+
			"(a tester's --workload=heavy and --workers ask for an image too)", strings.Join(flags, ", "))
	}
	return nil
}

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
		if d.cluster, err = choose(records, d.run); err != nil {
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
		return fmt.Sprintf("%s etcd %s %s", shellQuote(self), verb, shellQuote(string(d.cluster.dir)))
	}
	return []string{
		"KUBECONFIG=" + d.cluster.dir.Kubeconfig(),
		"PROWGRID_ETCD_STOP=" + hook("stop"),
		"PROWGRID_ETCD_START=" + hook("start"),
		"PROWGRID_PAUSE_IMAGE=" + image.PauseName,
		"PROWGRID_POSTGRES_IMAGE=" + image.PostgresName,
		"PROWGRID_WATCH_LOAD_IMAGE=" + image.WatchLoadName,
	}, err
}

func (d *localDeployer) Health() error {
	if d.cluster.Supervisor.Alive() && !d.cluster.dir.Failed() {
		return nil
	}
	return d.cluster.dir.Failure()
}

func (d *localDeployer) Down(context.Context) error {
	// After --up, only what it made is ours to remove, even if it failed because the run's cluster was already up.
	if d.run.Up {
		return d.removeCluster()
	}
	records, sweepErr := d.sweep()
	r, err := choose(records, d.run)
	if r == nil && err == nil {
		d.say("no cluster is up for this run%s", others(records))
	}
	d.cluster = r
	return errors.Join(sweepErr, err, d.removeCluster())
}

func (d *localDeployer) removeCluster() error {
	if d.cluster == nil {
		return nil
	}
	started, r := time.Now(), d.cluster
	d.cluster = nil
	if err := d.store.remove(r); err != nil {
		return err
	}
	d.say("removed the cluster in %.1f s", time.Since(started).Seconds())
	return nil
}

// sweep removes what killed deployers and dead clusters have left, and gives the clusters that remain.
func (d *localDeployer) sweep() (remaining []*record, err error) {
	records, err := d.store.list(func(err error) { d.say("warning: %v", err) })
	for _, r := range records {
		if !r.abandoned() {
			remaining = append(remaining, r)
			continue
		}
		if r.dir.Kept() {
			d.say("the cluster of run %q had died: %v", r.RunID, r.dir.Failure())
		}
		d.say("clearing what run %q left", r.RunID)
		err = errors.Join(err, d.store.remove(r))
	}
	return remaining, err
}

// choose finds the cluster that a call without --up means, or nil. Unless --run-id is given, each call has a new ID,
// so it is the one that was left up from the same --rundir.
func choose(records []*record, run deployer.Run) (*record, error) {
	var matches []*record
	for _, r := range records {
		switch {
		case r.RunID == run.ID && r.Home == run.Home:
			return r, nil
		case !r.dir.Kept():
		case run.IDGiven && r.RunID == run.ID, !run.IDGiven && r.Home == run.Home:
			matches = append(matches, r)
		}
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%d clusters could be meant%s", len(matches), others(matches))
}

// others lists clusters by the flags that choose them.
func others(records []*record) string {
	var list strings.Builder
	for _, r := range records {
		if r.dir.Kept() {
			fmt.Fprintf(&list, "\n  --run-id=%s --rundir=%s", shellQuote(r.RunID), shellQuote(r.Home))
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "; to choose one that is up, pass:" + list.String()
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
