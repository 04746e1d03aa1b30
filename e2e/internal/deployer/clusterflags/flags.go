// Package clusterflags holds the flags that shape a cluster wherever it runs. Every deployer takes them.
package clusterflags

import (
	"slices"
	"time"

	"github.com/spf13/pflag"
)

// The container runtimes that --runtime takes.
const (
	Containerd = "containerd"
	CRIO       = "crio"
)

// Flags are as they were typed. Check gives what they mean.
type Flags struct {
	set *pflag.FlagSet

	ControlPlaneOnly bool
	Runtime          string
	Nodes, FakeNodes int
	UpTimeout        time.Duration

	// Tarballs, and the deployer's own images, to load into the node.
	Images         []string
	PostgresImage  bool
	WatchLoadImage bool

	fakeCPU, fakeMemory                string
	kubeletConfig, schedulerConfig     string
	kubeletSettings, schedulerSettings []string
	kubelet, apiserver                 []string
	scheduler, controllerManager       []string
	nodeTTL                            int
	compaction                         time.Duration
	watchCache                         bool
}

var (
	// fileFlags name files, which must be copied to the machine that the cluster runs on.
	fileFlags = []string{"kubelet-config", "scheduler-config", "load-image"}
	// imageFlags also act on a cluster that is already up.
	imageFlags = []string{"load-image", "postgres-image", "watch-load-image"}
	nodeFlags  = append([]string{"nodes", "kubelet-config", "kubelet-flag", "kubelet-setting"}, imageFlags...)
)

// Add puts the flags in a deployer's set.
func Add(to *pflag.FlagSet) *Flags {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SortFlags = false
	f := &Flags{set: set}
	set.BoolVar(&f.ControlPlaneOnly, "control-plane-only", false, "start no real node, as when run without root")
	set.StringVar(&f.Runtime, "runtime", Containerd, "the container runtime's `NAME`: containerd or crio")
	set.IntVar(&f.Nodes, "nodes", 1, "start `N` real nodes, which share the machine")
	set.IntVar(&f.FakeNodes, "fake-nodes", 0, "add `N` nodes without kubelets, for scheduling")
	set.StringVar(&f.fakeCPU, "fake-node-cpu", "8", "each fake node's `CPUS`")
	set.StringVar(&f.fakeMemory, "fake-node-memory", "32Gi", "each fake node's `MEMORY`")
	set.StringVar(&f.kubeletConfig, "kubelet-config", "", "a KubeletConfiguration `FILE`, merged over the deployer's")
	set.StringVar(&f.schedulerConfig, "scheduler-config", "", "a KubeSchedulerConfiguration `FILE`, merged over the deployer's")
	set.StringArrayVar(&f.kubeletSettings, "kubelet-setting", nil, "`KEY=YAML`, one key of --kubelet-config without a file; repeatable")
	set.StringArrayVar(&f.schedulerSettings, "scheduler-setting", nil, "`KEY=YAML`, one key of --scheduler-config without a file; repeatable")
	set.StringArrayVar(&f.kubelet, "kubelet-flag", nil, "`NAME=VALUE` for the kubelet; repeatable")
	set.StringArrayVar(&f.apiserver, "apiserver-flag", nil, "`NAME=VALUE` for the API server; repeatable")
	set.StringArrayVar(&f.scheduler, "scheduler-flag", nil, "`NAME=VALUE` for the scheduler; repeatable")
	set.StringArrayVar(&f.controllerManager, "controller-manager-flag", nil, "`NAME=VALUE` for the controller manager; repeatable")
	set.IntVar(&f.nodeTTL, "node-ttl", 0, "how many `SECONDS` kubelets may cache ConfigMaps and Secrets (default: by cluster size)")
	set.DurationVar(&f.compaction, "compaction-interval", 5*time.Minute, "how often the API server compacts etcd; 0 is never")
	set.BoolVar(&f.watchCache, "watch-cache", true, "serve watches and lists from the API server's cache")
	set.StringArrayVar(&f.Images, "load-image", nil, "load the images of a `TARBALL` into the node; repeatable")
	set.BoolVar(&f.PostgresImage, "postgres-image", false, "load $PROWGRID_POSTGRES_IMAGE, even if no tester asks for it")
	set.BoolVar(&f.WatchLoadImage, "watch-load-image", false, "load $PROWGRID_WATCH_LOAD_IMAGE, even if no tester asks for it")
	set.DurationVar(&f.UpTimeout, "up-timeout", 3*time.Minute, "how long the cluster may take to start")
	to.AddFlagSet(set)
	return f
}

// Has reports whether a flag, named without dashes, is one of these.
func Has(name string) bool {
	return Add(pflag.NewFlagSet("", pflag.ContinueOnError)).set.Lookup(name) != nil
}

// Repeats reports whether a flag, named without dashes, is one of these and may be given several times.
func Repeats(name string) bool {
	flag := Add(pflag.NewFlagSet("", pflag.ContinueOnError)).set.Lookup(name)
	return flag != nil && flag.Value.Type() == "stringArray"
}

// Values gives every flag's value, whether it was given or is the default.
func (f *Flags) Values() map[string]string {
	all := map[string]string{}
	f.set.VisitAll(func(flag *pflag.Flag) { all[flag.Name] = flag.Value.String() })
	// Its default is not 0, but the controller's choice.
	if !f.set.Changed("node-ttl") {
		delete(all, "node-ttl")
	}
	return all
}

// NamesFile reports whether the value of a flag, named without dashes, is a file.
func NamesFile(name string) bool { return slices.Contains(fileFlags, name) }

// given lists the flags that the command line set. Visit would not: it is the deployer's set that parsed them.
func (f *Flags) given() []*pflag.Flag {
	var flags []*pflag.Flag
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			flags = append(flags, flag)
		}
	})
	return flags
}

func values(flag *pflag.Flag) []string {
	if repeated, ok := flag.Value.(pflag.SliceValue); ok {
		return repeated.GetSlice()
	}
	return []string{flag.Value.String()}
}

// Files lists the files that the flags name.
func (f *Flags) Files() []string {
	var files []string
	for _, flag := range f.given() {
		if NamesFile(flag.Name) {
			files = append(files, values(flag)...)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// Forward gives the flags that were set as arguments for kubetest2-local on another machine.
// farPath says where each of Files is there.
func (f *Flags) Forward(farPath func(file string) string) []string {
	var args []string
	for _, flag := range f.given() {
		for _, value := range values(flag) {
			if NamesFile(flag.Name) && value != "" {
				value = farPath(value)
			}
			args = append(args, "--"+flag.Name+"="+value)
		}
	}
	return args
}

// NeedingNode names the flags that were set and mean nothing without a real node.
func (f *Flags) NeedingNode() []string {
	return f.changedWhere(func(name string) bool { return slices.Contains(nodeFlags, name) })
}

// NeedingUp names the flags that were set and mean nothing to a cluster that is already up.
func (f *Flags) NeedingUp() []string {
	return f.changedWhere(func(name string) bool { return !slices.Contains(imageFlags, name) })
}

// LoadsImages reports whether any flag asks for an image.
func (f *Flags) LoadsImages() bool { return len(f.Images) > 0 || f.PostgresImage || f.WatchLoadImage }

func (f *Flags) changedWhere(matches func(name string) bool) []string {
	var names []string
	for _, flag := range f.given() {
		if matches(flag.Name) && flag.Value.String() != flag.DefValue {
			names = append(names, "--"+flag.Name)
		}
	}
	slices.Sort(names)
	return names
}
