package observe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

// The API server's metrics have had several names. The newest comes first.
var (
	// The SLO leaves out the time in webhooks and queues. Its histogram's first bucket is 50 ms wide, so it serves only to judge.
	sloMetrics      = []string{"apiserver_request_sli_duration_seconds", "apiserver_request_slo_duration_seconds", callMetric}
	etcdSizeMetrics = []string{"apiserver_storage_size_bytes", "apiserver_storage_db_total_size_in_bytes", "etcd_db_total_size_in_bytes"}
)

const (
	callMetric = "apiserver_request_duration_seconds"
	etcdMetric = "etcd_request_duration_seconds"
)

const (
	callFigure    = "api_call_p99_ms"
	overSLOFigure = "api_calls_over_slo"
)

// Kubernetes' limits on the p99 of each kind of call: sig-scalability/slos/api_call_latency.md in kubernetes/community.
const (
	oneObjectLimitMs = 1000
	listLimitMs      = 30_000
)

var (
	// Watches and streams last as long as their clients like.
	timedVerbs = []string{"GET", "LIST", "POST", "PUT", "PATCH", "APPLY", "DELETE"}
	streams    = []string{"proxy", "log", "exec", "attach", "portforward"}
)

var errOtherProcess = errors.New("it restarted during the run, or several stand behind one address")

// recordControlPlane keeps what the API server says of itself and of etcd, over the load alone.
func (o *Observer) recordControlPlane(server *usage) {
	calls, overall := server.apiCalls()
	var slow []string
	for _, call := range calls {
		if call.OverSLO {
			slow = append(slow, fmt.Sprintf("%s %s took over %s ms", call.Verb, call.Resource, result.FormatValue(call.LimitMs)))
		}
	}
	overSLO := result.Measured(overSLOFigure, "", result.Higher, float64(len(slow)))
	if overall.Value == nil {
		overSLO = result.Unmeasured(overSLOFigure, "", result.Higher, overall.Absent)
	}
	if len(slow) > 0 {
		o.session.Warnf("at p99, API calls were past Kubernetes' SLO: %s", strings.Join(slow, "; "))
	}
	cores, coresErr := server.cores()
	size, sizeErr := server.etcdSize()
	o.session.Record(func(r *result.Result) {
		r.APICalls = calls
		r.SetFigures(overall, overSLO, server.etcdLatency(),
			result.MeasuredUnless(sizeErr, "etcd_size_mib", "MiB", result.Higher, size/mebibyte),
			result.MeasuredUnless(coresErr, "apiserver_cpu_cores", "cores", result.Higher, cores))
	})
}

// offered is the first of a metric's names that the server has.
func (u *usage) offered(names ...string) (string, error) {
	if u.err != nil {
		return "", fmt.Errorf("the %s's metrics: %w", u.server.name, u.err)
	}
	for _, name := range names {
		if u.last.Type(name) != "" {
			return name, nil
		}
	}
	return "", u.lacks(names[0])
}

// callsByKind gives what a histogram of API calls has gained, by verb, resource and scope.
func (u *usage) callsByKind(metric string) map[result.APICall]measure.Buckets {
	byKind := map[result.APICall]measure.Buckets{}
	for _, added := range u.last.Added(metric) {
		labels := added.Labels
		if !slices.Contains(timedVerbs, labels["verb"]) || labels["resource"] == "" || slices.Contains(streams, labels["subresource"]) {
			continue
		}
		resource := strings.TrimSuffix(labels["resource"]+"."+labels["group"], ".")
		resource = strings.TrimSuffix(resource+"/"+labels["subresource"], "/")
		kind := result.APICall{Verb: labels["verb"], Resource: resource, Scope: labels["scope"]}
		if byKind[kind] == nil {
			byKind[kind] = measure.Buckets{}
		}
		byKind[kind].Merge(added.Buckets)
	}
	return byKind
}

// apiCalls gives a row for each kind of call, the slowest first, and the p99 of all together.
func (u *usage) apiCalls() ([]result.APICall, result.Figure) {
	if _, err := u.offered(callMetric); err != nil {
		return nil, result.Unmeasured(callFigure, "ms", result.Higher, err.Error())
	}
	// The last of its names is that metric.
	sloMetric, _ := u.offered(sloMetrics...)
	judged := u.callsByKind(sloMetric)
	all := measure.Buckets{}
	var calls []result.APICall
	for kind, buckets := range u.callsByKind(callMetric) {
		p99 := buckets.P99(callFigure, "ms", 1000)
		if p99.Value == nil {
			continue
		}
		all.Merge(buckets)
		call := kind
		call.Count = p99.Samples
		call.P99Ms, call.AtLeastMs, call.AtMostMs = *p99.Value, *p99.AtLeast, p99.AtMost
		call.LimitMs = oneObjectLimitMs
		// To delete a collection, the server lists it.
		if call.Scope != "resource" && (call.Verb == "LIST" || call.Verb == "DELETE") {
			call.LimitMs = listLimitMs
		}
		// This is exact, since each limit is the end of a bucket.
		atLeast := judged[kind].P99(callFigure, "ms", 1000).AtLeast
		call.OverSLO = atLeast != nil && *atLeast >= call.LimitMs
		calls = append(calls, call)
	}
	slices.SortFunc(calls, func(a, b result.APICall) int {
		return cmp.Or(cmp.Compare(b.P99Ms, a.P99Ms), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Verb, b.Verb),
			cmp.Compare(a.Scope, b.Scope))
	})
	return calls, all.P99(callFigure, "ms", 1000)
}

func (u *usage) etcdLatency() result.Figure {
	const name = "etcd_request_p99_ms"
	if _, err := u.offered(etcdMetric); err != nil {
		return result.Unmeasured(name, "ms", result.Higher, err.Error())
	}
	all := measure.Buckets{}
	for _, added := range u.last.Added(etcdMetric) {
		all.Merge(added.Buckets)
	}
	return all.P99(name, "ms", 1000)
}

// etcdSize is that of the largest database, at the end.
func (u *usage) etcdSize() (float64, error) {
	metric, err := u.offered(etcdSizeMetrics...)
	if err != nil {
		return 0, err
	}
	var largest float64
	for _, size := range u.last.Series(metric) {
		largest = max(largest, size)
	}
	if largest == 0 {
		return 0, errors.New("the API server could not read it from etcd")
	}
	return largest, nil
}

func (u *usage) cores() (float64, error) {
	if _, err := u.offered(cpuMetric); err != nil {
		return 0, err
	}
	seconds, err := u.increase(cpuMetric, nil)
	return seconds / u.last.At.Sub(u.first.At).Seconds(), err
}
