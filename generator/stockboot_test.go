package generator_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const podSources = "/home/prow/go/src"

// stockPins maps RELEASE/NAME to each pin's value.
func stockPins(f fixture) map[string]string {
	listing, err := f.openStock().Pins(nil)
	f.must(err)
	values := map[string]string{}
	for _, pin := range listing.Pins {
		values[pin.Release+"/"+pin.Name] = pin.Image
	}
	return values
}

var userDataFlag = regexp.MustCompile(`(?:user-data<|--user-data-file=)([^,\s']+)`)

// bootFileAfterSetup runs a job's script, with the real sed and grep, on a boot file of this content. It returns what the machine gets.
func bootFileAfterSetup(f fixture, job looseJob, content func(name string) string) (string, error) {
	args := stockContainer(job)["args"].([]any)
	script := strings.ReplaceAll(asTheKubelet(args[2].(string), nil), podSources+"/", "")
	name := userDataFlag.FindStringSubmatch(script)[1]
	f.write(name, content(name))
	command := exec.CommandContext(f.t.Context(), "bash", "-c", script)
	command.Dir = f.dir
	command.Env = []string{"PATH=" + f.path("bin") + ":" + os.Getenv("PATH"), "CALLS=" + f.path("calls"), "AWS_REPLY=ami-1", "AWS_STATUS=0"}
	err := command.Run()
	return f.read(name), err
}

func bootFixture(t *testing.T) (fixture, map[string]looseJob) {
	f := stockCopy(t)
	newStandIns(f)
	f.must(os.Remove(f.path("bin/sed")))
	f.must(os.Remove(f.path("bin/grep")))
	return f, f.jobs()
}

// preloadScript is the one that the job has added to a cloud-config.
func preloadScript(f fixture, cloudConfig string) string {
	var config struct {
		Files []struct{ Path, Content string } `json:"write_files"`
	}
	f.must(yaml.Unmarshal([]byte(cloudConfig), &config))
	assertSame(f.t, "/etc/preload-containerd.sh", config.Files[1].Path)
	return config.Files[1].Content
}

func TestStockNodeJobsBootWithTheirPinnedRuntime(t *testing.T) {
	f, jobs := bootFixture(t)
	pins := stockPins(f)
	boot := func(job, content string) (string, error) {
		return bootFileAfterSetup(f, jobs[job], func(string) string { return content })
	}
	const crio, ec2 = "ci-node-conformance-fedora-coreos-crio-amd64-gce-1-34", "ci-node-conformance-al2023-containerd-arm64-ec2-1-34"

	ignition, err := boot(crio, "%22CRIO_SCRIPT_COMMIT%3Daa%22%22CRIO_COMMIT%3Dbb%22")
	f.must(err)
	assertSame(t, "%22CRIO_SCRIPT_COMMIT%3Daa%22%22CRIO_COMMIT%3D"+pins["1.34/crio"]+"%22", ignition)

	config, err := boot(ec2, "write_files:\n  - {path: a, content: /test-infra/master/env}\n  - {path: b, content: /provider-aws-test-infra/main/sh}\n")
	f.must(err)
	assertHolds(t, config, "/"+pins["1.34/git/test-infra"]+"/env", "/"+pins["1.34/git/provider-aws-test-infra"]+"/sh")
	assertHolds(t, preloadScript(f, config), "tag="+pins["1.34/containerd"]+" arch=arm64\n")

	// A boot file that has changed its ways stops the job, which would otherwise run on some other runtime.
	for _, c := range [][2]string{{crio, "{}"}, {ec2, "runcmd: []\n"}, {ec2, "write_files:\n  - {path: a, content: /elsewhere/main/sh}\n"}} {
		if _, err := boot(c[0], c[1]); err == nil {
			t.Errorf("%s goes on with %q", c[0], c[1])
		}
	}
}

func TestAScenarioCanAskForAVersionOfCRIO(t *testing.T) {
	f := stockCopy(t)
	f.edit("matrix/scenarios.yaml", "    memory-qos:\n      vars: {", "    memory-qos:\n      vars: {crioVersion: v1.35.6, ")
	script := stockContainer(f.jobs()["ci-node-memory-qos-fedora-coreos-crio-amd64-gce-master"])["args"].([]any)[2]
	assertHolds(t, script.(string), "CRIO_COMMIT%3Dv1.35.6/")
}

func TestStockSetupFitsUpstreamsBootFiles(t *testing.T) {
	testInfra := os.Getenv("PROWGRID_TEST_INFRA")
	aws := os.Getenv("PROWGRID_AWS_TEST_INFRA")
	if testInfra == "" || aws == "" {
		t.Skip("needs kubernetes/test-infra in $PROWGRID_TEST_INFRA, and provider-aws-test-infra in $PROWGRID_AWS_TEST_INFRA")
	}
	upstream := func(name string) string {
		if rest, found := strings.CutPrefix(name, "k8s.io/test-infra/"); found {
			return fixture{t, testInfra}.read(filepath.FromSlash(rest))
		}
		return fixture{t, aws}.read(name)
	}
	f, jobs := bootFixture(t)
	fromABranch := regexp.MustCompile(`githubusercontent.com/\S+/(main|master)/|CRIO_COMMIT%3D[0-9a-f]{40}|package_upgrade`)
	tried := 0
	for name, job := range jobs {
		args := stockContainer(job)["args"].([]any)
		if !strings.HasPrefix(name, "ci-") || args[0] != "bash" || !strings.Contains(args[2].(string), "--test=node ") ||
			strings.Contains(name, "-cgroupv1-") { // its boot file is containerd's
			continue
		}
		tried++
		got, err := bootFileAfterSetup(f, job, upstream)
		switch {
		case err != nil || fromABranch.MatchString(got):
			t.Errorf("%s: %v; its boot file has %q", name, err, fromABranch.FindString(got))
		case strings.Contains(name, "-crio-"):
			assertSame(t, true, json.Valid([]byte(got)))
		case strings.Contains(name, "-ec2-"):
			assertHolds(t, preloadScript(f, got), "preload_info")
			assertHolds(t, got, "path: /etc/systemd/system/containerd-installation.service\n")
		}
	}
	if tried < 50 {
		t.Errorf("only %d jobs edit a boot file", tried)
	}
}
