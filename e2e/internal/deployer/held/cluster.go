package held

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Cluster of kubetest2-local is up until Stop.
type Cluster struct {
	// Env holds the variables that a tester would get.
	Env map[string]string
	// Artifacts is the deployer's folder; the components log to cluster-logs in it.
	Artifacts string

	deployer *Deployer
	log      string
}

// reportEnv has the deployer write a tester's environment to its run folder.
const reportEnv = `--pre-test-cmd=sh,-c,env -0 >\$KUBETEST2_RUN_DIR/env`

// Start runs the deployer with flags, and returns once the cluster is up. It writes into dir, which must be empty.
func Start(ctx context.Context, program string, flags []string, dir string) (*Cluster, error) {
	deployer, err := Open(program, filepath.Dir(program))
	if err != nil {
		return nil, err
	}
	c := &Cluster{Artifacts: filepath.Join(dir, "artifacts"), deployer: deployer, log: filepath.Join(dir, "deployer.log")}
	deployer.DownOnKill(c.downArgs())
	if err := c.up(ctx, flags); err != nil {
		return nil, errors.Join(err, c.down())
	}
	return c, nil
}

func (c *Cluster) up(ctx context.Context, flags []string) error {
	args := slices.Concat([]string{"--up", "--artifacts=" + c.Artifacts, reportEnv}, flags)
	if err := c.call(ctx, "the local cluster did not start", args); err != nil {
		return err
	}
	env, err := os.ReadFile(filepath.Join(c.deployer.dir, filepath.Base(c.deployer.dir), "env"))
	c.Env = map[string]string{}
	for entry := range strings.SplitSeq(string(env), "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		c.Env[name] = value
	}
	return err
}

func (c *Cluster) call(ctx context.Context, failure string, args []string) error {
	passed, err := c.deployer.Call(ctx, args, c.log, io.Discard)
	if err == nil && !passed {
		said, _ := os.ReadFile(c.log) // It only adds to another error.
		return fmt.Errorf("%s:\n%s", failure, bytes.TrimSpace(said))
	}
	return err
}

// Alive is false once a component has died.
func (c *Cluster) Alive() bool { return c.health() == nil }

func (c *Cluster) health() error {
	refusal, err := c.deployer.Check(context.Background(), []string{"--pre-test-cmd=true"})
	if refusal != "" {
		return errors.New("kubetest2-local: " + refusal)
	}
	return err
}

// Stop returns when the cluster has gone. It is an error if the cluster had died.
func (c *Cluster) Stop() error { return errors.Join(c.health(), c.down()) }

func (c *Cluster) downArgs() []string { return []string{"--down", "--artifacts=" + c.Artifacts} }

func (c *Cluster) down() error {
	return errors.Join(c.call(context.Background(), "the local cluster may be left", c.downArgs()), c.deployer.Close())
}
