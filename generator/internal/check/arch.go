package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const arch = "arch"

const (
	amd64 = "amd64"
	arm64 = "arm64"
)

// Families that neither pattern knows are left alone.
var (
	// A "g" after an EC2 type's generation stands for Graviton.
	arm64Machine = regexp.MustCompile(`^((t2a|c4a|n4a|a4x)-[a-z]|(a1|[a-z]+\d+g[a-z]*)\.\w+$)`)
	amd64Machine = regexp.MustCompile(`^((e2|n1|n2|n2d|n4|n4d|c2|c2d|c3|c3d|c4|c4d|t2d|m1|m2|m3|a2|a3|g2)-[a-z]|` +
		`[cgimprtxz]\d+([abdeinz]*|i-flex)\.\w+$)`)
)

func archOfMachine(machine string) string {
	switch {
	case arm64Machine.MatchString(machine):
		return arm64
	case amd64Machine.MatchString(machine):
		return amd64
	}
	return ""
}

// archNamedIn is the architecture that an image or a platform names, if it names just one.
func archNamedIn(text string) string {
	arm := strings.Contains(text, arm64) || strings.Contains(text, "aarch64")
	amd := strings.Contains(text, amd64) || strings.Contains(text, "x86_64") || strings.Contains(text, "x86-64")
	switch {
	case arm == amd:
		return ""
	case arm:
		return arm64
	}
	return amd64
}

// archFlags says, by program, which flags choose the nodes' machine and image.
var archFlags = map[string]struct{ machine, image string }{
	"node": {"instance-type", "images"},
	"gce":  {machine: "node-size"},
	"ec2":  {"worker-instance-type", "worker-image"},
	"vm":   {"machine-type", "image"},
}

// controlPlaneMachine is the flag for the control plane's machine, which a cluster may mean to keep on another architecture.
var controlPlaneMachine = map[string]string{"gce": "master-size", "ec2": "instance-type"}

var exampleMachines = map[string]string{amd64: "e2-standard-2 or m6a.large", arm64: "t2a-standard-2 or m6g.large"}

func startArch(*project) func(*subject) {
	machineArch := memo(archOfMachine)
	return func(s *subject) {
		for run, call := range s.calls() {
			flags, known := archFlags[call.Name.Text]
			wanted, source := wantedArch(s, call)
			if !known || wanted == "" {
				continue
			}
			clash := func(name string, archOf func(string) string, hint string, warning bool) {
				flag := call.Flag(name)
				if flag == nil || flag.Value.Dynamic || slices.Contains([]string{"", wanted}, archOf(flag.Value.Text)) {
					return
				}
				text := flag.Value.Text
				problem := diag.Error(flag.Value.Pos, arch, "--%s=%s is for %s, but the job is for %s", name, text, archOf(text), wanted).
					Notef(source, "the job's architecture is set here").Hintf("%s", hint).As(name + wanted)
				problem.Warning = warning
				s.report(flag.Value.Node, problem)
			}
			machineHint := "use a type such as " + exampleMachines[wanted]
			clash(flags.machine, machineArch, machineHint, false)
			clash(controlPlaneMachine[call.Name.Text], machineArch, machineHint, true)
			clash(flags.image, archNamedIn, "use an image for "+wanted, false)
			clash("target-build-arch", archNamedIn, "write linux/"+wanted, false)
			clash("arch", archNamedIn, "write "+wanted, false)
			if wanted == arm64 && call.Name.Text == "node" && !call.Open && call.Has("images") {
				checkArmDefaults(s, run, call)
			}
		}
	}
}

// wantedArch is the job's value on the axis arch, or else what it builds for.
func wantedArch(s *subject, call *cmdline.Call) (string, diag.Pos) {
	if value := s.On(arch); value != nil && archNamedIn(value.Name.Value) != "" {
		return archNamedIn(value.Name.Value), value.Name.Pos
	}
	if target := cmp.Or(call.Flag("target-build-arch"), call.Flag("arch")); target != nil && !target.Value.Dynamic {
		return archNamedIn(target.Value.Text), target.Value.Pos
	}
	return "", diag.Pos{}
}

func checkArmDefaults(s *subject, run *cmdline.Run, node *cmdline.Call) {
	for _, name := range []string{"instance-type", "target-build-arch"} {
		if !node.Has(name) && !misplaced(run, node, name) && node.Has("repo-root") {
			s.report(nil, diag.Warning(node.Name.Pos, arch, "the job is for arm64, but the default of --%s is for amd64", name).
				Hintf("%s", howToAdd(run, node, name)))
		}
	}
}
