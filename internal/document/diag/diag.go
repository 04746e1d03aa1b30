// Package diag holds positions and problems: it collects, folds, sorts and prints them.
package diag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Pos is a place in an input file. File is relative to the project; Line and Col count from 1, and 0 is unknown.
type Pos struct {
	File      string
	Line, Col int32
}

func (p Pos) String() string {
	return fmt.Sprintf("%s:%d:%d", p.File, max(p.Line, 1), max(p.Col, 1))
}

// Compare orders positions by file, line and column.
func (p Pos) Compare(q Pos) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Col, q.Col))
}

// Note points to another place that has a part in a problem.
type Note struct {
	Pos     Pos
	Message string
}

// Problem is one fault in the input.
type Problem struct {
	Pos     Pos
	Check   string
	Warning bool
	Message string
	// Hint says what would do.
	Hint  string
	Notes []Note
	// Job names a job that shows the fault, if any does.
	Job string
	// Fault tells faults at one position apart. It defaults to Message: set it when the message differs from job to job.
	Fault string

	jobs map[string]struct{}
}

// Error makes a problem that stops generation.
func Error(pos Pos, check, format string, args ...any) Problem {
	return Problem{Pos: pos, Check: check, Message: fmt.Sprintf(format, args...)}
}

// Warning makes a problem that is only shown.
func Warning(pos Pos, check, format string, args ...any) Problem {
	p := Error(pos, check, format, args...)
	p.Warning = true
	return p
}

// Hintf says what would do.
func (p Problem) Hintf(format string, args ...any) Problem {
	p.Hint = fmt.Sprintf(format, args...)
	return p
}

// Suggest hints at the nearest of the known words, or lists them.
func (p Problem) Suggest(word string, known []string) Problem {
	p.Hint = Suggestion(word, known)
	return p
}

// Notef cites another place.
func (p Problem) Notef(pos Pos, format string, args ...any) Problem {
	p.Notes = append(slices.Clip(p.Notes), Note{pos, fmt.Sprintf(format, args...)})
	return p
}

// As folds the problem with others of this fault at its position, whatever their messages.
func (p Problem) As(fault string) Problem {
	p.Fault = fault
	return p
}

// For names the job that shows the problem.
func (p Problem) For(job string) Problem {
	p.Job = job
	return p
}

// Jobs is how many jobs show the problem.
func (p Problem) Jobs() int { return len(p.jobs) }

// JobNames lists the jobs that show the problem, sorted.
func (p Problem) JobNames() []string { return slices.Sorted(maps.Keys(p.jobs)) }

type foldKey struct {
	pos          Pos
	check, fault string
}

// List collects problems, folding the same fault from many jobs into one. It is safe for concurrent use.
type List struct {
	mu       sync.Mutex
	problems map[foldKey]*Problem
	errors   int
	// waived holds the positions of the waivers that have kept a problem from being added.
	waived map[Pos]bool
}

// Add records a problem.
func (l *List) Add(p Problem) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := foldKey{p.Pos, p.Check, cmp.Or(p.Fault, p.Message)}
	kept := l.problems[key]
	switch {
	case kept == nil:
		if l.problems == nil {
			l.problems = map[foldKey]*Problem{}
		}
		p.jobs = map[string]struct{}{}
		kept = &p
		l.problems[key] = kept
	case speaksFirst(p, *kept):
		p.jobs = kept.jobs
		*kept = p
	}
	if p.Job != "" {
		kept.jobs[p.Job] = struct{}{}
	}
	if !p.Warning {
		l.errors++
	}
}

// speaksFirst picks the wording to keep, so that it does not depend on which goroutine came first.
func speaksFirst(p, kept Problem) bool {
	if p.Warning != kept.Warning {
		return kept.Warning
	}
	return cmp.Or(cmp.Compare(p.Job, kept.Job), cmp.Compare(p.Message, kept.Message)) < 0
}

// Errors counts the errors added so far, before folding. A stage compares two counts to learn whether it failed.
func (l *List) Errors() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.errors
}

// Sorted returns the folded problems in file order.
func (l *List) Sorted() []Problem {
	l.mu.Lock()
	defer l.mu.Unlock()
	sorted := make([]Problem, 0, len(l.problems))
	for _, p := range l.problems {
		sorted = append(sorted, *p)
	}
	slices.SortFunc(sorted, func(a, b Problem) int {
		return cmp.Or(a.Pos.Compare(b.Pos), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fault, b.Fault))
	})
	return sorted
}
