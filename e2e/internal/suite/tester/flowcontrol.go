package tester

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

// QueuedFigure is the time that requests waited in the API server's flow control.
const QueuedFigure = "queued_seconds"

const throttledFigure = "throttled_requests"

// notableQueueing is how many seconds of waiting are worth naming beside a failure.
const notableQueueing = 1

// isExempt tells whether flow control lets all of the client's requests by. Each reply names the level that its request was given.
func (c *Client) isExempt(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(retry.Within(ctx, 0), firstContactPatience)
	defer cancel()
	for _, version := range []string{"v1", "v1beta3", "v1beta2"} {
		address := c.Core.Get().AbsPath("/apis", "flowcontrol.apiserver.k8s.io", version, "prioritylevelconfigurations", "exempt").URL()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return false
		}
		reply, err := c.HTTP.Do(request)
		if err != nil {
			return false
		}
		var exempt metav1.PartialObjectMetadata
		// A refusal has no UID.
		_ = json.NewDecoder(reply.Body).Decode(&exempt)
		_ = reply.Body.Close()
		if reply.StatusCode != http.StatusNotFound {
			given := reply.Header.Get("X-Kubernetes-PF-PriorityLevel-UID")
			return given != "" && given == string(exempt.UID)
		}
	}
	return false
}

func (s *Session) recordRequests(run *result.Result) {
	if s.Client == nil {
		return
	}
	count := s.requests.Throttled.Load()
	throttled := result.Measured(throttledFigure, "", result.Higher, float64(count))
	if s.exempt && count == 0 {
		throttled = result.Unmeasured(throttledFigure, "", result.Higher,
			"flow control exempts this user; --as=USER --grant loads as one that it does not")
	}
	run.SetFigures(throttled, result.Measured("retried_requests", "", result.Higher, float64(s.requests.Retried.Load())))
}

// nameFlowControl warns that requests were held back, and says so in each failure, since that may be its cause.
func (s *Session) nameFlowControl(run *result.Result) {
	throttled := s.requests.Throttled.Load()
	queued, measured := run.Value(QueuedFigure)
	if throttled == 0 && queued < notableQueueing {
		return
	}
	note := fmt.Sprintf("the API server's flow control held requests back: throttled_requests is %d", throttled)
	if measured {
		note += ", and " + QueuedFigure + " is " + result.FormatValue(queued)
	}
	s.warn(run, note)
	for i := range run.Cases {
		if run.Cases[i].Failure != "" {
			run.Cases[i].Failure += "\n" + note
		}
	}
}
