package watchload

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/relay"
	"github.com/prowgrid/prowgrid/internal/contract"
)

func TestOnlyAClientThatNeverGoesQuietIsNamed(t *testing.T) {
	const warning = "the client never went quiet in 2s, so client_requests_caused is rough; its commonest request is list configmaps"
	for name, pollsEvery := range map[string]time.Duration{"restless": 20 * time.Millisecond, "quiet": time.Hour} {
		t.Run(name, func(t *testing.T) {
			warnings := warningsOfPoller(t, pollsEvery)
			if slices.Contains(warnings, warning) != (name == "restless") {
				t.Errorf("the warnings are %q", warnings)
			}
		})
	}
}

// warningsOfPoller waits for a client that lists ConfigMaps at once and then at intervals, from a server that has none.
func warningsOfPoller(t *testing.T, every time.Duration) []string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	through, err := relay.Start(&rest.Config{Host: server.URL}, relay.Markers{RunID: "id", Stem: "object-"})
	if err != nil {
		t.Fatal(err)
	}
	defer through.Close()
	dir := t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := through.WriteKubeconfig(kubeconfig, "default"); err != nil {
		t.Fatal(err)
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.QPS = -1
	configMaps := corev1client.NewForConfigOrDie(config).ConfigMaps("default")
	poll := func(ctx context.Context) { _, _ = configMaps.List(ctx, metav1.ListOptions{}) } // The relay counts it whatever comes back.

	var output strings.Builder
	status := tester.Main(tester.Suite{
		Name:     contract.WatchLoad,
		Flags:    pflag.NewFlagSet("", pflag.ContinueOnError),
		Timeout:  time.Minute,
		Needs:    func() suite.Needs { return suite.Needs{} },
		Access:   func() tester.Access { return tester.Access{} },
		Gate:     func() []string { return nil },
		Validate: func(time.Duration) error { return nil },
		Run: func(ctx context.Context, session *tester.Session) error {
			ctx, stop := context.WithCancel(ctx)
			defer stop()
			poll(ctx)
			go wait.UntilWithContext(ctx, poll, every)
			s := clientScenario{unrelatedLoad: unrelatedLoad{run: &run{session: session}}, relay: through}
			return s.awaitQuiet(ctx, 2*quietSpan)
		},
	}, []string{"--kubeconfig=" + kubeconfig, "--artifacts=" + dir}, &output, &output)
	written, err := result.Read(filepath.Join(dir, contract.ResultFile(contract.WatchLoad)))
	if status != 0 || err != nil {
		t.Fatalf("status %d, %v:\n%s", status, err, &output)
	}
	return written.Warnings
}
