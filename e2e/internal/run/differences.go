package run

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// printDifferences sets the real job beside this run.
func (p plan) printDifferences(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n\tTHE JOB\tHERE\n", plaintext.Blanked(p.job.Name))
	for _, row := range p.differences() {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", plaintext.Blanked(row[0]), plaintext.Blanked(row[1]), plaintext.Blanked(row[2]))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	p.printRuntimeNote(out)
	return nil
}

func (p plan) printRuntimeNote(out io.Writer) {
	if p.runtimeNote != "" {
		fmt.Fprintln(out, "warning:", plaintext.Blanked(p.runtimeNote))
	}
}

// differences has a row of what, the job's, and ours.
func (p plan) differences() [][3]string {
	axis := func(name string) string { return cmp.Or(p.job.Axes[name], "as deployed") }
	ours := p.deployerArgs
	cluster := deployerProgram(localDeployer)
	system := hostOS()
	arch := runtime.GOARCH
	if host := ours.value("host"); host != "" {
		cluster = deployerProgram(vmDeployer) + " on " + host
		system = "the host's"
		arch = "the host's"
	}
	hasNode := !ours.cluster().ControlPlaneOnly
	if hasNode {
		cluster += ", one node"
	} else {
		cluster += ", no node"
	}
	rows := [][3]string{
		{"cluster", deployerProgram(p.job.Deployer), cluster},
		{"OS", axis("os"), system},
		{"architecture", axis("arch"), arch},
		{"Kubernetes", axis("release"), cmp.Or(ours.value("kubernetes-bin-dir"), ours.value("kubernetes-version"), parts.DefaultVersion)},
	}
	if hasNode {
		jobs := describeRuntime(p.job.DeployerArgs, axis("cri"))
		rows = append(rows, [3]string{"runtime", jobs, describeRuntime(ours, clusterflags.Containerd)})
	}
	for _, arg := range p.dropped {
		_, value, _ := strings.Cut(arg, "=")
		rows = append(rows, [3]string{"--" + flagName(arg), value, cmp.Or(p.testerArgs.value(flagName(arg)), "the local cluster's own")})
	}
	return rows
}

func describeRuntime(flags args, otherwise string) string {
	version := cmp.Or(flags.value("runtime-version"), flags.value("runtime-bin-dir"))
	return strings.TrimSpace(cmp.Or(flags.value("runtime"), otherwise) + " " + version)
}

func hostOS() string {
	release, _ := os.ReadFile("/etc/os-release") // Without it, the kernel's name will do.
	for line := range strings.Lines(string(release)) {
		if name, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			return strings.Trim(name, "\"'\n")
		}
	}
	return runtime.GOOS
}
