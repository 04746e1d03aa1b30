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
	for _, dir := range []string{"cmd", "e2e", "generator"} {
		_ = fs.WalkDir(os.DirFS(root), dir, func(string, fs.DirEntry, error) error { return nil })
	}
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

func TestGoInstallCanWork(t *testing.T) {
	mod, err := os.ReadFile(root + "/go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if directive := regexp.MustCompile(`(?m)^(replace|exclude)\b`).Find(mod); directive != nil {
		t.Errorf("go install refuses a module whose go.mod has %s", directive)
	}
}
