package artifacts

import (
	"hash/fnv"
	"slices"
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
	// Unreadable is a run whose record of its end makes no sense.
	Unreadable Outcome = "unreadable"
)

// A ProwRun is what one build left behind. The cache stores it as JSON: a change of meaning needs a new cacheFormat.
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
	Outcome  Outcome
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
	Kubernetes string
	Pins       Pins
	// Flags are those of the job's command, with their dashes.
	Flags map[string]string
	// Parameters are the tester's, and Cluster is what it ran on.
	Parameters map[string]string
	Cluster    result.Cluster

	Cases, FailedCases int
	// Failures are the first few of FailedCases, and FailedNames the names of many more.
	Failures    []Failure
	FailedNames []string
	// PassedHashes stand for the names of the cases that passed, in order. See PassedCase.
	PassedHashes []uint32
	// FailedStep is the first of kubetest2's steps that failed: Build, Up, Test, Down and so on.
	FailedStep string
	// CasesLost says that a JUnit file could not be read to its end.
	CasesLost bool

	Figures []result.Figure
	// Gate names the figures that the tester says can fail a comparison. Older results name none.
	Gate []string
	// Partial says that the tester broke off, so the figures describe only part of the work.
	Partial  bool
	Warnings []string
	Pods     []result.Pod
	// CPUProfiles has each profiled component's file, by its path in the run.
	CPUProfiles map[string]string

	// Problems name the files that could not be read, and why.
	Problems []string

	// Key is the run's folder within its store, and Stamp is the store's stamp for it.
	Key, Stamp string
	// Final says that Prow will write no more to the run.
	Final bool
	// ResultFiles are the testers' results, by their paths in the run.
	ResultFiles []string
	// TopLevelOnly says that the run is large, and that all we read of it is at the top of artifacts/.
	TopLevelOnly bool

	// foreign is a folder that holds nothing of a run.
	foreign bool
}

// The stages of setup that are not kubetest2's steps.
const (
	StagePod    = "the pod's start"
	StageClone  = "the clone"
	StageTester = "the tester's own setup"
)

// A Commit is the checkout that a run tested. For a pull request it is the base.
type Commit struct {
	// Repo is ORG/NAME, and Link its web address if known.
	Repo, Link  string
	Branch, SHA string
	Pull        string
}

// A Failure is a failing test case.
type Failure struct {
	Name    string `json:"name"`
	Message string `json:"message"`
}

// FailedInSetup tells a cluster that never came up from a test that failed on one.
func (r ProwRun) FailedInSetup() bool { return r.Outcome == Failed && r.SetupStage != "" }

// PassedCase reports whether the run has a passing case of this name.
func (r ProwRun) PassedCase(name string) bool {
	_, found := slices.BinarySearch(r.PassedHashes, HashCase(name))
	return found
}

// HashCase stands in for the name of a case that passed. The names themselves would be most of a cache.
func HashCase(name string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name)) // A hash takes any bytes.
	return hash.Sum32()
}
