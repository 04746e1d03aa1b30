package overlap

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/selection"
)

var (
	// harmlessSuiteFlags say where logs and processes are, and how long to wait.
	harmlessSuiteFlags = strings.Fields(`extra-log container-runtime-process-name container-runtime-pid-file
		server-start-timeout v`)
	// harmlessKubeletFlags say where the daemons' own use is counted.
	harmlessKubeletFlags = strings.Fields(`runtime-cgroups kubelet-cgroups v`)
	// kubeletDefaults are what the suite gives the kubelet anyway.
	kubeletDefaults = map[string]string{"cgroups-per-qos": "true", "cgroup-root": "/"}
	// onByDefault gives, for gates that jobs still turn on, a minor release from which that changes nothing.
	onByDefault = map[string]int{
		"NodeSwap": 34, "PodLevelResources": 34, "UserNamespacesSupport": 34, "ProcMountType": 34, "KubeletSeparateDiskGC": 34,
	}
)

// readSuiteFlags reads the flags of e2e_node.test, and among them the kubelet's.
func readSuiteFlags(w *work, l launch, branch string) {
	w.set("runtime", "containerd")
	w.set(keyPrepull, cmp.Or(l.take(prepullByDefault), "true"))
	setEach(w, "API", l.take("runtime-config"), branch)
	for _, word := range splitWords(w, "test-args", l.take("test-args")) {
		name, value := cutFlag(word)
		switch {
		case name == "":
			w.doubt("command: %q in the suite's flags cannot be read as a flag", word)
		case selection.IsFilterFlag(word):
		case name == keyPrepull:
			w.set(keyPrepull, value)
		case name == "ginkgo.timeout":
			if own, err := time.ParseDuration(value); err == nil {
				w.timeout = min(own, cmp.Or(w.timeout, own))
			}
		case name == "container-runtime-endpoint":
			w.set("runtime", runtimeAt(value))
		case name == "kubelet-flags":
			readKubeletFlags(w, strings.Fields(value), branch)
		case name == "feature-gates":
			setEach(w, "feature gate", value, branch)
		case name == "service-feature-gates":
			setEach(w, "API server's feature gate", value, branch)
		case name == "runtime-config":
			setEach(w, "API", value, branch)
		case !slices.Contains(harmlessSuiteFlags, name):
			w.set("suite's --"+name, cmp.Or(value, `""`))
		}
	}
}

func runtimeAt(endpoint string) string {
	switch strings.Replace(endpoint, "/var/run/", "/run/", 1) {
	case "unix:///run/containerd/containerd.sock":
		return "containerd"
	case "unix:///run/crio/crio.sock":
		return "CRI-O"
	}
	return endpoint
}

func readKubeletFlags(w *work, words []string, branch string) {
	for _, word := range words {
		name, value := cutFlag(word)
		key := "kubelet's --" + name
		switch {
		case name == "":
			w.doubt("command: %q in the kubelet's flags cannot be read as a flag", word)
		case name == "feature-gates":
			setEach(w, "kubelet's feature gate", value, branch)
		case name == "cgroup-driver" && value == "systemd":
			// A kubelet that is told nothing asks the runtime.
			w.set(key, "")
			w.noted[key] = value
		case value != "" && kubeletDefaults[name] == value:
			w.set(key, "")
		case !slices.Contains(harmlessKubeletFlags, name):
			w.set(key, cmp.Or(value, `""`))
		}
	}
}

// setEach makes a setting of each item of a list such as A=true,B=false.
func setEach(w *work, kind, list, branch string) {
	for _, item := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		value = cmp.Or(value, "true")
		if value == "true" && isOnByDefault(name, branch) && !strings.Contains(list, "AllBeta=false") {
			value = ""
		}
		w.set(kind+" "+name, value)
	}
}

func isOnByDefault(gate, branch string) bool {
	since, known := onByDefault[gate]
	if groups := releaseBranch.FindStringSubmatch(branch); groups != nil {
		minor, err := strconv.Atoi(groups[1])
		return known && err == nil && minor >= since
	}
	return known && branch == "master"
}
