// Package tester is a tester's side of kubetest2's exec protocol: flags and the probe, signals, the
// client, results written as the run goes, and clean-up. A suite supplies only its flags and its load.
package tester

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/observe"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/version"
)

// Suite is what differs between testers.
type Suite struct {
	// Name is the NAME of kubetest2-tester-NAME, and names the result files.
	Name string
	// Summary opens the usage text.
	Summary string
	// Flags holds the suite's own flags. Main adds those that every tester has. They are recorded as the run's parameters
	// after Validate, which may fill in defaults that depend on other flags.
	Flags *pflag.FlagSet
	// Timeout is the default of --timeout.
	Timeout time.Duration
	// Validate returns every invalid flag, joined. It runs on the probe too, so it must touch nothing.
	Validate func(timeout time.Duration) error
	// Needs says what the flags, once valid, ask of the cluster.
	Needs func() suite.Needs
	// Access says what the run does in the cluster, for --print-role and for cleaning up under --namespace.
	Access func() Access
	// Gate names the figures that the load is about, which alone can fail a comparison.
	Gate func() []string
	// Run applies the load and records its checks in the session. It returns an error only if it had to
	// break off; a failed check is not one. ctx ends at --timeout or on a signal, with that as its cause.
	Run func(ctx context.Context, s *Session) error
	// PerfDashFile names the file of percentiles for perf-dash; the default is perfdash_NAME.json.
	PerfDashFile string
	// PerfDashMetrics renames metrics in that file: see result.Result.WritePerfDash.
	PerfDashMetrics map[string]string
}

// options are the flags that every tester has.
type options struct {
	timeout, cleanupTimeout time.Duration
	kubeconfig, artifacts   string
	context                 string
	namespace, as           string
	metrics                 observe.Metrics
	allFigures              bool
	profile                 observe.Components
	gate                    []string
	limits                  map[string]float64
	grant, printRole        bool
	help, version           bool
}

// Main runs the suite as a program. It returns 0 if it passed, 1 if not, and 2 for wrong usage.
func Main(suite Suite, args []string, stdout, stderr io.Writer) int {
	program := contract.TesterProgram(suite.Name)
	opts, err := parse(suite, args)
	if err == nil && !opts.help && !opts.version && !opts.printRole {
		err = opts.requireCluster()
	}
	switch {
	case err != nil:
		for line := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintf(stderr, "%s: %s\n", program, line)
		}
		fmt.Fprintf(stderr, "Run %s --help for the flags.\n", program)
		return 2
	case opts.help:
		if err := suite.announceNeeds(opts); err != nil {
			fmt.Fprintf(stderr, "%s: %v\n", program, err)
			return 1
		}
		fmt.Fprintf(stdout, "%s\n\nUsage:\n  kubetest2 DEPLOYER --up --down --test=%s -- [flags]\n  %s [flags]\n\nFlags:\n%s",
			suite.Summary, suite.Name, program, suite.Flags.FlagUsages())
		return 0
	case opts.version:
		fmt.Fprintln(stdout, program, version.String())
		return 0
	case opts.printRole:
		if err := printRole(stdout, clusterRole(suite, opts)); err != nil {
			fmt.Fprintf(stderr, "%s: %v\n", program, err)
			return 1
		}
		return 0
	}
	passed, err := execute(suite, opts, stdout, stderr)
	if err != nil {
		fmt.Fprintf(stderr, "%s: %v\n", program, err)
	}
	if err != nil || !passed {
		return 1
	}
	return 0
}

func (s Suite) announceNeeds(opts options) error {
	needs := s.Needs()
	needs.PlaceBound = append(needs.PlaceBound, "kubeconfig", "context", "artifacts")
	needs.Judged = slices.AppendSeq(gate(s, opts), maps.Keys(opts.limits))
	needs.Flags = map[string]string{}
	s.Flags.VisitAll(func(f *pflag.Flag) { needs.Flags[f.Name] = f.Value.String() })
	return needs.Announce()
}

// parse checks all the arguments even with --help, since that is how kubetest2 probes a tester.
func parse(suite Suite, args []string) (options, error) {
	var opts options
	flags := suite.Flags
	flags.Init(suite.Name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.DurationVar(&opts.timeout, "timeout", suite.Timeout, "fail the run after this long; clean-up comes on top")
	flags.DurationVar(&opts.cleanupTimeout, "cleanup-timeout", 5*time.Minute, "how long to wait for what the run made to be gone")
	flags.StringVar(&opts.kubeconfig, "kubeconfig", "", "load the cluster of this `FILE`; outside a deployer, give this or --context")
	flags.StringVar(&opts.context, "context", "", "load the cluster of this context, from --kubeconfig, $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&opts.artifacts, "artifacts", "", "the folder for results (default $ARTIFACTS, else _artifacts)")
	flags.StringVar(&opts.namespace, "namespace", "", "work in this namespace, which exists, and make none")
	flags.StringVar(&opts.as, "as", "", "act as this user, whom flow control may not exempt")
	flags.BoolVar(&opts.grant, "grant", false, "give the user of --as the rights that the run needs, until it ends")
	flags.BoolVar(&opts.printRole, "print-role", false, "print a ClusterRole with the rights that these flags need, and run nothing")
	flags.StringArrayVar(&opts.gate, "gate", nil, "one more `FIGURE` that can fail a comparison; repeatable")
	limits := flags.StringArray("limit", nil, "fail if a figure is worse than this, as `FIGURE=NUMBER`; repeatable")
	flags.Var(&opts.profile, "profile", "keep CPU and heap profiles of these `COMPONENTS`: apiserver, kubelet, scheduler")
	flags.Var(&opts.metrics, "metric", "make a figure of a component's own Prometheus series, as `NAME=COMPONENT:SERIES`; repeatable")
	flags.BoolVar(&opts.allFigures, "all-figures", false, "print every figure and the table of API calls, not only the headline")
	RecordOnlyIfGiven(flags, "metric", "profile", "namespace", "as", "grant", "gate", "limit")
	flags.BoolVar(&opts.version, "version", false, "print the version")
	flags.BoolVarP(&opts.help, "help", "h", false, "check the other flags, and print this text")
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	var problems []error
	if flags.NArg() > 0 {
		problems = append(problems, fmt.Errorf("unexpected argument %q: write every flag as --name=value", flags.Arg(0)))
	}
	if opts.timeout <= 0 {
		problems = append(problems, fmt.Errorf("--timeout must be above 0, not %s", opts.timeout))
	}
	if opts.cleanupTimeout <= 0 {
		problems = append(problems, fmt.Errorf("--cleanup-timeout must be above 0, not %s", opts.cleanupTimeout))
	}
	if opts.namespace != "" && len(validation.IsDNS1123Label(opts.namespace)) > 0 {
		problems = append(problems, fmt.Errorf("--namespace=%s: must be a name of lower-case letters, digits and '-'", opts.namespace))
	}
	if opts.grant && opts.as == "" {
		problems = append(problems, errors.New("--grant needs --as, to name the user"))
	}
	for _, name := range opts.gate {
		if !figureName.MatchString(name) {
			problems = append(problems,
				fmt.Errorf("--gate=%s: name one figure, such as apiserver_memory_mib, and repeat the flag for more", name))
		}
	}
	var err error
	opts.limits, err = parseLimits(*limits)
	problems = append(problems, err)
	opts.artifacts = cmp.Or(opts.artifacts, os.Getenv("ARTIFACTS"), "_artifacts")
	return opts, errors.Join(append(problems, suite.Validate(opts.timeout))...)
}

const onlyIfGiven = "prowgrid/only-if-given"

// RecordOnlyIfGiven keeps flags out of the parameters of runs that do not use them,
// so that such runs stay comparable with those from before the flags existed.
func RecordOnlyIfGiven(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{onlyIfGiven: {"true"}}
	}
}

// parameters are the flags that shape a run. Paths are left out: they differ between like runs, and artifacts are public.
// An input file is recorded by its checksum.
func parameters(s Suite) map[string]string {
	values := map[string]string{}
	s.Flags.VisitAll(func(f *pflag.Flag) {
		switch f.Name {
		case "kubeconfig", "context", "artifacts", "all-figures", "version", "help", "print-role":
			return
		}
		unused := f.Annotations[onlyIfGiven] != nil && f.Value.String() == f.DefValue
		if !f.Hidden && !unused {
			values[f.Name] = f.Value.String()
		}
	})
	for flag, paths := range s.Needs().Files {
		sum := sha256.New()
		for _, path := range paths {
			// Validate has read the file.
			content, _ := os.ReadFile(path)
			sum.Write(content)
		}
		values[flag] = fmt.Sprintf("sha256:%x", sum.Sum(nil))
	}
	return values
}
