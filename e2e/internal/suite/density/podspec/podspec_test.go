package podspec

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const sound = `apiVersion: v1
kind: Pod
spec:
  containers:
    - name: a
      resources: &small {limits: {cpu: 1}}
    - name: b
      resources: *small
      stdin: yes
`

func read(t *testing.T, text string) (*corev1.Pod, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "pod.yaml")
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return Read(file)
}

func TestAPodIsReadAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"plain":      sound,
		"Windows":    "\uFEFF" + strings.ReplaceAll(sound, "\n", "\r\n"),
		"separators": "---\n# nothing\n---\n" + sound + "---\n",
		"merged":     strings.Replace(sound, "*small", "{<<: *small}", 1),
		"JSON":       `{"kind": "Pod", "spec": {"containers": [{"name": "a"}, {"stdin": true, "resources": {"requests": {"cpu": "2"}}}]}}`,
	} {
		pod, err := read(t, text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		if cpu := Request(&pod.Spec, corev1.ResourceCPU); cpu.Value() != 2 || !pod.Spec.Containers[1].Stdin {
			t.Errorf("%s: got %+v", name, pod.Spec)
		}
	}
}

func TestWhatIsNoPodIsRefusedWithItsLine(t *testing.T) {
	for text, says := range map[string]string{
		"":            "this is not a Pod",
		"- a\n":       "pod.yaml:1:1: this is not a Pod",
		"a: [\n":      "not valid YAML",
		"kind: Pod\n": "no containers",
		"a: &a [*a]":  "pod.yaml",
		strings.Replace(sound, "Pod", "Deployment", 1): "pod.yaml:2:1: this is not a Pod",
		sound + "      imag: x\n":                      `pod.yaml:10:7: unknown field "spec.containers[1].imag"`,
		sound + "      ports: [{containerPort: http}]": "pod.yaml:10:16: spec.containers.ports.containerPort cannot be a YAML string",
		sound + "  overhead:\n    cpu: lots\n":         "pod.yaml:11:5: quantities must match",
		sound + "  nodeName: a\n":                      "pod.yaml:10:3: remove nodeName",
		sound + "---\n" + sound:                        "pod.yaml:11:1: a second YAML document",
		sound + "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 20) + "]": "aliases written out",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestRequestIsThePeak(t *testing.T) {
	t.Parallel()
	cpu := func(amount string) corev1.ResourceRequirements {
		return corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(amount)}}
	}
	sidecar := corev1.Container{Resources: cpu("100m"), RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}
	two := []corev1.Container{{Resources: cpu("200m")}, {Resources: cpu("300m")}}
	for want, spec := range map[int64]corev1.PodSpec{
		500:  {Containers: two},
		600:  {Containers: two, InitContainers: []corev1.Container{sidecar}},
		1100: {Containers: two, InitContainers: []corev1.Container{sidecar, {Resources: cpu("1")}}},
		2050: {Containers: two, Resources: new(cpu("2")), Overhead: cpu("50m").Requests},
	} {
		if got := Request(&spec, "cpu"); got.MilliValue() != want {
			t.Errorf("got %s, want %dm", &got, want)
		}
	}
}
