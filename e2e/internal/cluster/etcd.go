//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"go.etcd.io/etcd/server/v3/embed"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
)

// etcd listens on Unix sockets in the cluster's private folder, where no other user of the machine can reach it.
// The names are relative to the components' working folder, because a URL cannot hold every path.
const etcdSocket, etcdPeerSocket = "etcd:2379", "etcd:2380"

// runEtcd serves the etcd that is built in: packaged ones are too old for streamed lists.
func runEtcd(ctx context.Context, dir Dir) error {
	config := embed.NewConfig()
	config.Dir = dir.Path("etcd")
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Host: etcdSocket}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = []url.URL{{Scheme: "unix", Host: etcdPeerSocket}}
	config.AdvertisePeerUrls = config.ListenPeerUrls
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	// A lone member has only itself to elect, yet waits out this timeout first.
	config.TickMs, config.ElectionMs = 50, 250
	config.QuotaBackendBytes = 8 << 30
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	select {
	case err := <-etcd.Err():
		return err
	case <-etcd.Server.StopNotify():
		return errors.New("the etcd server stopped")
	case <-ctx.Done():
		return nil
	}
}

// startEtcd returns once etcd serves. It does nothing if etcd already runs.
func (s *supervisor) startEtcd(ctx context.Context) error {
	s.etcdTurn.Lock()
	defer s.etcdTurn.Unlock()
	s.mu.Lock()
	running := s.children["etcd"] != nil
	s.mu.Unlock()
	if running {
		return nil
	}
	return s.run(ctx, "etcd", process.Self(RoleCommand, "etcd", string(s.dir)), func(ctx context.Context) error {
		return request(ctx, overSocket(s.dir.Path(etcdSocket)), http.MethodGet, "http://etcd/health")
	})
}

// stopEtcd is a crash, not a clean shutdown: an acknowledged write must survive that too.
func (s *supervisor) stopEtcd(context.Context) error {
	s.etcdTurn.Lock()
	defer s.etcdTurn.Unlock()
	if etcd := s.take("etcd"); etcd != nil {
		etcd.Kill()
	}
	return nil
}

// serveControl takes the requests of ControlEtcd.
func (s *supervisor) serveControl(ctx context.Context) error {
	listener, err := net.Listen("unix", s.dir.Path("control"))
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	for verb, action := range map[string]func(context.Context) error{"stop": s.stopEtcd, "start": s.startEtcd} {
		mux.HandleFunc("POST /etcd/"+verb, func(w http.ResponseWriter, _ *http.Request) {
			ctx, cancel := context.WithTimeout(ctx, s.Timeout)
			defer cancel()
			if err := action(ctx); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	go func() { s.abort(http.Serve(listener, mux)) }()
	return nil
}

// ControlEtcd has a running cluster "stop" or "start" its etcd, and returns when that is done.
func ControlEtcd(ctx context.Context, dir Dir, verb string) error {
	if !dir.Ready() {
		return fmt.Errorf("no cluster is up in %s", dir)
	}
	return request(ctx, overSocket(dir.Path("control")), http.MethodPost, "http://supervisor/etcd/"+verb)
}

func overSocket(path string) *http.Client {
	return &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		},
	}}
}

// request fails unless the answer is 200.
func request(ctx context.Context, client *http.Client, method, address string) error {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	var complaints strings.Builder
	for line := range strings.Lines(string(body)) {
		// A health page lists the checks that pass too.
		if !strings.HasPrefix(line, "[+]") {
			complaints.WriteString(line)
		}
	}
	return fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(complaints.String()))
}
