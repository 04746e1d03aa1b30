package artifacts

import (
	"cmp"
	"hash/fnv"
	"regexp"
	"slices"
	"unique"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const (
	maxFailures    = 20
	maxFailedNames = 500
	maxCases       = 20_000
	maxSkipReason  = 160
)

// suiteSetup matches the cases that Ginkgo writes for what runs around the tests.
var suiteSetup = regexp.MustCompile(`^\[((Synchronized|Report)?(Before|After)Suite|DeferCleanup \(Suite\))\]`)

// IsSuiteSetup is true of a case that is no test.
func IsSuiteSetup(name string) bool { return suiteSetup.MatchString(name) }

// A CaseID is what makes two test cases the same one.
type CaseID struct {
	Suite string `json:",omitempty"`
	Class string `json:",omitempty"`
	Name  string
}

// Hash stands in for a case in each run. The names themselves would be most of a cache.
func (id CaseID) Hash() uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(id.Suite + "\x00" + id.Class + "\x00" + id.Name)) // A hash takes any bytes.
	return hash.Sum32()
}

// HashCase is the hash of a case that has a name alone.
func HashCase(name string) uint32 { return CaseID{Name: name}.Hash() }

// shared lets the hundreds of runs that have a case hold one copy of its text.
func (id CaseID) shared() CaseID { return unique.Make(id).Value() }

// A Failure is a failing test case, or a step of kubetest2, which has no Hash.
type Failure struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	Hash    uint32 `json:"hash,omitempty"`
}

// A Skip is a test that was selected, and then skipped itself.
type Skip struct {
	Hash   uint32
	Reason string
}

// PassedCase reports whether the case that goes by this name passed in the run, at once or on a retry.
func (r ProwRun) PassedCase(name string) bool {
	hash, known := r.hashOf[name]
	if !known {
		hash = HashCase(name)
	}
	_, found := slices.BinarySearch(r.PassedHashes, hash)
	return found
}

// attempts is all that one run says of one case.
type attempts struct {
	id             CaseID
	passed, failed bool
	// failingIn has the files in which the last attempt failed.
	failingIn []string
	// message is the first failure's, and skipReason is set if the case skipped itself.
	message, skipReason string
}

// A tally gathers a run's cases, which may come several times and in several files.
type tally struct {
	byID  map[CaseID]*attempts
	order []*attempts
	// unrun counts the cases that were listed and not run.
	unrun int
	// passedBeyond and failedBeyond count those past the limit.
	passedBeyond, failedBeyond int
}

func (t *tally) add(file string, c testCase) {
	if !c.failed && IsSuiteSetup(c.id.Name) {
		return
	}
	if c.skipped && !c.failed {
		t.unrun++
		if c.skipReason == "" {
			return
		}
	}
	a := t.attemptsOf(c)
	switch {
	case a == nil:
	case c.failed:
		a.failed = true
		a.message = cmp.Or(a.message, c.message)
		a.failingIn = lists.AppendNew(a.failingIn, file)
	case c.skipped:
		a.skipReason = c.skipReason
	default:
		a.passed = true
		a.failed = a.failed || c.retried
		a.message = cmp.Or(a.message, c.message)
		a.failingIn = slices.DeleteFunc(a.failingIn, func(failing string) bool { return failing == file })
	}
}

// attemptsOf gives nil past the limit, which leaves some room for failures alone.
func (t *tally) attemptsOf(c testCase) *attempts {
	if known := t.byID[c.id]; known != nil {
		return known
	}
	switch {
	case c.failed && len(t.order) >= maxCases+maxFailedNames:
		t.failedBeyond++
		return nil
	case !c.failed && len(t.order) >= maxCases:
		if !c.skipped {
			t.passedBeyond++
		}
		return nil
	}
	a := &attempts{id: c.id.shared()}
	t.byID[a.id] = a
	t.order = append(t.order, a)
	return a
}

// record writes the tally into the run.
func (t *tally) record(run *ProwRun) {
	run.Tests = t.passedBeyond + t.failedBeyond
	run.Cases = run.Tests
	run.FailedCases = t.failedBeyond
	run.caseIDs = map[uint32]CaseID{}
	for _, a := range t.order {
		hash := a.id.Hash()
		run.caseIDs[hash] = a.id
		if !a.passed && !a.failed {
			run.Skips = append(run.Skips, Skip{Hash: hash, Reason: unique.Make(a.skipReason).Value()})
			continue
		}
		run.Cases++
		if !IsSuiteSetup(a.id.Name) {
			run.Tests++
		}
		failure := Failure{Name: a.id.Name, Message: a.message, Hash: hash}
		// Another file may be another machine's, so a pass there is a retry only if the run as a whole passed.
		if a.passed && (len(a.failingIn) == 0 || run.Outcome == Passed) {
			run.PassedHashes = append(run.PassedHashes, hash)
			if a.failed {
				run.addFlake(failure)
			}
		} else {
			run.addFailure(failure)
		}
	}
	slices.Sort(run.PassedHashes)
}

func (r *ProwRun) addFailure(failure Failure) {
	r.FailedCases++
	// The tester's own file says so too, but may be the one that was cut.
	r.Partial = r.Partial || failure.Name == result.EndCase
	if len(r.Failures) < maxFailures {
		r.Failures = append(r.Failures, failure)
	}
	if len(r.FailedNames) < maxFailedNames {
		r.FailedNames = append(r.FailedNames, failure.Name)
		r.FailedHashes = append(r.FailedHashes, failure.Hash)
	}
}

func (r *ProwRun) addFlake(flake Failure) {
	if len(r.Flakes) >= maxFailures {
		flake.Message = ""
	}
	if len(r.Flakes) < maxFailedNames {
		r.Flakes = append(r.Flakes, flake)
	}
}

func (r *ProwRun) dropFailure(name string) {
	at := slices.Index(r.FailedNames, name)
	if at < 0 {
		return
	}
	r.FailedNames = slices.Delete(r.FailedNames, at, at+1)
	r.FailedHashes = slices.Delete(r.FailedHashes, at, at+1)
	r.Failures = slices.DeleteFunc(r.Failures, func(f Failure) bool { return f.Name == name })
	r.Cases--
	r.Tests--
	r.FailedCases--
}
