package cloudtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const token = "fake"

// A GCEImage belongs to a project, and perhaps to a family.
type GCEImage struct {
	Project, Family, Name string
	Created               time.Time
	// State is DEPRECATED, OBSOLETE or "".
	State string
}

type gceImageReply struct {
	Kind              string            `json:"kind"`
	Name              string            `json:"name"`
	Family            string            `json:"family"`
	Status            string            `json:"status"`
	CreationTimestamp time.Time         `json:"creationTimestamp"`
	Deprecated        map[string]string `json:"deprecated,omitempty"`
}

func (i GCEImage) reply() gceImageReply {
	reply := gceImageReply{Kind: "compute#image", Name: i.Name, Family: i.Family, Status: "READY", CreationTimestamp: i.Created}
	if i.State != "" {
		reply.Deprecated = map[string]string{"state": i.State}
	}
	return reply
}

func gceError(w http.ResponseWriter, status int, message string) {
	type body struct {
		Code    int                 `json:"code"`
		Message string              `json:"message"`
		Errors  []map[string]string `json:"errors"`
	}
	reason := map[int]string{401: "authError", 403: "forbidden", 404: "notFound", 429: "rateLimitExceeded"}[status]
	detail := map[string]string{"message": message, "domain": "global", "reason": cmp.Or(reason, "backendError")}
	writeJSON(w, status, map[string]body{"error": {status, message, []map[string]string{detail}}})
}

func (c *Cloud) gce(serve func(http.ResponseWriter, *http.Request, []GCEImage)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		project := r.PathValue("project")
		images := slices.DeleteFunc(slices.Clone(c.GCE), func(i GCEImage) bool { return i.Project != project })
		switch status := c.refusal(); {
		case status != 0:
			gceError(w, status, http.StatusText(status))
		case r.Header.Get("Authorization") != "Bearer "+token:
			gceError(w, http.StatusUnauthorized, "Request had invalid authentication credentials.")
		case len(images) == 0:
			gceError(w, http.StatusNotFound, fmt.Sprintf("The resource 'projects/%s' was not found", project))
		default:
			serve(w, r, images)
		}
	}
}

func (*Cloud) getImage(w http.ResponseWriter, r *http.Request, images []GCEImage) {
	images = slices.DeleteFunc(images, func(i GCEImage) bool {
		if family := r.PathValue("family"); family != "" {
			return i.Family != family || i.State != ""
		}
		return i.Name != r.PathValue("name")
	})
	if len(images) == 0 {
		gceError(w, http.StatusNotFound, fmt.Sprintf("The resource '%s' was not found", r.URL.Path[len("/compute/v1/"):]))
		return
	}
	writeJSON(w, http.StatusOK, slices.MaxFunc(images, func(a, b GCEImage) int { return a.Created.Compare(b.Created) }).reply())
}

func (*Cloud) listImages(w http.ResponseWriter, r *http.Request, images []GCEImage) {
	var reply struct {
		Items         []gceImageReply `json:"items,omitempty"`
		NextPageToken string          `json:"nextPageToken,omitempty"`
	}
	for _, image := range images {
		if filter := r.FormValue("filter"); filter == "" || filter == fmt.Sprintf("family = %q", image.Family) {
			reply.Items = append(reply.Items, image.reply())
		}
	}
	reply.Items, reply.NextPageToken = page(reply.Items, r.FormValue("pageToken"))
	writeJSON(w, http.StatusOK, reply)
}
