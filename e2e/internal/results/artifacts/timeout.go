package artifacts

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/english"
)

var (
	// killedSuite is how node e2e's runner tells that timeout(1) ended ginkgo on the VM.
	killedSuite = regexp.MustCompile(`(?s)ginkgo.*exit status 124|Suite Timeout Elapsed|panic: test timed out`)
	suiteBegan  = regexp.MustCompile(`Will run \S*\d\S* of \S+ specs`)
)

// explainTimeout reports whether the run went on past its limit. Prow records that as any other failure or, if the pod hung, as an abort.
func (r *runReader) explainTimeout() bool {
	run := &r.run
	if run.Timeout <= 0 || r.started == nil {
		return false
	}
	ended := run.Ended
	if ended.IsZero() && r.job.Complete() {
		ended = r.job.Status.CompletionTime.Time
	}
	// A kubetest2 that is told to stop records the step that it was in as failed. If a case failed too, that is the news.
	inTests := isTestStep(run.FailedStep) && (!r.aTestFailed() || run.Partial)
	if ended.Sub(run.Started) < run.Timeout || (run.FailedStep != "" && !inTests) {
		return false
	}
	run.Cause = fmt.Sprintf("Timed out: it ran past its limit of %s.", english.Duration(run.Timeout))
	if run.Outcome == Aborted {
		run.Cause = strings.TrimSpace(run.Cause + " " + r.job.Status.Description)
	}
	run.Outcome = Failed
	return true
}

func (r *runReader) aTestFailed() bool {
	return slices.ContainsFunc(r.run.FailedNames, func(name string) bool { return !IsSuiteSetup(name) })
}

// explainLostTests reports whether a tester that left no case had begun its tests. A suite that is killed writes no JUnit.
func (r *runReader) explainLostTests() bool {
	run := &r.run
	if len(run.FailedNames) > 0 {
		return false
	}
	took := r.failedStep.took
	if took == 0 {
		took = run.Ended.Sub(run.Started)
	}
	began, killed := r.searchLog()
	switch {
	case run.TestTimeout > 0 && took >= run.TestTimeout:
		run.Cause = fmt.Sprintf("Timed out in its tests: they ran past their limit of %s, and left no JUnit.", english.Duration(run.TestTimeout))
	case killed || killedSuite.MatchString(r.failedStep.message):
		run.Cause = "Timed out in its tests: the suite was killed at its limit, and left no JUnit."
	case began:
		run.Cause = "Its tests began, but left no JUnit; see the log."
	}
	return run.Cause != ""
}

// searchLog looks for the suite's start and its killing. A log that cannot be read to its end only leaves the cause unknown.
func (r *runReader) searchLog() (began, killed bool) {
	if !r.has(LogFile) {
		return false, false
	}
	killed, _ = stream(r.ctx, r.store, path.Join(r.run.Key, LogFile), maxResultSize, func(content io.Reader) (killed bool, err error) {
		lines := bufio.NewScanner(content)
		lines.Buffer(nil, maxRecordSize)
		for !killed && lines.Scan() {
			began = began || suiteBegan.Match(lines.Bytes())
			killed = killedSuite.Match(lines.Bytes())
		}
		return killed, nil
	})
	return began, killed
}
