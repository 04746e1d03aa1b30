package rehearse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// A localCluster is one that kubetest2-local holds up for as long as this program keeps a pipe open.
// So it goes even if this program is killed.
type localCluster struct {
	deployer string
	flags    []string
	// env holds the variables that a tester would get.
	env     map[string]string
	kubectl string
	node    string
	core    *typedcore.CoreV1Client

	hold  io.Closer
	ended chan struct{}
}

// holdScript reports a tester's environment, then waits for the end of the pipe.
const holdScript = `cd "$(dirname "$0")"
env -0 >env.partial && mv env.partial env
exec cat <&3
`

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
	script := filepath.Join(dir, "hold.sh")
	if err := os.WriteFile(script, []byte(holdScript), 0o600); err != nil {
		return nil, err
	}
	farEnd, hold, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer farEnd.Close()

	var said bytes.Buffer
	steps := []string{"--up", "--down", "--artifacts=" + dir, "--rundir=" + dir, "--pre-test-cmd=sh,$PROWGRID_HOLD_SCRIPT"}
	cmd := exec.CommandContext(ctx, deployer, append(steps, flags...)...)
	cmd.Env = append(os.Environ(), "PROWGRID_HOLD_SCRIPT="+script, "PATH="+filepath.Dir(deployer)+":"+os.Getenv("PATH"))
	cmd.Stdout = &said
	cmd.Stderr = &said
	cmd.ExtraFiles = []*os.File{farEnd}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, hold.Close())
	}
	c := &localCluster{deployer: deployer, flags: flags, hold: hold, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // What it said tells more than its status.
		close(c.ended)
	}()

	var env []byte
	for env == nil {
		select {
		case <-c.ended:
			c.stop()
			return nil, fmt.Errorf("the local cluster did not start:\n%s", bytes.TrimSpace(said.Bytes()))
		case <-time.After(50 * time.Millisecond):
			env, _ = os.ReadFile(filepath.Join(dir, "env")) // It is missing until the cluster is up.
		}
	}
	if err := c.connect(ctx, string(env)); err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

func (c *localCluster) connect(ctx context.Context, env string) error {
	c.env = map[string]string{}
	for entry := range strings.SplitSeq(env, "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		c.env[name] = value
	}
	c.kubectl = filepath.Join(c.env["KUBETEST2_RUN_DIR"], "kubectl")
	config, err := clientcmd.BuildConfigFromFlags("", c.env["KUBECONFIG"])
	if err != nil {
		return err
	}
	c.core, err = newClient(config)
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
	c.node = nodes.Items[0].Name
	return nil
}

func (c *localCluster) alive() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

func (c *localCluster) stop() {
	c.hold.Close()
	<-c.ended
}
