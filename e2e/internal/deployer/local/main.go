//go:build linux

package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/runtime"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/agent"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/internal/interrupt"
	"github.com/prowgrid/prowgrid/internal/version"
)

const about = `kubetest2-local runs a real Kubernetes cluster on this machine, with no Docker and no image pull.

Usage:
  kubetest2 local [FLAGS] [-- TESTER FLAGS]    or kubetest2-local, which needs no kubetest2
  kubetest2-local setup [FLAGS]                install what is missing
  kubetest2-local image [FLAGS]                write the watch-load workers' image as a tarball
  kubetest2-local --version

Example:
  kubetest2-local --up --down --test=node-density -- --pods-per-node=30
`

// Main runs the deployer or one of its subcommands, and gives the exit status: 0 or 1.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := interrupt.Context(context.Background())
	defer stop()
	interrupt.SurviveClosedPipes()

	var command string
	if len(args) > 0 {
		command = args[0]
	}
	var err error
	switch command {
	case "--version":
		fmt.Fprintln(stdout, "kubetest2-local", version.String())
	case "setup":
		err = setupCommand(ctx, args[1:], stdout, stderr)
	case "image":
		err = imageCommand(args[1:], stdout)
	case "etcd":
		err = etcdCommand(ctx, args[1:])
	case agent.Command:
		err = agent.Main(ctx, args[1:], os.Stdin, stdout)
	case cluster.RoleCommand:
		err = cluster.RunRole(ctx, args[1:])
	default:
		d := &localDeployer{settings: newSettings(), stderr: stderr}
		return deployer.Program{
			Name: "local", Version: version.String(), About: about, Flags: d.flags, Deployer: d, Stdout: stdout, Stderr: stderr,
		}.Main(ctx, args)
	}
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintf(stderr, "Error: %v\n", err)
		return 1
	}
	return 0
}

func parseSubcommand(flags *pflag.FlagSet, args []string, stdout io.Writer) error {
	flags.Usage = func() {
		fmt.Fprintf(stdout, "Usage: kubetest2-local %s [FLAGS]\n\n%s", flags.Name(), flags.FlagUsages())
	}
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		return fmt.Errorf("%s takes flags only, not %q: see --help", flags.Name(), flags.Args())
	}
	return err
}

func setupCommand(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	flags := pflag.NewFlagSet("setup", pflag.ContinueOnError)
	versions := flags.StringSlice("kubernetes-version", []string{parts.DefaultVersion}, "the `RELEASE` to install; repeatable")
	controlPlaneOnly := flags.Bool("control-plane-only", false, "install nothing that only a real node needs")
	runtimeName := flags.String("runtime", clusterflags.Containerd, "install what the runtime of this `NAME` needs")
	runtimeVersion := flags.String("runtime-version", "", "also build this `RELEASE` of containerd 2, with Go")
	dryRun := flags.Bool("dry-run", false, "say what would be installed, and stop")
	if err := parseSubcommand(flags, args, stdout); err != nil {
		return err
	}
	if runtime.ByName[*runtimeName] == nil {
		return fmt.Errorf("--runtime=%s: use containerd or crio", *runtimeName)
	}
	if *runtimeVersion != "" && *runtimeName != clusterflags.Containerd {
		return errors.New("--runtime-version: only containerd installs by version")
	}
	setup := parts.Setup{ContainerdVersion: *runtimeVersion, Privileged: parts.Privileged(), DryRun: *dryRun, Log: stderr}
	if !*controlPlaneOnly {
		setup.Runtime = *runtimeName
	}
	for _, text := range *versions {
		version, err := parts.ParseVersion(text)
		if err != nil {
			return err
		}
		setup.Versions = append(setup.Versions, version)
	}
	return setup.Run(ctx)
}

func imageCommand(args []string, stdout io.Writer) error {
	flags := pflag.NewFlagSet("image", pflag.ContinueOnError)
	output := flags.StringP("output", "o", "watch-load.tar", "the `FILE` to write")
	name := flags.String("name", image.WatchLoadName, "the image's `NAME`, with its tag")
	tester := flags.String("tester", watchLoadTester, "the Linux `PROGRAM` to put in it, by path or on PATH")
	if err := parseSubcommand(flags, args, stdout); err != nil {
		return err
	}
	if err := writeWatchLoadImage(*output, *name, *tester); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "wrote %s to %s\n", *name, *output)
	return nil
}

func etcdCommand(ctx context.Context, args []string) error {
	if len(args) != 2 || args[0] != "stop" && args[0] != "start" {
		return errors.New("etcd is run through $PROWGRID_ETCD_STOP and $PROWGRID_ETCD_START, which testers are given")
	}
	return cluster.ControlEtcd(ctx, cluster.Dir(args[1]), args[0])
}
