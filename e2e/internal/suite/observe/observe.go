// Package observe records what can explain a run's figures: the machine's pressure, the components' settings,
// their CPU and memory over time, the kubelet's time in each CRI operation, and profiles.
//
// None of it can fail a run. What cannot be read is left out, or recorded as absent with the reason.
package observe

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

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

// A Session keeps what is observed.
type Session interface {
	Record(change func(*result.Run))
	Warnf(format string, args ...any)
}

// An Observer watches one run.
type Observer struct {
	session   Session
	client    *http.Client
	apiURL    string
	described *suite.Cluster
	profiled  Components
	artifacts string
}

// New makes an observer that profiles the given components into the artifacts.
// Its requests are not the run's: they are tried once, and not counted.
func New(session Session, config *rest.Config, described *suite.Cluster, profiled Components, artifacts string) (*Observer, error) {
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
		profiled:  profiled,
		artifacts: artifacts,
	}, nil
}

// A Load is the part of a run that is measured.
type Load struct {
	// Node is the node whose kubelet is observed. It is empty if the load starts no pods.
	Node string
	// Length is 0 if it is not known in advance.
	Length time.Duration
}

// Start observes a load that begins now. finish records what was seen; it may be called again, and is quick once ctx has ended.
func (o *Observer) Start(ctx context.Context, load Load) (finish func()) {
	o.recordSettings(ctx, load.Node)
	loading, endLoad := context.WithCancel(ctx)
	var followers sync.WaitGroup
	for _, s := range o.servers(load.Node) {
		// The scheduler's metrics are out of reach under most deployers, so they are read only on request.
		if s.name != Scheduler || o.profiled.has(Scheduler) {
			usage := o.beginUsage(ctx, s)
			followers.Go(func() { usage.follow(ctx, loading.Done()) })
		}
	}
	for _, s := range o.servers(load.Node) {
		if o.profiled.has(s.name) {
			followers.Go(func() { o.profile(ctx, s, load.Length, loading.Done()) })
		}
	}
	before := o.readMachine()
	return sync.OnceFunc(func() {
		after := o.readMachine()
		o.session.Record(func(r *result.Run) {
			r.Machine = after.since(before)
			r.SetFigures(after.foreignSince(before))
		})
		endLoad()
		followers.Wait()
	})
}

func (o *Observer) readMachine() machineReading {
	var cluster int
	if o.described != nil {
		cluster = o.described.Process
	}
	return readMachine(procDir, os.Getpid(), cluster)
}

// A server is a component's HTTP endpoint.
type server struct {
	name, url string
	client    *http.Client
}

// servers leaves out the kubelet of a load with no pods.
func (o *Observer) servers(node string) []server {
	servers := []server{{APIServer, o.apiURL, o.client}, {Scheduler, "", o.client}}
	if o.described != nil {
		servers[1].url = o.described.SchedulerURL
	}
	if node != "" {
		servers = append(servers, o.kubelet(node))
	}
	return servers
}

func (o *Observer) kubelet(node string) server {
	return server{Kubelet, o.apiURL + "/api/v1/nodes/" + node + "/proxy", o.client}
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
