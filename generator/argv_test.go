package generator_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/prowgrid/prowgrid/generator"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// asTheKubelet applies the documented rules for $ in a container's fields, apart from the product's own code for them.
func asTheKubelet(text string, env map[string]string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		end := strings.IndexByte(text[i:], ')')
		switch {
		case strings.HasPrefix(text[i:], "$$"):
			out, i = append(out, '$'), i+1
		case strings.HasPrefix(text[i:], "$(") && end > 0:
			value, set := env[text[i+2:i+end]]
			if !set {
				value = text[i : i+end+1]
			}
			out, i = append(out, value...), i+end
		default:
			out = append(out, text[i])
		}
	}
	return string(out)
}

// arrives runs a job's args as its pod would: Prow packs them into one env value, which the kubelet expands.
func arrives(f fixture, args any) []string {
	packed, err := json.Marshal(args)
	f.must(err)
	var argv []string
	f.must(json.Unmarshal([]byte(asTheKubelet(string(packed), map[string]string{"FOO": "expanded", "a": "expanded"})), &argv))
	if argv[0] == "kubetest2" {
		return argv[1:]
	}
	return printedBy(f, argv...)
}

func printedBy(f fixture, argv ...string) []string {
	command := exec.Command(argv[0], argv[1:]...)
	command.Env = []string{"PATH=" + f.path("bin") + ":" + os.Getenv("PATH"), "FOO=expanded"}
	out, err := command.Output()
	f.must(err)
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

func TestAnyFlagValueArrivesByteForByte(t *testing.T) {
	pieces := []string{"$", "$$", "$(", ")", "$(FOO)", "$(a b)", "${FOO}", "$FOO", "'", `"`, `\`, "`", " ", "\n", "\t", "\r", "#", ": ", "- ", "*", "~", "!", "&", ";", "a", "1.30", "no", "é", "\u2028", "{", "}}", "|", "%s", "=", ","}
	piece := rapid.OneOf(rapid.SampledFrom(pieces), rapid.SampledFrom(pieces), rapid.StringN(1, 2, -1))
	value := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(parts []string) string { return strings.ReplaceAll(strings.Join(parts, ""), "\x00", "") })
	values := []string{`\[A\] b`, `--x="a b"`, "it's", "^a$$", "$(FOO)", "$ARTIFACTS/x", "end$", "$(open", "$$)"}
	for seed := range 1000 {
		values = append(values, value.Example(seed))
	}

	var flags strings.Builder
	want := []string{"own", "--test=mine", "--"}
	for i, v := range values {
		fmt.Fprintf(&flags, "        f%04d: %q\n", i, strings.ReplaceAll(v, "{", `{{"{"}}`))
		want = append(want, fmt.Sprintf("--f%04d=%s", i, v))
	}
	f := newFixture(t, `axes: {os: {plain: , script: {kubetest2: {setup: ['test "$$" -gt 0 && test "$(echo)" = ""']}}}}
grids:
  g:
    use: base
    periodic: {every: 24h}
    job: {spec: {containers: [{command: [env]}]}}
    kubetest2:
      deployer: own
      tester: mine
      testerFlags:
`+flags.String())
	f.write("bin/kubetest2", "#!/bin/sh\nprintf '%s\\0' \"$@\"\n")
	f.must(os.Chmod(f.path("bin/kubetest2"), 0o755))
	jobs := f.jobs()
	project, err := generator.Open(f.dir)
	f.must(err)
	for _, name := range []string{"ci-g-plain", "ci-g-script"} {
		assertSame(t, want, arrives(f, field(jobs[name], "spec.containers.args")))
		command, err := project.ShellCommand(name)
		f.must(err)
		assertSame(t, want, printedBy(f, "sh", "-c", command))
		assertSame(t, want[3:], f.argsOf(f.callOf(project, name).Tester))
	}
}

func (f fixture) callOf(project *generator.Project, name string) kubetest2.Command {
	f.t.Helper()
	job, err := project.Kubetest2Job(name)
	f.must(err)
	return job.Command
}

// argsOf fails on a value that only the job's shell can work out.
func (f fixture) argsOf(call kubetest2.Call) []string {
	f.t.Helper()
	args, err := call.Args()
	f.must(err)
	return args
}
