package relay

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// address is a request's path, read as /api/v1 or /apis/GROUP/VERSION, then [/watch][/namespaces/NS]/RESOURCE[/NAME[/SUBRESOURCE]].
type address struct {
	// resource has its group, as in deployments.apps. It is "" for any other path.
	resource                     string
	namespace, name, subresource string
	watch                        bool
}

func readAddress(from *url.URL) address {
	parts := strings.Split(strings.Trim(from.Path, "/"), "/")
	group := ""
	switch {
	case len(parts) > 2 && parts[0] == "api":
		parts = parts[2:]
	case len(parts) > 3 && parts[0] == "apis":
		group = "." + parts[1]
		parts = parts[3:]
	default:
		return address{}
	}
	query := from.Query()
	asked := strings.ToLower(query.Get("watch"))
	a := address{watch: query.Has("watch") && asked != "false" && asked != "0"}
	if parts[0] == "watch" && len(parts) > 1 {
		a.watch = true
		parts = parts[1:]
	}
	if len(parts) > 2 && parts[0] == "namespaces" {
		a.namespace = parts[1]
		parts = parts[2:]
	}
	parts = append(parts, "", "")
	a.resource, a.name, a.subresource = parts[0]+group, parts[1], parts[2]
	return a
}

// requestKind has the verb as RBAC names it.
type requestKind struct{ verb, resource string }

var writeVerbs = map[string]string{http.MethodPost: "create", http.MethodPut: "update"}

func (a address) kind(method string) requestKind {
	verb := cmp.Or(writeVerbs[method], strings.ToLower(method))
	switch {
	case a.resource == "":
		return requestKind{verb, "(discovery and other paths)"}
	case a.watch:
		verb = "watch"
	case a.name == "" && method == http.MethodGet:
		verb = "list"
	case a.name == "" && method == http.MethodDelete:
		verb = "deletecollection"
	}
	return requestKind{verb, strings.TrimSuffix(a.resource+"/"+a.subresource, "/")}
}

// Requests counts all so far by verb and resource, the most frequent first.
func (r *Relay) Requests() []result.ClientRequests {
	r.mu.Lock()
	defer r.mu.Unlock()
	var rows []result.ClientRequests
	for kind, count := range r.requests {
		rows = append(rows, result.ClientRequests{Verb: kind.verb, Resource: kind.resource, Count: count})
	}
	slices.SortFunc(rows, func(a, b result.ClientRequests) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Verb, b.Verb))
	})
	return rows
}

// tapRead counts the run's objects in the reply to a list or a get, once the client has it.
func (r *Relay) tapRead(isList bool, response *http.Response) {
	if response.StatusCode != http.StatusOK {
		return
	}
	body := response.Body
	var reply bytes.Buffer
	response.Body = readCloser{io.TeeReader(body, &reply), sync.OnceValue(func() error {
		own, unrelated := r.markers.count(reply.Bytes())
		r.mu.Lock()
		defer r.mu.Unlock()
		r.counts.OwnRead += own
		if isList && unrelated > 0 {
			r.counts.Unrelated += unrelated
			r.counts.UnrelatedBytes += int64(reply.Len())
		}
		return body.Close()
	})}
}

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

// Markers tell the run's objects by their bytes, which works for whole objects, metadata alone and kubectl's tables alike.
type Markers struct {
	// RunID is in every one of them, and Stem comes before the number in each one's name.
	RunID, Stem string
	// UnrelatedPrefix comes before the stem in the names of those that are none of the client's business.
	UnrelatedPrefix string
}

// count gives how many different objects of each sort some bytes name.
func (m Markers) count(reply []byte) (own, unrelated int64) {
	if !bytes.Contains(reply, []byte(m.RunID)) {
		return 0, 0
	}
	ownSeen, unrelatedSeen := map[string]bool{}, map[string]bool{}
	for {
		before, after, found := bytes.Cut(reply, []byte(m.Stem))
		if !found {
			return int64(len(ownSeen)), int64(len(unrelatedSeen))
		}
		// In protobuf, no field that follows a name or a label has a digit for its tag.
		reply = bytes.TrimLeft(after, "0123456789")
		number := string(after[:len(after)-len(reply)])
		switch {
		case number == "":
		case bytes.HasSuffix(before, []byte(m.UnrelatedPrefix)):
			unrelatedSeen[number] = true
		default:
			ownSeen[number] = true
		}
	}
}
