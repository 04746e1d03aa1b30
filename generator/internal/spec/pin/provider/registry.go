package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// Registry is the tags of a container repository that match a regular expression.
type Registry struct {
	defaults
	Repository shape.Text `json:"repository" doc:"Host and path, with no tag."`
	Tag        shape.Text `json:"tag" doc:"A regular expression that the tag must match."`
}

// Key implements Kind.
func (Registry) Key() string { return "registry" }

// Fields implements Kind.
func (r Registry) Fields() []Field {
	return []Field{
		{Key: "repository", Text: r.Repository, Required: true},
		{Key: "tag", Text: r.Tag, Required: true, IsPattern: true, IsFamily: true},
	}
}

// Following implements Kind.
func (r Registry) Following(tag string) Kind {
	r.Tag.Value = tag
	return r
}

// Doubt implements Kind.
func (r Registry) Doubt(pin Pinned) Doubt {
	if !r.isBareTag(pin.Image) && !HasTag(pin.Image) {
		return canMove("it has no tag", false)
	}
	return Doubt{}
}

// HasTag is true of a container reference with a tag or a digest.
func HasTag(image string) bool { return strings.ContainsAny(path.Base(image), ":@") }

// isFullReference is true of HOST/PATH:TAG and HOST/PATH@DIGEST.
func isFullReference(image string) bool {
	host, rest, _ := strings.Cut(image, "/")
	return strings.ContainsAny(host, ".:") && strings.ContainsAny(rest, ":@")
}

// isBareTag tells a pin that holds only the tag from one such as golang, which holds only the name.
func (r Registry) isBareTag(image string) bool {
	return !strings.ContainsAny(image, "/:@") && image != path.Base(r.Repository.Value)
}

var (
	masterWord = regexp.MustCompile(`-master\b`)
	// A digest decides the image whatever its tag says, so a reference with one is left alone.
	taggedImage = regexp.MustCompile(`^([^@]+:)([\w.-]+)$`)
)

// ForkTag turns -master into -RELEASE in the tag of a container reference, and leaves any other image as it is.
func ForkTag(image, release string) string {
	parts := taggedImage.FindStringSubmatch(image)
	if parts == nil {
		return image
	}
	return parts[1] + masterWord.ReplaceAllLiteralString(parts[2], "-"+release)
}

// Fork implements Kind.
func (r Registry) Fork(image, tag, release string) (newImage, newTag string) {
	if r.isBareTag(image) {
		image = masterWord.ReplaceAllLiteralString(image, "-"+release)
	}
	return image, masterWord.ReplaceAllLiteralString(tag, "-"+regexp.QuoteMeta(release))
}

func registryOptions(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}

// Newest implements Kind. A pin that is a bare tag stays one, and a pin with a digest gets the new digest.
func (r Registry) Newest(ctx context.Context, _ *Client, pin Pinned) (string, error) {
	repository, err := name.NewRepository(r.Repository.Value)
	if err != nil {
		return "", err
	}
	pattern, err := regexp.Compile(r.Tag.Value)
	if err != nil {
		return "", err
	}
	tags, err := remote.List(repository, registryOptions(ctx)...)
	if notFound(err) {
		return "", fmt.Errorf("%s %w: it does not exist (404)", r.Repository.Value, ErrEmpty)
	}
	if err != nil {
		return "", registryFailure(repository, err)
	}
	// Signatures and attestations are stored as tags too.
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		return !pattern.MatchString(tag) || strings.Contains(tag, "latest") || strings.HasPrefix(tag, "sha256-")
	})
	if len(tags) == 0 {
		return "", fmt.Errorf("%s %w whose tag matches %s", r.Repository.Value, ErrEmpty, r.Tag.Value)
	}
	tag, err := newestTag(ctx, repository, tags)
	if err != nil {
		return "", registryFailure(repository, err)
	}
	if r.isBareTag(pin.Image) {
		return tag, nil
	}
	image := r.Repository.Value + ":" + tag
	if !strings.Contains(pin.Image, "@") {
		return image, nil
	}
	manifest, err := remote.Get(repository.Tag(tag), registryOptions(ctx)...)
	if err != nil {
		return "", registryFailure(repository, err)
	}
	return image + "@" + manifest.Digest.String(), nil
}

var (
	dateThenCommit = regexp.MustCompile(`^v?\d{8}-`)
	tagPart        = regexp.MustCompile(`\d+|\D`)
)

// newestTag takes the highest tag. A commit's hash has no order, so tags of one date are told apart by when each was built.
func newestTag(ctx context.Context, repository name.Repository, tags []string) (string, error) {
	slices.SortFunc(tags, func(a, b string) int { return compareTags(b, a) })
	newest := tags[0]
	date := dateThenCommit.FindString(newest)
	tags = slices.DeleteFunc(tags, func(tag string) bool { return !strings.HasPrefix(tag, date) })
	if date == "" || len(tags) == 1 {
		return newest, nil
	}
	var built time.Time
	for _, tag := range tags {
		image, err := remote.Image(repository.Tag(tag), registryOptions(ctx)...)
		if err != nil {
			return "", err
		}
		config, err := image.ConfigFile()
		if err != nil {
			return "", err
		}
		if config.Created.After(built) {
			newest = tag
			built = config.Created.Time
		}
	}
	return newest, nil
}

// compareTags orders runs of digits as numbers, and puts v1.2.0-rc.1 below v1.2.0.
func compareTags(a, b string) int {
	switch {
	case strings.HasPrefix(a, b+"-"):
		return -1
	case strings.HasPrefix(b, a+"-"):
		return 1
	}
	return slices.CompareFunc(tagPart.FindAllString(a, -1), tagPart.FindAllString(b, -1), func(x, y string) int {
		if isDigit(x[0]) && isDigit(y[0]) {
			x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		}
		return cmp.Compare(x, y)
	})
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Check implements Kind.
func (r Registry) Check(ctx context.Context, _ *Client, pin Pinned) error {
	image := pin.Image
	if r.isBareTag(image) {
		image = r.Repository.Value + ":" + image
	}
	reference, err := name.ParseReference(image)
	if err != nil {
		return err
	}
	_, err = remote.Get(reference, registryOptions(ctx)...)
	if notFound(err) {
		return fmt.Errorf("%s %w (404)", image, ErrGone)
	}
	if err != nil {
		return registryFailure(reference.Context(), err)
	}
	return nil
}

// notFound is true of a 404 for the repository or image, and not of one from a host that is no registry.
func notFound(err error) bool {
	reply, ok := errors.AsType[*transport.Error](err)
	return ok && reply.StatusCode == http.StatusNotFound && reply.Request != nil &&
		strings.HasPrefix(reply.Request.URL.Path, "/v2/") && reply.Request.URL.Path != "/v2/"
}

func registryFailure(repository name.Repository, err error) error {
	provider := "the registry " + repository.RegistryStr()
	reply, ok := errors.AsType[*transport.Error](err)
	if !ok {
		return noReply(provider, err)
	}
	detail := http.StatusText(reply.StatusCode)
	if len(reply.Errors) > 0 {
		detail = cmp.Or(reply.Errors[0].Message, detail)
	}
	return refusal(provider, reply.StatusCode, fmt.Sprintf("%d: %s", reply.StatusCode, detail))
}
