// Package boskos leases a cloud project from Prow's pool.
package boskos

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/retry"
)

const (
	requestTimeout  = 20 * time.Second
	releasePatience = time.Minute
	replyLimit      = 1 << 20
)

// ErrLost means that Boskos no longer counts the project as this owner's.
var ErrLost = errors.New("the lease is lost")

// A Lease is one project, held under an owner's name that no other run has.
type Lease struct {
	Location string `json:"location"`
	Owner    string `json:"owner"`
	Project  string `json:"project"`
}

// Acquire waits in the pool's queue for a free project of this type.
func Acquire(ctx context.Context, location, owner, resourceType string, patience time.Duration) (*Lease, error) {
	lease := &Lease{Location: location, Owner: owner}
	query := url.Values{"type": {resourceType}, "state": {"free"}, "dest": {"busy"}, "request_id": {owner}}
	err := retry.For(ctx, patience, func() error {
		// A signal must not cut off the reply: it holds the name by which the project is returned.
		status, body, err := lease.post(context.WithoutCancel(ctx), "acquire", query)
		switch {
		case status == http.StatusNotFound:
			return fmt.Errorf("none came free within --boskos-acquire-timeout=%s: %w", patience, err)
		case status/100 == 4:
			return retry.Final(err)
		case err != nil:
			return err
		}
		var resource struct{ Name string }
		if json.Unmarshal(body, &resource) != nil || resource.Name == "" {
			return retry.Final(fmt.Errorf("the reply of %s names no project", location))
		}
		lease.Project = resource.Name
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("leasing a %s from Boskos (outside Prow, pass --gcp-project): %w", resourceType, err)
	}
	return lease, nil
}

// Renew tells Boskos that the project is still in use.
func (l *Lease) Renew(ctx context.Context) error {
	status, _, err := l.post(ctx, "update", url.Values{"name": {l.Project}, "state": {"busy"}})
	if notOurs(status) {
		return fmt.Errorf("%w: Boskos has taken back %s: %w", ErrLost, l.Project, err)
	}
	return err
}

// Release hands the project to the pool's janitor, which deletes all that is in it.
func (l *Lease) Release(ctx context.Context) error {
	err := retry.For(ctx, releasePatience, func() error {
		status, _, err := l.post(ctx, "release", url.Values{"name": {l.Project}, "dest": {"dirty"}})
		if notOurs(status) { // An earlier try did it, or the reaper has.
			return nil
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("returning %s to Boskos: %w", l.Project, err)
	}
	return nil
}

func notOurs(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusConflict || status == http.StatusNotFound
}

// post gives an error for any status but 200.
func (l *Lease) post(ctx context.Context, action string, query url.Values) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	query.Set("owner", l.Owner)
	address := strings.TrimSuffix(l.Location, "/") + "/" + action + "?" + query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return 0, nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer reply.Body.Close()
	body, err = io.ReadAll(io.LimitReader(reply.Body, replyLimit))
	if err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s said %s: %s", l.Location, reply.Status, bytes.TrimSpace(body))
	}
	return reply.StatusCode, body, err
}
