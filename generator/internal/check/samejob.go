package check

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

const sameJob = "same-job"

func startSameJob(*project) func(*subject) {
	type key struct {
		kind  spec.Kind
		repo  string
		every time.Duration
		work  uint64
	}
	seed := maphash.MakeSeed()
	first := map[key]*job.Job{}
	return func(s *subject) {
		work := workOf(s.Job)
		k := key{s.Kind(), s.Repo.String(), s.Every, hash(seed, work)}
		other := first[k]
		if other == nil {
			first[k] = s.Job
			return
		}
		// Prow's own rules speak of two jobs of one name.
		if other.Name == s.Name || !tree.Equal(work, workOf(other)) {
			return
		}
		// Either job can waive the check.
		if waiver := other.Allow.Entry(sameJob); waiver != nil {
			s.project.problems.Waive(waiver.Pos)
			if own := s.Allow.Entry(sameJob); own != nil {
				s.project.problems.Waive(own.Pos)
			}
			return
		}
		differences := "their names"
		hint := "make each axis change something, or leave it out of the grid's over"
		annotated := !tree.Equal(ownAnnotations(s.Job), ownAnnotations(other))
		if annotated {
			differences = "their names and annotations"
		}
		if s.Grid != other.Grid {
			hint = "remove one of the two"
		} else if s.Release() != other.Release() && len(s.Checkout()) == 0 {
			hint = `the job has no checkout: add the repository to job.extra_refs, with base_ref: "{{.branch}}"`
		}
		problem := diag.Error(s.Pos(), sameJob,
			"%s (%s) and %s (%s) differ only in %s", other.Name, other.Cell, s.Name, s.Cell, differences).
			Hintf("%s", hint).As(sameJob)
		problem.Warning = annotated
		if other.Pos() != s.Pos() {
			problem = problem.Notef(other.Pos(), "the first comes from here")
		}
		s.report(nil, problem)
	}
}

// workOf leaves out of a job what only names it, and the start time that the generator chose.
func workOf(j *job.Job) *tree.Node {
	return tree.NewMap(j.Body.Pos, slices.DeleteFunc(slices.Clone(j.Body.Entries), func(e tree.Entry) bool {
		switch e.Key {
		case "name", "annotations", "context", "trigger", "rerun_command":
			return true
		}
		return e.Key == "cron" && j.Every > 0
	})...)
}

func ownAnnotations(j *job.Job) *tree.Node {
	return tree.NewMap(j.Body.Pos, slices.DeleteFunc(slices.Clone(j.Annotations().Map()), func(e tree.Entry) bool {
		return job.IsOwnAnnotation(e.Key)
	})...)
}

// hash agrees with tree.Equal: the order of a list counts, and that of a map does not.
func hash(seed maphash.Seed, n *tree.Node) uint64 {
	sum := maphash.String(seed, n.Text)
	for _, entry := range n.Entries {
		sum += maphash.Comparable(seed, [2]uint64{maphash.String(seed, entry.Key), hash(seed, entry.Value)})
	}
	for _, item := range n.Items {
		sum = maphash.Comparable(seed, [2]uint64{sum, hash(seed, item)})
	}
	return sum
}
