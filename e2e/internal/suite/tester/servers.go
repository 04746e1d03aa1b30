package tester

import (
	"context"
	"errors"
	"net"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

const (
	leaseTimeout = 30 * time.Second
	// A server renews its lease every ten seconds, and a stopped one's stays for an hour.
	leaseFresh = time.Minute
	// Go closes a connection that has been idle for 90 seconds, and some load balancers after 60.
	keepAliveEvery = 20 * time.Second
	// With three servers picked at random, this many connections miss one of them once in 3,000 runs.
	connectionsTried = 20
)

// CountServers counts the API servers behind the client's address, by their identity leases.
func (c *Client) CountServers(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	client, err := c.Group(coordinationv1.SchemeGroupVersion, coordinationv1.AddToScheme)
	if err != nil {
		return 0, err
	}
	var leases coordinationv1.LeaseList
	err = client.Get().Namespace(metav1.NamespaceSystem).Resource("leases").
		Param("labelSelector", "apiserver.kubernetes.io/identity=kube-apiserver").Do(ctx).Into(&leases)
	if err != nil {
		return 0, err
	}
	return liveServers(leases.Items)
}

// liveServers compares the leases with each other, because the tester's clock may differ from the servers'.
func liveServers(leases []coordinationv1.Lease) (int, error) {
	var newest time.Time
	for _, lease := range leases {
		if renewed := lease.Spec.RenewTime; renewed != nil && renewed.After(newest) {
			newest = renewed.Time
		}
	}
	live := 0
	for _, lease := range leases {
		if renewed := lease.Spec.RenewTime; renewed != nil && newest.Sub(renewed.Time) < leaseFresh {
			live++
		}
	}
	if live == 0 {
		return 0, errors.New("no API server holds an identity lease in kube-system")
	}
	return live, nil
}

// MetricsOfSame scrapes the API server that gave an earlier scrape. If a load balancer has moved the session to another,
// it tries new connections. If none reaches that server, it gives the last scrape, whose start time shows the change.
func (c *Client) MetricsOfSame(ctx context.Context, earlier *measure.Metrics, names ...string) (*measure.Metrics, error) {
	metrics, err := c.Metrics(ctx, names...)
	for range connectionsTried {
		if err != nil || metrics.Started().Equal(earlier.Started()) {
			break
		}
		metrics, err = c.metricsOnNewConnection(ctx, names)
	}
	return metrics, err
}

func (c *Client) metricsOnNewConnection(ctx context.Context, names []string) (*measure.Metrics, error) {
	config := rest.CopyConfig(c.Config)
	config.Dial = new(net.Dialer).DialContext
	other, err := NewClient(config)
	if err != nil {
		return nil, err
	}
	defer utilnet.CloseIdleConnectionsFor(other.HTTP.Transport)
	return other.Metrics(ctx, names...)
}

// keepConnection uses the client's connection until ctx ends, so that it stays open, and so with the same server.
func (c *Client) keepConnection(ctx context.Context, every time.Duration) {
	ctx = retry.Within(ctx, 0)
	for measure.Sleep(ctx, every) == nil {
		_ = c.Core.Get().AbsPath("/version").Do(ctx).Error()
	}
}
