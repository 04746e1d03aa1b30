package result

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/prowgrid/prowgrid/internal/contract"
)

func TestSecretsAreHiddenAndTheRestIsKept(t *testing.T) {
	for text, want := range map[string]string{
		"op --token=S3 --v=2":                      "op --token=(hidden) --v=2",
		"op --db-password S3 -A":                   "op --db-password (hidden) -A",
		`API_KEY="S3 S3" op`:                       "API_KEY=(hidden) op",
		"curl https://me:S3@host/stop":             "curl https://(hidden)@host/stop",
		"curl https://host/stop?access_token=S3":   "curl https://host/stop?access_token=(hidden)",
		"curl -H 'X: Bearer S3' host":              "curl -H 'X: Bearer (hidden)' host",
		"kubectl get secret mine -w":               "kubectl get secret mine -w",
		`{"LegacyToken":true,"NodeSwap":true}`:     `{"LegacyToken":true,"NodeSwap":true}`,
		"controller --resource=secrets --page=500": "controller --resource=secrets --page=500",
	} {
		got := WithoutSecrets(text)
		if got != want || WithoutSecrets(got) != got {
			t.Errorf("%s: got %s, and then %s", text, got, WithoutSecrets(got))
		}
	}
}

func leaky() *Result {
	run := New(contract.NodeDensity, map[string]string{"client-command": "op --token=S3CRET"})
	run.Cluster.Settings = map[string]map[string]string{"kubelet": {
		"staticPodURLHeader": `{"Authorization":["Bearer S3CRET"]}`,
		"staticPodURL":       "https://host/S3CRET",
		"--provider-id":      "S3CRET",
		"--node-labels":      "team=a,join-token=S3CRET",

		"configMapAndSecretChangeDetectionStrategy": "Cache",
	}}
	return run
}

func TestNoSecretIsWritten(t *testing.T) {
	dir := t.TempDir()
	if err := leaky().Write(dir); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(filepath.Join(dir, contract.ResultFile(contract.NodeDensity)))
	if err != nil || strings.Contains(string(written), "S3CRET") {
		t.Errorf("%v:\n%s", err, written)
	}
}

func TestNoSecretIsReadFromAResultStoredEarlier(t *testing.T) {
	stored, err := json.Marshal(leaky())
	if err != nil {
		t.Fatal(err)
	}
	run, err := Parse(stored)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]map[string]string{"kubelet": {"configMapAndSecretChangeDetectionStrategy": "Cache"}}
	if diff := cmp.Diff(want, run.Cluster.Settings); diff != "" || run.Parameters["client-command"] != "op --token=(hidden)" {
		t.Errorf("%s%v", diff, run.Parameters)
	}
}
