package density

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// A webhook holds each create for a known time, so the server's figure must lie between that and the tester's own timing.
// etcd's size is read again from its file.
func TestRealControlPlaneFiguresAgreeWithOtherReadings(t *testing.T) {
	t.Parallel()
	const secrets, heldMs = 50, 420
	cluster := clustertest.ControlPlane(t)
	holdSecrets(t, cluster, heldMs*time.Millisecond)

	o := runManifest(t, cluster, "apiVersion: v1\nkind: Secret\nmetadata: {name: s{{.Iteration}}}\nstringData: {a: {{repeat 200000 `x`}} }\n",
		fmt.Sprint("--iterations=", secrets), "--rate=10", "--hold=2s",
		`--metric=posts=apiserver:apiserver_request_total{resource="secrets",verb="POST"}`)
	o.passes()
	o.has("posts", secrets)
	o.lacks("throttled_requests", "exempts this user")
	o.value("etcd_request_p99_ms")
	o.value(result.ForeignCPUFigure)

	i := slices.IndexFunc(o.APICalls, func(call result.APICall) bool { return call.Verb == "POST" && call.Resource == "secrets" })
	if i < 0 {
		t.Fatalf("the calls are %+v", o.APICalls)
	}
	overall, _ := o.Figure("api_call_p99_ms")
	call, timed := o.APICalls[i], o.value("secret_ready_p99_ms")
	t.Logf("POST secrets: %.0f ms by the server and %.0f by the tester; all calls %s", call.P99Ms, timed, overall.Coarseness())
	if call.Count != secrets || call.AtLeastMs > timed || *call.AtMostMs < heldMs || *overall.AtMost < heldMs {
		t.Errorf("got %+v", call)
	}
	reported, inFile := o.value("etcd_size_mib"), etcdMiB(t, cluster)
	t.Logf("etcd holds %.2f MiB by the server and %.2f by its file", reported, inFile)
	if math.Abs(reported/inFile-1) > 0.15 {
		t.Error("those differ by more than the clean-up can explain")
	}
}

func holdSecrets(t *testing.T, cluster *clustertest.Cluster, hold time.Duration) {
	var called atomic.Bool
	hook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		_ = json.NewDecoder(r.Body).Decode(&review)
		called.Store(true)
		time.Sleep(hold)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": true}}`,
			review.Request.UID)
	}))
	t.Cleanup(hook.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw}))
	kubectl(t, cluster, strings.NewReplacer("URL", hook.URL, "AUTHORITY", authority).Replace(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: slow}
webhooks:
  - name: slow.example.com
    clientConfig: {url: "URL", caBundle: AUTHORITY}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE]}]
    admissionReviewVersions: [v1]
    sideEffects: None
`), "create -f -")
	for !called.Load() {
		kubectl(t, cluster, "", "create secret generic probe --dry-run=server")
	}
}

// etcdMiB opens a copy, since etcd holds a lock on the file. The file itself is longer than what is in use.
func etcdMiB(t *testing.T, cluster *clustertest.Cluster) float64 {
	content, err := os.ReadFile(filepath.Join(filepath.Dir(cluster.Kubeconfig), "etcd", "member", "snap", "db"))
	if err != nil {
		t.Fatal(err)
	}
	database, err := bbolt.Open(file(t, string(content)), 0o600, &bbolt.Options{ReadOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	reading, err := database.Begin(false)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reading.Rollback() }()
	return float64(reading.Size()) / (1 << 20)
}
