//go:build linux

package cluster

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/component"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
)

// healthy checks a component's health page.
func (s *supervisor) healthy(ctx context.Context, address, path string) error {
	client, err := rest.HTTPClientFor(s.admin)
	if err != nil {
		return err
	}
	return request(ctx, client, http.MethodGet, address+path, nil)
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
		// Not every address: under systemd, one of them is the VM's public one.
		flags["bind-address"] = firstNode.address()
		flags["advertise-address"] = firstNode.address()
	} else {
		// An endpoint may not be a loopback address, and with no pods nothing needs one.
		flags["advertise-address"] = "127.0.0.1"
		flags["endpoint-reconciler-type"] = "none"
	}
	cmd := s.command("kube-apiserver", s.mergeFlags("kube-apiserver", flags, s.APIServerFlags)...)
	return s.run(ctx, "kube-apiserver", cmd, s.apiReady)
}

func (s *supervisor) apiReady(ctx context.Context) error {
	return s.healthy(ctx, s.apiURL(), "/readyz")
}

// runController starts the controller manager or the scheduler.
// Neither elects a leader: each would exit on losing its lease while etcd is stopped.
func (s *supervisor) runController(ctx context.Context, name string, port int, ours map[string]string, theirs component.Flags) error {
	ours["leader-elect"] = "false"
	cmd := s.command(name, s.mergeFlags(name, s.serving(port, ours), theirs)...)
	return s.run(ctx, name, cmd, func(ctx context.Context) error { return s.healthy(ctx, loopbackURL(port), "/healthz") })
}

func (s *supervisor) startControllerManager(ctx context.Context) error {
	reserved, port, err := process.ReservePort(0)
	if err != nil {
		return err
	}
	defer reserved.Close()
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
	if err := s.runController(ctx, "kube-controller-manager", port, flags, s.ControllerManagerFlags); err != nil {
		return err
	}
	return s.awaitDefaultAccount(ctx)
}

// awaitDefaultAccount waits for what a pod needs before it is admitted, or can mount its token.
func (s *supervisor) awaitDefaultAccount(ctx context.Context) error {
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
	port := s.SchedulerPort
	if s.sandboxed() {
		port = innerSchedulerPort
	}
	// With the authority, the administrator's certificate can fetch the scheduler's profiles.
	flags := map[string]string{"config": config, "client-ca-file": s.dir.Path("ca.crt")}
	return s.runController(ctx, "kube-scheduler", port, flags, s.SchedulerFlags)
}
