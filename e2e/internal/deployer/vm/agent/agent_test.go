//go:build linux

package agent

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == Command {
		if Main(context.Background(), os.Args[2:], os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask gives all that the agent sends in answer to a request.
func ask(t *testing.T, receiver *Receiver, request Request) []byte {
	t.Helper()
	request.Protocol = Protocol
	request.Have = receiver.Have
	text, err := json.Marshal(request)
	must(t, err)
	var answer bytes.Buffer
	must(t, Main(t.Context(), []string{"serve"}, bytes.NewReader(text), &answer))
	return answer.Bytes()
}

func TestAJobRunsOnceAndAllArrivesHoweverOftenTheConnectionDrops(t *testing.T) {
	far := t.TempDir()
	const awkward = "it's $(a) `b` \"c\"\n;"
	const script = `echo ran >>"$1/count"; printf %s "$2"; echo oops >&2
seq 500000 >"$1/big.log"; seq 200000 >"$1/result.json"; : >"$1/empty"; exit 3`
	request := Request{
		Job:     filepath.Join(t.TempDir(), "job"),
		Argv:    []string{"sh", "-c", script, "sh", far, awkward},
		Folders: map[string]string{"sub": far},
	}
	var stdout, stderr strings.Builder
	receiver := &Receiver{Dir: t.TempDir(), Stdout: &stdout, Stderr: &stderr}
	drops := 0
	for limit := int64(1); ; limit *= 3 {
		err := receiver.Receive(io.LimitReader(bytes.NewReader(ask(t, receiver, request)), limit))
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			must(t, err)
			break
		}
		result, err := os.ReadFile(filepath.Join(receiver.Dir, "sub", "result.json"))
		if err == nil && !bytes.HasSuffix(result, []byte("200000\n")) {
			t.Fatal("half a result was visible")
		}
		drops++
	}
	if drops < 10 || stdout.String() != awkward || stderr.String() != "oops\n" || receiver.Failure != "exit status 3" {
		t.Errorf("after %d drops got %q, %q and %q", drops, &stdout, &stderr, receiver.Failure)
	}
	for _, name := range []string{"count", "big.log", "result.json", "empty"} {
		want, err := os.ReadFile(filepath.Join(far, name))
		must(t, err)
		got, err := os.ReadFile(filepath.Join(receiver.Dir, "sub", name))
		if err != nil || !bytes.Equal(got, want) || name == "count" && string(got) != "ran\n" {
			t.Errorf("%s: got %d bytes, want %d (%v)", name, len(got), len(want), err)
		}
	}
}

func TestALogIsSentAsItGrowsAndWholeWhenItIsReplaced(t *testing.T) {
	far := t.TempDir()
	receiver := &Receiver{Dir: t.TempDir()}
	long := strings.Repeat("line\n", 10000)
	for _, step := range []struct {
		content string
		whole   bool
	}{{long, true}, {long + "more\n", false}, {strings.ToUpper(long) + long, true}, {"short\n", false}} {
		must(t, os.WriteFile(filepath.Join(far, "kubelet.log"), []byte(step.content), 0o644))
		answer := ask(t, receiver, Request{Folders: map[string]string{".": far}})
		must(t, receiver.Receive(bytes.NewReader(answer)))
		got, err := os.ReadFile(filepath.Join(receiver.Dir, "kubelet.log"))
		if err != nil || string(got) != step.content || len(answer) > len(long) != step.whole {
			t.Errorf("got %d bytes of %d, in an answer of %d (%v)", len(got), len(step.content), len(answer), err)
		}
	}
}

func TestAJobCanBeStopped(t *testing.T) {
	receiver := &Receiver{Dir: t.TempDir(), Stdout: io.Discard, Stderr: io.Discard}
	answer := ask(t, receiver, Request{Job: filepath.Join(t.TempDir(), "job"), Argv: []string{"sleep", "600"}, Stop: true})
	must(t, receiver.Receive(bytes.NewReader(answer)))
	if receiver.Failure == "" {
		t.Error("a job that was stopped counts as passed")
	}
}

func TestAJobThatVanishedHasFailed(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "lock"), nil, 0o600))
	receiver := &Receiver{Dir: t.TempDir()}
	must(t, receiver.Receive(bytes.NewReader(ask(t, receiver, Request{Job: dir, Argv: []string{"true"}}))))
	if !strings.Contains(receiver.Failure, "the machine restarted") {
		t.Errorf("got %q", receiver.Failure)
	}
}

func TestNothingIsWrittenOutsideTheArtifacts(t *testing.T) {
	var answer bytes.Buffer
	must(t, gob.NewEncoder(&answer).Encode(Event{Path: "../outside.log", Data: []byte("x"), State: FileState{Size: 1}}))
	receiver := &Receiver{Dir: t.TempDir()}
	err := receiver.Receive(&answer)
	if _, statErr := os.Stat(filepath.Join(receiver.Dir, "../outside.log")); statErr == nil || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
