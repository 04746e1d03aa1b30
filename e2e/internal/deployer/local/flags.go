//go:build linux

package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
)

// settings are the deployer's own flags, as typed.
type settings struct {
	flags *pflag.FlagSet

	controlPlaneOnly, watchCache, postgresImage, watchLoadImage bool
	version, binDir, repoRoot, kubeletConfig, schedulerConfig   string
	fakeCPU, fakeMemory                                         string
	fakeNodes, nodeTTL, port                                    int
	compaction, timeout                                         time.Duration
	apiserver, controllerManager, scheduler, kubelet, images    []string
}

func newSettings() *settings {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	s := &settings{flags: f}
	f.BoolVar(&s.controlPlaneOnly, "control-plane-only", false, "start no real node, as when run without root")
	f.IntVar(&s.fakeNodes, "fake-nodes", 0, "add `N` nodes without kubelets, for scheduling")
	f.StringVar(&s.fakeCPU, "fake-node-cpu", "8", "each fake node's `CPUS`")
	f.StringVar(&s.fakeMemory, "fake-node-memory", "32Gi", "each fake node's `MEMORY`")
	f.StringVar(&s.version, "kubernetes-version", parts.DefaultVersion, "the `RELEASE` to run, of those that setup has installed")
	f.StringVar(&s.binDir, "kubernetes-bin-dir", "", "run the Kubernetes programs in `DIR` instead")
	f.StringVar(&s.repoRoot, "repo-root", ".", "the Kubernetes checkout, `DIR`, that --build builds and --up then runs")
	f.StringVar(&s.kubeletConfig, "kubelet-config", "", "a KubeletConfiguration `FILE`, merged over the deployer's")
	f.StringVar(&s.schedulerConfig, "scheduler-config", "", "a KubeSchedulerConfiguration `FILE`, merged over the deployer's")
	f.StringArrayVar(&s.kubelet, "kubelet-flag", nil, "`NAME=VALUE` for the kubelet; repeatable")
	f.StringArrayVar(&s.apiserver, "apiserver-flag", nil, "`NAME=VALUE` for the API server; repeatable")
	f.StringArrayVar(&s.scheduler, "scheduler-flag", nil, "`NAME=VALUE` for the scheduler; repeatable")
	f.StringArrayVar(&s.controllerManager, "controller-manager-flag", nil, "`NAME=VALUE` for the controller manager; repeatable")
	f.IntVar(&s.nodeTTL, "node-ttl", 0, "how many `SECONDS` kubelets may cache ConfigMaps and Secrets (default: by cluster size)")
	f.DurationVar(&s.compaction, "compaction-interval", 5*time.Minute, "how often the API server compacts etcd; 0 is never")
	f.BoolVar(&s.watchCache, "watch-cache", true, "serve watches and lists from the API server's cache")
	f.StringArrayVar(&s.images, "load-image", nil, "load the images of a `TARBALL` into the node; repeatable")
	f.BoolVar(&s.postgresImage, "postgres-image", false, "load $PROWGRID_POSTGRES_IMAGE, as for a tester with --workload=heavy")
	f.BoolVar(&s.watchLoadImage, "watch-load-image", false, "load $PROWGRID_WATCH_LOAD_IMAGE, as for a tester with --workers")
	f.IntVar(&s.port, "apiserver-port", 0, "the API's `PORT` on 127.0.0.1 (default: any free one)")
	f.DurationVar(&s.timeout, "up-timeout", 3*time.Minute, "how long the cluster may take to start")
	return s
}

// spec checks the flags, reports all their problems at once, and gives the part of the cluster's spec that they settle.
func (s *settings) spec() (*cluster.Spec, error) {
	var problems []error
	note := func(err error) { problems = append(problems, err) }
	refuseIf := func(wrong bool, flag, why string) {
		if wrong {
			note(fmt.Errorf("--%s=%s: %s", flag, s.flags.Lookup(flag).Value, why))
		}
	}
	refuseIf(s.fakeNodes < 0 || s.fakeNodes > 5000, "fake-nodes", "must be from 0 to 5000")
	refuseIf(s.nodeTTL < 0, "node-ttl", "must not be negative")
	refuseIf(s.compaction < 0, "compaction-interval", "must not be negative")
	refuseIf(s.timeout <= 0, "up-timeout", "must be above 0")
	refuseIf(s.port < 0 || s.port > 65535, "apiserver-port", "must be from 0 to 65535")
	refuseIf(s.binDir != "" && s.flags.Changed("kubernetes-version"), "kubernetes-version", "--kubernetes-bin-dir also chooses the programs; pass one of them")
	quantity := func(flag, text string) resource.Quantity {
		q, err := resource.ParseQuantity(text)
		refuseIf(err != nil || q.Sign() <= 0, flag, "must be a quantity above 0, such as "+s.flags.Lookup(flag).DefValue)
		return q
	}
	passed := func(flag string, pairs []string, reserved ...string) cluster.Flags {
		flags, err := parseComponentFlags(flag, pairs, reserved)
		note(err)
		return flags
	}
	config := func(flag, file, kind string) []byte {
		content, err := readConfig(file, kind)
		if err != nil {
			note(fmt.Errorf("--%s: %w", flag, err))
		}
		return content
	}
	var apiserver []string
	if s.flags.Changed("compaction-interval") {
		apiserver = append(apiserver, "etcd-compaction-interval="+s.compaction.String())
	}
	if s.flags.Changed("watch-cache") {
		apiserver = append(apiserver, "watch-cache="+strconv.FormatBool(s.watchCache))
	}
	spec := &cluster.Spec{
		Timeout:                s.timeout,
		FakeNodes:              s.fakeNodes,
		FakeSize:               cluster.NodeSize{CPU: quantity("fake-node-cpu", s.fakeCPU), Memory: quantity("fake-node-memory", s.fakeMemory)},
		KubeletConfig:          config("kubelet-config", s.kubeletConfig, "KubeletConfiguration"),
		SchedulerConfig:        config("scheduler-config", s.schedulerConfig, "KubeSchedulerConfiguration"),
		APIServerFlags:         passed("apiserver-flag", append(apiserver, s.apiserver...), "bind-address", "secure-port"),
		ControllerManagerFlags: passed("controller-manager-flag", s.controllerManager, "bind-address", "secure-port"),
		SchedulerFlags:         passed("scheduler-flag", s.scheduler, "bind-address", "secure-port", "config"),
		KubeletFlags:           passed("kubelet-flag", s.kubelet, "hostname-override", "config"),
	}
	if s.flags.Changed("node-ttl") {
		spec.NodeTTL = &s.nodeTTL
	}
	var err error
	s.version, err = parts.ParseVersion(s.version)
	note(err)
	for i, file := range s.images {
		if info, err := os.Stat(file); err != nil || info.IsDir() {
			note(fmt.Errorf("--load-image: %s is not a file", file))
		}
		s.images[i], err = filepath.Abs(file)
		note(err)
	}
	return spec, errors.Join(problems...)
}

// needNode names the flags given that mean nothing without a real node.
func (s *settings) needNode() []string {
	var given []string
	for flag, set := range map[string]bool{
		"--kubelet-config": s.kubeletConfig != "", "--kubelet-flag": s.kubelet != nil,
		"--load-image": s.images != nil, "--postgres-image": s.postgresImage, "--watch-load-image": s.watchLoadImage,
	} {
		if set {
			given = append(given, flag)
		}
	}
	slices.Sort(given)
	return given
}

var flagName = regexp.MustCompile(`^[A-Za-z0-9][-\w.]*$`)

func parseComponentFlags(flag string, pairs, reserved []string) (cluster.Flags, error) {
	flags := cluster.Flags{}
	var problems []error
	for _, pair := range pairs {
		name, value, ok := strings.Cut(strings.TrimLeft(pair, "-"), "=")
		// Kubernetes reads an underscore in a flag's name as a dash.
		name = strings.ReplaceAll(name, "_", "-")
		switch {
		case !ok || !flagName.MatchString(name):
			problems = append(problems, fmt.Errorf("--%s=%s: write it as NAME=VALUE, such as --%[1]s=v=4", flag, pair))
		case slices.Contains(reserved, name):
			problems = append(problems, fmt.Errorf("--%s=%s: the deployer sets %s itself; see --help for what it offers instead", flag, pair, name))
		default:
			flags[name] = append(flags[name], value)
		}
	}
	return flags, errors.Join(problems...)
}

// readConfig gives a component's YAML settings as JSON, or nil if there are none.
func readConfig(file, kind string) ([]byte, error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	content, err := yaml.YAMLToJSONStrict(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var head *metav1.TypeMeta
	switch err := json.Unmarshal(content, &head); {
	case err != nil:
		return nil, fmt.Errorf("%s must be a map of %s's settings", file, kind)
	case head == nil:
		return nil, nil
	case head.Kind != "" && head.Kind != kind:
		return nil, fmt.Errorf("%s is a %s, not a %s", file, head.Kind, kind)
	}
	return content, nil
}

// testerFlag is the last value of a flag among a tester's arguments.
func testerFlag(args []string, name string) (value string) {
	for i, arg := range args {
		if rest, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			value = rest
		} else if arg == "--"+name && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}
