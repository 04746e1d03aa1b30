//go:build linux

package cluster

import (
	"errors"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/pki"
)

// apiPort is where the API server listens, in the supervisor's own network.
func (s *supervisor) apiPort() int {
	if s.hasNode() {
		return innerAPIPort
	}
	return s.Port
}

func loopbackURL(port int) string { return fmt.Sprintf("https://127.0.0.1:%d", port) }

// apiURL is how the components reach the API server.
func (s *supervisor) apiURL() string {
	if s.hasNode() {
		return fmt.Sprintf("https://%s:%d", nodeAddress, innerAPIPort)
	}
	return loopbackURL(s.Port)
}

// hostAPIURL is how a tester reaches it. Only a sandbox needs the relay.
func (s *supervisor) hostAPIURL() string {
	if s.sandboxed() {
		return loopbackURL(s.Port)
	}
	return s.apiURL()
}

// writeCredentials makes every key and kubeconfig, and the supervisor's own clients.
func (s *supervisor) writeCredentials() error {
	ca, err := pki.NewAuthority()
	if err != nil {
		return err
	}
	save := func(name string) func(pki.Pair, error) error {
		return func(pair pki.Pair, err error) error {
			return errors.Join(err,
				os.WriteFile(s.dir.Path(name+".crt"), pair.Cert, 0o600),
				os.WriteFile(s.dir.Path(name+".key"), pair.Key, 0o600))
		}
	}
	kubeconfig := func(path, server, user string, groups ...string) error {
		const name = "kubetest2-local"
		pair, err := ca.Client(user, groups...)
		return errors.Join(err, clientcmd.WriteToFile(api.Config{
			Clusters:       map[string]*api.Cluster{name: {Server: server, CertificateAuthorityData: ca.Cert}},
			AuthInfos:      map[string]*api.AuthInfo{name: {ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}},
			Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
			CurrentContext: name,
		}, path))
	}
	const masters = "system:masters"
	err = errors.Join(
		save("ca")(ca.Pair, nil),
		save("serving")(ca.Server("localhost", "127.0.0.1", nodeName, nodeAddress, apiService,
			"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")),
		save("kubelet-client")(ca.Client("kube-apiserver", masters)),
		save("service-accounts")(ca.Client("service-accounts")),
		kubeconfig(s.dir.Kubeconfig(), s.hostAPIURL(), "admin", masters),
		kubeconfig(s.dir.Path("supervisor.conf"), s.apiURL(), "kubetest2-local", masters),
		// One identity for all controllers saves the seconds that it takes to make a service account for each.
		kubeconfig(s.dir.Path("controller-manager.conf"), s.apiURL(), "system:kube-controller-manager", masters),
		kubeconfig(s.dir.Path("scheduler.conf"), s.apiURL(), "system:kube-scheduler"),
		kubeconfig(s.dir.Path("kubelet.conf"), s.apiURL(), "system:node:"+nodeName, "system:nodes"),
		kubeconfig(s.dir.Path("kube-proxy.conf"), s.apiURL(), "system:kube-proxy"),
	)
	if err != nil {
		return err
	}
	s.admin, err = clientcmd.BuildConfigFromFlags("", s.dir.Path("supervisor.conf"))
	if err != nil {
		return err
	}
	s.admin.QPS = -1
	s.admin.ContentType = runtime.ContentTypeProtobuf
	s.core, err = corev1.NewForConfig(s.admin)
	if err != nil {
		return err
	}
	s.leases, err = coordinationv1.NewForConfig(s.admin)
	return err
}
