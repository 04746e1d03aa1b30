package provider

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/git"
)

// Git is the versions that a project has tagged, or the commits of one of its branches.
type Git struct {
	defaults
	Repository shape.Text                  `json:"repository" doc:"Such as https://github.com/containerd/containerd."`
	Series     shape.Text                  `json:"series" doc:"Such as 2.1 or 2; or release, for a project whose minor follows the pin's release."`
	Archives   shape.OneOrMore[shape.Text] `json:"archives" doc:"URLs with {tag} or {version}. A version counts once each is there. Known for containerd and CRI-O."`
	Branch     shape.Text                  `json:"branch" doc:"For a pin of a commit, in place of series: the branch whose newest commit pin update takes."`
}

// ownRelease is the series of a project that numbers its versions as the release axis does.
const ownRelease = "release"

var (
	repositoryForm = regexp.MustCompile(`^((https?|ssh|git)://[^\s/-]|file:///)\S*$`)
	seriesForm     = regexp.MustCompile(`^(` + ownRelease + `|\d+(\.\d+)?)$`)
	// finalVersion leaves out v2.2.0-rc.1, and the api/v1.9.0 of a module inside the repository.
	finalVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
	anyVersion   = regexp.MustCompile(`^v?(\d+\.\d+)\.\d+`)
)

// Key implements Kind.
func (Git) Key() string { return "git" }

// Fields implements Kind.
func (g Git) Fields() []Field {
	fields := []Field{
		g.repositoryField(),
		{Key: "series", Text: g.Series, IsFamily: true, Form: seriesForm, Example: "2.1, 2 or " + ownRelease},
	}
	for _, url := range g.Archives {
		fields = append(fields, Field{Key: "archives", Text: url, Form: archiveForm, Example: "a URL that holds {tag} or {version}"})
	}
	return fields
}

func (g Git) repositoryField() Field {
	return Field{Key: "repository", Text: g.Repository, Required: true, Form: repositoryForm, Example: "a URL that starts with https://"}
}

// kind tells a source of commits from one of versions.
func (g *Git) kind() Kind {
	if g != nil && g.Branch.Value != "" {
		return gitBranch{*g}
	}
	return g
}

func (g *Git) validate(pin string, at diag.Pos, problems *diag.List) {
	switch {
	case g == nil:
	case g.Branch.Value == "" && g.Series.Value == "":
		problems.Add(diag.Error(at, diag.CheckPin, "the git source of %s has no series or branch", pin).
			Hintf("add series for a version, or branch for a commit"))
	case g.Branch.Value != "" && (g.Series.Value != "" || len(g.Archives) > 0):
		problems.Add(diag.Error(g.Branch.Pos, diag.CheckPin, "the git source of %s has a branch, so it takes no series or archives", pin).
			Hintf("keep series for a version, or branch for a commit"))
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
	newest, err := g.highest(ctx, tags, pin.Release)
	switch {
	case err != nil:
		return "", err
	case newest == "":
		return "", fmt.Errorf("%s %w: no tag is a final version of the series %s that can be downloaded",
			g.Repository.Value, ErrEmpty, g.Series.Value)
	case strings.HasPrefix(pin.Image, "v"):
		return "v" + newest, nil
	}
	return newest, nil
}

// highest gives the number of the highest final version in the series that can be downloaded, or "".
func (g Git) highest(ctx context.Context, tags []string, release string) (string, error) {
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !finalVersion.MatchString(tag) || !g.admits(tag, release) })
	slices.SortFunc(tags, func(a, b string) int { return spec.CompareReleases(number(b), number(a)) })
	for _, tag := range tags {
		if missing, err := g.missingArchive(ctx, tag); err != nil || missing == "" {
			return number(tag), err
		}
	}
	return "", nil
}

// Check implements Kind. A pin that follows its release is deprecated once the release's own minor can be downloaded.
func (g Git) Check(ctx context.Context, _ *Client, pin Pinned) error {
	tags, err := g.tags(ctx)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(tags, func(tag string) bool { return number(tag) == number(pin.Image) })
	if own < 0 {
		return fmt.Errorf("%s %w: %s has no such tag", pin.Image, ErrGone, g.Repository.Value)
	}
	if missing, err := g.missingArchive(ctx, tags[own]); err != nil {
		return err
	} else if missing != "" {
		return fmt.Errorf("%s %w: there is no %s", pin.Image, ErrGone, missing)
	}
	if !g.FollowsRelease() || minorOf(pin.Image) == pin.Release {
		return nil
	}
	newest, err := g.highest(ctx, tags, pin.Release)
	if err == nil && minorOf(newest) == pin.Release {
		return fmt.Errorf("%s %w in favour of %s, which is made for %s", pin.Image, ErrDeprecated, newest, pin.Release)
	}
	return err
}

func (g Git) failure(ctx context.Context, what string, err error) error {
	if ctx.Err() != nil {
		return noReply(g.Repository.Value, ctx.Err())
	}
	return fmt.Errorf("git cannot %s of %s (%w)", what, g.Repository.Value, err)
}

func (g Git) tags(ctx context.Context) ([]string, error) {
	out, err := git.Run(ctx, ".", "ls-remote", "--tags", "--refs", "--", g.Repository.Value)
	if err != nil {
		return nil, g.failure(ctx, "list the tags", err)
	}
	var tags []string
	for line := range strings.Lines(out) {
		if _, tag, found := strings.Cut(line, "\trefs/tags/"); found {
			tags = append(tags, strings.TrimSpace(tag))
		}
	}
	return tags, nil
}
