package run

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/e2e/internal/results/compare"
	"github.com/prowgrid/prowgrid/e2e/internal/results/trials"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const (
	// goneMachine is that of a call whose deployer makes a VM, and deletes it.
	goneMachine = "a VM that was made for the call"
	// A noisy figure may need hundreds more pairs by the estimate, which is rough. The next call estimates again.
	mostPairsOffered = 48
)

func newRecord(call trials.Call, first plan.Plan, e experiment) *trials.Record {
	jobs := first.Job.Command
	return &trials.Record{
		Version:  trials.Version,
		Call:     call.Concealed(),
		Job:      first.Job.Name,
		Tester:   first.Tester(),
		JobFlags: trials.Conceal(slices.Concat(plan.Flags(jobs.Deployer.Flags), jobs.Tester.Flags).Strings()),
		Machine:  machineOf(first),
		Sides:    e.recorded,
		Runs:     []trials.Trial{},
		Sweep:    e.sweep,
	}
}

func machineOf(p plan.Plan) string {
	switch {
	case p.DeployerFlags.Has("host"):
		return p.DeployerFlags.Value("host")
	case p.Deployer == plan.VM:
		return goneMachine
	}
	// What cannot be read is empty on both occasions.
	name, _ := os.Hostname()
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return fmt.Sprintf("%s (%d %s cores, Linux %s)", name, runtime.NumCPU(), runtime.GOARCH, strings.TrimSpace(string(kernel)))
}

// openRecord gives the record a new folder, or the runs of the one that it resumes. The folder is ours until unlock.
func openRecord(record *trials.Record, to Folders) (_ *trials.Record, unlock func(), err error) {
	record.Dir = filepath.Clean(to.Resume)
	if to.Resume == "" {
		record.Dir, err = artifacts.ClaimFolder(filepath.Join(to.Out, record.Call.Command), 1)
		if err != nil {
			return nil, nil, err
		}
	}
	lock := flock.New(record.Dir, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	switch {
	case err != nil:
	case !locked:
		err = fmt.Errorf("another prowgrid is still taking runs in %s", record.Dir)
	case to.Resume != "":
		err = resume(record)
	}
	if err == nil {
		err = record.Write()
	}
	unlock = func() { _ = lock.Close() } // Our exit frees it anyway.
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return record, unlock, nil
}

// resume takes over the runs in the record's folder, if they are of the same call on the same machine.
func resume(record *trials.Record) error {
	before, err := trials.Read(record.Dir)
	if err != nil {
		return err
	}
	if differences := differences(before, record); len(differences) > 0 {
		return fmt.Errorf("%w: the runs in %s cannot be mixed with these:\n  %s", plan.ErrFlags, record.Dir, strings.Join(differences, "\n  "))
	}
	record.Runs = before.Runs
	record.Judged = before.Judged
	call := &record.Call
	call.Pairs = max(call.Pairs, before.Call.Pairs)
	call.Runs = max(call.Runs, before.Call.Runs)
	if !before.Finished {
		return nil
	}
	// It is resumed for more runs, so a limit that it has reached is raised.
	record.Judged = len(before.Runs)
	taken := mostRunsOfOneKind(before)
	if call.Pairs > 0 && call.Pairs <= taken {
		call.Pairs = 2 * taken
	}
	if call.Runs > 0 && call.Runs <= taken {
		call.Runs = 2 * taken
	}
	return nil
}

func differences(before, now *trials.Record) []string {
	found := before.Call.Differences(now.Call)
	if len(found) == 0 && !slices.Equal(before.JobFlags, now.JobFlags) {
		only := func(flags, others []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return slices.Contains(others, flag) }), " ")
		}
		gone, added := only(before.JobFlags, now.JobFlags), only(now.JobFlags, before.JobFlags)
		found = append(found, fmt.Sprintf("the job's flags: were %q, and are %q", gone, added))
	}
	switch {
	case before.Machine == goneMachine:
		found = append(found, "the machine: was "+goneMachine+", which is gone")
	case before.Machine != now.Machine:
		found = append(found, fmt.Sprintf("the machine: was %s, and is %s", before.Machine, now.Machine))
	}
	return found
}

// mostRunsOfOneKind is the most pairs that one comparison has taken, or the most runs of one value.
func mostRunsOfOneKind(record *trials.Record) (most int) {
	counts := map[request]int{}
	for _, run := range record.Runs {
		if kind := (request{side: run.Side, against: run.Against}); run.Status.Counts() && !run.Profiled {
			counts[kind]++
			most = max(most, counts[kind])
		}
	}
	return most
}

// resumeCommand adds the runs that would settle a record, or is "" if there are none to add.
func resumeCommand(record *trials.Record) string {
	words := []string{shellword.Quote("--resume=" + record.Dir)}
	switch {
	case record.Machine == goneMachine:
		return ""
	case !record.Finished:
	case record.Sweep != nil && record.Sweep.Conclusive, record.Sweep == nil && record.Comparison.Conclusive:
		return ""
	case record.Comparison != nil && record.Comparison.Busy == "":
		more := min(record.Comparison.MorePairs(), mostPairsOffered)
		if more == 0 {
			return ""
		}
		pairs := max(record.Comparison.A.Runs+more, compare.FewestPairs)
		words = append(words, fmt.Sprintf("--pairs=%d", pairs+pairs%2))
	}
	if record.Call.Hidden {
		return "the same command, with " + strings.Join(words, " ")
	}
	return "prowgrid " + record.Call.Command + " " + strings.Join(words, " ")
}
