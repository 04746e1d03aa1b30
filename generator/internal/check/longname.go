package check

import (
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// The checks of names that do not fit a label.
const (
	longName = "long-name"
	cutName  = "cut-name"
)

const labelLength = 63

func checkNameLength(s *subject) {
	if len(s.Name) > labelLength {
		s.report(nil, diag.Warning(s.NamePos(), longName,
			"the name has %d characters, and Prow cuts it to %d in the pod's labels", len(s.Name), labelLength).
			Hintf("shorten it, or put first what tells jobs apart").As(longName))
	}
}

func startCutNames(*project) func(*subject) {
	byLabel := map[string]*job.Job{}
	return func(s *subject) {
		label := strings.TrimRight(s.Name[:min(len(s.Name), labelLength)], "._-")
		switch other := byLabel[label]; {
		case other == nil:
			byLabel[label] = s.Job
		case other.Name == s.Name || max(len(other.Name), len(s.Name)) <= labelLength:
		case other.Allow.Entry(cutName) != nil:
			// Either job can waive the check, since a new release comes before the older ones, which may be frozen.
			s.project.problems.Waive(other.Allow.Entry(cutName).Pos)
			if own := s.Allow.Entry(cutName); own != nil {
				s.project.problems.Waive(own.Pos)
			}
		default:
			s.report(nil, diag.Error(s.NamePos(), cutName,
				"%s (%s) and %s (%s) are alike in the %d characters that Prow keeps in labels",
				other.Name, other.Cell, s.Name, s.Cell, labelLength).
				Notef(other.NamePos(), "the first is named here").
				Hintf("shorten the names, or put first what tells them apart").As(cutName))
		}
	}
}
