// Package relay stands between a user's program and the API server, and counts what passes.
package relay

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// Counts is what has passed so far.
type Counts struct {
	Requests int64
	// Events counts those of all watches, but for bookmarks.
	Events int64
	// OwnEvents are those about the objects that are the client's business. OwnRead counts such objects in lists and gets.
	OwnEvents, OwnRead int64
	// Unrelated counts the run's other objects, in events and in lists. UnrelatedBytes is the size of those events and lists.
	Unrelated, UnrelatedBytes int64
}

// Since gives what has passed after an earlier count.
func (c Counts) Since(earlier Counts) Counts {
	return Counts{
		Requests:       c.Requests - earlier.Requests,
		Events:         c.Events - earlier.Events,
		OwnEvents:      c.OwnEvents - earlier.OwnEvents,
		OwnRead:        c.OwnRead - earlier.OwnRead,
		Unrelated:      c.Unrelated - earlier.Unrelated,
		UnrelatedBytes: c.UnrelatedBytes - earlier.UnrelatedBytes,
	}
}

// Relay listens on loopback. It lends the tester's credentials, so it serves only callers with the token of its kubeconfig.
type Relay struct {
	markers   Markers
	token     string
	authority []byte
	address   string
	server    *http.Server
	proxy     *httputil.ReverseProxy

	mu       sync.Mutex
	counts   Counts
	requests map[requestKind]int64
	watches  []result.ClientWatch
	// unreadable names the format of a watch whose events could not be counted.
	unreadable string
}

// Start relays to the server of config.
func Start(config *rest.Config, markers Markers) (*Relay, error) {
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	upstream, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// Clients send a token only over TLS.
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}

	r := &Relay{markers: markers, token: rand.Text(), authority: certificate, address: listener.Addr().String()}
	r.requests = map[requestKind]int64{}
	quiet := log.New(io.Discard, "", 0)
	r.proxy = &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(upstream)
			request.Out.Header.Del("Authorization")
			request.Out.Header.Del("Accept-Encoding")
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
	}
	r.server = &http.Server{
		Handler:           r,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{pair}},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
	}
	// It serves until Close.
	go func() { _ = r.server.ServeTLS(listener, "", "") }()
	return r, nil
}

// Close ends the relay and its connections.
func (r *Relay) Close() { _ = r.server.Close() }

// WriteKubeconfig writes a file that leads through the relay, with a default namespace.
func (r *Relay) WriteKubeconfig(file, namespace string) error {
	const name = "watch-load"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + r.address, CertificateAuthorityData: r.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: r.token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, file)
}

func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+r.token)) != 1 {
		http.Error(w, "use the token in $KUBECONFIG", http.StatusUnauthorized)
		return
	}
	asked := readAddress(request.URL)
	r.mu.Lock()
	r.counts.Requests++
	r.requests[asked.kind(request.Method)]++
	r.mu.Unlock()
	proxy := *r.proxy
	proxy.ModifyResponse = func(response *http.Response) error {
		if watch, ok := describeWatch(request.URL); ok {
			r.tap(watch, response)
		} else if request.Method == http.MethodGet && asked.resource != "" && asked.subresource == "" {
			r.tapRead(asked.name == "", response)
		}
		return nil
	}
	proxy.ServeHTTP(w, request)
}

// Counts gives the totals so far.
func (r *Relay) Counts() Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

// Watches lists each different watch that the server has accepted, and names any format whose events were not counted.
func (r *Relay) Watches() (watches []result.ClientWatch, unreadable string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.watches), r.unreadable
}
