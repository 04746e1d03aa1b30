package main

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestScripts runs testdata/script. Its command `prowgrid STATUS ARGS...` runs the program, and holds it to that exit status.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/script", Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"prowgrid": func(ts *testscript.TestScript, _ bool, args []string) {
			var stdout, stderr bytes.Buffer
			words := append([]string{"-C", ts.MkAbs(".")}, args[1:]...)
			if len(args) > 1 && args[1] == "__complete" {
				words = append([]string{args[1], words[0], words[1]}, args[2:]...)
			}
			status := run(t.Context(), words, &stdout, &stderr)
			_, _ = stdout.WriteTo(ts.Stdout())
			_, _ = stderr.WriteTo(ts.Stderr())
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("the exit status is %d, want %s", status, args[0])
			}
		},
	}})
}
