//go:build linux

package cluster

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/component"
)

// serveControl takes the requests of LoadImage and ControlEtcd.
func (s *supervisor) serveControl(ctx context.Context) error {
	err := s.serve(s.dir.controlSocket(), routes{
		"/images": func(r *http.Request) error { return s.receiveImages(r.Context(), r.Body) },
	})
	if err != nil || s.Node != firstNode {
		return err
	}
	return s.serve(s.dir.Path(component.EtcdHookSocket), routes{
		"/stop": func(*http.Request) error {
			s.stopEtcd()
			return nil
		},
		"/start": func(*http.Request) error {
			// Not the request's context: etcd must not be left half started.
			ctx, cancel := context.WithTimeout(ctx, s.Timeout)
			defer cancel()
			return s.startEtcd(ctx)
		},
	})
}

type routes map[string]func(*http.Request) error

func (s *supervisor) serve(socket string, routes routes) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	for path, do := range routes {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			if err := do(r); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	go func() { s.abort(http.Serve(listener, mux)) }()
	// The private folder guards it. A pod that is handed it may run as any user.
	return os.Chmod(socket, 0o666)
}

// ControlEtcd has a running cluster "stop" or "start" its etcd, and returns when that is done.
func ControlEtcd(ctx context.Context, dir Dir, verb string) error {
	if !dir.has(component.EtcdHookSocket) {
		return fmt.Errorf("no cluster is up in %s", dir)
	}
	return request(ctx, overSocket(dir.Path(component.EtcdHookSocket)), http.MethodPost, "http://supervisor/"+verb, nil)
}

func overSocket(path string) *http.Client {
	return &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		},
	}}
}

// request fails unless the answer is 200.
func request(ctx context.Context, client *http.Client, method, address string, content io.Reader) error {
	req, err := http.NewRequestWithContext(ctx, method, address, content)
	if err != nil {
		return err
	}
	response, err := client.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	var complaints strings.Builder
	for line := range strings.Lines(string(body)) {
		// A health page lists the checks that pass too.
		if !strings.HasPrefix(line, "[+]") {
			complaints.WriteString(line)
		}
	}
	return fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(complaints.String()))
}
