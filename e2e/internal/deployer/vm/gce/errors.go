package gce

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
)

const (
	noQuota    = "no quota: free some, ask for more, or choose a smaller --machine-type or --disk-gb"
	noCapacity = "no capacity: try later, or choose another --gcp-zone or --machine-type"
)

// advice is keyed by a reply's reason, or by the code of an operation's error.
var advice = map[string]string{
	"quotaExceeded":                             noQuota,
	"QUOTA_EXCEEDED":                            noQuota,
	"ZONE_RESOURCE_POOL_EXHAUSTED":              noCapacity,
	"ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS": noCapacity,
}

func reason(reply *googleapi.Error) string {
	if reply == nil || len(reply.Errors) == 0 {
		return ""
	}
	return reply.Errors[0].Reason
}

// refused is true of a reply that asking again would not change. The rate limit comes as a 403.
func refused(err error) bool {
	reply, replied := errors.AsType[*googleapi.Error](err)
	if !replied || reason(reply) == "rateLimitExceeded" {
		return false
	}
	return reply.Code < http.StatusInternalServerError && reply.Code != http.StatusTooManyRequests
}

func explain(err error) error {
	reply, replied := errors.AsType[*googleapi.Error](err)
	if !replied {
		return fmt.Errorf("asking Compute Engine: %w", err)
	}
	return describeFailure(cmp.Or(reason(reply), http.StatusText(reply.Code)), cmp.Or(reply.Message, reply.Body))
}

func failureOf(operation *compute.Operation) error {
	if operation.Error == nil {
		return nil
	}
	failures := []error{fmt.Errorf("the operation %s failed", operation.Name)}
	for _, failure := range operation.Error.Errors {
		failures = append(failures, describeFailure(failure.Code, failure.Message))
	}
	return errors.Join(failures...)
}

func describeFailure(code, message string) error {
	return fmt.Errorf("%s (Compute Engine said %s: %s)", cmp.Or(advice[code], "refused"), code, strings.TrimSpace(message))
}
