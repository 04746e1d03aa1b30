package rehearse

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/internal/git"
)

func TestJobsRunOfflineUnderProwsUtilities(t *testing.T) {
	t.Parallel()
	clustertest.RequireNode(t)
	d := newDesk(t)
	d.shell(`mkdir own && printf '#!/bin/sh\necho our own stand-in\n' >own/our-tool && chmod +x own/our-tool`)
	run := d.rehearse("watch", "merged", "wrong-path", "overruns", "cloud-east",
		"--repo=team/app=.", "--pull=change", "--stand-ins=own", "-o", "json").
		exits(1, "the base and the pull", "renamed.sh: No such file")
	results := run.results()
	for name, want := range map[string]Outcome{
		"watch": Passed, "merged": Passed, "wrong-path": Failed, "overruns": Failed, "cloud-east": ReachedStandIn,
	} {
		if got := results[name]; got.Outcome != want {
			t.Errorf("%s: got %+v, want %s\n%s", name, got, want, &run.stderr)
		}
	}
	d.contains("the reason", results["overruns"].Reason, "timed out after 2s")
	d.contains("the commands", strings.Join(results["cloud-east"].WouldRun, "\n"), "gcloud compute instances create 'a name' --zone=east", "our-tool")
	d.contains("the differences", strings.Join(results["cloud-east"].Differences, "\n"), "privileged", "secret cloud-token", "localhost/team/tools:1")
	d.contains("the differences", strings.Join(results["watch"].Differences, "\n"), "the local cluster stood in for: kubetest2 vm", "requests")

	d.has("_artifacts/logs/watch/1/artifacts/watch-load.json", `"passed": true`)
	d.has("_artifacts/logs/merged/1/artifacts/kept.txt", "kept")
	d.has("_artifacts/logs/merged/1/clone-records.json", "git merge")
	d.has("_artifacts/logs/wrong-path/1/build-log.txt", "renamed.sh: No such file")
	d.has("_artifacts/logs/overruns/1/build-log.txt", "did not finish before 2s timeout")
	d.has("_artifacts/logs/cloud-east/1/build-log.txt", "from a preset; token stand-in; home holds []", "our own stand-in")
	d.leftNothing()
	d.prowgrid("report", "_artifacts").exits(0, "2 failing", "2 passing", "1 with no result", "imed out")
}

func TestAJobRunsInTheUsersImageWithARealProgram(t *testing.T) {
	t.Parallel()
	clustertest.RequireNode(t)
	d := newDesk(t)
	// The image's curl is a copy of echo, so what it prints shows that it ran in the stand-in's place.
	d.shell(`cp /bin/echo curl && sed -i 's/echo ran/curl the real one/' matrix/grid.yaml`)
	recipe := image.Recipe{Name: "localhost/team/own:1", Program: "/bin/bash", Helpers: []string{"/bin/sh", filepath.Join(d.dir, "curl")}}
	d.check(recipe.Write(filepath.Join(d.dir, "own.tar")))
	d.rehearse("privileged", "--image=own.tar", "--real=curl").exits(0, "privileged: passed", "localhost/team/own:1 stood in for the image")
	d.has("_artifacts/logs/privileged/1/build-log.txt", "the real one")
}

func TestAPinnedCommitIsClonedOrItsStandInIsNamed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	tip, _ := git.Commit(t.Context(), d.dir, "main")
	older, _ := git.Commit(t.Context(), d.dir, "main~")
	for pinned, want := range map[string]string{older: older, strings.Repeat("1", 40): tip} {
		job := &jobRun{}
		job.ProwJob.Spec.ExtraRefs = []prowapi.Refs{{Org: "team", Repo: "app", BaseRef: "main", BaseSHA: pinned}}
		problems := job.resolveRefs(t.Context(), Options{Repos: map[string]string{"team/app": d.dir}})
		copies := mirrors{t.TempDir()}
		d.check(errors.Join(append(problems, copies.prepare(t.Context(), job.checkouts))...))
		got, _ := git.Commit(t.Context(), filepath.Join(copies.dir, "team/app"), job.ProwJob.Spec.ExtraRefs[0].BaseSHA)
		if named := len(job.Differences) > 0; got != want || named != (pinned != want) {
			t.Errorf("for %s it clones %q, and says %q", pinned, got, job.Differences)
		}
	}
}

func TestChangedTakesOneOfEachKind(t *testing.T) {
	t.Parallel()
	clustertest.RequireNode(t)
	d := newDesk(t)
	d.rehearse("--changed").exits(0, "No job has changed since HEAD")
	d.shell(`sed -i 's/our-tool/gsutil ls/' matrix/grid.yaml`)
	d.rehearse("--changed", "-o", "markdown").
		exits(0, "| `cloud-east` | reached-stand-in |", "    would have run: gsutil ls", "passed over 1 that changed alike: cloud-west")
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	t.Parallel()
	clustertest.RequireNode(t)
	d := newDesk(t)
	d.shell(`sed -i 's/timeout: 2s/timeout: 1h/; s/sleep 600/echo started; sleep 600/' matrix/grid.yaml`)
	log, err := os.Create(filepath.Join(d.dir, "log"))
	d.check(err)
	defer log.Close()
	run := d.rehearse("overruns")
	run.cmd.Stdout = log
	d.check(run.cmd.Start())
	d.awaitText("log")
	d.check(run.cmd.Process.Signal(os.Interrupt))
	run.exits(1)
	d.has("log", "started")
	d.has("_artifacts/logs/overruns/1/prowjob.json", `"state": "aborted"`)
	d.leftNothing()
}

// awaitText returns once the file is not empty. If it gives up, the checks that follow fail.
func (d *desk) awaitText(file string) {
	for giveUp := time.Now().Add(5 * time.Minute); time.Now().Before(giveUp); time.Sleep(100 * time.Millisecond) {
		if info, err := os.Stat(filepath.Join(d.dir, file)); err == nil && info.Size() > 0 {
			return
		}
	}
}

func TestWhatCannotBeClonedIsNamedBeforeAClusterStarts(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for args, want := range map[string]string{
		"merged wrong-path":                          "add --repo team/app=DIR",
		"merged --repo=team/app=. --pull=typo":       "--pull=typo is no branch or commit there",
		"merged --repo=team/app=. --branch=release1": "has no branch release1",
		"merged --repo=team/app=" + d.scratch:        "not a git repository",
		"mergd":                                      `did you mean "merged"`,
	} {
		run := d.prowgrid(append([]string{"rehearse"}, strings.Fields(args)...)...).exits(1, want)
		if said := run.stderr.String(); strings.Count(said, want) != 1 || strings.Contains(said, "starting") {
			t.Errorf("%s said:\n%s", args, said)
		}
	}
}

// ownImages writes the images that testdata/project names, and gives the flags that load them.
func ownImages(d *desk) (flags []string) {
	onPath := func(names ...string) (paths []string) {
		for _, name := range names {
			path, err := exec.LookPath(name)
			d.check(err)
			paths = append(paths, path)
		}
		return paths
	}
	write := func(name, program string, helpers ...string) {
		file := filepath.Join(d.TempDir(), "image.tar")
		d.check(image.Recipe{Name: name, Program: program, Helpers: helpers}.Write(file))
		flags = append(flags, "--load-image="+file)
	}
	utility := func(name string, helpers ...string) {
		write("localhost/prow/"+name+":test", filepath.Join(clustertest.ProwUtilities(d), name), helpers...)
	}
	utility("clonerefs", onPath("sh", "sleep", "mkdir", "tar", "git", "git-upload-pack")...)
	utility("initupload")
	utility("entrypoint")
	utility("sidecar")
	write("localhost/team/tools:1", onPath("bash")[0])
	return flags
}

func TestJobsRunOnTheUsersOwnCluster(t *testing.T) {
	t.Parallel()
	clustertest.RequireNode(t)
	d := newDesk(t)
	cluster := clustertest.Node(t, ownImages(d)...)
	there := "--kubeconfig=" + cluster.Kubeconfig

	d.rehearse(there, "merged", "cloud-east", "--pull=7").exits(1, "the namespace default has no secret cloud-token")
	d.rehearse(there, "privileged").exits(1, "pass --allow-privileged to run privileged (privileged)")
	if _, err := os.Stat(filepath.Join(d.dir, "_artifacts")); err == nil {
		t.Error("a job ran before its cluster had been checked")
	}

	d.rehearse(there, "merged", "no-image", "--repo=team/app=.", "--pull=change").
		exits(1, "the base and the pull", "merged: passed", "no-image: failed", "ErrImageNeverPull")
	d.has("_artifacts/logs/merged/1/artifacts/kept.txt", "kept")
	d.has("_artifacts/logs/merged/1/finished.json", `"passed":true`)

	d.shell(`sed -i "s|/DESK|$PWD|" matrix/grid.yaml && chmod 777 .`)
	interrupted := d.rehearse(there, "cleans-up", "--allow-privileged")
	d.check(interrupted.cmd.Start())
	d.awaitText("started")
	d.check(interrupted.cmd.Process.Signal(os.Interrupt))
	interrupted.exits(1, "waiting for the job to clean up")
	d.has("cleaned", "done")

	core, err := newClient(cluster.RESTConfig())
	d.check(err)
	pods, err := core.Pods(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{})
	d.check(err)
	if len(pods.Items) > 0 {
		t.Errorf("%d pods are left", len(pods.Items))
	}
	d.leftNothing()
}
