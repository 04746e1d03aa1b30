//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
)

// healthy checks a component's health page.
func (s *supervisor) healthy(ctx context.Context, port int, path string) error {
	client, err := rest.HTTPClientFor(s.admin)
	if err != nil {
		return err
	}
	return request(ctx, client, http.MethodGet, fmt.Sprintf("https://127.0.0.1:%d%s", port, path))
}

// serving adds the flags by which a component serves on loopback.
func (s *supervisor) serving(port int, flags map[string]string) map[string]string {
	all := map[string]string{
		"bind-address":         "127.0.0.1",
		"secure-port":          strconv.Itoa(port),
		"tls-cert-file":        s.dir.Path("serving.crt"),
		"tls-private-key-file": s.dir.Path("serving.key"),
	}
	maps.Copy(all, flags)
	return all
}

func (s *supervisor) startEtcdAndAPIServer(ctx context.Context) error {
	if err := s.startEtcd(ctx); err != nil {
		return err
	}
	flags := s.serving(s.apiPort(), map[string]string{
		"etcd-servers":                     "unix://" + etcdSocket,
		"client-ca-file":                   s.dir.Path("ca.crt"),
		"authorization-mode":               "Node,RBAC",
		"enable-admission-plugins":         "NodeRestriction",
		"allow-privileged":                 "true",
		"service-cluster-ip-range":         serviceRange,
		"service-account-issuer":           "https://kubernetes.default.svc.cluster.local",
		"service-account-key-file":         s.dir.Path("service-accounts.key"),
		"service-account-signing-key-file": s.dir.Path("service-accounts.key"),
		"kubelet-certificate-authority":    s.dir.Path("ca.crt"),
		"kubelet-client-certificate":       s.dir.Path("kubelet-client.crt"),
		"kubelet-client-key":               s.dir.Path("kubelet-client.key"),
		"kubelet-preferred-address-types":  "InternalIP",
	})
	if s.hasNode() {
		flags["bind-address"], flags["advertise-address"] = "0.0.0.0", nodeAddress
	} else {
		// An endpoint may not be a loopback address, and with no pods nothing needs one.
		flags["advertise-address"], flags["endpoint-reconciler-type"] = "127.0.0.1", "none"
	}
	return s.run(ctx, "kube-apiserver", s.command("kube-apiserver", s.APIServerFlags.over(flags)...), func(ctx context.Context) error {
		return s.healthy(ctx, s.apiPort(), "/readyz")
	})
}

// runController starts the controller manager or the scheduler.
// Neither elects a leader: each would exit on losing its lease while etcd is stopped.
func (s *supervisor) runController(ctx context.Context, name string, ours map[string]string, theirs Flags) error {
	reserved, port, err := process.ReservePort(0)
	if err != nil {
		return err
	}
	defer reserved.Close()
	ours["leader-elect"] = "false"
	return s.run(ctx, name, s.command(name, theirs.over(s.serving(port, ours))...), func(ctx context.Context) error {
		return s.healthy(ctx, port, "/healthz")
	})
}

func (s *supervisor) startControllerManager(ctx context.Context) error {
	flags := map[string]string{
		"kubeconfig":                       s.dir.Path("controller-manager.conf"),
		"root-ca-file":                     s.dir.Path("ca.crt"),
		"service-account-private-key-file": s.dir.Path("service-accounts.key"),
		"cluster-signing-cert-file":        s.dir.Path("ca.crt"),
		"cluster-signing-key-file":         s.dir.Path("ca.key"),
		// The default folder would be made on the host.
		"flex-volume-plugin-dir": s.dir.Path("volume-plugins"),
		// All controllers share one identity, and at the default of 20 they take seconds to start.
		"kube-api-qps":   "200",
		"kube-api-burst": "400",
	}
	if s.NodeTTL != nil {
		flags["controllers"] = "*,-ttl"
	}
	if err := s.runController(ctx, "kube-controller-manager", flags, s.ControllerManagerFlags); err != nil {
		return err
	}
	// No pod is admitted, or can mount its token, before these exist.
	return s.await(ctx, "kube-controller-manager", func(ctx context.Context) error {
		_, account := s.core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		_, authority := s.core.ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return errors.Join(account, authority)
	})
}

const schedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: scheduler.conf}
`

func (s *supervisor) startScheduler(ctx context.Context) error {
	config, err := s.writeConfig("kube-scheduler", schedulerConfig, s.SchedulerConfig)
	if err != nil {
		return err
	}
	return s.runController(ctx, "kube-scheduler", map[string]string{"config": config}, s.SchedulerFlags)
}

// writeConfig lays the user's settings over ours, as a JSON merge patch.
func (s *supervisor) writeConfig(name, ours string, theirs []byte) (path string, err error) {
	config, err := yaml.YAMLToJSON([]byte(ours))
	if err == nil && theirs != nil {
		config, err = jsonpatch.MergePatch(config, theirs)
	}
	if err != nil {
		return "", fmt.Errorf("merging the settings of %s: %w", name, err)
	}
	path = s.dir.Path(name + ".json")
	return path, os.WriteFile(path, config, 0o600)
}
