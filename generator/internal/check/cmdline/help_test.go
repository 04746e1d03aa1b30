package cmdline

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

func builtInTables(t *testing.T) Tables {
	t.Helper()
	var problems diag.List
	tables := LoadTables(spec.FlagTables{}, &problems)
	if found := problems.Sorted(); len(found) > 0 {
		t.Fatal(found)
	}
	return tables
}

var (
	helpLine    = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([\w-]+)( \S+)?(.*)$`)
	helpDefault = regexp.MustCompile(`\(default "?([^\s"]+)"?\)$`)
	// pflag prints a flag's type unless its description names the value.
	typesInHelp = map[string][]string{
		"": {Bool}, "string": {String, Regex}, "int": {Int}, "uint": {Int}, "float": {Float}, "duration": {Duration},
		"strings": {List}, "stringArray": {Array},
	}
)

// unquote undoes the escapes with which pflag prints a default.
func unquote(text string) string { return strings.ReplaceAll(text, `\\`, `\`) }

// holdToHelp compares a table with what its program says of itself.
func holdToHelp(t *testing.T, table *Table, program string) {
	t.Helper()
	help, err := exec.Command(program, "--help").CombinedOutput()
	if err != nil {
		t.Fatalf("%s --help: %v\n%s", program, err, help)
	}
	flags := map[string]bool{}
	for _, line := range helpLine.FindAllStringSubmatch(string(help), -1) {
		name, kind, description := line[1], strings.TrimSpace(line[2]), line[3]
		flags[name] = true
		if wanted, named := typesInHelp[kind]; named && !slices.Contains(wanted, table.Type(name)) || !named && table.Type(name) == Bool {
			t.Errorf("--%s is %q in the table, and %q in the help", name, table.Type(name), kind)
		}
		if strings.Contains(description, "; repeatable") && table.Type(name) != Array {
			t.Errorf("--%s accumulates, and is %q in the table", name, table.Type(name))
		}
		if values := table.Values[name]; len(values) > 0 && !strings.Contains(description, strings.Join(values, ", ")+" (") {
			t.Errorf("--%s takes %q in the table, and the help says: %s", name, values, description)
		}
		fallback := table.Defaults[name]
		if period, err := time.ParseDuration(fallback); err == nil {
			fallback = period.String()
		}
		if said := helpDefault.FindStringSubmatch(description); fallback != "" && said != nil && unquote(said[1]) != fallback {
			t.Errorf("the default of --%s is %s in the table, and %s in the help", name, fallback, said[1])
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(flags)), table.Names()); diff != "" {
		t.Errorf("flags (-help +table):\n%s", diff)
	}
}

func TestTablesOfOurOwnPrograms(t *testing.T) {
	tables := builtInTables(t)
	programs := map[string]*Table{"kubetest2-tester-node-density": tables.Testers["node-density"],
		"kubetest2-tester-watch-load": tables.Testers["watch-load"]}
	if runtime.GOOS == "linux" {
		programs["kubetest2-local"] = tables.Deployers["local"]
		programs["kubetest2-vm"] = tables.Deployers["vm"]
	}
	dir := os.Getenv("PROWGRID_BIN")
	if dir == "" {
		dir = t.TempDir()
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/")
		for program := range programs {
			build.Args = append(build.Args, "github.com/prowgrid/prowgrid/cmd/"+program)
		}
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", build, err, out)
		}
	}
	for program, table := range programs {
		t.Run(program, func(t *testing.T) { holdToHelp(t, table, filepath.Join(dir, program)) })
	}
}

func TestTablesOfUpstreamsPrograms(t *testing.T) {
	tables := builtInTables(t)
	for program, table := range map[string]*Table{
		"kubetest2-noop": tables.Deployers["noop"], "kubetest2-gce": tables.Deployers["gce"], "kubetest2-ec2": tables.Deployers["ec2"],
		"kubetest2-tester-node": tables.Testers["node"], "kubetest2-tester-ginkgo": tables.Testers["ginkgo"],
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skipf("%s is not on PATH", program)
			}
			holdToHelp(t, table, program)
		})
	}
}
