package watchload

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

type problems []error

func (p *problems) unless(ok bool, format string, args ...any) {
	if !ok {
		*p = append(*p, fmt.Errorf(format, args...))
	}
}

// validate reads no variable: kubetest2 sets none for the probe.
func (o *options) validate(timeout time.Duration) error {
	i := slices.Index(scenarioNames(""), o.scenario)
	if i < 0 {
		return fmt.Errorf("--scenario must be one of %s, not %q", strings.Join(scenarioNames(""), ", "), o.scenario)
	}
	o.kind = kinds[i]
	if err := errors.Join(o.applyDefaults(), o.readManifests()); err != nil {
		return err
	}
	p := o.checkEach()
	if len(p) == 0 {
		p = append(o.checkTogether(timeout), o.checkSize()...)
	}
	o.flags.Visit(func(flag *pflag.Flag) {
		readers := scenarioNames(flag.Name)
		p.unless(len(readers) == 0 || o.kind.reads(flag.Name) || flag.Value.String() == flag.DefValue,
			"--%s does nothing in scenario %s; it is for %s", flag.Name, o.scenario, strings.Join(readers, ", "))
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
	p.unless(len(validation.IsDNS1123Subdomain(strings.ToLower(o.resource))) == 0,
		"--resource must name one resource, such as leases or widgets.example.com, not %q", o.resource)
	if !o.isBuiltIn() || o.resource == watcher.Pods {
		count("object-size", o.objectSize, 0, largestAnnotation)
	} else {
		count("object-size", o.objectSize, 0, largestPayload)
	}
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
	span("client-timeout", o.clientTimeout)
	if o.kind.stopsEtcd && o.flags.Changed("outage-duration") {
		span("outage-duration", o.outageDuration)
	}
	p.unless(o.deliveryLimit >= 0, "--delivery-limit must not be negative, as %s is", o.deliveryLimit)
	return p
}

func (o *options) checkTogether(timeout time.Duration) problems {
	var p problems
	p.unless(timeout <= 0 || o.leastRunTime() < timeout,
		"--timeout (%s) must be longer than the %s that --duration=%s takes", timeout, o.leastRunTime(), o.duration)
	p.unless(!o.kind.reads("client-command") || strings.TrimSpace(o.clientCommand) != "", "--scenario=%s needs --client-command",
		o.scenario)
	namespace := o.flags.Lookup("namespace").Value.String()
	p.unless(o.workers == 0 || namespace == "", "--workers need a namespace of their own, so they cannot be used with --namespace")
	if o.unrelatedNamespace != "" {
		p.unless(o.unrelatedNamespace != namespace, "--unrelated-namespace must differ from --namespace")
		p.unless(len(validation.IsDNS1123Label(o.unrelatedNamespace)) == 0,
			"--unrelated-namespace must be a name of lower-case letters, digits and '-', not %q", o.unrelatedNamespace)
	}
	p.unless(o.writesAt(o.rate) >= 2, "--rate=%v for --duration=%s makes fewer than two writes: raise either", o.rate, o.duration)
	p.unless(!o.kind.reads("unrelated-rate") || o.writesAt(o.unrelatedRate) >= 2,
		"--unrelated-rate=%v for --duration=%s makes fewer than two writes: raise either", o.unrelatedRate, o.duration)
	p.unless(o.connections <= o.watchers, "--connections (%d) must not exceed --watchers (%d)", o.connections, o.watchers)
	p.unless(o.workers <= o.watchers, "--workers (%d) must not exceed --watchers (%d)", o.workers, o.watchers)
	p.unless(o.workers > 0 || o.workerImage == "", "--worker-image does nothing without --workers")
	p.unless((o.stopCommand == "") == (o.startCommand == ""), "give both --etcd-stop-command and --etcd-start-command, or neither")
	p.unless(!o.kind.stopsEtcd || o.outageDuration < o.duration-o.duration/3,
		"--outage-duration (%s) must be under two thirds of --duration (%s): etcd stops after the first third",
		o.outageDuration, o.duration)
	return p
}

func (o *options) checkSize() problems {
	if o.allowLarge {
		return nil
	}
	watchers, objects, writes, lists := o.watchers, o.objects, o.rate, 0.0
	if o.kind.reads("slow-watchers") {
		watchers += o.slowWatchers
	}
	if o.kind.reads("unrelated-objects") {
		objects += o.unrelatedObjects
		writes += o.unrelatedRate
	}
	if o.kind.reads("list-rate") {
		lists = o.listRate * float64(len(listKinds))
	}
	var p problems
	const advice = "could harm a shared cluster: pass --allow-large if this one can bear it"
	p.unless(watchers <= largeCount, "%d watchers (over %d) %s", watchers, largeCount, advice)
	p.unless(objects <= largeCount, "%d objects (over %d) %s", objects, largeCount, advice)
	p.unless(writes+lists <= largeRate, "%.0f requests a second (over %d) %s", writes+lists, largeRate, advice)
	stored := float64(o.objectSize+o.manifestSize) * (float64(objects) + writes*min(o.duration, historyKept).Seconds())
	p.unless(stored <= largeBytes,
		"%.2f GB stored (over 1 GB, counting the writes that etcd keeps until it compacts) %s", stored/1e9, advice)
	return p
}
