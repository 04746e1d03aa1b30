package lookup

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
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	googlehttp "google.golang.org/api/transport/http"
)

// GCE is the images of a Google Cloud project.
type GCE struct {
	Project, Family string
	// Filter and Exclude are regular expressions that a name must and must not match.
	Filter, Exclude string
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
		return nil, fmt.Errorf("no Google Cloud credentials: run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS (%s)", oneLine(err.Error()))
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

// Newest implements Source. What stands before the name in like, such as a project's path, stays.
func (g GCE) Newest(ctx context.Context, c *Client, like string) (string, error) {
	images, err := c.gceImages(ctx)
	if err != nil {
		return "", err
	}
	var newest *compute.Image
	if g.Filter == "" && g.Exclude == "" {
		newest, err = retryGCE(ctx, images.GetFromFamily(g.Project, g.Family).Context(ctx).Do)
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
	prefix, _ := path.Split(like)
	return prefix + newest.Name, nil
}

func (g GCE) String() string {
	if g.Family == "" {
		return "the project " + g.Project
	}
	return fmt.Sprintf("the family %s of %s", g.Family, g.Project)
}

func (g GCE) newestMatch(ctx context.Context, images *compute.ImagesService) (*compute.Image, error) {
	filter, err := regexp.Compile(g.Filter)
	if err != nil {
		return nil, err
	}
	exclude, err := regexp.Compile(cmp.Or(g.Exclude, "^$"))
	if err != nil {
		return nil, err
	}
	list := images.List(g.Project).Context(ctx).Fields("nextPageToken", "items(name,status,deprecated,creationTimestamp)")
	if g.Family != "" {
		list.Filter("family = " + strconv.Quote(g.Family))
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
			if newest == nil || cmp.Or(compareTimes(image.CreationTimestamp, newest.CreationTimestamp), cmp.Compare(image.Name, newest.Name)) > 0 {
				newest = image
			}
		}
		if page.NextPageToken == "" {
			return newest, nil
		}
		list.PageToken(page.NextPageToken)
	}
}

// compareTimes orders RFC 3339 times, whose zones may differ. One that cannot be read is the oldest.
func compareTimes(a, b string) int {
	x, _ := time.Parse(time.RFC3339, a)
	y, _ := time.Parse(time.RFC3339, b)
	return x.Compare(y)
}

// Check implements Source.
func (g GCE) Check(ctx context.Context, c *Client, image string) error {
	images, err := c.gceImages(ctx)
	if err != nil {
		return err
	}
	found, err := retryGCE(ctx, images.Get(g.Project, path.Base(image)).Context(ctx).Do)
	if reply, ok := errors.AsType[*googleapi.Error](err); ok && reply.Code == http.StatusNotFound {
		return fmt.Errorf("%s %w (404: %s)", image, ErrGone, oneLine(reply.Message))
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
		if !ok || pause > time.Second || gceStatus(reply) != http.StatusTooManyRequests && reply.Code < http.StatusInternalServerError {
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
