package rehearse

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/held"
)

// A localCluster is where offline rehearsals run.
type localCluster struct {
	*held.Cluster
	deployer string
	flags    []string
	kubectl  string
	// nodes are the real ones.
	nodes  []string
	config *rest.Config
	core   *typedcore.CoreV1Client
}

func startCluster(ctx context.Context, deployer string, flags []string, scratch string) (*localCluster, error) {
	dir, err := os.MkdirTemp(scratch, "cluster-")
	if err != nil {
		return nil, err
	}
	// The path is the one by which the deployer names itself in the commands for etcd.
	deployer, err = filepath.EvalSymlinks(deployer)
	if err != nil {
		return nil, err
	}
	up, err := held.Start(ctx, deployer, flags, dir)
	if err != nil {
		return nil, err
	}
	c := &localCluster{Cluster: up, deployer: deployer, flags: flags, kubectl: filepath.Join(up.Env["KUBETEST2_RUN_DIR"], "kubectl")}
	if err := c.connect(ctx); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

func (c *localCluster) connect(ctx context.Context) (err error) {
	c.config, err = clientcmd.BuildConfigFromFlags("", c.Env["KUBECONFIG"])
	if err != nil {
		return err
	}
	c.core, err = newClient(c.config)
	if err != nil {
		return err
	}
	nodes, err := c.core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: "!prowgrid/fake-node"})
	if err != nil {
		return err
	}
	if len(nodes.Items) == 0 {
		return errors.New("the local cluster has no real node")
	}
	for _, node := range nodes.Items {
		c.nodes = append(c.nodes, node.Name)
	}
	return nil
}

// stop passes over the deployer's status: it is a failure after Ctrl-C, and changes no job's outcome.
func (c *localCluster) stop() { _ = c.Stop() }
