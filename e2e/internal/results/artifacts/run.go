package artifacts

import (
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// The two axes that every generated job has beside the spec's own.
const (
	GridAxis = "grid"
	KindAxis = "kind"
)

// Outcome is how a run ended.
type Outcome string

const (
	// Unfinished is a run that is still going, or whose end was never recorded.
	Unfinished Outcome = "unfinished"
	Passed     Outcome = "passed"
	Failed     Outcome = "failed"
	Aborted    Outcome = "aborted"
	// Conflicted is a run of a pull request that does not merge, which says nothing about the job.
	Conflicted Outcome = "conflicted"
	// StoodIn is a rehearsal that ended well at a stand-in, and so tested nothing.
	StoodIn Outcome = "reached-stand-in"
	// NoTests is a run that Prow calls a success, though it ran no test.
	NoTests Outcome = "no-tests"
	// Unreadable is a run whose record of its end makes no sense.
	Unreadable Outcome = "unreadable"
)

// A ProwRun is what one build left behind. The cache stores it as JSON: a change of meaning needs a new entryFormat.
type ProwRun struct {
	ID string
	// Address is the run's folder: a path, or a gs:// or s3:// URL.
	Address string
	HasLog  bool
	// URL is the run's page in Prow, as prowjob.json gives it.
	URL            string
	Started, Ended time.Time
	// Deadline is how long Prow lets the run go on, with its grace period. It is 0 if unknown.
	Deadline time.Duration
	// Timeout is Prow's limit alone. TestTimeout is the tester's, and TestTime what its longest suite took. Each is 0 if unknown.
	Timeout, TestTimeout, TestTime time.Duration

	Outcome Outcome
	// Cause says why the run did not pass, where no test case can: "Pod scheduling timeout."
	Cause string
	// SetupStage is set if the run failed before any test: StagePod, StageClone, StageTester, or a step of kubetest2 such as Up.
	SetupStage string
	// Kind is periodic, presubmit, postsubmit or batch, if known.
	Kind string
	// Local is true of a run made by prowgrid run.
	Local bool
	// Axes has the job's prowgrid/ annotations, without the prefix.
	Axes map[string]string

	// What the run was made of.
	Commit     Commit
	Clones     []Commit // the other repositories
	Kubernetes string
	Pins       Pins
	// Deployer and Tester are those of its call of kubetest2, and Command has their flags in order.
	Deployer, Tester string
	Command          []Flag
	// Flags are the same by name, with their dashes.
	Flags map[string]string
	// Pod has the pod's image, variables and resources. PodHash changes with anything at all in the pod.
	Pod     map[string]string
	PodHash uint32
	// Parameters are the tester's, and Cluster is what it ran on.
	Parameters map[string]string
	Cluster    result.Cluster

	// Tests counts those that ran. Cases adds what failed around them: a suite's setup, or a step of kubetest2.
	Tests, Cases, FailedCases int
	// Failures are the first few of FailedCases. FailedNames and FailedHashes stand for many more.
	Failures     []Failure
	FailedNames  []string
	FailedHashes []uint32
	// Flakes failed, and then passed on a retry.
	Flakes []Failure
	// PassedHashes are in order, and include the flakes.
	PassedHashes []uint32
	Skips        []Skip
	// FailedStep is the first of kubetest2's steps that failed: Build, Up, Test, Down and so on.
	FailedStep string
	// CasesLost says that a JUnit file could not be read to its end.
	CasesLost bool

	Figures []result.Figure
	// Gate names the figures that the tester says can fail a comparison. Older results name none.
	Gate []string
	// Partial says that the tester broke off, so the figures describe only part of the work.
	Partial bool
	// Busy says how the machine was overloaded by load that was not the run's own, if it was.
	Busy       string
	Warnings   []string
	Pods       []result.Pod
	Histograms []result.Histogram
	Usage      []result.Usage
	// CPUProfiles has each profiled component's file, by its path in the run.
	CPUProfiles map[string]string

	// Problems name the files that could not be read, and why.
	Problems []string

	// Key is the run's folder within its store, and Stamp is the store's stamp for it.
	Key, Stamp string
	// Final says that Prow will write no more to the run.
	Final bool
	// FigureFiles are those that its figures came from, by their paths in the run.
	FigureFiles []string
	// FiguresOnly says that little else of the run is known. See Source.Complete.
	FiguresOnly bool
	// AfterGap says that the runs just before this one may have been deleted before any report saw them.
	AfterGap bool

	// foreign is a folder that holds nothing of a run.
	foreign bool
	// caseIDs is set while the run is read, and hashOf once its cases have been named.
	caseIDs map[uint32]CaseID
	hashOf  map[string]uint32
}

// The stages of setup that are not kubetest2's steps.
const (
	StagePod    = "the pod's start"
	StageClone  = "the clone"
	StageTester = "the tester's own setup"
)

// Settled is true of a run that passed or failed. Any other says nothing about the job.
func (r ProwRun) Settled() bool { return r.Outcome == Passed || r.Outcome == Failed }

// FailedInSetup tells a cluster that never came up from a test that failed on one.
func (r ProwRun) FailedInSetup() bool { return r.Outcome == Failed && r.SetupStage != "" }

// Untrusted says why the run's value of a figure cannot be judged, or is "".
func (r ProwRun) Untrusted(figure string) string {
	switch {
	case r.Partial:
		return "the tester broke off"
	case result.Timed(figure):
		return r.Busy
	}
	return ""
}

func (r *ProwRun) dropSamples() {
	r.Pods = nil
	r.Histograms = nil
	r.Usage = nil
}
