package relay

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func TestWatchesAreDescribed(t *testing.T) {
	for address, want := range map[string]result.ClientWatch{
		"/api/v1/configmaps":                {},
		"/api/v1/configmaps?watch=false":    {},
		"/version?watch=true":               {},
		"/api/v1/configmaps?watch=true":     {Resource: "configmaps", Scope: ClusterWide},
		"/api/v1/namespaces?watch=1":        {Resource: "namespaces", Scope: ClusterWide},
		"/api/v1/watch/namespaces/a/pods/b": {Resource: "pods", Scope: OneNamespace, Namespace: "a", FieldSelector: "metadata.name=b"},
		"/apis/apps/v1/namespaces/a/deployments?watch=true&labelSelector=b": {
			Resource: "deployments.apps", Scope: OneNamespace, Namespace: "a", LabelSelector: "b",
		},
		"/api/v1/pods?watch=true&fieldSelector=metadata.namespace%3Da": {
			Resource: "pods", Scope: OneNamespace, Namespace: "a", FieldSelector: "metadata.namespace=a",
		},
	} {
		parsed, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := describeWatch(parsed); got != want {
			t.Errorf("%s: got %+v, want %+v", address, got, want)
		}
	}
}

func TestOnlyTheHolderOfTheKubeconfigIsServed(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(r.Header.Get("Authorization")))
	}))
	defer upstream.Close()
	relay, err := Start(&rest.Config{Host: upstream.URL, BearerToken: "testers"}, Markers{})
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Close()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	if err := relay.WriteKubeconfig(file, "a"); err != nil {
		t.Fatal(err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", file)
	if err != nil {
		t.Fatal(err)
	}
	for want, config := range map[string]*rest.Config{"Bearer testers": config, "use the token": rest.AnonymousClientConfig(config)} {
		client, err := rest.HTTPClientFor(config)
		if err != nil {
			t.Fatal(err)
		}
		response, err := client.Get(config.Host + "/version")
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil || !strings.HasPrefix(string(body), want) {
			t.Errorf("got %q and %v, want %q", body, err, want)
		}
	}
	if requests := relay.Counts().Requests; requests != 1 {
		t.Errorf("%d requests were counted", requests)
	}
}

func TestTheRunsObjectsAreCountedOnceEach(t *testing.T) {
	markers := Markers{RunID: "r1", Stem: "object-", UnrelatedPrefix: "unrelated-r1-"}
	const list = "r1 object-1 object-1 unrelated-r1-object-1 unrelated-r1-object-12 unrelated-r1-object-12 object-3 object-x"
	if own, unrelated := markers.count([]byte(list)); own != 2 || unrelated != 2 {
		t.Errorf("got %d and %d", own, unrelated)
	}
	if own, _ := markers.count([]byte("another run's object-1")); own != 0 {
		t.Errorf("got %d", own)
	}
}
