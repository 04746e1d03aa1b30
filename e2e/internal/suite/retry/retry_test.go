package retry

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestWhatIsTriedAgain(t *testing.T) {
	const brokenConnection = 0
	plain := func(ctx context.Context) context.Context { return ctx }
	once := func(ctx context.Context) context.Context { return Within(ctx, 0) }
	for name, c := range map[string]struct {
		mark               func(context.Context) context.Context
		first, want        int
		retried, throttled int64
	}{
		"401":                 {plain, 401, 200, 1, 0},
		"429":                 {plain, 429, 200, 1, 1},
		"503":                 {plain, 503, 200, 1, 0},
		"a broken connection": {plain, brokenConnection, 200, 1, 0},
		"403 is final":        {plain, 403, 403, 0, 0},
		"401 to the load":     {AsLoad, 401, 200, 1, 0},
		"500 to the load":     {AsLoad, 500, 500, 0, 0},
		"429 to the load":     {AsLoad, 429, 429, 0, 1},
		"no patience":         {once, 401, 401, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var attempts atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if string(body) != "body" {
					t.Errorf("an attempt sent %q", body)
				}
				if attempts.Add(1) > 1 {
					return
				}
				if c.first == brokenConnection {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(c.first)
			}))
			defer server.Close()
			var counts Counts
			ctx := c.mark(Counted(t.Context(), &counts))
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader("body"))
			if err != nil {
				t.Fatal(err)
			}
			response, err := Transport{Next: server.Client().Transport}.RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if response.StatusCode != c.want || counts.Retried.Load() != c.retried || counts.Throttled.Load() != c.throttled {
				t.Errorf("status %d after %d retries, %d throttled", response.StatusCode, counts.Retried.Load(), counts.Throttled.Load())
			}
		})
	}
}

func TestAWriteIsTriedAgainIfAdmissionWasBehind(t *testing.T) {
	for _, c := range []struct {
		first, want int
		message     string
	}{
		{409, 200, `Operation cannot be fulfilled on resourcequotas "team": the object has been modified`},
		{403, 200, `pods "a" is forbidden: status unknown for quota: team`},
		{403, 200, `error looking up service account a/default: serviceaccount "default" not found`},
		{403, 403, `pods "a" is forbidden: exceeded quota: team`},
		{409, 409, `pods "a" already exists`},
	} {
		var attempts atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if attempts.Add(1) == 1 {
				w.WriteHeader(c.first)
			}
			_, _ = io.WriteString(w, c.message)
		}))
		defer server.Close()
		request, err := http.NewRequestWithContext(AsLoad(Counted(t.Context(), new(Counts))), http.MethodPost, server.URL, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := Transport{Next: server.Client().Transport}.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != c.want || string(body) != c.message {
			t.Errorf("%s: got %d, %q", c.message, response.StatusCode, body)
		}
	}
}
