//go:build linux

package vm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/agent"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// stopPatience is how long an interrupted call waits for the tester's last results. Deleting the VM must not wait long.
const stopPatience = 45 * time.Second

// A localCall is one run of kubetest2-local on the machine.
type localCall struct {
	args []string
	env  []string
	// artifacts is the far folder that it writes to. By default it gets a new one, which is brought back as it fills.
	artifacts      string
	stdout, stderr io.Writer
}

// callLocal runs kubetest2-local to its end. If ctx ends first, it stops it and still brings back what it wrote.
func (d *vmDeployer) callLocal(ctx context.Context, call localCall) error {
	r := d.machine
	request := agent.Request{Job: r.far("jobs", uuid.NewString()), Folders: d.logFolders()}
	if call.artifacts == "" {
		call.artifacts = request.Job + "/artifacts"
		request.Folders["."] = call.artifacts
	}
	common := []string{r.far(ownFolder, localProgram), "--run-id=" + r.Name, "--rundir=" + r.far("run"), "--artifacts=" + call.artifacts}
	request.Argv = slices.Concat(common, call.args)
	request.Env = append(call.env, "PROWGRID_STATE_DIR="+r.far("state"), "XDG_CACHE_HOME="+r.far("cache"))
	d.files.Stdout = call.stdout
	var said lastOutput
	d.files.Stderr = io.MultiWriter(&said, call.stderr)
	delete(d.files.Have, agent.Stdout)
	delete(d.files.Have, agent.Stderr)

	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := d.askAgent(ctx, request)
	if ctx.Err() != nil {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopPatience)
		defer cancel()
		request.Stop = true
		d.warn(d.askAgent(stopping, request))
		return context.Cause(ctx)
	}
	if errors.Is(err, remote.ErrUnreachable) && r.VM != nil && time.Now().After(r.VM.Expires) {
		return fmt.Errorf("the VM has reached its --max-lifetime, and deleted itself: %w", err)
	}
	if err != nil || d.files.Failure == "" {
		return err
	}
	return fmt.Errorf("%s on the machine: %s, after:\n%s", localProgram, d.files.Failure, said.lines())
}

// lastOutput keeps the end of a call's stderr, so that junit_runner.xml says why a step failed.
type lastOutput struct{ text []byte }

func (o *lastOutput) Write(data []byte) (int, error) {
	const kept = 2 << 10
	o.text = append(o.text, data...)
	o.text = o.text[max(0, len(o.text)-kept):]
	return len(data), nil
}

func (o *lastOutput) lines() []byte {
	const kept = 8
	lines := bytes.Split(bytes.TrimSpace(o.text), []byte("\n"))
	return bytes.Join(lines[max(0, len(lines)-kept):], []byte("\n"))
}

// agentScript takes the folder of prowgrid's programs, where kubetest2-local finds testers, and then the agent's arguments.
const agentScript = `
export PATH="$1:$PATH"
shift
exec ` + localProgram + ` ` + agent.Command + ` "$@"`

func (d *vmDeployer) askAgent(ctx context.Context, request agent.Request) error {
	request.Protocol = agent.Protocol
	return d.ssh.Run(ctx, remote.Command{
		Script: agentScript,
		Args:   []string{d.machine.far(ownFolder), "serve"},
		Stdin: func() io.Reader {
			request.Have = d.files.Have
			text, _ := json.Marshal(request) // It holds only strings and numbers.
			return bytes.NewReader(text)
		},
		Stdout: d.files.Receive,
	})
}

// takeFile keeps kubetest2-local's own reports from replacing this deployer's.
// It passes on what a tester adds to the metadata.
func (d *vmDeployer) takeFile(path string, content []byte) (bool, error) {
	switch path {
	case "junit_runner.xml":
		return true, nil
	case result.MetadataName:
		var keys map[string]string
		if err := json.Unmarshal(content, &keys); err != nil {
			return true, err
		}
		delete(keys, "kubetest-version")
		delete(keys, "deployer-version")
		return true, result.MergeMetadata(d.run.Artifacts, keys)
	}
	return false, nil
}
