package rehearse

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func TestAPodThatWasRefusedIsNotWaitedFor(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer server.Close()
	core, err := newClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	r := &podRun{core: core, namespace: "default", pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "job"}}}
	end, _ := r.run(t.Context(), nil)
	if err := r.remove(t.Context(), 1); err != nil || !strings.Contains(end.reason, "can not be created") {
		t.Errorf("it ended with %q, and then %v", end.reason, err)
	}
}
