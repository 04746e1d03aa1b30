package objects

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/prowgrid/prowgrid/e2e/internal/kubeyaml"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
)

func TestReadiness(t *testing.T) {
	const (
		job        = "apiVersion: batch/v1\nkind: Job\nspec: {completions: 2}\n"
		deployment = "apiVersion: apps/v1\nkind: Deployment\nspec: {replicas: 1}\n"
		widget     = "apiVersion: example.com/v1\nkind: Widget\n"
	)
	for text, want := range map[string]readiness{
		job + "status: {startTime: now, active: 1, ready: 1}":                      {text: "in progress"},
		job + "status: {startTime: now, active: 1, ready: 1, succeeded: 1}":        {ready: true},
		job + `status: {conditions: [{type: Failed, status: "True", message: M}]}`: {text: "Failed is True: M", fatal: true, erring: true},

		deployment + `status: {conditions: [{type: ReplicaFailure, status: "True", message: quota}]}`: {text: "quota", erring: true},

		widget: {text: "no controller", unreported: true},
		widget + `status: {conditions: [{type: Ready, status: "False", reason: NoDisk}]}`: {text: "Ready is False: NoDisk"},
		widget + `status: {conditions: [{type: Ready, status: "True"}]}`:                  {ready: true},
		widget + "metadata: {generation: 2}\nstatus: {observedGeneration: 1}":             {text: "generation is 2"},
	} {
		document, err := kubeyaml.File{Text: text}.Document()
		if err != nil {
			t.Fatal(err)
		}
		object := &unstructured.Unstructured{Object: kubeyaml.Value(document).(map[string]any)}
		resource := manifest.Resource{HasStatus: true}
		resource.Group = object.GroupVersionKind().Group
		got := readinessOf(object, resource)
		if strings.Contains(got.text, want.text) {
			want.text = got.text
		}
		if got != want {
			t.Errorf("%s\ngot %+v, want %+v", text, got, want)
		}
	}
}
