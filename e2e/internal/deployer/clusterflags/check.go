package clusterflags

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/component"
	"github.com/prowgrid/prowgrid/e2e/internal/kubeyaml"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

const mostFakeNodes = 5000

// Check gives what the flags mean, or all their problems at once.
func (f *Flags) Check() (component.Settings, error) {
	c := checker{Flags: f}
	c.require(f.Runtime == Containerd || f.Runtime == CRIO, "runtime", "use containerd or crio")
	c.require(f.Nodes >= 1 && f.Nodes <= component.MostNodes, "nodes",
		fmt.Sprintf("must be from 1 to %d; see also --control-plane-only and --fake-nodes", component.MostNodes))
	c.require(f.FakeNodes >= 0 && f.FakeNodes <= mostFakeNodes, "fake-nodes", fmt.Sprintf("must be from 0 to %d", mostFakeNodes))
	c.require(f.nodeTTL >= 0, "node-ttl", "must not be negative")
	c.require(f.compaction >= 0, "compaction-interval", "must not be negative")
	c.require(f.UpTimeout > 0, "up-timeout", "must be above 0")
	for _, file := range f.Images {
		if info, err := os.Stat(file); err != nil || info.IsDir() {
			c.refuse("--load-image: %s is not a file", file)
		}
	}
	settings := component.Settings{
		FakeCPU:                c.quantity("fake-node-cpu", f.fakeCPU),
		FakeMemory:             c.quantity("fake-node-memory", f.fakeMemory),
		KubeletConfig:          c.config("kubelet", "KubeletConfiguration", f.kubeletConfig, f.kubeletSettings),
		SchedulerConfig:        c.config("scheduler", "KubeSchedulerConfiguration", f.schedulerConfig, f.schedulerSettings),
		APIServerFlags:         c.componentFlags("apiserver-flag", f.allAPIServerFlags(), "bind-address", "secure-port"),
		ControllerManagerFlags: c.componentFlags("controller-manager-flag", f.controllerManager, "bind-address", "secure-port"),
		SchedulerFlags:         c.componentFlags("scheduler-flag", f.scheduler, "bind-address", "secure-port", "config"),
		KubeletFlags:           c.componentFlags("kubelet-flag", f.kubelet, "hostname-override", "config"),
	}
	if f.set.Changed("node-ttl") {
		settings.NodeTTL = &f.nodeTTL
	}
	return settings, errors.Join(c.problems...)
}

// allAPIServerFlags adds the flags that have a shorthand to those of --apiserver-flag.
func (f *Flags) allAPIServerFlags() []string {
	var pairs []string
	if f.set.Changed("compaction-interval") {
		pairs = append(pairs, "etcd-compaction-interval="+f.compaction.String())
	}
	if f.set.Changed("watch-cache") {
		pairs = append(pairs, "watch-cache="+strconv.FormatBool(f.watchCache))
	}
	return append(pairs, f.apiserver...)
}

// A checker gathers problems as it reads.
type checker struct {
	*Flags
	problems []error
}

func (c *checker) refuse(format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf(format, args...))
}

func (c *checker) require(ok bool, flag, rule string) {
	if !ok {
		c.refuse("--%s=%s: %s", flag, c.set.Lookup(flag).Value, rule)
	}
}

func (c *checker) quantity(flag, text string) resource.Quantity {
	amount, err := resource.ParseQuantity(text)
	c.require(err == nil && amount.Sign() > 0, flag, "must be a quantity above 0, such as "+c.set.Lookup(flag).DefValue)
	return amount
}

var flagName = regexp.MustCompile(`^[A-Za-z0-9][-\w.]*$`)

func (c *checker) componentFlags(flag string, pairs []string, reserved ...string) component.Flags {
	flags := component.Flags{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(strings.TrimLeft(pair, "-"), "=")
		// Kubernetes reads an underscore in a flag's name as a dash.
		name = strings.ReplaceAll(name, "_", "-")
		switch {
		case !ok || !flagName.MatchString(name):
			c.refuse("--%s=%s: write it as NAME=VALUE, such as --%[1]s=v=4", flag, pair)
		case slices.Contains(reserved, name):
			c.refuse("--%s=%s: the deployer sets %s itself; see --help for what it offers instead", flag, pair, name)
		default:
			flags[name] = append(flags[name], value)
		}
	}
	return flags
}

// config gives a component's file, then each of its inline settings.
func (c *checker) config(name, kind, file string, settings []string) []json.RawMessage {
	var patches []json.RawMessage
	patch, err := readConfig(file, kind)
	if err != nil {
		c.refuse("--%s-config: %w", name, err)
	}
	if patch != nil {
		patches = append(patches, patch)
	}
	for _, setting := range settings {
		patch, err := parseSetting(setting)
		if err != nil {
			c.refuse("--%s-setting=%s: %w", name, setting, err)
		}
		patches = append(patches, patch)
	}
	return patches
}

var settingKey = regexp.MustCompile(`^[A-Za-z]\w*$`)

// parseSetting turns maxPods=50 into {"maxPods": 50}.
func parseSetting(setting string) (json.RawMessage, error) {
	key, text, _ := strings.Cut(setting, "=")
	if !settingKey.MatchString(key) || text == "" {
		return nil, errors.New("write a top-level key and its value in YAML, such as maxPods=50 or featureGates={NodeSwap: true}")
	}
	values, err := kubeyaml.File{Name: key, Text: text}.Documents()
	switch {
	case err != nil:
		return nil, err
	case len(values) > 1:
		return nil, errors.New("write one value, with no --- in it")
	case len(values) == 0:
		// It was null, which deletes the key.
		return json.Marshal(map[string]json.RawMessage{key: nil})
	}
	return json.Marshal(map[string]json.RawMessage{key: kubeyaml.JSON(values[0])})
}

// readConfig gives a component's YAML settings as JSON, or nil if there are none.
func readConfig(name, kind string) (json.RawMessage, error) {
	if name == "" {
		return nil, nil
	}
	file, err := kubeyaml.Read(name)
	if err != nil {
		return nil, err
	}
	settings, err := file.Document()
	if err != nil {
		return nil, err
	}
	switch given := settings.Get("kind"); {
	case !settings.Is(tree.Map):
		return nil, file.Refuse(kubeyaml.Problem(settings.Pos, "this must be a map of %s's settings", kind))
	case given != nil && given.Text != kind:
		return nil, file.Refuse(kubeyaml.Problem(given.Pos, "this is a %s, not a %s", given.Text, kind))
	case len(settings.Entries) == 0:
		return nil, nil
	}
	return kubeyaml.JSON(settings), nil
}
