package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/pin"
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
			for _, word := range c.Words {
				// The words inside a $(...) come by themselves.
				if !strings.Contains(word.Text, "/aws/service/") || strings.HasPrefix(word.Text, "$(") {
					continue
				}
				// The check of pins has the last word on a pin.
				path := movingPathIn(word.Text)
				if path != "" && !slices.ContainsFunc(s.Pins, func(p *pin.Pin) bool { return strings.Contains(path, p.Image.Value) }) {
					s.report(word.Node, diag.Warning(word.Pos, movingImage, "the image behind %s changes with no change to the job", path).
						Hintf("read the image from a pin, and make this path its source").As(movingImage))
				}
			}
		}
	}
}
