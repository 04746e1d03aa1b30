package plan

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/plaintext"
)

// Differences sets the real job beside this plan, for a terminal.
func (p Plan) Differences() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\n\tTHE JOB\tHERE\n", plaintext.Blanked(p.Job.Name))
	show := func(text string) string { return plaintext.Blanked(result.WithoutSecrets(text)) }
	for _, row := range p.differences() {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", show(row[0]), show(row[1]), show(row[2]))
	}
	_ = table.Flush() // A Builder does not fail.
	if unused := p.Unused(); len(unused) > 0 {
		fmt.Fprintln(&out, "  Not used here:", plaintext.Blanked(strings.Join(unused, " ")))
	}
	if p.RuntimeNote != "" {
		fmt.Fprintln(&out, "warning:", plaintext.Blanked(p.RuntimeNote))
	}
	return out.String()
}

// Unused names the job's deployer flags that do not hold here, each with its dashes.
func (p Plan) Unused() []string {
	var names []string
	for _, flag := range Flags(p.Job.Command.Deployer.Flags).Without(StepFlags...) {
		isUsed := isOurs(p.Job.Command.Deployer.Name.Text) && p.DeployerFlags.Has(flag.Name)
		if name := "--" + flag.Name; !isUsed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// differences has a row of what, the job's, and ours.
func (p Plan) differences() [][3]string {
	axis := func(name string) string { return cmp.Or(p.Job.Axes[name], "as deployed") }
	jobs := p.Job.Command.Deployer
	ours := p.DeployerFlags
	cluster := kubetest2.DeployerProgram(p.Deployer)
	system := cmp.Or(osRelease("PRETTY_NAME"), runtime.GOOS)
	arch := runtime.GOARCH
	if host := ours.Value("host"); host != "" {
		cluster += " on " + host
		system = "the host's"
		arch = "the host's"
	}
	if !p.HasNode() {
		cluster += ", no node"
	}
	rows := [][3]string{
		{"cluster", kubetest2.DeployerProgram(jobs.Name.Text), cluster},
		{"OS", axis("os"), system},
		{"architecture", axis("arch"), arch},
		{"Kubernetes", axis("release"), cmp.Or(ours.Value("kubernetes-bin-dir"), ours.Value("kubernetes-version"), parts.DefaultVersion)},
	}
	if p.HasNode() {
		rows = append(rows, [3]string{"runtime", describeRuntime(jobs.Flags, axis("cri")), describeRuntime(ours, clusterflags.Containerd)})
	}
	for _, flag := range p.PlaceBound {
		rows = append(rows, [3]string{"--" + flag.Name, flag.Value.Text, cmp.Or(p.TesterFlags.Value(flag.Name), "the local cluster's own")})
	}
	return rows
}

func describeRuntime(flags Flags, otherwise string) string {
	version := cmp.Or(flags.Value("runtime-version"), flags.Value("runtime-bin-dir"))
	return strings.TrimSpace(cmp.Or(flags.Value("runtime"), otherwise) + " " + version)
}

// osRelease gives one value of this machine's /etc/os-release, or "".
func osRelease(key string) string {
	release, _ := os.ReadFile("/etc/os-release")
	for line := range strings.Lines(string(release)) {
		if value, ok := strings.CutPrefix(line, key+"="); ok {
			return strings.Trim(value, "\"'\n")
		}
	}
	return ""
}
