package provider

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/git"
)

// Git is the versions that a project has tagged.
type Git struct {
	defaults
	Repository shape.Text `json:"repository" doc:"Such as https://github.com/containerd/containerd."`
	Series     shape.Text `json:"series" doc:"Such as 2.1 or 2; or release, for a project whose minor follows the pin's release."`
}

// ownRelease is the series of a project that numbers its versions as the release axis does.
const ownRelease = "release"

var (
	repositoryForm = regexp.MustCompile(`^(https?|ssh)://[^\s/-]\S*$`)
	seriesForm     = regexp.MustCompile(`^(` + ownRelease + `|\d+(\.\d+)?)$`)
	// finalVersion leaves out v2.2.0-rc.1, and the api/v1.9.0 of a module inside the repository.
	finalVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
	anyVersion   = regexp.MustCompile(`^v?(\d+\.\d+)\.\d+`)
)

// Key implements Kind.
func (Git) Key() string { return "git" }

// Fields implements Kind.
func (g Git) Fields() []Field {
	return []Field{
		{Key: "repository", Text: g.Repository, Required: true, Form: repositoryForm, Example: "a URL that starts with https://"},
		{Key: "series", Text: g.Series, Required: true, IsFamily: true, Form: seriesForm, Example: "2.1, 2 or " + ownRelease},
	}
}

// Following implements Kind.
func (g Git) Following(series string) Kind {
	g.Series.Value = series
	return g
}

// FollowsRelease implements Kind.
func (g Git) FollowsRelease() bool { return g.Series.Value == ownRelease }

func number(version string) string { return strings.TrimPrefix(version, "v") }

// minorOf gives 1.34 for v1.34.11, and "" for what is no version.
func minorOf(version string) string {
	match := anyVersion.FindStringSubmatch(version)
	if match == nil {
		return ""
	}
	return match[1]
}

// admits is true of a version in the series. A release admits older minors too, since its own is tagged some days after it is cut.
func (g Git) admits(version, release string) bool {
	if g.FollowsRelease() {
		return spec.CompareReleases(minorOf(version), release) <= 0
	}
	return strings.HasPrefix(number(version), g.Series.Value+".")
}

// Doubt implements Kind.
func (g Git) Doubt(pin Pinned) Doubt {
	switch {
	case minorOf(pin.Image) == "":
		return Doubt{Message: "can move: it is not a whole version", Hint: "write a tag such as v2.1.4", Certain: true}
	case g.FollowsRelease() && !g.admits(pin.Image, pin.Release):
		return Doubt{
			Message: fmt.Sprintf("is for %s, which is newer than the release %s", minorOf(pin.Image), pin.Release),
			Hint:    "move it with `prowgrid pin update --release " + pin.Release + "`",
		}
	}
	return Doubt{}
}

// Newest implements Kind. The version has a leading v if the pin has one now.
func (g Git) Newest(ctx context.Context, _ *Client, pin Pinned) (string, error) {
	tags, err := g.tags(ctx)
	if err != nil {
		return "", err
	}
	newest := g.highest(tags, pin.Release)
	if newest == "" {
		return "", fmt.Errorf("%s %w: no tag is a final version of the series %s", g.Repository.Value, ErrEmpty, g.Series.Value)
	}
	if strings.HasPrefix(pin.Image, "v") {
		return "v" + newest, nil
	}
	return newest, nil
}

// highest gives the number of the highest final version in the series, or "".
func (g Git) highest(tags []string, release string) string {
	highest := ""
	for _, tag := range tags {
		if finalVersion.MatchString(tag) && g.admits(tag, release) && spec.CompareReleases(number(tag), highest) > 0 {
			highest = number(tag)
		}
	}
	return highest
}

// Check implements Kind. A pin that follows its release is deprecated once the release's own minor has been tagged.
func (g Git) Check(ctx context.Context, _ *Client, pin Pinned) error {
	tags, err := g.tags(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(tags, func(tag string) bool { return number(tag) == number(pin.Image) }) {
		return fmt.Errorf("%s %w: %s has no such tag", pin.Image, ErrGone, g.Repository.Value)
	}
	newest := g.highest(tags, pin.Release)
	if g.FollowsRelease() && minorOf(newest) == pin.Release && minorOf(pin.Image) != pin.Release {
		return fmt.Errorf("%s %w in favour of %s, which is made for %s", pin.Image, ErrDeprecated, newest, pin.Release)
	}
	return nil
}

func (g Git) tags(ctx context.Context) ([]string, error) {
	out, err := git.Run(ctx, ".", "ls-remote", "--tags", "--refs", "--", g.Repository.Value)
	if ctx.Err() != nil {
		return nil, noReply(g.Repository.Value, ctx.Err())
	} else if err != nil {
		return nil, fmt.Errorf("git cannot list the tags of %s (%w)", g.Repository.Value, err)
	}
	var tags []string
	for line := range strings.Lines(out) {
		if _, tag, found := strings.Cut(line, "\trefs/tags/"); found {
			tags = append(tags, strings.TrimSpace(tag))
		}
	}
	return tags, nil
}
