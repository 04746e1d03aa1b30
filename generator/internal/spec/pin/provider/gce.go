package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	googlehttp "google.golang.org/api/transport/http"

	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// GCE is an image family of a Google Cloud project.
type GCE struct {
	defaults
	Project shape.Text `json:"project" doc:"Such as cos-cloud."`
	Family  shape.Text `json:"family" doc:"Such as cos-129-lts."`
	Filter  shape.Text `json:"filter" doc:"A regular expression that the name must match."`
	Exclude shape.Text `json:"exclude" doc:"A regular expression that the name must not match."`
}

// Key implements Kind.
func (GCE) Key() string { return "gce" }

// Fields implements Kind.
func (g GCE) Fields() []Field {
	return []Field{
		{Key: "project", Text: g.Project, Required: true},
		{Key: "family", Text: g.Family, Required: true, IsFamily: true},
		{Key: "filter", Text: g.Filter, IsPattern: true},
		{Key: "exclude", Text: g.Exclude, IsPattern: true},
	}
}

// Following implements Kind.
func (g GCE) Following(family string) Kind {
	g.Family.Value = family
	return g
}

// Doubt implements Kind.
func (g GCE) Doubt(pin Pinned) Doubt {
	if parseGCEImage(pin.Image).name == g.Family.Value {
		return canMove("it is an image family", pin.Image == g.Family.Value)
	}
	return Doubt{}
}

// A gceImage is an image as a pin writes it: NAME, PROJECT/NAME, or [URL/][projects/PROJECT/]global/images/[family/]NAME.
type gceImage struct {
	// beforeProject and afterProject are the path around the project, without family/.
	beforeProject, project, afterProject string
	name                                 string
	isFamily                             bool
}

var gceProjectInPath = regexp.MustCompile(`^((?:.*/)?projects/)([^/]+)(/.*)$|^()([^/]+)(/)$`)

func parseGCEImage(text string) gceImage {
	folder, name := path.Split(text)
	image := gceImage{name: name, isFamily: path.Base(folder) == "family"}
	if image.isFamily {
		folder = strings.TrimSuffix(folder, "family/")
	}
	match := gceProjectInPath.FindStringSubmatch(folder)
	if match == nil {
		image.afterProject = folder
		return image
	}
	image.beforeProject = match[1] + match[4]
	image.project = match[2] + match[5]
	image.afterProject = match[3] + match[6]
	return image
}

// inSameForm writes another image of a project as this one is written.
func (i gceImage) inSameForm(project, name string) string {
	if i.project == "" {
		return i.afterProject + name
	}
	return i.beforeProject + project + i.afterProject + name
}

const gceName = "Compute Engine"

// The variables are gcloud's own.
const (
	gceTokenVariable    = "CLOUDSDK_AUTH_ACCESS_TOKEN"
	gceEndpointVariable = "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"
)

func googleClient(ctx context.Context) (*http.Client, error) {
	if token := os.Getenv(gceTokenVariable); token != "" {
		return oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})), nil
	}
	client, _, err := googlehttp.NewClient(ctx, option.WithScopes(compute.ComputeReadonlyScope))
	if err != nil {
		const cure = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
		return nil, fmt.Errorf("no Google Cloud credentials: %s (%s)", cure, oneLine(err.Error()))
	}
	return client, nil
}

func (c *Client) gceImages(ctx context.Context) (*compute.ImagesService, error) {
	client, err := c.google()
	if err != nil {
		return nil, err
	}
	service, err := compute.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(os.Getenv(gceEndpointVariable)))
	if err != nil {
		return nil, err
	}
	return service.Images, nil
}

// Newest implements Kind. A pin that is a path stays one, and names the source's project.
func (g GCE) Newest(ctx context.Context, c *Client, pin Pinned) (string, error) {
	images, err := c.gceImages(ctx)
	if err != nil {
		return "", err
	}
	var newest *compute.Image
	if g.Filter.Value == "" && g.Exclude.Value == "" {
		newest, err = retryGCE(ctx, images.GetFromFamily(g.Project.Value, g.Family.Value).Context(ctx).Do)
	} else {
		newest, err = g.newestMatch(ctx, images)
	}
	if reply, ok := errors.AsType[*googleapi.Error](err); ok && reply.Code == http.StatusNotFound {
		return "", fmt.Errorf("%v %w: it is empty or does not exist (404: %s)", g, ErrEmpty, oneLine(reply.Message))
	}
	if err != nil {
		return "", gceFailure(err)
	}
	if newest == nil || newest.Name == "" {
		return "", fmt.Errorf("%v %w that passes the filter and is not deprecated", g, ErrEmpty)
	}
	return parseGCEImage(pin.Image).inSameForm(g.Project.Value, newest.Name), nil
}

func (g GCE) String() string {
	if g.Family.Value == "" {
		return "the project " + g.Project.Value
	}
	return fmt.Sprintf("the family %s of %s", g.Family.Value, g.Project.Value)
}

func (g GCE) newestMatch(ctx context.Context, images *compute.ImagesService) (*compute.Image, error) {
	filter, err := regexp.Compile(g.Filter.Value)
	if err != nil {
		return nil, err
	}
	exclude, err := regexp.Compile(cmp.Or(g.Exclude.Value, "^$"))
	if err != nil {
		return nil, err
	}
	list := images.List(g.Project.Value).Context(ctx).Fields("nextPageToken", "items(name,status,deprecated,creationTimestamp)")
	if g.Family.Value != "" {
		list.Filter("family = " + strconv.Quote(g.Family.Value))
	}
	var newest *compute.Image
	for {
		page, err := retryGCE(ctx, list.Do)
		if err != nil {
			return nil, err
		}
		for _, image := range page.Items {
			if image == nil || gceStanding(image) != nil || !filter.MatchString(image.Name) || exclude.MatchString(image.Name) {
				continue
			}
			if newest == nil || isNewer(image, newest) {
				newest = image
			}
		}
		if page.NextPageToken == "" {
			return newest, nil
		}
		list.PageToken(page.NextPageToken)
	}
}

func isNewer(a, b *compute.Image) bool {
	return cmp.Or(compareTimes(a.CreationTimestamp, b.CreationTimestamp), cmp.Compare(a.Name, b.Name)) > 0
}

// Check implements Kind. It asks for what the job will ask for: a path names its own project, and may name a family.
func (g GCE) Check(ctx context.Context, c *Client, pin Pinned) error {
	images, err := c.gceImages(ctx)
	if err != nil {
		return err
	}
	image := parseGCEImage(pin.Image)
	project := cmp.Or(image.project, g.Project.Value)
	get := images.Get(project, image.name).Context(ctx).Do
	if image.isFamily {
		get = images.GetFromFamily(project, image.name).Context(ctx).Do
	}
	found, err := retryGCE(ctx, get)
	if reply, ok := errors.AsType[*googleapi.Error](err); ok && reply.Code == http.StatusNotFound {
		return fmt.Errorf("%s %w (404: %s)", pin.Image, ErrGone, oneLine(reply.Message))
	}
	if err != nil {
		return gceFailure(err)
	}
	return gceStanding(found)
}

func gceStanding(image *compute.Image) error {
	if image.Status != "" && image.Status != "READY" {
		return fmt.Errorf("%s %w: its status is %s", image.Name, ErrGone, image.Status)
	}
	notice := image.Deprecated
	switch {
	case notice == nil || notice.State == "" || notice.State == "ACTIVE":
		return nil
	case notice.State != "DEPRECATED":
		return fmt.Errorf("%s %w: it is marked %s, so no machine can start from it", image.Name, ErrGone, notice.State)
	case notice.Replacement != "":
		return fmt.Errorf("%s %w in favour of %s", image.Name, ErrDeprecated, path.Base(notice.Replacement))
	}
	return fmt.Errorf("%s %w", image.Name, ErrDeprecated)
}

// retryGCE tries three times, as the other SDKs do by themselves.
func retryGCE[T any](ctx context.Context, do func(...googleapi.CallOption) (T, error)) (T, error) {
	for pause := 250 * time.Millisecond; ; pause *= 4 {
		result, err := do()
		reply, ok := errors.AsType[*googleapi.Error](err)
		mayPass := ok && (gceStatus(reply) == http.StatusTooManyRequests || reply.Code >= http.StatusInternalServerError)
		if !mayPass || pause > time.Second {
			return result, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return result, err
		}
	}
}

// gceStatus sees through the 403 with which Compute Engine reports its rate limit.
func gceStatus(reply *googleapi.Error) int {
	if len(reply.Errors) > 0 && reply.Errors[0].Reason == "rateLimitExceeded" {
		return http.StatusTooManyRequests
	}
	return reply.Code
}

func gceFailure(err error) error {
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal(gceName, gceStatus(reply), fmt.Sprintf("%d: %s", reply.Code, cmp.Or(reply.Message, reply.Body)))
	}
	return noReply(gceName, err)
}
