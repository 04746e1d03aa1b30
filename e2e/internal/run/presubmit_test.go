//go:build linux

package run

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
	"github.com/prowgrid/prowgrid/internal/cloudtest"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// comparingPresubmit gives the script of the stock presubmit that runs a suite under ab.
func comparingPresubmit(t *testing.T, suite string) string {
	files, err := filepath.Glob("../../../jobs/prow/*.yaml")
	must(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		var config struct {
			Presubmits map[string][]struct{ Spec corev1.PodSpec }
		}
		must(t, yaml.Unmarshal(content, &config))
		for _, job := range config.Presubmits["kubernetes/kubernetes"] {
			words := job.Spec.Containers[0].Args
			if len(words) == 3 && strings.Contains(words[2], "prowgrid ab") && strings.Contains(words[2], "--test="+suite) {
				return words[2]
			}
		}
	}
	t.Fatalf("no stock presubmit runs %s under ab", suite)
	return ""
}

// The script is the job's own. Stand-ins for go, git and make put ready programs where the builds would,
// and added flags lead to loopback and shrink the load. `make test-ab` takes enough pairs for a verdict, of both suites.
func TestThePresubmitsOwnCommandComparesTwoBuildsOnOneVM(t *testing.T) {
	clustertest.RequireNode(t)
	vmtest.RequireNamespaces(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("the stock presubmits are for amd64")
	}
	pairs := cmp.Or(os.Getenv("PROWGRID_AB_PAIRS"), "1")
	programs := filepath.Dir(clustertest.Prowgrid(t))
	for suite, smaller := range map[string]string{
		contract.WatchLoad:   "--watchers=20 --objects=5 --rate=5 --duration=2s",
		contract.NodeDensity: "--pods-per-node=2 --hold=0s --startup-limit=5m",
	} {
		if pairs == "1" && suite != contract.WatchLoad {
			continue
		}
		t.Run(suite, func(t *testing.T) { runPresubmit(t, programs, suite, pairs, smaller) })
	}
}

func runPresubmit(t *testing.T, programs, suite, pairs, smaller string) {
	script := comparingPresubmit(t, suite)
	flag := func(name string) string {
		return regexp.MustCompile(`--` + name + `=(\S+)`).FindStringSubmatch(script)[1]
	}
	here, err := parts.Find(parts.Need{Version: parts.DefaultVersion, Runtime: "containerd"})
	must(t, err)
	runtimePrograms := map[string]string{}
	for _, file := range here.Programs {
		runtimePrograms[filepath.Base(file)] = file
	}
	for _, name := range parts.CNIPlugins {
		runtimePrograms[name] = filepath.Join(here.CNIDir, name)
	}
	mirror := vmtest.StartMirror(t)
	// The deployer checks that the node runs the version that it was asked for, so ask for the one that is here.
	said, err := exec.Command(runtimePrograms["containerd"], "--version").Output()
	must(t, err)
	version := "v" + regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(said))
	mirror.AddContainerd(version, "amd64", runtimePrograms)
	images := &cloudtest.Cloud{GCE: []cloudtest.GCEImage{{Project: flag("image-project"), Name: flag("image")}}}
	cloud := (&vmtest.Cloud{Boot: vmtest.InNamespaces, Images: images}).Start(t)

	dir := t.TempDir()
	kubernetes := shellword.Quote(filepath.Dir(here.Programs["kubectl"]))
	for name, body := range map[string]string{
		"go":   "",
		"git":  `mkdir "$4"`,
		"make": `built=$2/_output/local/bin/linux; mkdir -p "$built" && ln -s ` + kubernetes + ` "$built/amd64"`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755))
	}
	toLoopback := append(cloud.Flags("gce"), "--download-mirror="+mirror.URL, "--prowgrid-bin-dir="+clustertest.Bin(t))
	script = strings.NewReplacer(
		"/tmp/base", filepath.Join(dir, "base"),
		"--runtime-version="+flag("runtime-version"), "--runtime-version="+version,
		"prowgrid ab", "prowgrid ab --pairs="+pairs,
		"--test=", shellword.Join(toLoopback)+" --test=",
	).Replace(strings.TrimSpace(script)) + " " + smaller

	job := exec.CommandContext(t.Context(), "bash", "-c", script)
	job.Dir = dir
	job.Env = slices.Concat(cloud.Env(), []string{
		"HOME=" + dir, "PROWGRID_STATE_DIR=" + dir + "/state", "ARTIFACTS=" + dir + "/artifacts", "PULL_BASE_SHA=0",
		"PATH=" + strings.Join([]string{dir, programs, clustertest.Bin(t), os.Getenv("PATH")}, ":"),
	})
	output, err := job.CombinedOutput()
	t.Logf("%s", output)
	// One time in twenty, like builds are called different.
	if (err != nil) != strings.Contains(string(output), "B is worse: ") {
		t.Fatalf("it must fail only on worse: %v", err)
	}
	junit, err := os.ReadFile(dir + "/artifacts/junit_ab.xml")
	must(t, err)
	if !strings.Contains(string(junit), "_p50_ms *") {
		t.Errorf("the table is not in:\n%s", junit)
	}
	if len(cloud.Made()) != 1 || len(cloud.Left()) > 0 {
		t.Errorf("made %d VMs, and left %q", len(cloud.Made()), cloud.Left())
	}
}
