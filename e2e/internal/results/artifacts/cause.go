package artifacts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/pod-utils/clone"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/english"
)

var (
	// setupSteps are those of kubetest2 and kubetest that come before any test.
	setupSteps = []string{"Build", "Extract", "Up", "IsUp", "PreTestCmd"}
	// testersWithCases always write JUnit. Another, such as exec, need not.
	testersWithCases = append([]string{"node", "ginkgo"}, contract.Suites...)
)

// explain finds why a run did not pass, where that is not a failing test.
func (r *runReader) explain() {
	run := &r.run
	if r.job != nil && r.job.Annotations[contract.StandInAnnotation] != "" {
		run.Outcome = StoodIn
		run.Cause = shorten("It was a rehearsal, and stopped at a stand-in for: "+r.job.Annotations[contract.StandInAnnotation], maxMessage)
		return
	}
	if run.Outcome == Passed {
		r.explainNoTests()
	}
	if run.Outcome != Failed && run.Outcome != Aborted {
		return
	}
	var status prowapi.ProwJobStatus
	if r.job != nil {
		status = r.job.Status
	}
	switch {
	case status.State == prowapi.ErrorState:
		run.Cause = cmp.Or(status.Description, "Prow ended the run with an error.")
		if !r.podRan() {
			run.SetupStage = StagePod
		}
	case run.Outcome == Failed && r.explainClone():
	case r.explainTimeout():
	case run.Outcome == Aborted:
		run.Cause = status.Description
	case slices.Contains(setupSteps, run.FailedStep):
		run.SetupStage = run.FailedStep
	case r.suiteTimedOut:
		run.Cause = "Timed out in its tests: ginkgo stopped the suite at its time limit."
	case r.failedBeforeAnyCase() && !r.explainLostTests():
		run.SetupStage = StageTester
	}
	run.Cause = shorten(run.Cause, maxMessage)
	if run.Cause != "" {
		// The tester's "still going, or killed" is a guess, and we know better.
		run.dropFailure(result.EndCase)
	}
}

// explainNoTests finds a pass that shows nothing. A script that writes no JUnit has its exit status as its test.
func (r *runReader) explainNoTests() {
	run := &r.run
	switch {
	case run.Cases > 0 || run.CasesLost || (len(r.results) > 0 && len(run.Figures) > 0):
		return
	case r.cases.unrun > 0:
		run.Cause = fmt.Sprintf("It ran no test: it skipped %s. Check its focus, skip and label filter.", english.Count(r.cases.unrun, "case"))
	case r.hasTestersJUnit:
		run.Cause = "It ran no test: its JUnit holds none."
	case slices.Contains(testersWithCases, run.Tester) && len(run.Figures) == 0:
		run.Cause = fmt.Sprintf("It ran no test that is known of: the tester %s left no JUnit.", run.Tester)
	default:
		return
	}
	run.Outcome = NoTests
}

// podRan reports whether the job's own command was ever started.
func (r *runReader) podRan() bool {
	if r.run.HasLog || r.run.Cases > 0 {
		return true
	}
	// Prow's type for this file is in a package that imports its whole configuration.
	type podReport struct {
		Pod *corev1.Pod `json:"pod"`
	}
	if report := readJSON[podReport](r, podFile); report != nil && report.Pod != nil {
		return report.Pod.Status.Phase != corev1.PodPending
	}
	// Prow's reporter signs the records that it writes for a pod that wrote none.
	const signature = "uploader"
	return (r.started != nil && r.started.Metadata[signature] == nil) || (r.finished != nil && r.finished.Result == resultAborted)
}

// explainClone reports whether a checkout failed.
func (r *runReader) explainClone() bool {
	if r.run.Cases > 0 {
		return false
	}
	var conflicts, failures []string
	for _, record := range r.cloneRecords() {
		if !record.Failed {
			continue
		}
		var last clone.Command
		if len(record.Commands) > 0 {
			last = record.Commands[len(record.Commands)-1]
		}
		refs := record.Refs
		if len(refs.Pulls) > 0 && strings.Contains(last.Command, "git merge ") {
			conflicts = append(conflicts, fmt.Sprintf("Merge conflict: %s does not merge into %s.", pullsOf(refs), refs.BaseRef))
			continue
		}
		said := strings.TrimSuffix(cmp.Or(lastLine(last.Output), last.Error), ".")
		failures = append(failures, fmt.Sprintf("The clone of %s/%s failed: %s.", refs.Org, refs.Repo, said))
	}
	r.run.Cause = strings.Join(slices.Concat(conflicts, failures), " ")
	if len(conflicts) > 0 {
		r.run.Outcome = Conflicted
	} else if len(failures) > 0 {
		r.run.SetupStage = StageClone
	}
	return r.run.Cause != ""
}

func pullsOf(refs prowapi.Refs) string {
	if len(refs.Pulls) > 1 {
		return "a pull request of the batch"
	}
	return fmt.Sprintf("pull request %d", refs.Pulls[0].Number)
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

// failedBeforeAnyCase is how node e2e fails when its VM does not come up: that happens within kubetest2's Test step.
func (r *runReader) failedBeforeAnyCase() bool {
	run := r.run
	if !isTestStep(run.FailedStep) || run.CasesLost || len(run.PassedHashes) > 0 || len(run.Figures) > 0 {
		return false
	}
	return !r.aTestFailed() && run.Tester != "exec"
}
