package density

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/workload"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// config is the flags, and what validate makes of them.
type config struct {
	flags *pflag.FlagSet
	workload.Settings

	workloadName              string
	nodeSelector, cpu, memory string
	namespaces, churnCycles   int
	schedulingLimit           time.Duration
	serviceLinks              bool

	offered []workload.Workload
	// ownerOf names the workload that a flag belongs to, for flags that are not shared.
	ownerOf map[string]string

	workload workload.Workload
	traits   workload.Traits
}

func newConfig() *config {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	c := &config{flags: f, offered: workload.All(), ownerOf: map[string]string{}}
	names := c.workloadNames()
	f.StringVar(&c.workloadName, "workload", names[0], "what to run: "+strings.Join(names, ", "))
	f.IntVar(&c.PodsPerNode, "pods-per-node", 100, "pods to add to each node; those already there do not count")
	f.Float64Var(&c.Rate, "rate", workload.PublishedRate,
		"pods, or objects of --manifest, to create a second; a burst goes all at once unless this is given")
	f.StringVar(&c.Image, "image", "", "the pods' image (default: the deployer's for the workload, else a public one)")
	f.IntVar(&c.namespaces, "namespaces", 1, "namespaces to spread the pods over")
	f.BoolVar(&c.serviceLinks, "service-links", true, "give containers environment variables for each Service of their namespace")
	f.IntVar(&c.Services, "services", 0, "add the variables of this many one-port Services, divided among the namespaces")
	f.DurationVar(&c.ProbePeriod, "probe-period", 0, "run an exec probe in each pod this often, in whole seconds")
	f.IntVar(&c.churnCycles, "churn-cycles", 0, "after the hold, delete the pods and make them again this many times")
	f.StringVar(&c.cpu, "cpu-request", "10m", "each pod's CPU request")
	f.StringVar(&c.memory, "memory-request", "10Mi", "each pod's memory request")
	f.StringVar(&c.nodeSelector, "node-selector", "", "use only nodes with these labels, as key=value,key=value")
	f.StringVar(&c.SchedulerName, "scheduler-name", corev1.DefaultSchedulerName,
		"the scheduler, or scheduler profile, that places the pods")
	f.DurationVar(&c.Hold, "hold", 0,
		"keep the pods running this long to measure CPU and memory; CPU is gated from 1m, and 0 skips both "+
			"(default 15s for pause, 0 for burst or with no pods, else 1m)")
	f.DurationVar(&c.StartupLimit, "startup-limit", 0,
		"fail if p99 start-up is longer; 0 only reports it (default 5s for up to 110 plain pause pods a node at up to 5 a second, else 0)")
	f.DurationVar(&c.schedulingLimit, "scheduling-limit", 0, "fail if p99 scheduling is longer; 0 only reports it")
	for _, w := range c.offered {
		own := pflag.NewFlagSet("", pflag.ContinueOnError)
		w.AddFlags(own)
		own.VisitAll(func(flag *pflag.Flag) {
			c.ownerOf[flag.Name] = w.Traits().Name
			flag.Usage = w.Traits().Name + ": " + flag.Usage
			f.AddFlag(flag)
		})
	}
	tester.RecordOnlyIfGiven(f, "services", "probe-period", "churn-cycles", "pod-template", "manifest", "iterations", "set")
	return c
}

func (c *config) workloadNames() []string {
	var names []string
	for _, w := range c.offered {
		names = append(names, w.Traits().Name)
	}
	return names
}

// validate finds every invalid flag, and fills in the defaults that depend on the workload.
func (c *config) validate(timeout time.Duration) error {
	flags := &workload.Flags{FlagSet: c.flags}
	c.Timeout = timeout
	c.checkShared(flags)
	c.parseShared(flags)
	if !c.chooseWorkload() {
		flags.Require(false, "workload", "use one of "+strings.Join(c.workloadNames(), ", "))
		return flags.Err()
	}
	flags.Visit(func(f *pflag.Flag) {
		owner, owned := c.ownerOf[f.Name]
		flags.Require(!owned || owner == c.workloadName, f.Name, "means something only with --workload="+owner)
	})

	c.Image = cmp.Or(c.Image, os.Getenv(string(c.traits.Image.Supplied)), c.traits.Image.Public)
	if flags.Changed("hold") {
		flags.Require(c.Hold < timeout || timeout <= 0, "hold", fmt.Sprintf("must be shorter than --timeout=%s", timeout))
	} else {
		c.Hold = c.traits.Hold
	}
	flags.Require(!c.traits.Paired || c.PodsPerNode%2 == 0, "pods-per-node", "must be even, since "+c.workloadName+" runs pairs of pods")
	c.workload.Validate(&c.Settings, flags)
	c.traits = c.workload.Traits()
	return flags.Err()
}

func (c *config) chooseWorkload() bool {
	names := c.workloadNames()
	for _, w := range c.offered {
		if c.workloadName == names[0] && c.flags.Changed(w.Traits().ChosenBy) {
			c.workloadName = w.Traits().Name
		}
	}
	i := slices.Index(names, c.workloadName)
	if i < 0 {
		return false
	}
	c.workload = c.offered[i]
	c.traits = c.workload.Traits()
	return true
}

func (c *config) checkShared(flags *workload.Flags) {
	require := flags.Require
	require(c.PodsPerNode >= 1 && c.PodsPerNode <= 10_000, "pods-per-node", "must be from 1 to 10000")
	require(c.Rate >= 0.001 && c.Rate <= 10_000, "rate", "must be from 0.001 to 10000 pods a second")
	require(c.namespaces >= 1 && c.namespaces <= 10_000, "namespaces", "must be from 1 to 10000")
	inGivenNamespace := flags.Changed("namespace") && flags.Lookup("namespace").Value.String() != ""
	require(c.namespaces == 1 || !inGivenNamespace, "namespaces", "must be 1 with --namespace")
	require(c.Services >= 0 && c.Services <= 100_000, "services", "must be from 0 to 100000")
	require(c.ProbePeriod >= 0 && c.ProbePeriod <= time.Hour && c.ProbePeriod%time.Second == 0, "probe-period",
		"must be whole seconds, up to 1h")
	require(c.churnCycles >= 0 && c.churnCycles <= 1000, "churn-cycles", "must be from 0 to 1000")
	isName := c.Image != "" && !strings.ContainsFunc(c.Image, unicode.IsSpace)
	require(!flags.Changed("image") || isName, "image", "must be an image's name, such as registry.k8s.io/pause:3.10")
	require(len(validation.IsDNS1123Subdomain(c.SchedulerName)) == 0,
		"scheduler-name", "must be a name of lower-case letters, digits, '-' and '.'")
	require(c.Hold >= 0, "hold", "must not be negative")
	require(c.StartupLimit >= 0, "startup-limit", "must not be negative")
	require(c.schedulingLimit >= 0, "scheduling-limit", "must not be negative")
}

func (c *config) parseShared(flags *workload.Flags) {
	c.Requests = corev1.ResourceList{}
	request := func(name corev1.ResourceName, text, example string) {
		amount, err := resource.ParseQuantity(text)
		flags.Require(err == nil && amount.Sign() >= 0 && amount.CmpInt64(1<<50) < 0, string(name)+"-request",
			"must be an amount such as "+example)
		c.Requests[name] = amount
	}
	request(corev1.ResourceCPU, c.cpu, "100m or 2")
	request(corev1.ResourceMemory, c.memory, "10Mi or 2Gi")
	flags.Require(!strings.HasSuffix(c.memory, "m"), "memory-request", "m means thousandths of a byte; write Mi")
	var err error
	c.NodeLabels, err = labels.ConvertSelectorToLabelsMap(c.nodeSelector)
	flags.Require(err == nil, "node-selector", "must be labels, as key=value,key=value")
}

// needsNodes is false of manifests that hold no pods.
func (c *config) needsNodes() bool { return c.traits.Objects == nil || len(c.traits.Objects.Specs) > 0 }

func (c *config) needs() suite.Needs {
	needs := suite.Needs{Files: c.traits.Files, PlaceBound: []string{"image"}}
	needs.AnyNode = c.traits.NeedsNoKubelet
	needs.Node = c.needsNodes() && !needs.AnyNode
	needs.Smaller = c.smaller()
	// Every node has the pause image.
	if c.traits.Image.Supplied != suite.PauseImage {
		needs.Images = []suite.Image{c.traits.Image.Supplied}
	}
	return needs
}

// smaller gives the flags that cut the run down to a few pods, with no limit on speed.
func (c *config) smaller() []string {
	var flags []string
	atMost := func(name string, value, most int) {
		if value > most {
			flags = append(flags, fmt.Sprintf("--%s=%d", name, most))
		}
	}
	const fewNamespaces = 2
	atMost("namespaces", c.namespaces, fewNamespaces)
	switch {
	case c.traits.Objects != nil:
		atMost("iterations", c.traits.Objects.Iterations, fewNamespaces)
	case c.Pods > 0:
		atMost("pods", c.Pods, 32)
	default:
		atMost("pods-per-node", c.PodsPerNode, 2*fewNamespaces)
	}
	atMost("services", c.Services, 10)
	atMost("churn-cycles", c.churnCycles, 1)
	if c.Hold > c.traits.ShortestHold {
		flags = append(flags, "--hold="+c.traits.ShortestHold.String())
	}
	if c.StartupLimit > 0 {
		flags = append(flags, "--startup-limit=0")
	}
	if c.schedulingLimit > 0 {
		flags = append(flags, "--scheduling-limit=0")
	}
	if c.flags.Changed("limit") {
		flags = append(flags, "--limit=")
	}
	return flags
}

func (c *config) access() tester.Access {
	access := tester.Access{Makes: append([]string{"pods"}, c.traits.Makes...), Rules: slices.Clone(c.traits.Rules)}
	if c.Services > 0 && !slices.Contains(access.Makes, "services") {
		access.Makes = append(access.Makes, "services")
	}
	access.Rules = append(access.Rules, tester.Allow("events", "list"))
	if c.Hold > 0 && c.needsNodes() {
		access.Rules = append(access.Rules, tester.Allow("nodes/proxy", "get"))
	}
	return access
}

// gate leaves out the CPU figures of a hold that is too short to carry them.
func (c *config) gate() []string {
	if c.Hold < shortestGatedHold {
		return slices.DeleteFunc(c.subjects(), isUsageFigure)
	}
	return c.subjects()
}

// subjects are the workload's figures, and those that the shared flags are about.
func (c *config) subjects() []string {
	names := slices.Clone(c.traits.Gate)
	if (c.ProbePeriod > 0 || c.Services > 0) && !slices.Contains(names, workload.PodCPUFigure) {
		names = append(names, workload.PodCPUFigure)
	}
	switch {
	case c.churnCycles > 0 && c.needsNodes():
		names = append(names, "deletion_p50_ms", "deletion_p99_ms")
	case c.churnCycles > 0:
		names = append(names, "object_deletion_p50_ms", "object_deletion_p99_ms")
	}
	return names
}
