// Package retry tries requests again after errors that may pass, and counts them.
// It sits in the HTTP transport and takes its policy from the request's context, so that no step of a run can forget it.
package retry

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

const (
	defaultPatience = time.Minute
	shortestWait    = 100 * time.Millisecond
	longestWait     = 2 * time.Second
)

// Counts is what the requests of one run have met.
type Counts struct {
	// Retried counts the attempts after a request's first.
	Retried atomic.Int64
	// Throttled counts replies of 429.
	Throttled atomic.Int64
}

type policy struct {
	counts   *Counts
	patience time.Duration
	isLoad   bool
}

type policyKey struct{}

func policyOf(ctx context.Context) policy {
	p, _ := ctx.Value(policyKey{}).(policy)
	return p
}

// Counted turns retries on for the requests made with the returned context.
func Counted(ctx context.Context, counts *Counts) context.Context {
	return context.WithValue(ctx, policyKey{}, policy{counts: counts, patience: defaultPatience})
}

// Within limits how long a request is tried for. With 0 it is tried once.
func Within(ctx context.Context, patience time.Duration) context.Context {
	p := policyOf(ctx)
	p.patience = patience
	return context.WithValue(ctx, policyKey{}, p)
}

// AsLoad marks requests whose failure is a finding. They are tried again only if the server never took them up.
func AsLoad(ctx context.Context) context.Context {
	p := policyOf(ctx)
	p.isLoad = true
	return context.WithValue(ctx, policyKey{}, p)
}

// Transport applies each request's policy. Put it outside authentication, so that a new attempt can carry a new token.
type Transport struct{ Next http.RoundTripper }

// RoundTrip returns the last attempt's reply.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	p := policyOf(ctx)
	if p.counts == nil {
		return t.Next.RoundTrip(request)
	}
	giveUp := time.Now().Add(p.patience)
	deadline, bounded := ctx.Deadline()
	if bounded && deadline.Before(giveUp) {
		giveUp = deadline
	}
	for backoff := shortestWait; ; backoff = min(2*backoff, longestWait) {
		response, err := t.Next.RoundTrip(request)
		if err == nil && response.StatusCode == http.StatusTooManyRequests {
			p.counts.Throttled.Add(1)
		}
		wait := max(backoff, askedWait(response))
		if !p.mayPass(request, response, err) || time.Until(giveUp) < wait+shortestWait {
			return response, err
		}
		again, ok := rewound(request)
		if !ok {
			return response, err
		}
		if response != nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
		if err := measure.Sleep(ctx, wait); err != nil {
			return nil, err
		}
		p.counts.Retried.Add(1)
		request = again
	}
}

func (p policy) mayPass(request *http.Request, response *http.Response, err error) bool {
	if err != nil {
		broke := utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) ||
			utilnet.IsTimeout(err)
		return utilnet.IsConnectionRefused(err) || broke && !p.isLoad
	}
	switch response.StatusCode {
	case http.StatusUnauthorized:
		// A server that is being replaced answers this for a moment.
		return true
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return !p.isLoad
	case http.StatusConflict, http.StatusForbidden:
		return request.Method != http.MethodGet && admissionWasBehind.Match(peek(response))
	}
	return false
}

// admissionWasBehind matches the refusals that a write gets because something else in its namespace has not caught up:
// a quota that others are updating (kubernetes#67761) or that is not counted yet, or the default service account.
var admissionWasBehind = regexp.MustCompile(
	`cannot be fulfilled on \w*resourcequotas|status unknown for quota|looking up service account \S+/default:`)

// peek gives the start of a reply, and leaves it to be read again. The message is plain text in JSON and in protobuf.
func peek(response *http.Response) []byte {
	const enough = 4096
	body := bufio.NewReaderSize(response.Body, enough)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	start, _ := body.Peek(enough)
	return start
}

func askedWait(response *http.Response) time.Duration {
	if response == nil {
		return 0
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second
}

// rewound is the request with its body unread, if that can be had.
func rewound(request *http.Request) (*http.Request, bool) {
	again := request.Clone(request.Context())
	if request.Body == nil || request.Body == http.NoBody {
		return again, true
	}
	if request.GetBody == nil {
		return nil, false
	}
	var err error
	again.Body, err = request.GetBody()
	return again, err == nil
}

// WrappedRoundTripper lets client-go reach the connections.
func (t Transport) WrappedRoundTripper() http.RoundTripper { return t.Next }
