package watchload

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/relay"
)

const (
	clientLog = "client.log"
	// clientGrace is the time between asking the client to end and killing it.
	clientGrace = 2 * time.Second
)

// clientProgram is the running --client-command.
type clientProgram struct {
	log string
	// stop returns once the program and its children have ended.
	stop func()
}

// startClient runs the command until it is stopped. If it ends sooner, the run is broken off.
func (r *run) startClient(ctx context.Context, through *relay.Relay) (*clientProgram, error) {
	program := &clientProgram{log: filepath.Join(r.session.Artifacts(), clientLog)}
	output, err := os.Create(program.log)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	private, err := os.MkdirTemp("", "watch-load-client-")
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(private, "kubeconfig")

	ctx, cancel := context.WithCancel(ctx)
	shell := shellCommand(ctx, r.clientCommand, output)
	shell.Env = clientEnvironment(kubeconfig, r.writer.Namespace)
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGTERM) }
	shell.WaitDelay = clientGrace
	err = through.WriteKubeconfig(kubeconfig, r.writer.Namespace)
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		cancel()
		return nil, errors.Join(err, os.RemoveAll(private))
	}

	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = shell.Wait()
		if ctx.Err() == nil {
			r.abort(program.failure(fmt.Sprintf("the client ended before the run did (%s)", shell.ProcessState)))
		}
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
		_ = os.RemoveAll(private)
	}()
	program.stop = func() {
		cancel()
		<-ended
	}
	return program, nil
}

// clientEnvironment leaves out the address of the cluster that the tester's own pod runs in,
// which most clients would prefer or fall back to.
func clientEnvironment(kubeconfig, namespace string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "KUBERNETES_SERVICE_") })
	env = append(env, "KUBECONFIG="+kubeconfig, "PROWGRID_NAMESPACE="+namespace)
	// The tester's own controller is then found wherever the tester was copied to.
	if self, err := os.Executable(); err == nil {
		env = append(env, "PATH="+os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(self))
	}
	return env
}

func (p *clientProgram) failure(what string) error {
	said := endOfFile(p.log)
	if said == "" {
		return errors.New(what + "; it printed nothing")
	}
	return fmt.Errorf("%s; the end of its output:\n%s", what, said)
}
