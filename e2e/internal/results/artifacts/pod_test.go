package artifacts

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestFlagsAreReadAsTheShellReadsThem(t *testing.T) {
	run := readOne(t, tree{prowJobFile: prowJobIn("success", "", `# --zone=comment
kubetest2 gce --zone us-b --project="$PROJECT" --test=node -- '--label-filter=Feature: containsAny Swap' \
  --timeout=2h --test-args='--ginkgo.timeout=100m --v=4' $MORE`)})
	want := map[string]string{
		"--zone": "us-b", "--project": "$PROJECT", "--test": "node", "--label-filter": "Feature: containsAny Swap",
		"--timeout": "2h", "--test-args": "--ginkgo.timeout=100m --v=4", otherWords: "$MORE",
	}
	if diff := cmp.Diff(want, run.Flags); diff != "" || run.Tester != "node" || run.TestTimeout != 100*time.Minute {
		t.Errorf("tester %q, limit %v: %s", run.Tester, run.TestTimeout, diff)
	}
}

func TestNoSecretOfARunIsKept(t *testing.T) {
	run := readOne(t, tree{
		prowJobFile: `{"spec": {"pod_spec": {"containers": [{"env": [{"name": "TOKEN_FOR_CI", "value": "hunter2 hunter2"}],
			"args": ["kubetest2", "vm", "--password", "hunter2", "--image=https://me:hunter2@host/os",
				"--kubelet-setting=staticPodURLHeader={Authorization: [Bearer hunter2]}"]}]}}}`,
		"artifacts/watch-load.json": `{"version": 1, "tester": "watch-load", "parameters": {"client-command": "c --token=hunter2"},
			"cluster": {"settings": {"kubelet": {"staticPodURLHeader": "{\"X-Own\": \"hunter2\"}", "maxPods": "110"}}}}`,
	})
	kept, err := json.Marshal(run)
	must(t, err)
	if strings.Contains(string(kept), "hunter2") || !strings.Contains(string(kept), "maxPods") || len(run.Command) != 3 {
		t.Errorf("got %s", kept)
	}
}

func TestEveryCloneHasItsCommit(t *testing.T) {
	const clones = `[{"refs": {"org": "", "repo": ""}},
		{"refs": {"org": "a", "repo": "boot", "base_ref": "main", "auxiliary": true}, "final_sha": "b007001"},
		{"refs": {"org": "a", "repo": "app", "base_ref": "main"}, "final_sha": "aaaaaaa"}]`
	for _, spec := range []string{"", `{"spec": {"extra_refs": [{"org": "a", "repo": "app"}, {"org": "a", "repo": "boot"}]}}`} {
		run := readOne(t, tree{
			startedFile: `{"timestamp": 1, "repos": {"a/app": "main", "a/boot": "main"}, "repo-commit": "aaaaaaa"}`,
			clonesFile:  clones, prowJobFile: spec,
		})
		want := []Commit{
			{Repo: "a/app", Link: "https://github.com/a/app", Branch: "main", SHA: "aaaaaaa"},
			{Repo: "a/boot", Link: "https://github.com/a/boot", Branch: "main", SHA: "b007001"},
		}
		if diff := cmp.Diff(want, append([]Commit{run.Commit}, run.Clones...)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTheLastRunsAreTheLatestWhateverTheirNames(t *testing.T) {
	startedAt := func(hour int) tree { return tree{startedFile: fmt.Sprintf(`{"timestamp": %d}`, 1700000000+3600*hour)} }
	renumbered := tree{"logs/job/" + latestFile: "2\n"}.addRun("logs/job/1", startedAt(50)).addRun("logs/job/2", startedAt(51))
	for build := range 20 {
		renumbered.addRun(fmt.Sprint("logs/job/", 100+build), startedAt(build))
	}
	named := tree{}.addRun("logs/job/wed", startedAt(1)).addRun("logs/job/thu", startedAt(2)).addRun("logs/job/fri", startedAt(3))
	for want, files := range map[string]tree{"job: 1 passed, 2 passed": renumbered, "job: thu passed, fri passed": named} {
		if got := outline(readAll(t, files.write(t), 2)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
