package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/build"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

func shared(t testing.TB, name string) string {
	t.Helper()
	dir, err := filepath.Abs(filepath.Join("../../../../shared", name))
	if _, statErr := os.Stat(dir); err != nil || statErr != nil {
		t.Skipf("../shared/%s, which is kept outside the repository, is not there", name)
	}
	return dir
}

// handWritten makes a spec with a grid of one cell for each job of some job files.
func handWritten(t testing.TB, files ...string) []byte {
	t.Helper()
	var none diag.Pos
	grids := tree.NewMap(none)
	add := func(kind, repo string, jobs *tree.Node) {
		for _, body := range jobs.List() {
			layer := tree.NewMap(none).With("job", body)
			if repo != "" {
				layer = layer.With("repo", tree.NewText(repo, none))
			}
			grid := tree.NewMap(none).With("over", tree.NewList(none)).With(kind, layer)
			grids.Entries = append(grids.Entries, tree.Entry{Key: fmt.Sprint("job", len(grids.Entries)), Value: grid})
		}
	}
	for _, name := range files {
		file := tree.Load(source.Files{}, name, &diag.List{})
		add("periodic", "", file.Get("periodics"))
		for _, kind := range []string{"presubmit", "postsubmit"} {
			for _, repo := range file.Get(kind + "s").Map() {
				add(kind, repo.Key, repo.Value)
			}
		}
	}
	text := tree.AppendMap([]byte("policy: kubernetes\ndashboardGroup: sig-node-grid\n"), tree.NewMap(none).With("grids", grids), 0)
	return []byte(strings.ReplaceAll(string(text), "{{", "{{`{{`}}"))
}

// drift maps each check to the jobs that fail it, with a ? before one that is only warned.
func drift(t *testing.T, pattern string) map[string][]string {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	found := map[string][]string{}
	for _, problem := range problemsOf(t, map[string][]byte{"matrix/grid.yaml": handWritten(t, files...)}) {
		if problem.Warning {
			problem.Job = "?" + problem.Job
		}
		found[problem.Check] = append(found[problem.Check], problem.Job)
	}
	return found
}

func TestDriftInSIGNodesJobs(t *testing.T) {
	found := drift(t, filepath.Join(shared(t, "upstream"), "sig-node", "*.yaml"))
	for check, jobs := range map[string][]string{
		"timeout": {"ci-node-crio-conformance", "ci-kubernetes-node-arm64-ubuntu-serial", "ci-node-crio-resource-managers",
			"?ci-containerd-node-e2e-ec2"},
		"release-image": {"?ci-kubernetes-node-release-branch-1-34", "?ci-kubernetes-node-release-branch-1-35",
			"?ci-kubernetes-node-release-branch-1-36"},
		"preset": {"ci-node-crio-hugepages"},
		"main-ref": {"?ci-containerd-node-e2e-ec2", "?ci-kubernetes-node-arm64-e2e-containerd-ec2",
			"?ci-containerd-node-arm64-e2e-serial-ec2"},
	} {
		for _, name := range jobs {
			if !slices.Contains(found[check], name) {
				t.Errorf("%s does not find %s, only %q", check, name, found[check])
			}
		}
	}
	// These jobs run, and pass test-infra's own tests.
	for check, jobs := range found {
		refused := slices.DeleteFunc(slices.Clone(jobs), func(name string) bool { return strings.HasPrefix(name, "?") })
		if len(refused) > 0 && !slices.Contains([]string{"timeout", "preset", "k8s-fork"}, check) {
			t.Errorf("%s refuses %q", check, refused)
		}
	}
}

func TestNoJobOfThe2023GridPasses(t *testing.T) {
	found := drift(t, filepath.Join(shared(t, "upstream"), "sig-node-grid-2023.yaml"))
	for check, wanted := range map[string]int{"flag-name": 42, "flag-required": 18, "moving-image": 24, "misleading-name": 7,
		"long-name": 19} {
		if jobs := slices.Compact(slices.Sorted(slices.Values(found[check]))); len(jobs) != wanted {
			t.Errorf("%s finds %d jobs, want %d: %q", check, len(jobs), wanted, jobs)
		}
	}
}

func TestTheExampleHasNoProblem(t *testing.T) {
	plan := build.Make(source.Files{Dir: shared(t, "example")}, build.Options{})
	if err := plan.Check(); err != nil || len(plan.Jobs) != 16 || len(plan.Problems.Sorted()) > 0 {
		t.Errorf("%d jobs, error %v, problems %v", len(plan.Jobs), err, plan.Problems.Sorted())
	}
}
