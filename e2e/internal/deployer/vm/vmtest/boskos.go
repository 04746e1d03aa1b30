//go:build linux

package vmtest

import (
	"fmt"
	"net/http"
)

// LeasedProject is the one project in Boskos's pool. OwnProject needs no lease.
const (
	LeasedProject = "e2e-boskos-001"
	OwnProject    = "my-project"
)

type lease struct {
	owner string
	// dirty is true once the project has been returned for cleaning.
	dirty    bool
	renewals int
}

// Renewals counts the times that the lease was renewed.
func (c *Cloud) Renewals() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lease.renewals
}

// Reap takes the project back, as Boskos does after 30 minutes of silence.
func (c *Cloud) Reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lease = lease{dirty: true}
}

// routeBoskos answers with the statuses of Boskos's handlers/handlers.go.
func (c *Cloud) routeBoskos(mux *http.ServeMux) {
	c.route(mux, "POST /acquire", func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.FormValue("owner") == "" || r.FormValue("state") != "free" || r.FormValue("dest") != "busy":
			http.Error(w, "Bad request", http.StatusBadRequest)
		case r.FormValue("type") != "gce-project":
			http.Error(w, fmt.Sprintf("Acquire failed: resource type %q does not exist", r.FormValue("type")), http.StatusNotFound)
		case c.Faults.BusyPool > 0 || c.lease != lease{}:
			c.Faults.BusyPool--
			http.Error(w, "Acquire failed: no available resource gce-project, try again later.", http.StatusNotFound)
		default:
			c.lease.owner = r.FormValue("owner")
			resource := map[string]string{"type": "gce-project", "name": LeasedProject, "state": "busy", "owner": c.lease.owner}
			writeJSON(w, http.StatusOK, resource)
		}
		return false
	})
	c.route(mux, "POST /update", c.forOwner("state", "busy", func() { c.lease.renewals++ }))
	c.route(mux, "POST /release", c.forOwner("dest", "dirty", func() {
		c.lease.owner = ""
		c.lease.dirty = true
	}))
}

func (c *Cloud) forOwner(parameter, wanted string, do func()) handler {
	return func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.FormValue("owner") == "" || r.FormValue(parameter) != wanted:
			http.Error(w, "Bad request", http.StatusBadRequest)
		case r.FormValue("name") != LeasedProject:
			http.Error(w, "no such resource", http.StatusNotFound)
		case r.FormValue("owner") != c.lease.owner:
			http.Error(w, "owner mismatch", http.StatusUnauthorized)
		default:
			do()
		}
		return false
	}
}
