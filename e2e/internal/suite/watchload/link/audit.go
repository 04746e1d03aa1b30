package link

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
)

type callerKey struct{}

// caller makes one request at a time.
type caller struct{ notBefore time.Time }

// AsCaller marks the requests made with the returned context, one after another, as one caller's.
// The pool counts those that come sooner than a Retry-After to that caller allowed.
func AsCaller(ctx context.Context) context.Context {
	return context.WithValue(ctx, callerKey{}, new(caller))
}

// auditor sits below client-go's retries, so it sees every attempt. It only counts: the waiting is the client's work.
type auditor struct {
	pool *Pool
	next http.RoundTripper
}

func (a *auditor) RoundTrip(request *http.Request) (*http.Response, error) {
	// client-go cuts its wait short when the request's time is up, and then makes an attempt that is never sent.
	if request.Context().Err() != nil {
		return a.next.RoundTrip(request)
	}
	from, known := request.Context().Value(callerKey{}).(*caller)
	if known && time.Now().Before(from.notBefore) {
		a.pool.count(Traffic{RetriedEarly: 1})
	}
	response, err := a.next.RoundTrip(request)
	switch {
	case err != nil:
		if !errors.Is(request.Context().Err(), context.Canceled) {
			a.pool.count(Traffic{Unanswered: 1})
		}
		return nil, err
	case response.StatusCode == http.StatusTooManyRequests:
		a.pool.count(Traffic{Throttled: 1})
	case response.StatusCode >= http.StatusInternalServerError:
		a.pool.count(Traffic{ServerErrors: 1})
	default:
		return response, nil
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && known {
		from.notBefore = time.Now().Add(time.Duration(seconds) * time.Second)
		a.pool.count(Traffic{AskedToWait: 1})
	}
	return response, nil
}
