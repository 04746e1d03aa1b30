package check

import (
	"cmp"
	"index/suffixarray"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const trigger = "trigger"

func startTriggers(p *project) func(*subject) {
	byRepo := map[string][]*job.Job{}
	for _, j := range p.Jobs {
		if j.Kind() == spec.KindPresubmit {
			byRepo[j.Repo.Text] = append(byRepo[j.Repo.Text], j)
		}
	}
	for _, jobs := range byRepo {
		if slices.ContainsFunc(jobs, func(j *job.Job) bool { return j.Trigger() != nil }) {
			checkTriggers(jobs, p.problems)
		}
	}
	return nil
}

func rerunCommand(j *job.Job) string {
	return cmp.Or(j.RerunCommand().String(), "/test "+j.Name)
}

// checkTriggers holds each rerun command of a repository to starting one job on a branch.
func checkTriggers(jobs []*job.Job, problems *diag.List) {
	commands := indexCommands(jobs)
	shareBranch := newBranchCache().share
	compiled := memo(compile)
	byDefaultTrigger := map[string][]*job.Job{}
	for _, j := range jobs {
		pattern := j.Trigger()
		if pattern == nil {
			byDefaultTrigger[j.Name] = append(byDefaultTrigger[j.Name], j)
			continue
		}
		for _, other := range commands.thatMayMatch(pattern.Text) {
			if other.Name == j.Name || !shareBranch(j, other) {
				continue
			}
			command := rerunCommand(other)
			if matcher := compiled(pattern.Text); matcher != nil && matcher.MatchString(command) {
				problem := diag.Error(pattern.Pos, trigger, "%q, which reruns %s, also starts %s", command, other.Name, j.Name).
					Hintf("leave trigger and rerun_command unset, or end the trigger with ($|\\s)").As(trigger)
				j.Report(problems, pattern.Cite(problem))
				break
			}
		}
	}
	for _, j := range jobs {
		command := j.RerunCommand()
		names, isTest := strings.CutPrefix(command.String(), "/test ")
		for name := range strings.FieldsSeq(names) {
			name = strings.TrimSuffix(name, ",")
			onSameBranch := func(other *job.Job) bool { return shareBranch(j, other) }
			if isTest && name != j.Name && slices.ContainsFunc(byDefaultTrigger[name], onSameBranch) {
				j.Report(problems, command.Cite(diag.Error(command.Pos, trigger,
					"%q, which reruns %s, also starts %s", command.Text, j.Name, name).
					Hintf("leave trigger and rerun_command unset").As(trigger)))
			}
		}
	}
}

// commandIndex finds the few rerun commands that a trigger could match, so that no trigger is tried on all of them.
type commandIndex struct {
	jobs   []*job.Job
	starts []int
	text   *suffixarray.Index
}

func indexCommands(jobs []*job.Job) commandIndex {
	var text []byte
	starts := make([]int, len(jobs))
	for i, j := range jobs {
		starts[i] = len(text)
		text = append(append(text, strings.ToLower(rerunCommand(j))...), 0)
	}
	return commandIndex{jobs, starts, suffixarray.New(text)}
}

func (x commandIndex) thatMayMatch(pattern string) []*job.Job {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil // Prow's loader reports it
	}
	offsets, few := x.hits(parsed)
	if !few {
		return x.jobs
	}
	slices.Sort(offsets)
	jobs := make([]*job.Job, len(offsets))
	for i, offset := range offsets {
		after, _ := slices.BinarySearch(x.starts, offset+1)
		jobs[i] = x.jobs[after-1]
	}
	return jobs
}

// hits lists where the literal texts stand of which a match must hold one. few is false if that narrows nothing down.
func (x commandIndex) hits(re *syntax.Regexp) (offsets []int, few bool) {
	const many = 256
	switch re.Op {
	case syntax.OpLiteral:
		offsets = x.text.Lookup([]byte(strings.ToLower(string(re.Rune))), many)
		return offsets, len(offsets) < many
	case syntax.OpCapture, syntax.OpPlus:
		return x.hits(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if own, ok := x.hits(part); ok && (!few || len(own) < len(offsets)) {
				offsets = own
				few = true
			}
		}
		return offsets, few
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			own, ok := x.hits(choice)
			if !ok {
				return nil, false
			}
			offsets = append(offsets, own...)
		}
		return offsets, true
	}
	return nil, false
}
