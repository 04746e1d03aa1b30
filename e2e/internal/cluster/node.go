//go:build linux

package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Paths are relative to this file. The API limits are the defaults since 1.27; older ones would inflate start-up.
// The disk is shared with the host, so how full it is says nothing of the pods, and no image could be pulled again.
const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: ca.crt}}
tlsCertFile: serving.crt
tlsPrivateKeyFile: serving.key
volumePluginDir: volume-plugins
address: %s
cgroupDriver: %s
kubeletCgroups: %s
oomScoreAdj: 0
resolvConf: ""
makeIPTablesUtilChains: false
failSwapOn: false
failCgroupV1: false
maxPods: 300
kubeAPIQPS: 50
kubeAPIBurst: 100
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
`

func (s *supervisor) startKubelet(ctx context.Context) error {
	ours := fmt.Sprintf(kubeletConfig, s.Node.address(), s.runtimeNode().CgroupDriver(), s.cgroupOf(kubeletDaemon))
	config, err := s.writeConfig("kubelet", ours, s.KubeletConfig)
	if err != nil {
		return err
	}
	flags := map[string]string{
		"config":                     config,
		"kubeconfig":                 s.dir.Path("kubelet.conf"),
		"container-runtime-endpoint": "unix://" + s.runtime().Socket(),
		"runtime-cgroups":            s.cgroupOf(runtimeDaemon),
		"node-ip":                    s.Node.address(),
	}
	if s.Systemd {
		// The machine's /var/lib may forbid programs, as on COS, and this folder goes with the cluster.
		flags["root-dir"] = s.dir.Path("kubelet")
		flags["cert-dir"] = s.dir.Path("kubelet-pki")
		// With no namespace of its own, the node has the machine's host name, which its certificate does not.
		flags["hostname-override"] = s.Node.name()
	}
	cmd, err := s.nodeCommand(kubeletDaemon, "kubelet", s.mergeFlags("kubelet", flags, s.KubeletFlags), nil)
	if err != nil {
		return err
	}
	err = s.run(ctx, "kubelet", cmd, func(ctx context.Context) error {
		node, err := s.core.Nodes().Get(ctx, s.Node.name(), metav1.GetOptions{})
		if err != nil {
			return err
		}
		if node.Spec.PodCIDR == "" {
			// An older kubelet reports at once only when it is given its pods' range; else Ready takes ten seconds.
			if err := s.patchNode(ctx, `{"spec": {"podCIDR": "`+s.Node.podRange()+`"}}`); err != nil {
				return err
			}
		}
		return nodeReady(node)
	})
	if err != nil {
		return err
	}
	if err := s.refuseUnknownSettings(); err != nil || s.NodeTTL == nil {
		return err
	}
	return s.patchNode(ctx, fmt.Sprintf(`{"metadata": {"annotations": {%q: "%d"}}}`, v1.ObjectTTLAnnotationKey, *s.NodeTTL))
}

func (s *supervisor) patchNode(ctx context.Context, patch string) error {
	_, err := s.core.Nodes().Patch(ctx, s.Node.name(), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

var unknownField = regexp.MustCompile(`unknown field \\?"([^"\\]+)`)

// refuseUnknownSettings turns the kubelet's warning into an error: a run with a misspelt setting would measure the wrong thing.
func (s *supervisor) refuseUnknownSettings() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, err := io.ReadAll(io.NewSectionReader(s.logs["kubelet"], 0, 64<<10))
	if err != nil {
		return err
	}
	for _, match := range unknownField.FindAllSubmatch(start, -1) {
		// That one is ours, and new in 1.31.
		if field := string(match[1]); field != "failCgroupV1" {
			return fmt.Errorf("this kubelet has no setting %q: see --kubelet-config and --kubelet-setting", field)
		}
	}
	return nil
}

func (s *supervisor) startKubeProxy(ctx context.Context) error {
	cmd := s.command("kube-proxy",
		"--kubeconfig="+s.dir.Path("kube-proxy.conf"),
		"--hostname-override="+s.Node.name(),
		"--proxy-mode=iptables",
		"--cluster-cidr="+podsRange,
		// With an address it does not wait for the node to have one.
		"--bind-address="+s.Node.address(),
		"--healthz-bind-address=127.0.0.1:10256",
		// Zeros leave the machine's own settings alone.
		"--conntrack-max-per-core=0",
		"--conntrack-tcp-timeout-established=0",
		"--conntrack-tcp-timeout-close-wait=0",
		"--oom-score-adj=0",
	)
	return s.run(ctx, "kube-proxy", cmd, func(ctx context.Context) error {
		return request(ctx, http.DefaultClient, http.MethodGet, "http://127.0.0.1:10256/healthz", nil)
	})
}

func nodeReady(node *v1.Node) error {
	i := slices.IndexFunc(node.Status.Conditions, func(c v1.NodeCondition) bool { return c.Type == v1.NodeReady })
	switch {
	case i < 0:
		return fmt.Errorf("node %s has no Ready condition", node.Name)
	case node.Status.Conditions[i].Status != v1.ConditionTrue:
		return fmt.Errorf("node %s is not ready: %s", node.Name, node.Status.Conditions[i].Message)
	}
	return nil
}

// awaitNodes waits until the controller manager has lifted the taint that every node is born with.
func (s *supervisor) awaitNodes(ctx context.Context) error {
	if err := s.awaitOtherNodes(ctx); err != nil {
		return err
	}
	return s.await(ctx, "kube-controller-manager", func(ctx context.Context) error {
		nodes, err := s.core.Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if slices.ContainsFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.Key == v1.TaintNodeNotReady }) {
				return fmt.Errorf("node %s still has the taint %s", node.Name, v1.TaintNodeNotReady)
			}
		}
		return nil
	})
}
