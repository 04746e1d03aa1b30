package provider

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// What a provider can answer. Any other error means that it could not be asked.
var (
	ErrGone       = errors.New("is gone")
	ErrDeprecated = errors.New("is deprecated")
	ErrEmpty      = errors.New("has no image")
)

// A Client holds credentials, each found when first needed. It is safe for concurrent use.
type Client struct {
	google func() (*http.Client, error)
	aws    func() (aws.Config, error)
}

// NewClient makes a client whose search for credentials ends with ctx.
func NewClient(ctx context.Context) *Client {
	return &Client{
		google: sync.OnceValues(func() (*http.Client, error) { return googleClient(ctx) }),
		aws:    sync.OnceValues(func() (aws.Config, error) { return awsConfig(ctx) }),
	}
}

// refusal words a reply that is an error. status is its HTTP status, or the one that means the same.
func refusal(provider string, status int, detail string) error {
	cause := "answered with an error"
	switch status {
	case http.StatusUnauthorized:
		cause = "wants valid credentials"
	case http.StatusForbidden:
		cause = "denied access"
	case http.StatusNotFound:
		cause = "does not know the resource"
	case http.StatusTooManyRequests:
		cause = "is limiting the rate of requests"
	}
	return fmt.Errorf("%s %s (%s)", provider, cause, oneLine(detail))
}

// noReply words a failure to get any reply.
func noReply(provider string, err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("the look-up was interrupted")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer before the deadline", provider)
	}
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot reach %s: %w", provider, cause)
	}
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("no usable reply from %s: %s", provider, oneLine(err.Error()))
}

// oneLine keeps a proxy's error page from flooding the terminal.
func oneLine(text string) string {
	const longest = 300
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return string(runes)
}

// compareTimes orders RFC 3339 times, whose zones may differ. One that cannot be read is the oldest.
func compareTimes(a, b string) int {
	x, _ := time.Parse(time.RFC3339, a)
	y, _ := time.Parse(time.RFC3339, b)
	return x.Compare(y)
}
