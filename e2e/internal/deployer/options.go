//go:build linux

package deployer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/pflag"
)

// options are the flags that every deployer takes.
type options struct {
	help, build, up, down              bool
	skipTestJUnit, runDirInArtifacts   bool
	tester, runID, artifacts, runDirIn string
	preTest, postTest                  []string
}

func (o *options) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.BoolVar(&o.build, "build", false, "build Kubernetes")
	flags.BoolVar(&o.up, "up", false, "start the cluster")
	flags.StringVar(&o.tester, "test", "", "run the tester kubetest2-tester-`NAME`, found on PATH")
	flags.BoolVar(&o.down, "down", false, "remove the cluster")
	flags.StringSliceVar(&o.preTest, "pre-test-cmd", nil, "a command to run before the tester, as `PROGRAM,ARG,...`")
	flags.StringSliceVar(&o.postTest, "post-test-cmd", nil, "a command to run after the tester, as `PROGRAM,ARG,...`")
	flags.BoolVar(&o.skipTestJUnit, "skip-test-junit-report", false, "leave the Test step out of junit_runner.xml")
	flags.StringVar(&o.runID, "run-id", "", "the run's `ID` (default $PROW_JOB_ID, else a new UUID)")
	flags.StringVar(&o.artifacts, "artifacts", "", "the `DIR` for results and logs (default $ARTIFACTS, else ./_artifacts)")
	flags.StringVar(&o.runDirIn, "rundir", "", "the `DIR` that holds run folders (default $KUBETEST2_RUN_DIR, else ./_rundir)")
	flags.BoolVar(&o.runDirInArtifacts, "rundir-in-artifacts", false, "put the run folder inside the artifacts")
	flags.BoolVarP(&o.help, "help", "h", false, "show this text, and the tester's with --test")
	return flags
}

// splitArgs cuts at the first bare "--".
func splitArgs(args []string) (deployer, tester []string) {
	if i := slices.Index(args, "--"); i >= 0 {
		return args[:i], args[i+1:]
	}
	return args, nil
}

// resolve fills in the defaults. Paths become absolute, so that they hold for a tester that changes folder.
func (o *options) resolve(testerArgs []string) (Run, error) {
	run := Run{
		ID:      cmp.Or(o.runID, os.Getenv("PROW_JOB_ID"), uuid.NewString()),
		IDGiven: o.runID != "",
		Build:   o.build,
		Up:      o.up,
		Down:    o.down,
	}
	if !filepath.IsLocal(run.ID) {
		return Run{}, fmt.Errorf("the run ID %q cannot name a folder inside --rundir", run.ID)
	}
	if o.tester != "" {
		run.Tester = o.tester
		run.TesterArgs = testerArgs
	}
	runDirs := cmp.Or(o.runDirIn, os.Getenv("KUBETEST2_RUN_DIR"), "_rundir")
	var artifactsErr, runDirsErr error
	run.Artifacts, artifactsErr = filepath.Abs(cmp.Or(o.artifacts, os.Getenv("ARTIFACTS"), "_artifacts"))
	run.Home, runDirsErr = filepath.Abs(runDirs)
	run.Dir = filepath.Join(run.Home, run.ID)
	if o.runDirInArtifacts {
		run.Dir = filepath.Join(run.Artifacts, runDirs, run.ID)
	}
	return run, errors.Join(artifactsErr, runDirsErr)
}

// expand follows kubetest2: an item that holds \$ is only unescaped, and any other has its variables replaced.
func expand(items []string) []string {
	argv := make([]string, len(items))
	for i, item := range items {
		if strings.Contains(item, `\$`) {
			argv[i] = strings.ReplaceAll(item, `\$`, "$")
		} else {
			argv[i] = os.ExpandEnv(item)
		}
	}
	return argv
}
