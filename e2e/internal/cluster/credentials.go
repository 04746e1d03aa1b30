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
		return fmt.Sprintf("https://%s:%d", firstNode.address(), innerAPIPort)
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

const masters = "system:masters"

// writeCredentials makes every key and kubeconfig, those of the other nodes too.
func (s *supervisor) writeCredentials() error {
	ca, err := pki.NewAuthority()
	if err != nil {
		return err
	}
	keys := keyFolder{ca, s.dir}
	err = errors.Join(
		keys.save("ca")(ca.Pair, nil),
		keys.save("kubelet-client")(ca.Client("kube-apiserver", masters)),
		keys.save("service-accounts")(ca.Client("service-accounts")),
		keys.kubeconfig("kubeconfig", s.hostAPIURL(), "admin", masters),
		// One identity for all controllers saves the seconds that it takes to make a service account for each.
		keys.kubeconfig("controller-manager.conf", s.apiURL(), "system:kube-controller-manager", masters),
		keys.kubeconfig("scheduler.conf", s.apiURL(), "system:kube-scheduler"),
		keys.forNode(firstNode, s.apiURL(), "localhost", "127.0.0.1", apiService,
			"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"),
	)
	for _, n := range s.otherNodes() {
		keys := keyFolder{ca, s.dir.ofNode(n)}
		err = errors.Join(err, os.Mkdir(string(keys.dir), 0o700), keys.forNode(n, s.apiURL()))
	}
	return err
}

// A keyFolder is where an authority writes what it issues.
type keyFolder struct {
	ca  *pki.Authority
	dir Dir
}

// forNode writes what a node's supervisor and programs need. Its certificate also serves the other hosts.
func (k keyFolder) forNode(n nodeIndex, server string, otherHosts ...string) error {
	return errors.Join(
		os.WriteFile(k.dir.Path("ca.crt"), k.ca.Cert, 0o600),
		k.save("serving")(k.ca.Server(append(otherHosts, n.name(), n.address())...)),
		k.kubeconfig("supervisor.conf", server, "kubetest2-local", masters),
		k.kubeconfig("kubelet.conf", server, "system:node:"+n.name(), "system:nodes"),
		k.kubeconfig("kube-proxy.conf", server, "system:kube-proxy"),
	)
}

func (k keyFolder) save(name string) func(pki.Pair, error) error {
	return func(pair pki.Pair, err error) error {
		return errors.Join(err,
			os.WriteFile(k.dir.Path(name+".crt"), pair.Cert, 0o600),
			os.WriteFile(k.dir.Path(name+".key"), pair.Key, 0o600))
	}
}

func (k keyFolder) kubeconfig(file, server, user string, groups ...string) error {
	const name = "kubetest2-local"
	pair, err := k.ca.Client(user, groups...)
	return errors.Join(err, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: server, CertificateAuthorityData: k.ca.Cert}},
		AuthInfos:      map[string]*api.AuthInfo{name: {ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, k.dir.Path(file)))
}

// connect makes the supervisor's own clients.
func (s *supervisor) connect() (err error) {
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
