package watchload

import (
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
)

// meddler stands between the tester and a real API server, which is next.
type meddler func(w http.ResponseWriter, r *http.Request, next *httputil.ReverseProxy)

// proxy returns a kubeconfig that reaches the cluster through meddle.
func proxy(t *testing.T, cluster *clustertest.Cluster, meddle meddler) string {
	config := cluster.RESTConfig()
	upstream, err := url.Parse(config.Host)
	if err != nil {
		t.Fatal(err)
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		meddle(w, r, &httputil.ReverseProxy{
			Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
			Transport:     transport,
			FlushInterval: -1,
			ErrorLog:      log.New(io.Discard, "", 0),
		})
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)

	path := filepath.Join(t.TempDir(), "kubeconfig")
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, CertificateAuthorityData: authority}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		CurrentContext: "proxy",
	}, path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func isWatch(r *http.Request) bool {
	return r.URL.Query().Get("watch") == "true"
}

func watchesFirstObject(r *http.Request) bool {
	return isWatch(r) && r.URL.Query().Get("fieldSelector") == "metadata.name=object-0"
}

func isWrite(r *http.Request) bool {
	return r.Method == http.MethodPut
}

func isCreate(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/configmaps")
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.ErrStatus
	status.Kind, status.APIVersion = "Status", "v1"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

func sendErrorEvent(t *testing.T, w http.ResponseWriter, failure *apierrors.StatusError) {
	status, err := runtime.Encode(protobuf.NewSerializer(nil, nil), &failure.ErrStatus)
	if err != nil {
		t.Error(err)
	}
	event, err := (&metav1.WatchEvent{Type: "ERROR", Object: runtime.RawExtension{Raw: status}}).Marshal()
	if err != nil {
		t.Error(err)
	}
	_, _ = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...))
}

// editEvents replaces each event of a watch, counted from 1, with what edit gives. The watch ends when more is false.
func editEvents(next *httputil.ReverseProxy, edit func(n int, event []byte) (out []byte, more bool)) {
	next.ModifyResponse = func(response *http.Response) error {
		events := response.Body
		edited, out := io.Pipe()
		response.Body = edited
		go func() {
			defer events.Close()
			defer out.Close()
			for n, more := 1, true; more; n++ {
				event := make([]byte, 4)
				if _, err := io.ReadFull(events, event); err != nil {
					return
				}
				event = append(event, make([]byte, binary.BigEndian.Uint32(event))...)
				if _, err := io.ReadFull(events, event[4:]); err != nil {
					return
				}
				event, more = edit(n, event)
				if _, err := out.Write(event); err != nil {
					return
				}
			}
		}()
		return nil
	}
}

// peek reads a request's body and leaves it to be read again.
func peek(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	return string(body)
}
