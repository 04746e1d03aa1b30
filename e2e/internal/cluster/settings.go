//go:build linux

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/component"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

// mergeFlags gives a program's arguments: ours, with the user's in place of any of the same name.
func (s *supervisor) mergeFlags(program string, ours map[string]string, theirs component.Flags) []string {
	all := component.Flags{}
	for name, value := range ours {
		all[name] = []string{value}
	}
	maps.Copy(all, theirs)
	var args []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		s.noteSetting(program, "--"+name, strings.Join(all[name], ","))
		for _, value := range all[name] {
			args = append(args, "--"+name+"="+value)
		}
	}
	return args
}

// writeConfig lays the user's settings over ours, as JSON merge patches.
func (s *supervisor) writeConfig(program, ours string, theirs []json.RawMessage) (path string, err error) {
	config, err := yaml.YAMLToJSON([]byte(ours))
	if err != nil {
		return "", err
	}
	for _, patch := range theirs {
		config, err = jsonpatch.MergePatch(config, patch)
		if err != nil {
			return "", fmt.Errorf("merging the settings of %s: %w", program, err)
		}
	}
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(config, &settings); err != nil {
		return "", err
	}
	for key, value := range settings {
		s.noteSetting(program, key, strings.Trim(string(value), `"`))
	}
	path = s.dir.Path(program + ".json")
	return path, os.WriteFile(path, config, 0o600)
}

// noteSetting keeps a setting for the description, unless it differs between like clusters.
func (s *supervisor) noteSetting(program, key, value string) {
	if key == "--secure-port" || strings.Contains(value, string(s.dir)) {
		return
	}
	name := strings.TrimPrefix(program, "kube-")
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings[name] == nil {
		s.settings[name] = map[string]string{}
	}
	s.settings[name][key] = value
}

// describe writes down what a tester cannot learn from the API. Every component has started by now.
func (s *supervisor) describe(ctx context.Context) (err error) {
	if s.NodeTTL != nil {
		s.noteSetting("kubelet", "node-ttl", fmt.Sprint(*s.NodeTTL))
	}
	description := suite.Cluster{Settings: s.settings, SchedulerURL: loopbackURL(s.SchedulerPort), Cgroup: s.cpuCgroup()}
	description.Process, err = s.firstProcess()
	if err != nil {
		return err
	}
	if s.hasNode() {
		node := s.runtimeNode()
		description.CgroupDriver = node.CgroupDriver()
		description.OCIRuntime, err = node.OCIVersion(ctx)
		if err != nil {
			return err
		}
	}
	return description.Write(s.dir.Description())
}

// pidFile holds the id that the process which Launch started has on the host.
const pidFile = "pid"

// firstProcess is the ancestor of all the cluster's processes. Under systemd, the whole machine is the cluster's.
func (s *supervisor) firstProcess() (int, error) {
	if s.Systemd {
		return 1, nil
	}
	pid, err := os.ReadFile(s.dir.Path(pidFile))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(pid))
}

// cpuCgroup is the cgroup, seen from outside, that counts all the cluster's CPU. A control plane alone has none.
func (s *supervisor) cpuCgroup() string {
	if s.Systemd {
		return sandbox.CgroupRoot
	}
	for _, group := range s.Cgroups {
		if s.Cgroups.Unified() || strings.Contains(group.Controllers, "cpuacct") {
			return group.Dir
		}
	}
	return ""
}
