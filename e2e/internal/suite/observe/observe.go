// Package observe records what the cluster says of itself during a load: the control plane's latency, the components' settings,
// their CPU and memory over time, the kubelets' time in each CRI operation, and profiles. It adds the machine's other load.
//
// None of it can fail a run. What cannot be read is left out, or recorded as absent with the reason.
package observe

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
)

// The components that can be observed.
const (
	APIServer = "apiserver"
	Kubelet   = "kubelet"
	Scheduler = "scheduler"
)

// readTimeout is the longest that one reading may hold a run up.
const readTimeout = 20 * time.Second

const readsAtOnce = 16

// A Session keeps what is observed.
type Session interface {
	Record(change func(*result.Result))
	Warnf(format string, args ...any)
}

// Options are what the user asks an observer for.
type Options struct {
	Profiled Components
	Metrics  Metrics
	// Artifacts is the folder for profiles.
	Artifacts string
}

// An Observer watches one run.
type Observer struct {
	session   Session
	client    *http.Client
	apiURL    string
	described *suite.Cluster
	profiled  Components
	metrics   Metrics
	artifacts string

	// usage is by component, once a load has started.
	usage map[string][]*usage
}

// New makes an observer. Its requests are not the run's: they are tried once, and not counted.
func New(session Session, config *rest.Config, described *suite.Cluster, options Options) (*Observer, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	apiURL, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	return &Observer{
		session:   session,
		client:    client,
		apiURL:    strings.TrimSuffix(apiURL.String(), "/"),
		described: described,
		profiled:  options.Profiled,
		metrics:   options.Metrics,
		artifacts: options.Artifacts,
		usage:     map[string][]*usage{},
	}, nil
}

// A Load is the part of a run that is measured.
type Load struct {
	// Nodes are those whose kubelets are observed. Only the first is profiled, and gives its settings.
	Nodes []string
	// Length is 0 if it is not known in advance.
	Length time.Duration
}

// Start observes a load that begins now. finish records what was seen; it may be called again, and is quick once ctx has ended.
func (o *Observer) Start(ctx context.Context, load Load) (finish func()) {
	o.recordSettings(ctx, load.Nodes)
	loading, endLoad := context.WithCancel(ctx)
	var followers sync.WaitGroup
	var beginning errgroup.Group
	beginning.SetLimit(readsAtOnce)
	for _, s := range o.servers(load.Nodes) {
		u := o.newUsage(s)
		o.usage[s.name] = append(o.usage[s.name], u)
		beginning.Go(func() error {
			u.begin(ctx)
			followers.Go(func() { u.follow(ctx, loading.Done()) })
			return nil
		})
	}
	_ = beginning.Wait()
	for _, component := range o.profiled {
		if servers := o.usage[component]; len(servers) > 0 {
			followers.Go(func() { o.profile(ctx, servers[0].server, load.Length, loading.Done()) })
		}
	}
	before := o.readMachine()
	return sync.OnceFunc(func() {
		after := o.readMachine()
		o.session.Record(func(r *result.Result) {
			r.Machine = after.since(before)
			r.SetFigures(after.foreignSince(before))
		})
		endLoad()
		followers.Wait()
		o.recordControlPlane(o.usage[APIServer][0])
		o.session.Record(func(r *result.Result) { r.SetFigures(criFigures(o.usage[Kubelet])...) })
	})
}

// MetricFigures are those of --metric. The load must have finished.
func (o *Observer) MetricFigures() []result.Figure {
	var figures []result.Figure
	for _, m := range o.metrics {
		figures = append(figures, m.figureOf(o.usage[m.component]))
	}
	return figures
}

func (o *Observer) readMachine() machineReading {
	return readMachine(procDir, os.Getpid(), cmp.Or(o.described, &suite.Cluster{}))
}

// A server is a component's HTTP endpoint.
type server struct {
	name, url string
	// node is set for a kubelet.
	node   string
	client *http.Client
}

func (o *Observer) servers(nodes []string) []server {
	servers := []server{o.apiServer()}
	// The scheduler is out of reach under most deployers, so it is read only on request.
	if o.profiled.has(Scheduler) || o.metrics.Reads(Scheduler) {
		scheduler := server{name: Scheduler, client: o.client}
		if o.described != nil {
			scheduler.url = o.described.SchedulerURL
		}
		servers = append(servers, scheduler)
	}
	for _, node := range nodes {
		servers = append(servers, o.kubelet(node))
	}
	return servers
}

func (o *Observer) apiServer() server {
	return server{name: APIServer, url: o.apiURL, client: o.client}
}

func (o *Observer) kubelet(node string) server {
	return server{name: Kubelet, url: o.apiURL + "/api/v1/nodes/" + node + "/proxy", node: node, client: o.client}
}

// read hands the body of a page to use.
func (s server) read(ctx context.Context, path string, patience time.Duration, use func(io.Reader) error) error {
	if s.url == "" {
		return fmt.Errorf("this deployer does not say how to reach the %s", s.name)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return err
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		page, _, _ := strings.Cut(path, "?")
		return fmt.Errorf("the server answered %s with %s", page, reply.Status)
	}
	return use(reply.Body)
}
