package prow

import (
	"cmp"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/config"
	"sigs.k8s.io/prow/pkg/pjutil"
	"sigs.k8s.io/prow/pkg/pod-utils/decorate"
	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator/internal/check/podcheck"
)

// startedVariable names a file that the test makes once it runs inside a cluster's life.
const startedVariable = "PROWGRID_TEST_STARTED"

// TestPodCheckAgreesWithAnAPIServer has the local deployer start a control plane, and run this same test against it.
func TestPodCheckAgreesWithAnAPIServer(t *testing.T) {
	if started := os.Getenv(startedVariable); started != "" {
		if err := os.WriteFile(started, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		compareWithServer(t)
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("no local cluster: it needs Linux")
	}
	dir := t.TempDir()
	started := filepath.Join(dir, "started")
	cmd := exec.Command(localDeployer(t), "--up", "--down", "--control-plane-only", "--artifacts="+dir, "--rundir="+dir,
		// These plugins look for objects, which only the real cluster has.
		"--apiserver-flag=disable-admission-plugins=ServiceAccount,Priority,RuntimeClass",
		"--pre-test-cmd="+os.Args[0]+",-test.v,-test.run=^"+t.Name())
	cmd.Env = append(os.Environ(), startedVariable+"="+started)
	out, err := cmd.CombinedOutput()
	_, notStarted := os.Stat(started)
	switch {
	case notStarted != nil && os.Getenv("PROWGRID_REQUIRE_CLUSTER") != "1":
		t.Skipf("no local cluster: %v\n%s", err, out)
	case notStarted != nil || err != nil:
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
}

func localDeployer(t *testing.T) string {
	dir := os.Getenv("PROWGRID_BIN")
	if dir == "" {
		dir = t.TempDir()
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+"/", "github.com/prowgrid/prowgrid/cmd/kubetest2-local")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", build, err, out)
		}
	}
	return filepath.Join(dir, "kubetest2-local")
}

func compareWithServer(t *testing.T) {
	const cases = 2000
	settings, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		t.Fatal(err)
	}
	settings.QPS = -1
	settings.WarningHandler = rest.NoWarnings{}
	pods := coreclient.NewForConfigOrDie(settings).Pods("kube-system")
	content, err := os.ReadFile("testdata/pod-parts.txt")
	if err != nil {
		t.Fatal(err)
	}
	parts := strings.Split(strings.TrimSpace(string(content)), "\n")[1:]
	random := rand.New(rand.NewPCG(1, 1))
	refused := 0
	for n := range cases {
		chosen := []string{choose(random, parts[n%len(parts)])}
		if other := random.IntN(3 * len(parts)); other < len(parts) && other != n%len(parts) {
			chosen = append(chosen, choose(random, parts[other]))
		}
		pod := podWith(t, chosen, n%7 != 0)
		// As the ServiceAccount plugin would.
		pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, "default")
		_, err := pods.Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && !apierrors.IsInvalid(err) {
			t.Fatalf("%q: %v", chosen, err)
		}
		if ours := podcheck.Refusals(pod); (len(ours) > 0) != (err != nil) {
			t.Errorf("%q:\nthe server says %v\nthe check says %v", chosen, err, ours)
		}
		if err != nil {
			refused++
		}
	}
	t.Logf("the server refused %d of %d pods", refused, cases)
	if refused < cases/5 || refused > cases*4/5 {
		t.Error("the pods are too one-sided to show much")
	}
}

var choice = regexp.MustCompile(`<[^<>]*>`)

func choose(random *rand.Rand, part string) string {
	return choice.ReplaceAllStringFunc(part, func(written string) string {
		options := strings.Split(strings.Trim(written, "<>"), "|")
		return options[random.IntN(len(options))]
	})
}

// podWith has Prow make the pod of a presubmit with these parts.
func podWith(t *testing.T, parts []string, decorated bool) *corev1.Pod {
	const decoration = `{timeout: 1h, grace_period: 1m, gcs_configuration: {bucket: b, path_strategy: explicit},
  utility_images: {clonerefs: a, initupload: a, entrypoint: a, sidecar: a}}`
	base := &config.JobBase{Name: "a", Spec: &corev1.PodSpec{
		Containers: []corev1.Container{{Image: "a", Command: []string{"a"}}},
		Volumes:    []corev1.Volume{{Name: "data"}},
	}}
	var err error
	if decorated {
		err = yaml.UnmarshalStrict([]byte(decoration), &base.DecorationConfig)
	}
	for _, part := range parts {
		if ofPod, found := strings.CutPrefix(part, "pod "); found {
			err = cmp.Or(err, yaml.UnmarshalStrict([]byte("{"+ofPod+"}"), base.Spec))
		} else {
			err = cmp.Or(err, yaml.UnmarshalStrict([]byte("{"+part+"}"), &base.Spec.Containers[0]))
		}
	}
	run := prowapi.ProwJob{Spec: pjutil.PresubmitSpec(config.Presubmit{JobBase: *base}, refsOf("o/r"))}
	pod, podErr := decorate.ProwJobToPod(asAnyRun(run))
	if err := cmp.Or(err, podErr); err != nil {
		t.Fatalf("%q: %v", parts, err)
	}
	return pod
}
