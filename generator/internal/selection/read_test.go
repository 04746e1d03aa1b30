package selection

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// readJob reads a job whose container has these keys. Its presets set LABEL_FILTER if it has any label.
func readJob(container, more string) Reading {
	body := tree.Parse("job.yaml", fmt.Appendf(nil, "{spec: {containers: [{%s}]}, %s}", container, more), &diag.List{})
	reader := Reader{
		Commands:   cmdline.NewReader(source.Files{}, cmdline.LoadTables(spec.FlagTables{}, &diag.List{})),
		PresetSets: func(labels *tree.Node, name string) bool { return labels != nil && name == "LABEL_FILTER" },
	}
	return reader.Job(&job.Job{Body: body})
}

func args(words ...string) string {
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return "args: [" + strings.Join(words, ", ") + "]"
}

func readArgs(words ...string) Reading { return readJob(args(words...), "") }

func TestEachRunnerGivesGinkgoWhatItReallyWould(t *testing.T) {
	tester := func(name string, flags ...string) string {
		return args(append([]string{"kubetest2", "noop", "--test=" + name, "--"}, flags...)...)
	}
	node := func(flags ...string) string { return tester("node", append(flags, "--repo-root=.")...) }
	env := func(program string, variables ...string) string {
		var items []string
		for _, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			items = append(items, fmt.Sprintf("{name: %s, value: '%s'}", name, value))
		}
		return args(program) + ", env: [" + strings.Join(items, ", ") + "]"
	}
	const script, onEC2 = "hack/make-rules/test-e2e-node.sh", "extra_refs: [{org: kubernetes-sigs, repo: provider-aws-test-infra}]"
	// Each wants FOCUS ; SKIP ; LABELS, or after a ? why it cannot be read.
	for name, c := range map[string]struct{ container, job, want string }{
		"the tester's skip":          {node(), "", " ; " + scriptSkip + " ; "},
		"it stays beside labels":     {node("--label-filter=A"), "", " ; " + scriptSkip + " ; A"},
		"the framework's skip":       {node("--skip-regex="), "", " ; " + frameworkSkip + " ; "},
		"a label lifts it":           {node("--skip-regex=", "--label-filter=A"), "", " ;  ; A"},
		"so does an empty flag":      {node(`--skip-regex=""`), "", " ;  ; "},
		"EC2 takes no label filter":  {node("--skip-regex=S", "--label-filter=A"), onEC2, " ; S ; "},
		"make eats a dollar":         {node("--skip-regex=a$|b$"), "", " ; ab$ ; "},
		"the shell eats a backslash": {node(`--skip-regex=\\[A`), "", ` ; \[A ; `},
		"a variable on the machine":  {node("--skip-regex=$$$$HOME"), "", "?a shell will change its skip"},
		"the suite's own flags":      {node("--skip-regex=A", `--test-args=--ginkgo.skip="B C" --skip=D`), "", " ; A|B C ; "},
		"a filter by file":           {node("--test-args=--ginkgo.focus-file=a.go"), "", "?--focus-file"},
		"prebuilt passes all":        {tester("node", "--use-built-binaries", "--skip-regex=", `--focus-regex=\\a$|b`), "", `\\a$|b ;  ; `},
		"the ginkgo tester":          {tester("ginkgo"), "", " ;  ; "},
		"its own labels come last":   {tester("ginkgo", "--ginkgo-args=--label-filter=A --focus B", "--focus-regex=C"), "", "B|C ;  ; "},
		"kOps":                       {tester("kops"), "", "?works out a skip"},
		"exec":                       {tester("exec", "critest", "--ginkgo.skip=A"), "", " ; A|benchmark ; "},
		"critest's benchmarks":       {args("critest", "-benchmark"), "", "benchmark ;  ; "},
		"a value from the shell":     {args("bash", "-c", `kubetest2 noop --test=ginkgo -- --focus-regex="$F"`), "", "?its focus is known only"},
		"flags from the shell":       {args("bash", "-c", `kubetest2 noop --test=ginkgo -- $MORE`), "", "?the shell may add"},
		"arguments from the shell":   {args("bash", "-c", `kubetest2 noop --test=ginkgo -- --test-args="$MORE"`), "", "?known only"},
		"kubetest for nodes":         {args("kubetest", "--deployment=node", `--test_args=--focus="A B" --focus=C`), "", "A B|C ;  ; "},
		"kubetest for clusters":      {args("kubetest", `--test_args=--ginkgo.skip=\[A\]|B`), "", ` ; \[A\]|B ; `},
		"the script":                 {env(script, "FOCUS=A"), "", "A ; " + scriptSkip + " ; "},
		"the script, by label":       {env(script, "LABEL_FILTER=A"), "", " ;  ; A"},
		"the script for EC2":         {env(script, "LABEL_FILTER=A"), onEC2, " ; " + scriptSkip + " ; "},
		"a preset":                   {env(script), "labels: {a: b}", "?a preset sets LABEL_FILTER"},
		"an export":                  {args("bash", "-c", "export SKIP=A; "+script), "", "?its command sets SKIP"},
		"make":                       {args("make", "test-e2e-node", "FOCUS=A", "SKIP="), "", "A ;  ; "},
		"kind":                       {env("e2e-k8s.sh", "PARALLEL=true"), "", `\[Conformance\] ; \[Serial\] ; `},
		"another script":             {env("e2e.sh", "FOCUS=A"), "", "?its script may do anything"},
		"ginkgo itself":              {args("ginkgo", "--skip", "A", "./test"), "", " ; A ; "},
		"go test":                    {args("go", "test", "-skip=A", "-ginkgo.focus=B"), "", "B ;  ; "},
		"a dry run":                  {args("e2e.test", "--ginkgo.dry-run", "--ginkgo.focus=A"), "", ""},
		"no Ginkgo":                  {args("go", "test", "-skip=A"), "", ""},
		"only installed":             {args("go", "install", "github.com/onsi/ginkgo/v2/ginkgo@latest"), "", ""},
	} {
		got := ""
		for _, run := range readJob(c.container, c.job).Runs {
			filter := run.Filter()
			got = filter.Focus + " ; " + filter.Skip + " ; " + filter.LabelFilter
			if run.Unknown != "" {
				got = "?" + run.Unknown
			}
		}
		reason, isUnknown := strings.CutPrefix(c.want, "?")
		givesReason := isUnknown && strings.HasPrefix(got, "?") && strings.Contains(got, reason)
		if got != c.want && !givesReason {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
