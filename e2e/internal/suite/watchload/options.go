package watchload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

const (
	byName      = "by-name"
	byLabel     = "by-label"
	clusterWide = "cluster-wide"
	scoped      = "scoped"
	slowWatcher = "slow-watcher"
	list        = "list"
	outage      = "outage"
)

var scenarioNames = []string{byName, byLabel, clusterWide, scoped, slowWatcher, list, outage}

// What kubetest2-local tells its testers.
const (
	stopVariable  = "PROWGRID_ETCD_STOP"
	startVariable = "PROWGRID_ETCD_START"
	imageVariable = "PROWGRID_WATCH_LOAD_IMAGE"
)

// Load past these needs --allow-large.
const (
	largeCount = 10_000
	largeRate  = 10_000
	largeBytes = 1e9
)

const (
	// A ConfigMap holds at most 1 MiB.
	maxObjectSize = 1 << 20
	// maxCount is far past what any cluster bears, and keeps sums of counts from overflowing.
	maxCount = 1_000_000
	// etcd keeps every write until it is compacted, which by default takes up to two rounds of five minutes.
	historyKept = 10 * time.Minute
	// Half of the 100 streams that the API server allows on a connection by default.
	watchersPerConnection = 50
)

type options struct {
	flags *pflag.FlagSet

	scenario                        string
	watchers, objects               int
	objectSize, connections         int
	rate                            float64
	duration, drain, requestTimeout time.Duration
	deliveryLimit                   time.Duration
	allowLarge                      bool
	unrelatedObjects                int
	unrelatedRate                   float64
	slowWatchers                    int
	listRate                        float64
	pageSize                        int
	stopCommand, startCommand       string
	outageDuration, recoveryTimeout time.Duration
	workers                         int
	workerImage                     string
	workerTimeout                   time.Duration
}

func newOptions() *options {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	o := &options{flags: f}
	f.StringVar(&o.scenario, "scenario", byName, "one of "+strings.Join(scenarioNames, ", "))
	f.IntVar(&o.watchers, "watchers", 1000, "how many watchers; 10 informers in cluster-wide and scoped")
	f.IntVar(&o.objects, "objects", 100, "how many ConfigMaps are written in turn; 2000 in list")
	f.Float64Var(&o.rate, "rate", 50, "writes a second, over all the objects; 10 in cluster-wide and scoped")
	f.DurationVar(&o.duration, "duration", 30*time.Second, "how long to write for")
	f.IntVar(&o.objectSize, "object-size", 1024, "bytes of data in each object")
	f.IntVar(&o.connections, "connections", 0, "how many connections the watchers share (default one for every 50)")
	f.DurationVar(&o.drain, "drain", 10*time.Second, "how long after the last write an event may come before it counts as missed")
	f.DurationVar(&o.requestTimeout, "request-timeout", 30*time.Second, "how long the server may take over a write; 3s in outage")
	f.DurationVar(&o.deliveryLimit, "delivery-limit", 0, "fail if p99 delivery is longer; 0 only reports it")
	f.BoolVar(&o.allowLarge, "allow-large", false, "allow over 10,000 watchers, objects or requests a second, or over 1 GB stored")

	f.IntVar(&o.unrelatedObjects, "unrelated-objects", 500, "cluster-wide, scoped: ConfigMaps in another namespace")
	f.Float64Var(&o.unrelatedRate, "unrelated-rate", 90, "cluster-wide, scoped: writes a second to those")
	f.IntVar(&o.slowWatchers, "slow-watchers", 10, "slow-watcher: how many more watchers stall or resume from an old version")
	f.Float64Var(&o.listRate, "list-rate", 1, "list: lists a second, of each of the four kinds")
	f.IntVar(&o.pageSize, "page-size", 500, "list: objects in a page")
	f.StringVar(&o.stopCommand, "etcd-stop-command", "", "outage: shell command that stops etcd (default $"+stopVariable+")")
	f.StringVar(&o.startCommand, "etcd-start-command", "", "outage: shell command that starts it again (default $"+startVariable+")")
	f.DurationVar(&o.outageDuration, "outage-duration", 0, "outage: how long etcd stays stopped (default a third of --duration)")
	f.DurationVar(&o.recoveryTimeout, "recovery-timeout", 2*time.Minute, "outage: how long each command may take, and writes to work again")

	f.IntVar(&o.workers, "workers", 0, "run the watchers in this many pods of the cluster, not in the tester")
	f.StringVar(&o.workerImage, "worker-image", "", "an image whose entrypoint is this program (default $"+imageVariable+")")
	f.DurationVar(&o.workerTimeout, "worker-timeout", 2*time.Minute, "how long a worker may take to start or to answer")
	return o
}

// onlyIn names the scenarios that read a flag, for flags that some do not.
func onlyIn() map[string][]string {
	informers := []string{clusterWide, scoped}
	others := slices.DeleteFunc(slices.Clone(scenarioNames), func(name string) bool { return slices.Contains(informers, name) })
	return map[string][]string{
		"connections": others, "workers": others,
		"unrelated-objects": informers, "unrelated-rate": informers,
		"slow-watchers": {slowWatcher},
		"list-rate":     {list}, "page-size": {list},
		"etcd-stop-command": {outage}, "etcd-start-command": {outage}, "outage-duration": {outage}, "recovery-timeout": {outage},
	}
}

func (o *options) usesInformers() bool {
	return o.scenario == clusterWide || o.scenario == scoped
}

func (o *options) applyDefaults() {
	unset := func(name string) bool { return !o.flags.Changed(name) }
	if o.usesInformers() && unset("watchers") {
		o.watchers = 10
	}
	if o.usesInformers() && unset("rate") {
		o.rate = 10
	}
	if o.scenario == list && unset("objects") {
		o.objects = 2000
	}
	if o.scenario == outage && unset("request-timeout") {
		o.requestTimeout = 3 * time.Second
	}
	if o.scenario == outage && unset("outage-duration") {
		o.outageDuration = o.duration / 3
	}
	if o.connections == 0 && !o.usesInformers() && o.watchers > 0 {
		o.connections = (o.watchers-1)/watchersPerConnection + 1
	}
}

// writesAt is how many writes a run makes at that rate.
func (o *options) writesAt(rate float64) int {
	return int(math.Round(rate * o.duration.Seconds()))
}

type problems []error

func (p *problems) unless(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

// validate reads no variable: kubetest2 sets none for the probe.
func (o *options) validate(timeout time.Duration) error {
	if !slices.Contains(scenarioNames, o.scenario) {
		return fmt.Errorf("--scenario must be one of %s, not %q", strings.Join(scenarioNames, ", "), o.scenario)
	}
	o.applyDefaults()
	p := o.checkEach()
	if len(p) == 0 {
		p = o.checkTogether(timeout)
	}
	readers := onlyIn()
	o.flags.Visit(func(flag *pflag.Flag) {
		scenarios, limited := readers[flag.Name]
		p.unless(!limited || slices.Contains(scenarios, o.scenario) || flag.Value.String() == flag.DefValue,
			"--%s does nothing in scenario %s; it is for %s", flag.Name, o.scenario, strings.Join(scenarios, ", "))
	})
	return errors.Join(p...)
}

func (o *options) checkEach() problems {
	var p problems
	count := func(name string, value, least, most int) {
		p.unless(value >= least && value <= most, "--%s must be from %d to %d, not %d", name, least, most, value)
	}
	count("watchers", o.watchers, 1, maxCount)
	count("objects", o.objects, 1, maxCount)
	count("object-size", o.objectSize, 0, maxObjectSize-len(payloadKey))
	count("connections", o.connections, 0, maxCount)
	count("unrelated-objects", o.unrelatedObjects, 1, maxCount)
	count("slow-watchers", o.slowWatchers, 1, maxCount)
	count("page-size", o.pageSize, 1, maxCount)
	count("workers", o.workers, 0, 1000)
	rate := func(name string, value float64) {
		p.unless(value > 0 && value <= maxCount, "--%s must be above 0 and at most %d, not %v", name, maxCount, value)
	}
	rate("rate", o.rate)
	rate("unrelated-rate", o.unrelatedRate)
	rate("list-rate", o.listRate)
	span := func(name string, value time.Duration) {
		p.unless(value > 0, "--%s must be above 0, not %s", name, value)
	}
	span("duration", o.duration)
	span("drain", o.drain)
	span("request-timeout", o.requestTimeout)
	span("recovery-timeout", o.recoveryTimeout)
	span("worker-timeout", o.workerTimeout)
	if o.scenario == outage && o.flags.Changed("outage-duration") {
		span("outage-duration", o.outageDuration)
	}
	p.unless(o.deliveryLimit >= 0, "--delivery-limit must not be negative, as %s is", o.deliveryLimit)
	return p
}

func (o *options) checkTogether(timeout time.Duration) problems {
	var p problems
	p.unless(timeout <= 0 || o.duration < timeout, "--timeout (%s) must be longer than --duration (%s)", timeout, o.duration)
	p.unless(o.writesAt(o.rate) >= 2, "--rate=%v for --duration=%s makes fewer than two writes: raise either", o.rate, o.duration)
	p.unless(!o.usesInformers() || o.writesAt(o.unrelatedRate) >= 2,
		"--unrelated-rate=%v for --duration=%s makes fewer than two writes: raise either", o.unrelatedRate, o.duration)
	p.unless(o.connections <= o.watchers, "--connections (%d) must not exceed --watchers (%d)", o.connections, o.watchers)
	p.unless(o.workers <= o.watchers, "--workers (%d) must not exceed --watchers (%d)", o.workers, o.watchers)
	p.unless(o.workers > 0 || o.workerImage == "", "--worker-image does nothing without --workers")
	p.unless((o.stopCommand == "") == (o.startCommand == ""), "give both --etcd-stop-command and --etcd-start-command, or neither")
	p.unless(o.scenario != outage || o.outageDuration < o.duration-o.duration/3,
		"--outage-duration (%s) must be under two thirds of --duration (%s): etcd stops after the first third", o.outageDuration, o.duration)
	if o.allowLarge {
		return p
	}

	watchers, objects, writes, lists := o.watchers, o.objects, o.rate, 0.0
	switch o.scenario {
	case slowWatcher:
		watchers += o.slowWatchers
	case clusterWide, scoped:
		objects += o.unrelatedObjects
		writes += o.unrelatedRate
	case list:
		lists = o.listRate * float64(len(listKinds))
	}
	const advice = "could harm a shared cluster: pass --allow-large if this one can bear it"
	p.unless(watchers <= largeCount, "%d watchers (over %d) %s", watchers, largeCount, advice)
	p.unless(objects <= largeCount, "%d objects (over %d) %s", objects, largeCount, advice)
	p.unless(writes+lists <= largeRate, "%.0f requests a second (over %d) %s", writes+lists, largeRate, advice)
	stored := float64(o.objectSize) * (float64(objects) + writes*min(o.duration, historyKept).Seconds())
	p.unless(stored <= largeBytes, "%.2f GB stored (over 1 GB, counting the writes that etcd keeps until it compacts) %s", stored/1e9, advice)
	return p
}

// readEnvironment fills in what the deployer offers, and fails if the run needs something that nobody gave.
func (o *options) readEnvironment() error {
	var p problems
	if o.scenario == outage && o.stopCommand == "" {
		o.stopCommand, o.startCommand = os.Getenv(stopVariable), os.Getenv(startVariable)
		p.unless(o.stopCommand != "" && o.startCommand != "",
			"outage has no way to stop etcd: run it under kubetest2-local, or pass --etcd-stop-command and --etcd-start-command")
	}
	if o.workers > 0 {
		o.workerImage = cmp.Or(o.workerImage, os.Getenv(imageVariable))
		p.unless(o.workerImage != "", "--workers needs --worker-image: `make image` builds one to push where the cluster can pull it")
	}
	return errors.Join(p...)
}

func (o *options) needs() suite.Needs {
	needs := suite.Needs{Etcd: o.scenario == outage, PlaceBound: []string{"worker-image", "etcd-stop-command", "etcd-start-command"}}
	if o.workers > 0 {
		needs.Node = true
		needs.Images = []suite.Image{suite.WatchLoadImage}
	}
	return needs
}
