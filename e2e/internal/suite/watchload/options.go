package watchload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/worker"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// Load past these needs --allow-large.
const (
	largeCount = 10_000
	largeRate  = 10_000
	largeBytes = 1e9
)

const (
	// maxCount is far past what any cluster bears, and keeps sums of counts from overflowing.
	maxCount = 1_000_000
	// etcd keeps every write until it is compacted, which by default takes up to two rounds of five minutes.
	historyKept = 10 * time.Minute
	// Half of the 100 streams that the API server allows on a connection by default.
	watchersPerConnection = 50
)

type options struct {
	flags *pflag.FlagSet
	// kind is set by validate.
	kind kind
	// templates, the resources that they hold, and the size of the object to write are set by validate, if there are manifests.
	templates    *manifest.Templates
	written      []schema.GroupResource
	manifestSize int

	scenario, resource              string
	manifests                       manifest.Files
	variables                       manifest.Variables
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
	retryEarly                      bool
	unrelatedNamespace              string
	clientCommand                   string
	clientTimeout                   time.Duration
	workers                         int
	workerImage                     string
	workerTimeout                   time.Duration
}

func newOptions() *options {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	o := &options{flags: f}
	f.StringVar(&o.scenario, "scenario", byName, "one of "+strings.Join(scenarioNames(""), ", "))
	f.StringVar(&o.resource, "resource", watcher.ConfigMaps, "what to write and watch: any namespaced resource, named as for kubectl")
	f.Var(&o.manifests, "manifest", "write copies of the object in this `FILE`, a Go template; its definition may come first; repeatable")
	f.Var(&o.variables, "set", "give the templates a variable, as `NAME=VALUE`; repeatable")
	f.IntVar(&o.watchers, "watchers", 1000, "how many watchers; 10 in cluster-wide, scoped and client")
	f.IntVar(&o.objects, "objects", 100, "how many objects are written in turn; 2000 in list")
	f.Float64Var(&o.rate, "rate", 50, "writes a second, over all the objects; 10 in cluster-wide, scoped and client")
	f.DurationVar(&o.duration, "duration", 30*time.Second, "how long to write for")
	f.IntVar(&o.objectSize, "object-size", 1024, "bytes of data in each object; 0 with --manifest")
	f.IntVar(&o.connections, "connections", 0, "how many connections the watchers share (default one for every 50)")
	f.DurationVar(&o.drain, "drain", 10*time.Second, "how long after the last write an event may come before it counts as missed")
	f.DurationVar(&o.requestTimeout, "request-timeout", 30*time.Second, "how long the server may take over a write; 3s in outage")
	f.DurationVar(&o.deliveryLimit, "delivery-limit", 0, "fail if p99 delivery is longer; 0 only reports it")
	f.BoolVar(&o.allowLarge, "allow-large", false, "allow over 10,000 watchers, objects or requests a second, or over 1 GB stored")

	f.IntVar(&o.unrelatedObjects, "unrelated-objects", 500, "cluster-wide, scoped, client: objects in another namespace")
	f.Float64Var(&o.unrelatedRate, "unrelated-rate", 90, "cluster-wide, scoped, client: writes a second to those")
	f.StringVar(&o.unrelatedNamespace, "unrelated-namespace", "", "cluster-wide, scoped, client: put those in this namespace, which exists")
	f.StringVar(&o.clientCommand, "client-command", "", "client: shell command of the program to measure, which must use $KUBECONFIG")
	f.DurationVar(&o.clientTimeout, "client-timeout", 30*time.Second, "client: how long it may take to open a watch")
	f.IntVar(&o.slowWatchers, "slow-watchers", 10, "slow-watcher: how many more watchers stall or resume from an old version")
	f.Float64Var(&o.listRate, "list-rate", 1, "list: lists a second, of each of the four kinds")
	f.IntVar(&o.pageSize, "page-size", 500, "list: objects in a page")
	f.StringVar(&o.stopCommand, "etcd-stop-command", "", "outage: shell command that stops etcd (default $"+contract.EtcdStopVariable+")")
	f.StringVar(&o.startCommand, "etcd-start-command", "",
		"outage: shell command that starts it again (default $"+contract.EtcdStartVariable+")")
	f.DurationVar(&o.outageDuration, "outage-duration", 0, "outage: how long etcd stays stopped (default a third of --duration)")
	f.DurationVar(&o.recoveryTimeout, "recovery-timeout", 2*time.Minute, "outage: how long each command may take, and writes to work again")
	f.BoolVar(&o.retryEarly, "retry-early", false, "outage: have writers ignore Retry-After, as a faulty client does; the run then fails")

	f.IntVar(&o.workers, "workers", 0, "run the watchers in this many pods of the cluster, not in the tester")
	f.StringVar(&o.workerImage, "worker-image", "",
		"an image whose entrypoint is this program (default $"+contract.WatchLoadImageVariable+")")
	f.DurationVar(&o.workerTimeout, "worker-timeout", 2*time.Minute, "how long a worker may take to start or to answer")
	tester.RecordOnlyIfGiven(f, "resource", "manifest", "set", "unrelated-namespace", "client-command", "client-timeout", "retry-early")
	return o
}

func (o *options) applyDefaults() error {
	for name, value := range o.kind.defaults {
		if o.flags.Changed(name) {
			continue
		}
		if err := o.flags.Lookup(name).Value.Set(value); err != nil {
			return err
		}
	}
	if len(o.manifests) > 0 && !o.flags.Changed("object-size") {
		o.objectSize = 0
	}
	if o.kind.reads("outage-duration") && !o.flags.Changed("outage-duration") {
		o.outageDuration = o.duration / 3
	}
	if o.connections == 0 && o.kind.reads("connections") && o.watchers > 0 {
		o.connections = (o.watchers-1)/watchersPerConnection + 1
	}
	return nil
}

// writesAt is how many writes a run makes at that rate.
func (o *options) writesAt(rate float64) int {
	return int(math.Round(rate * o.duration.Seconds()))
}

// readEnvironment fills in what the deployer offers, and fails if the run needs something that nobody gave.
func (o *options) readEnvironment() error {
	var p problems
	if o.kind.stopsEtcd && o.stopCommand == "" {
		o.stopCommand = os.Getenv(contract.EtcdStopVariable)
		o.startCommand = os.Getenv(contract.EtcdStartVariable)
		p.unless(o.stopCommand != "" && o.startCommand != "",
			"outage has no way to stop etcd: run it under kubetest2-local, or pass --etcd-stop-command and --etcd-start-command")
	}
	if o.workers > 0 {
		o.workerImage = cmp.Or(o.workerImage, os.Getenv(contract.WatchLoadImageVariable))
		p.unless(o.workerImage != "", "--workers needs --worker-image: `make image` builds one to push where the cluster can pull it")
	}
	return errors.Join(p...)
}

func (o *options) needs() suite.Needs {
	needs := suite.Needs{Etcd: o.kind.stopsEtcd, PlaceBound: []string{"worker-image", "etcd-stop-command", "etcd-start-command"}}
	needs.Smaller = o.smaller()
	if len(o.manifests) > 0 {
		needs.Files = map[string][]string{"manifest": o.manifests}
	}
	if o.workers > 0 {
		needs.Node = true
		needs.Images = []suite.Image{suite.WatchLoadImage}
	}
	return needs
}

// smaller gives the flags that cut the run down to a few seconds of light load, with no limit on speed.
func (o *options) smaller() []string {
	var flags []string
	atMost := func(name string, value, most float64) {
		if value > most && (o.kind.reads(name) || len(scenarioNames(name)) == 0) {
			flags = append(flags, fmt.Sprintf("--%s=%v", name, most))
		}
	}
	atMost("watchers", float64(o.watchers), 4)
	atMost("objects", float64(o.objects), 8)
	atMost("workers", float64(o.workers), 1)
	atMost("slow-watchers", float64(o.slowWatchers), 2)
	atMost("unrelated-objects", float64(o.unrelatedObjects), 8)
	atMost("rate", o.rate, 2)
	atMost("unrelated-rate", o.unrelatedRate, 2)
	if o.flags.Changed("connections") {
		atMost("connections", float64(o.connections), 1)
	}
	const brief = 4 * time.Second
	if o.duration > brief && min(o.rate, o.unrelatedRate)*brief.Seconds() >= 2 {
		flags = append(flags, "--duration="+brief.String())
		if o.flags.Changed("outage-duration") {
			flags = append(flags, "--outage-duration=1s")
		}
	}
	if o.deliveryLimit > 0 {
		flags = append(flags, "--delivery-limit=0")
	}
	if o.flags.Changed("limit") {
		flags = append(flags, "--limit=")
	}
	return flags
}

func (o *options) access() tester.Access {
	access := tester.Access{NewNamespace: o.kind.reads("unrelated-namespace") && o.unrelatedNamespace == ""}
	if o.isBuiltIn() {
		access.Makes = []string{o.resource}
	} else {
		for _, resource := range o.writtenResources() {
			access.Rules = append(access.Rules, tester.AllowWriting(resource))
		}
	}
	if o.workers > 0 {
		access.Rules = append(access.Rules, worker.Rights()...)
	}
	return access
}
