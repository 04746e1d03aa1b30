// Package layout holds the module's imports to the rules in docs/architecture.md.
package layout

import (
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/prowgrid/prowgrid/"
)

// list maps each package, by its path in the module, to the words that a template of `go list` gives for it.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	// `go test` reuses a result unless something that the test itself has looked at changes.
	sources(t)
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")
	cmd.Dir, cmd.Stderr = root, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	return packages
}

func TestImportsFlowOneWay(t *testing.T) {
	packages := list(t, "Deps")
	for _, rule := range []struct{ who, never string }{
		{`^generator`, `^e2e`},
		{`^e2e`, `^generator|^sigs.k8s.io/prow/pkg/config$`},
		// Every job builds its tester.
		{`^cmd/kubetest2-`, `^generator|^sigs.k8s.io/prow|^gocloud.dev`},
		{`^cmd/kubetest2-(local|tester-)`, `^github.com/aws/|^google.golang.org/api/`},
		{`^cmd/kubetest2-tester-`, `^go.etcd.io/`},
		{`^internal/(contract|document|english|git|kubetest2|pasted)`, `^generator|^e2e`},
		{`^e2e/internal/cluster(/|$)`, `^e2e/internal/deployer`},
		// The generator's rooms, in the order of its stages.
		{`^generator/internal/spec(/pin|/lock|$)`, `^generator/internal/(expand|check|selection|build|command)`},
		{`^generator/internal/expand`, `^generator/internal/(check|selection|build|command)`},
		{`^generator/internal/(check|selection)`, `^generator/internal/(build|command)`},
		{`^generator/internal/(build|output)`, `^generator/internal/command`},
	} {
		who, never, seen := regexp.MustCompile(rule.who), regexp.MustCompile(rule.never), false
		for name, deps := range packages {
			seen = seen || who.MatchString(name)
			if i := slices.IndexFunc(deps, never.MatchString); who.MatchString(name) && i >= 0 {
				t.Errorf("%s depends on %s", name, deps[i])
			}
		}
		if !seen {
			t.Errorf("no package matches %s", rule.who)
		}
	}
}

func TestOnePackageImportsProwsConfig(t *testing.T) {
	var importers []string
	for name, imports := range list(t, "Imports") {
		if slices.Contains(imports, "sigs.k8s.io/prow/pkg/config") {
			importers = append(importers, name)
		}
	}
	if !slices.Equal(importers, []string{"generator/internal/check/prow"}) {
		t.Errorf("got %v", importers)
	}
}

// Each pattern is how a second copy of something would start.
func TestSomeThingsAreDoneInOnePlace(t *testing.T) {
	for _, rule := range []struct{ pattern, home string }{
		{`"--test[= ]"|Base\(.*\) [=!]= "kubetest2"|\[0\](\.Text)? [=!]= "kubetest2"|(Prefix|Contains)\(.*"kubetest2-?"\)`, "internal/kubetest2/"},
		{`exec\.Command(Context)?\((ctx, )?"git"`, "internal/git/"},
		{`"%d %ss"`, "internal/english/"},
	} {
		pattern := regexp.MustCompile(rule.pattern)
		for name, text := range sources(t) {
			if found := pattern.FindString(text); found != "" && !strings.HasPrefix(name, rule.home) {
				t.Errorf("%s has %s; call %s", name, found, rule.home)
			}
		}
	}
}

// sources maps each Go file that is no test to its text.
func sources(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, dir := range []string{"cmd", "e2e", "generator", "internal"} {
		err := fs.WalkDir(os.DirFS(root), dir, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return err
			}
			text, err := os.ReadFile(root + "/" + name)
			texts[name] = string(text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

func TestGoInstallCanWork(t *testing.T) {
	mod, err := os.ReadFile(root + "/go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if directive := regexp.MustCompile(`(?m)^(replace|exclude)\b`).Find(mod); directive != nil {
		t.Errorf("go install refuses a module whose go.mod has %s", directive)
	}
}
