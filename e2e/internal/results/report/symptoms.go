package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
)

const maxMessageLines = 4

// A symptom is one way in which several jobs' last runs failed.
type symptom struct {
	// how ends the sentence "They fail ...".
	how  string
	jobs []*job
}

// A sign is one way in which one run failed, with its message.
type sign struct{ how, message string }

func failsCase(name string) string { return fmt.Sprintf("the case “%s”", clip(name)) }

func signsOf(run artifacts.ProwRun) []sign {
	messageOf := func(name string) string {
		at := slices.IndexFunc(run.Failures, func(f artifacts.Failure) bool { return f.Name == name })
		if at < 0 {
			return ""
		}
		return plainBreaches(run.Failures[at].Message, run.Figures)
	}
	if run.Cause != "" {
		// Prow's reasons start with their kind: "Pod can not be created: ...".
		kind, detail, _ := strings.Cut(run.Cause, ":")
		how := fmt.Sprintf("with “%s”", clip(strings.TrimSuffix(kind, ".")))
		if run.FailedInSetup() {
			how += ", before any test"
		}
		return []sign{{how, strings.TrimSpace(detail)}}
	}
	if run.FailedInSetup() {
		step := run.SetupStage
		if step == artifacts.StageTester && len(run.Failures) > 0 {
			step = run.Failures[0].Name
		}
		return []sign{{fmt.Sprintf("in %s, before any test", run.SetupStage), messageOf(step)}}
	}
	if len(run.FailedNames) == 0 && run.FailedStep != "" {
		return []sign{{"in the step " + clip(run.FailedStep), messageOf(run.FailedStep)}}
	}
	var signs []sign
	for _, name := range run.FailedNames {
		signs = append(signs, sign{failsCase(name), messageOf(name)})
	}
	return signs
}

func commonestSymptom(jobs []*job) symptom {
	jobsWith := map[string][]*job{}
	var commonest string
	for _, j := range jobs {
		for _, s := range signsOf(j.lastSettled()) {
			jobsWith[s.how] = append(jobsWith[s.how], j)
			if len(jobsWith[s.how]) > len(jobsWith[commonest]) {
				commonest = s.how
			}
		}
	}
	return symptom{how: commonest, jobs: jobsWith[commonest]}
}

// messageIn gives the start of what a job says with the symptom.
func (s symptom) messageIn(j *job) string {
	signs := signsOf(j.lastSettled())
	message := signs[slices.IndexFunc(signs, func(own sign) bool { return own.how == s.how })].message
	lines := strings.Split(strings.TrimSpace(message), "\n")
	if len(lines) > maxMessageLines {
		lines = append(lines[:maxMessageLines], "…")
	}
	return clip(strings.Join(lines, "\n"))
}

var wordWithDigit = regexp.MustCompile(`\S*\d\S*`)

// gistOf leaves out of a message what differs between two jobs with one fault: ids, numbers and their own axis values.
func gistOf(message string, j *job) string {
	words := strings.Fields(wordWithDigit.ReplaceAllString(message, ""))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool {
		for _, value := range j.axes {
			if value != "" && strings.Contains(word, value) {
				return true
			}
		}
		return false
	}), " ")
}

// sayingAlike gives the most jobs that have one message.
func (s symptom) sayingAlike() []*job {
	jobsWith := map[string][]*job{}
	var most []*job
	for _, j := range s.jobs {
		message := s.messageIn(j)
		if message == "" {
			continue
		}
		gist := gistOf(message, j)
		jobsWith[gist] = append(jobsWith[gist], j)
		if len(jobsWith[gist]) > len(most) {
			most = jobsWith[gist]
		}
	}
	return most
}

// quote gives the symptom's commonest message, and a lead that says whose it is.
func (s symptom) quote() (lead, message string) {
	alike := s.sayingAlike()
	if len(alike) == 0 {
		return "", ""
	}
	message = s.messageIn(alike[0])
	same := count(alike, func(j *job) bool { return s.messageIn(j) == message }) == len(alike)
	who := fmt.Sprintf("%d of those", len(alike))
	if len(alike) == len(s.jobs) {
		who = allOf(len(alike))
	}
	switch {
	case len(s.jobs) == 1:
		return "", message
	case len(alike) == 1:
		return fmt.Sprintf("Their messages differ. %s says:", alike[0].Name), message
	case same:
		return who + " say:", message
	}
	return who + " say this, but for names and numbers:", message
}

func howTheyFail(jobs []*job) string {
	shared := commonestSymptom(jobs)
	switch {
	case len(jobs) == 1 && len(shared.jobs) == 0:
		return whyFailed(jobs[0].lastSettled())
	case len(jobs) == 1:
		if others := len(signsOf(jobs[0].lastSettled())) - 1; others > 0 {
			return fmt.Sprintf("It fails %s, and %d more.", shared.how, others)
		}
		return fmt.Sprintf("It fails %s.", shared.how)
	case len(shared.jobs) == len(jobs):
		return fmt.Sprintf("%s fail %s.", allOf(len(jobs)), shared.how)
	case len(shared.jobs) > 1:
		return fmt.Sprintf("%d of them fail %s.", len(shared.jobs), shared.how)
	}
	return "No two are known to fail in the same way."
}
