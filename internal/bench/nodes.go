package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
)

// nodes times --up, which ends when a pod has run on every node.
func (b *bench) nodes() error {
	deployer := func(args ...string) *exec.Cmd {
		folders := []string{"--artifacts=" + filepath.Join(b.scratch, "nodes"), "--rundir=" + filepath.Join(b.scratch, "run")}
		return exec.Command(b.program("kubetest2-local"), append(folders, args...)...)
	}
	start := func(count int) func() (usage, error) {
		return func() (usage, error) {
			taken, upErr := measure(deployer("--up", "--nodes="+strconv.Itoa(count)))
			_, downErr := measure(deployer("--down"))
			return taken, errors.Join(upErr, downErr)
		}
	}
	taken, err := medians(3, start(3), start(1))
	if err != nil {
		return err
	}
	b.atMost("kubetest2-local --up, three nodes: time", taken[0].wall, "one node", taken[1].wall, 2)
	return nil
}
