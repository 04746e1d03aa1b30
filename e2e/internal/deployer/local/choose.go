//go:build linux

package local

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// clearAbandoned removes what killed deployers and dead clusters have left, and gives the clusters that remain.
func (d *localDeployer) clearAbandoned(ctx context.Context) (remaining []*record, err error) {
	records, err := d.store.list(func(err error) { d.say("warning: %v", err) })
	for _, r := range records {
		if !r.abandoned() {
			remaining = append(remaining, r)
			continue
		}
		if r.dir.Kept() {
			d.say("the cluster of run %q had died: %v", r.RunID, r.dir.Failure())
		}
		d.say("clearing what run %q left", r.RunID)
		err = errors.Join(err, d.store.remove(ctx, r))
	}
	return remaining, err
}

// choose finds the cluster that a call without --up means, or nil. Unless --run-id is given, each call has a new ID,
// so it is the one that was left up from the same --rundir.
func choose(records []*record, run deployer.Run) (*record, error) {
	var matches []*record
	for _, r := range records {
		switch {
		case r.RunID == run.ID && r.Home == run.Home:
			return r, nil
		case !r.dir.Kept():
		case run.IDGiven && r.RunID == run.ID, !run.IDGiven && r.Home == run.Home:
			matches = append(matches, r)
		}
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%d clusters could be meant%s", len(matches), others(matches))
}

// others lists clusters by the flags that choose them.
func others(records []*record) string {
	var list strings.Builder
	for _, r := range records {
		if r.dir.Kept() {
			fmt.Fprintf(&list, "\n  --run-id=%s --rundir=%s", shellword.Quote(r.RunID), shellword.Quote(r.Home))
		}
	}
	if list.Len() == 0 {
		return ""
	}
	return "; to choose one that is up, pass:" + list.String()
}
