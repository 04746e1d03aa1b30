//go:build linux

package vm

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/download"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// upFolder holds the far artifacts of --up, where the components go on logging.
const upFolder = "up"

func (d *vmDeployer) startCluster(ctx context.Context, programs *payload) error {
	r := d.machine
	// On a kept machine, the last cluster's programs and logs must not pass for this one's.
	if _, err := d.ssh.Output(ctx, `rm -rf "$@"`, r.far(kubernetesFolder), r.far(runtimeFolder), r.far(upFolder)); err != nil {
		return err
	}
	var environment strings.Builder
	call := localCall{artifacts: r.far(upFolder), stdout: &environment, stderr: d.stderr}
	call.args = []string{"--up", "--kubernetes-bin-dir=" + r.far(kubernetesFolder), "--pre-test-cmd=env"}
	if !d.cluster.ControlPlaneOnly && (d.runtimeVersion != "" || d.runtimeDir != "") {
		call.args = append(call.args, "--runtime-bin-dir="+r.far(runtimeFolder))
	}
	if r.Systemd && !d.cluster.ControlPlaneOnly {
		call.args = append(call.args, "--systemd")
	}
	call.args = append(call.args, d.forwardFlags(programs)...)
	if err := d.supplyPostgres(ctx, d.cluster.PostgresImage, programs, &call); err != nil {
		return err
	}
	if err := d.copyPayload(ctx, programs); err != nil {
		return err
	}
	r.Cluster = &farCluster{}
	if err := r.save(); err != nil {
		return err
	}
	if err := d.callLocal(ctx, call); err != nil {
		return err
	}
	r.Cluster.readEnvironment(environment.String())
	if r.Arch == runtime.GOARCH {
		r.Cluster.Kubectl = programs.files[path.Join(kubernetesFolder, "kubectl")]
	}
	if err := r.save(); err != nil || d.cluster.ControlPlaneOnly {
		return err
	}
	return d.checkNode(ctx)
}

// forwardFlags gives the cluster's flags for kubetest2-local, and adds the files that they name to the payload.
func (d *vmDeployer) forwardFlags(p *payload) []string {
	return d.cluster.Forward(func(file string) string { return d.machine.far(p.addInput(file)) })
}

// readEnvironment takes what leads to the cluster from the variables that kubetest2-local gives a tester.
func (c *farCluster) readEnvironment(text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		switch name, value, _ := strings.Cut(line, "="); name {
		case "KUBECONFIG":
			c.Kubeconfig = value
		case contract.PauseImageVariable, contract.PostgresImageVariable, contract.WatchLoadImageVariable:
			c.Images = append(c.Images, line)
		}
	}
}

// checkNode holds the node to what was asked for, so that a result is never filed under another runtime or architecture.
func (d *vmDeployer) checkNode(ctx context.Context) error {
	r := d.machine
	const format = `jsonpath={range .items[*]}{.status.nodeInfo.architecture} {.status.nodeInfo.containerRuntimeVersion}{"\n"}{end}`
	nodes, err := d.ssh.Output(ctx, `exec "$@"`, r.far(kubernetesFolder, "kubectl"), "--kubeconfig="+r.Cluster.Kubeconfig,
		"--cache-dir="+r.far("cache", "kubectl"), "get", "nodes", "--output="+format)
	if err != nil {
		return fmt.Errorf("asking what the node runs: %w", err)
	}
	return matchNode(nodes, r.Arch, d.cluster.Runtime, d.runtimeVersion)
}

// matchNode takes a line for each node, such as "amd64 containerd://2.4.2". Fake nodes report no runtime.
func matchNode(nodes, arch, runtimeName, runtimeVersion string) error {
	if runtimeName == clusterflags.CRIO {
		runtimeName = "cri-o"
	}
	wantedVersion, _ := download.ParseVersion(runtimeVersion)
	for line := range strings.Lines(nodes) {
		nodeArch, reported, _ := strings.Cut(strings.TrimSpace(line), " ")
		name, version, isReal := strings.Cut(reported, "://")
		if !isReal {
			continue
		}
		// A build may add to its version, as in 2.4.2+unknown or 1.6.20~ds1.
		if end := strings.IndexAny(version, "+~"); end >= 0 {
			version = version[:end]
		}
		version, _ = download.ParseVersion(version)
		if nodeArch == arch && name == runtimeName && (runtimeVersion == "" || version == wantedVersion) {
			return nil
		}
		wanted := strings.TrimSpace(runtimeName + " " + runtimeVersion)
		return fmt.Errorf("the node reports %s on %s, not %s on %s", reported, nodeArch, wanted, arch)
	}
	return fmt.Errorf("no node reports a runtime: %q", nodes)
}

// supplyPostgres passes on the user's PostgreSQL image or, if one is wanted, makes one of the near machine's PostgreSQL.
// Failing both it names none, and the node pulls the tester's default.
func (d *vmDeployer) supplyPostgres(ctx context.Context, wanted bool, p *payload, call *localCall) error {
	if name := os.Getenv(contract.PostgresImageVariable); name != "" {
		call.env = append(call.env, contract.PostgresImageVariable+"="+name)
		return nil
	}
	binDir, err := parts.PostgresDir()
	if canBuild := err == nil && p.arch == runtime.GOARCH; !wanted || !canBuild {
		return nil
	}
	cache, err := parts.CacheDir()
	if err != nil {
		return err
	}
	tarball, err := image.Postgres(ctx, filepath.Join(cache, "images"), binDir)
	if err != nil {
		return fmt.Errorf("building the PostgreSQL image: %w", err)
	}
	call.args = append(call.args, "--load-image="+d.machine.far(p.addInput(tarball)))
	call.env = append(call.env, contract.PostgresImageVariable+"="+image.PostgresName)
	return nil
}

// loadImages acts on --load-image and its like, for a cluster that is already up.
func (d *vmDeployer) loadImages(ctx context.Context) error {
	if !d.cluster.LoadsImages() {
		return nil
	}
	p := newPayload(d.machine.Arch)
	call := localCall{stdout: io.Discard, stderr: d.stderr, args: d.forwardFlags(p)}
	if err := d.supplyPostgres(ctx, d.cluster.PostgresImage, p, &call); err != nil {
		return err
	}
	if err := d.addOwnPrograms(ctx, p, d.testersToCopy()...); err != nil {
		return err
	}
	if err := d.copyPayload(ctx, p); err != nil {
		return err
	}
	return d.callLocal(ctx, call)
}

// RunTester runs one of prowgrid's suites beside the cluster, so that no network lies between the two.
func (d *vmDeployer) RunTester(ctx context.Context, stdout, stderr io.Writer) error {
	if err := d.resume(ctx); err != nil {
		return err
	}
	p := newPayload(d.machine.Arch)
	call := localCall{stdout: stdout, stderr: stderr}
	if err := d.supplyPostgres(ctx, slices.Contains(d.run.Needs.Images, suite.PostgresImage), p, &call); err != nil {
		return err
	}
	testerArgs, err := d.farTesterCommand(p).Args()
	if err != nil {
		return err
	}
	call.args = append(call.args, testerArgs...)
	if !d.run.Up {
		if err := d.addOwnPrograms(ctx, p, contract.TesterProgram(d.run.Tester)); err != nil {
			return err
		}
	}
	if err := d.copyPayload(ctx, p); err != nil {
		return err
	}
	return d.callLocal(ctx, call)
}

// farTesterCommand runs the tester with copies of its files, which it adds to the payload.
func (d *vmDeployer) farTesterCommand(p *payload) kubetest2.Command {
	args := slices.Clone(d.run.TesterArgs)
	files := d.run.Needs.Files
	for _, flag := range slices.Sorted(maps.Keys(files)) {
		// An empty value takes back the paths that are on this side.
		args = append(args, kubetest2.NewFlag(flag, "").String())
		for _, file := range files[flag] {
			args = append(args, kubetest2.NewFlag(flag, d.machine.far(p.addInput(file))).String())
		}
	}
	return kubetest2.Command{Tester: kubetest2.Call{Name: kubetest2.Word{Text: d.run.Tester}, Rest: kubetest2.Words(args...)}}
}

// stopCluster ends any tester that a killed deployer left running, and removes the cluster.
func (d *vmDeployer) stopCluster(ctx context.Context) error {
	r := d.machine
	if err := d.openSSH(); err != nil || r.Cluster == nil {
		return err
	}
	// The machine may have restarted since, which undoes the folder's mount, or have been wiped.
	present, err := d.ssh.Output(ctx, makeFolderScript+"\n"+`[ ! -e "$2" ] || echo yes`, r.far(), r.far(ownFolder, localProgram))
	if err != nil {
		return fmt.Errorf("looking for the cluster on the machine: %w", err)
	}
	if present == "" {
		r.Cluster = nil
		return r.save()
	}
	if _, err := d.ssh.Output(ctx, agentScript, r.far(ownFolder), "stop-all", r.far("jobs")); err != nil {
		return fmt.Errorf("stopping what runs on the machine: %w", err)
	}
	if err := d.callLocal(ctx, localCall{args: []string{"--down"}, stdout: io.Discard, stderr: d.stderr}); err != nil {
		return err
	}
	r.Cluster = nil
	return r.save()
}
