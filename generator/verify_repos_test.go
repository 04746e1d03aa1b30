package generator_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator"
)

const jobsThatNameFiles = `axes:
  release: [master, 1.37]
grids:
  g:
    periodic: {every: 24h}
    job:
      name: ci-g-{{slug .release}}
      decorate: true
      extra_refs:
        - {org: o, repo: main, base_ref: "{{.branch}}", path_alias: example.com/main}
        - {org: o, repo: infra, base_ref: master, path_alias: example.com/infra}
      spec: {containers: [{image: "example.com/runner:v1", command: [runner.sh]}]}
    kubetest2:
      setup:
        - hack/prepare.sh
        - go build ./cmd/tool && ./tool
        - echo a >/home/prow/go/src/example.com/infra/made.yaml
        - ls /home/prow/go/src/example.com/infra/made.yaml /home/prow/go/src/example.com/main/_output/a.sh ../infra/link/b.yaml
      deployer: noop
      tester: node
      testerFlags:
        repo-root: .
        gcp-zone: z
        timeout: 1h
        image-config-file: ../infra/images.yaml
        instance-metadata: a=b,user-data</home/prow/go/src/example.com/infra/boot/init.yaml
`

// newClone makes a repository whose master has these files. The function that it returns runs git there.
func newClone(t *testing.T, files ...string) (fixture, func(args ...string)) {
	clone := fixture{t, t.TempDir()}
	git := func(args ...string) {
		t.Helper()
		cmd := exec.Command("git", append([]string{"-C", clone.dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	for _, name := range files {
		clone.write(name, name)
	}
	clone.must(os.Symlink("boot", clone.path("link")))
	git("init", "-b", "master")
	git("add", ".")
	git("commit", "-m", "first")
	return clone, git
}

func TestVerifyLooksForFilesOnEachJobsBranch(t *testing.T) {
	f := newFixture(t, jobsThatNameFiles)
	f.generate()
	main, gitInMain := newClone(t, "hack/prepare.sh")
	infra, gitInInfra := newClone(t, "images.yaml", "boot/init.yaml")
	repos := map[string]string{"o/main": main.dir, "o/infra": infra.dir}
	verify := func() (*generator.Update, error) {
		return generator.Verify(t.Context(), f.dir, repos)
	}
	passesWith := func(want string) {
		t.Helper()
		update, err := verify()
		f.must(err)
		var said strings.Builder
		update.Warnings.Print(&said)
		said.WriteString(strings.Join(update.RepoNotes, "\n"))
		if !strings.HasPrefix(said.String(), want) {
			t.Errorf("got\n%s\nwant it to start with\n%s", &said, want)
		}
	}
	passesWith("matrix/grid.yaml:10:42: warning: " + main.dir + " has no branch release-1.37")

	gitInMain("update-ref", "refs/remotes/origin/release-1.37", "master")
	passesWith("Looked for 3 files in o/infra.\nLooked for 2 files in o/main.")

	gitInMain("mv", "hack", "tools")
	gitInMain("commit", "-m", "move")
	gitInInfra("mv", "boot/init.yaml", "boot/init.yml")
	gitInInfra("rm", "images.yaml")
	gitInInfra("commit", "-m", "rename")
	failsWhole(f, verify, "3 errors", "grid.yaml:15:11: o/main has no hack/prepare.sh on master", "did it move to tools/prepare.sh?",
		"o/infra has no boot/init.yaml on master", `did you mean "init.yml"?`, "o/infra has no images.yaml")

	infra.write("images.yaml", "not committed")
	failsWhole(f, verify, "has it, but not on that branch")

	f.must(os.RemoveAll(infra.path(".git")))
	infra.write("boot/init.yaml", "")
	infra.write("boot/b.yaml", "")
	delete(repos, "o/main")
	passesWith("Looked for 3 files in o/infra. " + infra.dir + " is no git clone")

	repos["o/infar"] = infra.dir
	failsWhole(f, verify, `no job clones o/infar; did you mean "o/infra"?`)
}
