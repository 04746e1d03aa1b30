// Package link makes the clients that carry watch-load's load, each on connections of its own, and counts what they meet.
package link

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

// Traffic is what some clients have met.
type Traffic struct {
	Connections int64 `json:"connections"`
	// Bytes is what was read from the network, TLS and HTTP framing included.
	Bytes        int64 `json:"bytes"`
	Throttled    int64 `json:"throttled"`
	ServerErrors int64 `json:"serverErrors"`
	// Unanswered counts requests that timed out or lost their connection.
	Unanswered int64 `json:"unanswered"`
	// AskedToWait counts 429 and 5xx replies with Retry-After, and RetriedEarly the requests that did not wait that long.
	AskedToWait  int64 `json:"askedToWait"`
	RetriedEarly int64 `json:"retriedEarly"`
}

// Add adds other to t.
func (t *Traffic) Add(other Traffic) {
	t.Connections += other.Connections
	t.Bytes += other.Bytes
	t.Throttled += other.Throttled
	t.ServerErrors += other.ServerErrors
	t.Unanswered += other.Unanswered
	t.AskedToWait += other.AskedToWait
	t.RetriedEarly += other.RetriedEarly
}

// Pool makes clients and adds up their traffic.
type Pool struct {
	config *rest.Config
	bytes  atomic.Int64

	mu         sync.Mutex
	traffic    Traffic
	transports []*http.Transport
}

// NewPool makes clients that speak protobuf where the resource has it, and have no rate limiter.
func NewPool(config *rest.Config) *Pool {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.QPS = -1
	config.RateLimiter = nil
	config.Timeout = 0
	return &Pool{config: config}
}

// Client returns a client that shares no connection with another. It opens a second only at the server's limit of streams.
func (p *Pool) Client() (corev1client.CoreV1Interface, error) {
	return p.client(0)
}

// NarrowClient returns a client that buffers little, so that the server soon feels a reader that has stopped.
// Go's own buffer, 4 MiB a stream, would hide thousands of events.
func (p *Pool) NarrowClient() (corev1client.CoreV1Interface, error) {
	return p.client(16 << 10)
}

// Dynamic is Client for informers of any resource. It speaks JSON.
func (p *Pool) Dynamic() (dynamic.Interface, error) {
	connection, err := p.connect(0)
	if err != nil {
		return nil, err
	}
	return dynamic.NewForConfigAndClient(p.config, connection)
}

func (p *Pool) client(streamBuffer int) (corev1client.CoreV1Interface, error) {
	connection, err := p.connect(streamBuffer)
	if err != nil {
		return nil, err
	}
	return corev1client.NewForConfigAndClient(p.config, connection)
}

func (p *Pool) connect(streamBuffer int) (*http.Client, error) {
	tlsConfig, err := rest.TLSConfigFor(p.config)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               p.config.Proxy,
		DialContext:         p.dial,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: 30 * time.Second,
		DisableCompression:  p.config.DisableCompression,
		MaxIdleConnsPerHost: 25,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{MaxReceiveBufferPerStream: streamBuffer, SendPingTimeout: 30 * time.Second},
	}
	if transport.Proxy == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	p.mu.Lock()
	p.transports = append(p.transports, transport)
	p.mu.Unlock()
	authenticated, err := rest.HTTPWrappersForConfig(p.config, &auditor{pool: p, next: transport})
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: retry.Transport{Next: authenticated}}, nil
}

// Traffic returns the totals so far.
func (p *Pool) Traffic() Traffic {
	p.mu.Lock()
	defer p.mu.Unlock()
	traffic := p.traffic
	traffic.Bytes = p.bytes.Load()
	return traffic
}

// Close closes the connections that are no longer in use.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, transport := range p.transports {
		transport.CloseIdleConnections()
	}
}

func (p *Pool) count(traffic Traffic) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traffic.Add(traffic)
}

func (p *Pool) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second}
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	p.count(Traffic{Connections: 1})
	return &countedConn{Conn: conn, bytes: &p.bytes}, nil
}

type countedConn struct {
	net.Conn
	bytes *atomic.Int64
}

func (c *countedConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	c.bytes.Add(int64(n))
	return n, err
}
