package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin/provider"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const movingImage = "moving-image"

var (
	ssmPath    = regexp.MustCompile(`/aws/service/[\w./-]+`)
	movingPath = regexp.MustCompile(`[/-](current|latest|recommended)/`)
	datedPath  = regexp.MustCompile(`\d{8}`)
)

func startMovingImage(*project) func(*subject) {
	movingPathIn := memo(func(text string) string {
		if path := ssmPath.FindString(text); movingPath.MatchString(path) && !datedPath.MatchString(path) {
			return path
		}
		return ""
	})
	return func(s *subject) {
		for _, c := range s.containers {
			checkPinnedImageHasTag(s, c)
			for _, word := range c.Words {
				// The words inside a $(...) come by themselves.
				if !strings.Contains(word.Text, "/aws/service/") || strings.HasPrefix(word.Text, "$(") {
					continue
				}
				// Skip pinned paths: pin.Set.Check reports those.
				path := movingPathIn(word.Text)
				if path != "" && !slices.ContainsFunc(s.Pins, func(p *pin.Pin) bool { return strings.Contains(path, p.Image.Value) }) {
					s.report(word.Node, diag.Warning(word.Pos, movingImage, "the image behind %s changes with no change to the job", path).
						Hintf("read the image from a pin, and make this path its source").As(movingImage))
				}
			}
		}
	}
}

// checkPinnedImageHasTag finds a pin such as golang, which only its use shows to be a container image.
func checkPinnedImageHasTag(s *subject, c container) {
	image := c.Image().String()
	if provider.HasTag(image) {
		return
	}
	for _, used := range s.Pins {
		alreadyReported := used.Source.Doubt(used.Pinned()).Message != ""
		if strings.HasSuffix(image, used.Image.Value) && !alreadyReported {
			s.report(nil, diag.Warning(used.Image.Pos, movingImage, "the pin %s can move: %s has no tag", used.Name, image).
				Hintf("add a tag or a digest"))
		}
	}
}
