package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/prowgrid/prowgrid/e2e"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// trialFlags are those that ab and sweep share.
type trialFlags struct {
	call        e2e.Call
	folders     e2e.Folders
	leastChange func() (float64, error)
}

func addTrialFlags(a *app, cmd *cobra.Command) *trialFlags {
	t := &trialFlags{call: e2e.Call{Command: cmd.Name()}, leastChange: leastChangeFlag(cmd)}
	flags := cmd.Flags()
	flags.IntVar(&t.call.Pairs, "pairs", e2e.DefaultPairs, "take at most `N` pairs of runs for one comparison")
	flags.StringVar(&t.folders.Out, "out", "_artifacts", "the `folder` for results, which go in "+cmd.Name()+"/N under it")
	flags.StringVar(&t.folders.Resume, "resume", "", "add runs to those that an earlier call left in this `folder`")
	addPlaceFlags(cmd, &t.call)
	cmd.ValidArgsFunction = a.completeJob
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if (len(args) == 0 && t.folders.Resume == "") || wordsBeforeDash(cmd, args) > 1 {
			return errors.New("name one job, and put the tester's flags after --")
		}
		return nil
	}
	return t
}

// complete fills in the call from the arguments or, if there are none, from the folder that it resumes.
func (t *trialFlags) complete(a *app, cmd *cobra.Command, args []string) (err error) {
	call := &t.call
	call.LeastChange, err = t.leastChange()
	call.Directory = a.dir
	switch {
	case err != nil:
		return err
	case call.Pairs < 1:
		return usagef("--pairs must be at least 1, not %d; a verdict takes %d", call.Pairs, e2e.FewestPairs)
	case wordsBeforeDash(cmd, args) == 1:
		call.Job = args[0]
		call.TesterFlags = args[1:]
	case len(args) > 0:
		call.Kubetest2 = args
	}
	if t.folders.Resume == "" {
		return nil
	}
	record, err := e2e.ReadRecord(t.folders.Resume)
	switch {
	case err != nil:
		return usagef("--resume: %w", err)
	case record.Call.Command != call.Command:
		return usagef("%s was left by %s, not by %s", record.Dir, record.Call.Command, call.Command)
	case len(args) > 0:
		return nil
	case record.Call.Hidden:
		return usagef("%s does not hold the call's flags, since one may be a secret; repeat the whole command, with --resume", record.Dir)
	}
	t.call = overEarlier(*call, record.Call, cmd.Flags().Changed)
	a.dir = t.call.Directory
	return nil
}

// overEarlier takes from the earlier call all that was not given now.
func overEarlier(now, call e2e.Call, given func(flag string) bool) e2e.Call {
	for flag, take := range map[string]func(){
		"directory":    func() { call.Directory = now.Directory },
		"least-change": func() { call.LeastChange = now.LeastChange },
		"pairs":        func() { call.Pairs = now.Pairs },
		"runs":         func() { call.Runs = now.Runs },
		"a":            func() { call.A = now.A },
		"b":            func() { call.B = now.B },
	} {
		if given(flag) {
			take()
		}
	}
	if now.DeployerFlags != nil {
		call.DeployerFlags = now.DeployerFlags
	}
	call.Host = cmp.Or(now.Host, call.Host)
	call.Vary = cmp.Or(now.Vary, call.Vary)
	call.Find = cmp.Or(now.Find, call.Find)
	return call
}

// run gives the record even beside an error, once runs were begun.
func (t *trialFlags) run(a *app, cmd *cobra.Command) (record *e2e.Record, err error) {
	var job contract.Job
	if t.call.Job != "" {
		job, err = a.suiteJob(t.call.Job)
	} else {
		job, err = e2e.JobOfCommand(t.call.Kubetest2)
	}
	if err == nil {
		record, err = e2e.Trials(cmd.Context(), job, t.call, t.folders, a.stderr)
	}
	if errors.Is(err, e2e.ErrFlags) {
		return nil, usageError{err}
	}
	return record, err
}
