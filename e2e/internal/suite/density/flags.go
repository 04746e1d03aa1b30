package density

import (
	"cmp"
	"errors"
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
)

const (
	pause     = "pause"
	heavy     = "heavy"
	configMap = "configmap"
	burst     = "burst"
)

var workloads = []string{pause, heavy, configMap, burst}

const (
	pauseImage = "registry.k8s.io/pause:3.10"
	// The Debian build, whose files belong to postgresUser; Alpine's belong to another.
	postgresImage = "mirror.gcr.io/library/postgres:17"

	// Kubernetes publishes its start-up limit for pause pods at this rate, on nodes no fuller than this.
	publishedLimit       = 5 * time.Second
	publishedRate        = 5
	publishedPodsPerNode = 110

	// shortestConfigMapHold lets the kubelet act on the sync that the check provokes.
	shortestConfigMapHold = 5 * time.Second
)

var defaultHolds = map[string]time.Duration{pause: 15 * time.Second, heavy: time.Minute, configMap: time.Minute}

// onlyFor gives the one workload that a flag means something to.
var onlyFor = map[string]string{
	"pods":                 burst,
	"expect-packed":        burst,
	"query-interval":       heavy,
	"configmaps-per-pod":   configMap,
	"configmap-gets-limit": configMap,
}

type config struct {
	flags *pflag.FlagSet

	workload, image, schedulerName      string
	nodeSelector, cpu, memory           string
	podsPerNode, pods, namespaces       int
	configMapsPerPod                    int
	rate, configMapGetsLimit            float64
	hold, startupLimit, schedulingLimit time.Duration
	queryInterval                       time.Duration
	serviceLinks, expectPacked          bool

	// validate parses these from the flags.
	nodeLabels labels.Set
	requests   corev1.ResourceList
}

func newConfig() *config {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	c := &config{flags: f}
	f.StringVar(&c.workload, "workload", pause, "what to run: "+strings.Join(workloads, ", "))
	f.IntVar(&c.podsPerNode, "pods-per-node", 100, "pods to add to each node; those already there do not count")
	f.Float64Var(&c.rate, "rate", publishedRate, "pods to create a second, over all nodes; a burst goes all at once unless this is given")
	f.StringVar(&c.image, "image", "", "the pods' image (default $PROWGRID_PAUSE_IMAGE, else "+pauseImage+"; for heavy $PROWGRID_POSTGRES_IMAGE, else "+postgresImage+")")
	f.IntVar(&c.namespaces, "namespaces", 1, "namespaces to spread the pods over")
	f.BoolVar(&c.serviceLinks, "service-links", true, "give containers environment variables for each Service of their namespace")
	f.StringVar(&c.cpu, "cpu-request", "10m", "each pod's CPU request")
	f.StringVar(&c.memory, "memory-request", "10Mi", "each pod's memory request")
	f.StringVar(&c.nodeSelector, "node-selector", "", "use only nodes with these labels, as key=value,key=value")
	f.StringVar(&c.schedulerName, "scheduler-name", corev1.DefaultSchedulerName, "the scheduler, or scheduler profile, that places the pods")
	f.DurationVar(&c.hold, "hold", 0, "keep the pods running this long to measure CPU and memory; 0 skips that (default 15s; 1m for heavy and configmap; 0 for burst)")
	f.DurationVar(&c.startupLimit, "startup-limit", 0, "fail if p99 start-up is longer; 0 only reports it (default 5s for up to 110 pause pods a node at up to 5 a second, else 0)")
	f.DurationVar(&c.schedulingLimit, "scheduling-limit", 0, "fail if p99 scheduling is longer; 0 only reports it")
	f.DurationVar(&c.queryInterval, "query-interval", 5*time.Second, "heavy: each client's pause between queries, in whole seconds")
	f.IntVar(&c.configMapsPerPod, "configmaps-per-pod", 1, "configmap: ConfigMaps that each pod mounts")
	f.Float64Var(&c.configMapGetsLimit, "configmap-gets-limit", 0.25, "configmap: fail above this many GETs for each mounted ConfigMap during the hold")
	f.IntVar(&c.pods, "pods", 0, "burst: pods in all, instead of --pods-per-node for each node")
	f.BoolVar(&c.expectPacked, "expect-packed", false, "burst: fail if the pods take more nodes than they need, as under MostAllocated they should not")
	return c
}

// validate finds every senseless flag, and fills in the defaults that depend on the workload.
func (c *config) validate(timeout time.Duration) error {
	var problems []error
	require := func(ok bool, flag, rule string) {
		if !ok {
			problems = append(problems, fmt.Errorf("--%s=%s: %s", flag, c.flags.Lookup(flag).Value, rule))
		}
	}
	given := c.flags.Changed

	known := slices.Contains(workloads, c.workload)
	require(known, "workload", "use one of "+strings.Join(workloads, ", "))
	c.flags.Visit(func(f *pflag.Flag) {
		if only, ok := onlyFor[f.Name]; ok && known {
			require(only == c.workload, f.Name, "means something only with --workload="+only)
		}
	})
	require(c.podsPerNode >= 1 && c.podsPerNode <= 10_000, "pods-per-node", "must be from 1 to 10000")
	require(c.workload != heavy || c.podsPerNode%2 == 0, "pods-per-node", "must be even, since heavy runs pairs of pods")
	require(!given("pods") || c.pods >= 1 && c.pods <= 1_000_000, "pods", "must be from 1 to 1000000")
	require(!given("pods") || !given("pods-per-node"), "pods", "give this or --pods-per-node, not both")
	require(c.rate >= 0.001 && c.rate <= 10_000, "rate", "must be from 0.001 to 10000 pods a second")
	require(c.namespaces >= 1 && c.namespaces <= 10_000, "namespaces", "must be from 1 to 10000")
	require(!given("image") || c.image != "" && !strings.ContainsFunc(c.image, unicode.IsSpace), "image", "must be an image's name, such as "+pauseImage)
	require(len(validation.IsDNS1123Subdomain(c.schedulerName)) == 0, "scheduler-name", "must be a name of lower-case letters, digits, '-' and '.'")
	require(c.hold >= 0, "hold", "must not be negative")
	require(c.startupLimit >= 0, "startup-limit", "must not be negative")
	require(c.schedulingLimit >= 0, "scheduling-limit", "must not be negative")
	require(c.queryInterval >= time.Second && c.queryInterval%time.Second == 0, "query-interval", "must be whole seconds, at least 1s")
	require(c.configMapsPerPod >= 1 && c.configMapsPerPod <= 100, "configmaps-per-pod", "must be from 1 to 100")
	require(c.configMapGetsLimit >= 0 && c.configMapGetsLimit <= 1e6, "configmap-gets-limit", "must be from 0 to 1000000")

	c.requests = corev1.ResourceList{}
	request := func(name corev1.ResourceName, text, example string) {
		amount, err := resource.ParseQuantity(text)
		require(err == nil && amount.Sign() >= 0 && amount.CmpInt64(1<<50) < 0, string(name)+"-request", "must be an amount such as "+example)
		c.requests[name] = amount
	}
	request(corev1.ResourceCPU, c.cpu, "100m or 2")
	request(corev1.ResourceMemory, c.memory, "10Mi or 2Gi")
	require(!strings.HasSuffix(c.memory, "m"), "memory-request", "m means thousandths of a byte; write Mi")
	var err error
	c.nodeLabels, err = labels.ConvertSelectorToLabelsMap(c.nodeSelector)
	require(err == nil, "node-selector", "must be labels, as key=value,key=value")

	c.fillDefaults()
	if given("hold") || c.workload == configMap {
		require(c.hold < timeout || timeout <= 0, "hold", fmt.Sprintf("must be shorter than --timeout=%s", timeout))
	}
	require(c.workload != configMap || c.hold >= shortestConfigMapHold, "hold", fmt.Sprintf("ConfigMap reads are counted during the hold, so it must be at least %s", shortestConfigMapHold))
	return errors.Join(problems...)
}

func (c *config) fillDefaults() {
	given := c.flags.Changed
	if c.workload == heavy {
		c.image = cmp.Or(c.image, os.Getenv("PROWGRID_POSTGRES_IMAGE"), postgresImage)
	}
	c.image = cmp.Or(c.image, os.Getenv("PROWGRID_PAUSE_IMAGE"), pauseImage)
	if c.workload == burst && !given("rate") {
		c.rate = 0
	}
	if !given("hold") {
		c.hold = defaultHolds[c.workload]
	}
	if !given("startup-limit") && c.workload == pause && c.rate <= publishedRate && c.podsPerNode <= publishedPodsPerNode {
		c.startupLimit = publishedLimit
	}
}

func (c *config) needs() suite.Needs {
	needs := suite.Needs{Node: c.workload != burst, AnyNode: c.workload == burst, PlaceBound: []string{"image"}}
	if c.workload == heavy {
		needs.Images = []suite.Image{suite.PostgresImage}
	}
	return needs
}
