//go:build linux

package cluster

import (
	"context"
	"errors"
	"net/http"
	"net/url"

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
		return request(ctx, overSocket(s.dir.Path(etcdSocket)), http.MethodGet, "http://etcd/health", nil)
	})
}

// stopEtcd is a crash, not a clean shutdown: an acknowledged write must survive that too.
func (s *supervisor) stopEtcd() {
	s.etcdTurn.Lock()
	defer s.etcdTurn.Unlock()
	if etcd := s.take("etcd"); etcd != nil {
		etcd.Kill()
	}
}
