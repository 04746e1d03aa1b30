package generator_test

import (
	"strings"
	"testing"
)

const podGrid = `grids:
  g:
    periodic: {every: 24h}
    job:
      name: ci-g
      decorate: true
      extra_refs: [{org: o, repo: r, base_ref: main}]
      labels: {preset-a: "true"}
      spec:
        volumes: [{name: data}]
        containers:
          - image: example.com/runner:v1
            command: [test]
            volumeMounts: [{name: data, mountPath: /data}]
            resources: {requests: {memory: 1Gi}, limits: {memory: 4Gi}}
presets:
  - labels: {preset-a: "true"}
    volumes: [{name: key, secret: {secretName: key}}]
    volumeMounts: [{name: key, mountPath: /key}]
`

func TestPodsAreCheckedAsProwMakesThem(t *testing.T) {
	for _, tc := range []struct{ from, to, want string }{
		{"memory: 1Gi", "memory: 12Gi", "grid.yaml:15:44: the API server would refuse the pod: containers.resources.requests[memory] is 12Gi"},
		{"/data", "/key", `grid.yaml:14:52: the API server would refuse the pod: containers.volumeMounts.mountPath cannot be "/key"`},
		{"name: key", "name: Key", `grid.yaml:18:22: the API server would refuse the pod: volumes.name cannot be "Key"`},
		{"{requests: {memory: 1Gi}, limits: {memory: 4Gi}}",
			"{limits: {memory: 4Gi}}\n      decoration_config: {default_memory_request: 8Gi}",
			"is 8Gi, which is above the limit of 4Gi"},
	} {
		newFixture(t, strings.ReplaceAll(podGrid, tc.from, tc.to)).refuses(tc.want, "[pod]")
	}
}

// The pods of like jobs are made once, so the last job here has two sound ones before it.
func TestAFaultInOneOfManyLikePodsIsFound(t *testing.T) {
	long := strings.Repeat("x", 100<<10)
	grid := "axes: {part: [a, b, c]}\n" + strings.NewReplacer(
		"name: ci-g", "name: ci-g-{{.part}}\n      annotations: {one: a, two: a, three: a}",
		"command: [test]", "command: [test]\n            args: ['{{.part}}']",
		"presets:", "    rules: [{where: {part: c}, job: FAULT}]\npresets:",
	).Replace(podGrid)
	for _, tc := range []struct{ fault, want string }{
		{"{spec: {containers: [{resources: {requests: {memory: 12Gi}}}]}}", "is 12Gi"},
		{"{spec: {containers: [{image: ' example.com/runner:v1'}]}}", "cannot start or end with a space"},
		{"{annotations: {one: " + long + ", two: " + long + ", three: " + long + "}}", "262144 bytes"},
	} {
		newFixture(t, strings.Replace(grid, "FAULT", tc.fault, 1)).refuses(tc.want, "ci-g-c", "[pod]")
	}
	newFixture(t, strings.NewReplacer("FAULT", "{}", "1Gi", "12Gi").Replace(grid)).refuses("in 3 jobs", "[pod]")
}

func TestAWaiverThatWaivesNothingIsAWarning(t *testing.T) {
	warnings := func(grid string) string {
		var said strings.Builder
		newFixture(t, grid).generate().Warnings.Print(&said)
		return said.String()
	}
	waived := strings.Replace(podGrid, "    job:", "    allow: {pod: a newer server takes it, testgrid: why, repo-file: why}\n    job:", 1)
	said := warnings(waived)
	if !strings.Contains(said, "4:13: warning: the check pod finds nothing to waive") || strings.Count(said, "[allow]") != 2 {
		t.Errorf("got %s", said)
	}
	needed := strings.NewReplacer("1Gi", "12Gi", "      decorate:",
		"      annotations: {testgrid-typo: a}\n      decorate:").Replace(waived)
	if said := warnings(needed); said != "" {
		t.Errorf("got %s", said)
	}
}
