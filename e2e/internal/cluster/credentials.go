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

// writeCredentials makes every key and kubeconfig, and the supervisor's own clients.
func (s *supervisor) writeCredentials() error {
	ca, err := pki.NewAuthority()
	if err != nil {
		return err
	}
	save := func(name string) func(pki.Pair, error) error {
		return func(pair pki.Pair, err error) error {
			return errors.Join(err, os.WriteFile(s.dir.Path(name+".crt"), pair.Cert, 0o600), os.WriteFile(s.dir.Path(name+".key"), pair.Key, 0o600))
		}
	}
	kubeconfig := func(path string, port int, user string, groups ...string) error {
		const name = "kubetest2-local"
		pair, err := ca.Client(user, groups...)
		return errors.Join(err, clientcmd.WriteToFile(api.Config{
			Clusters:       map[string]*api.Cluster{name: {Server: fmt.Sprintf("https://127.0.0.1:%d", port), CertificateAuthorityData: ca.Cert}},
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
		kubeconfig(s.dir.Kubeconfig(), s.Port, "admin", masters),
		kubeconfig(s.dir.Path("supervisor.conf"), s.apiPort(), "kubetest2-local", masters),
		// One identity for all controllers saves the seconds that it takes to make a service account for each.
		kubeconfig(s.dir.Path("controller-manager.conf"), s.apiPort(), "system:kube-controller-manager", masters),
		kubeconfig(s.dir.Path("scheduler.conf"), s.apiPort(), "system:kube-scheduler"),
		kubeconfig(s.dir.Path("kubelet.conf"), s.apiPort(), "system:node:"+nodeName, "system:nodes"),
		kubeconfig(s.dir.Path("kube-proxy.conf"), s.apiPort(), "system:kube-proxy"),
	)
	if err != nil {
		return err
	}
	if s.admin, err = clientcmd.BuildConfigFromFlags("", s.dir.Path("supervisor.conf")); err != nil {
		return err
	}
	s.admin.QPS, s.admin.ContentType = -1, runtime.ContentTypeProtobuf
	if s.core, err = corev1.NewForConfig(s.admin); err != nil {
		return err
	}
	s.leases, err = coordinationv1.NewForConfig(s.admin)
	return err
}
