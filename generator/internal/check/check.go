// Package check holds jobs to what neither Prow nor TestGrid checks: command lines, drift, and a Prow's own policy.
package check

import (
	"iter"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/generator/internal/check/repo"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Input is what checks look at.
type Input struct {
	Files source.Files
	Spec  *spec.Spec
	Prow  *prow.Instance
	Jobs  []*job.Job
	// Repos holds, by ORG/NAME, the repositories in which to look for the files that jobs name.
	Repos map[string]*repo.Checkout
	Lists *selection.Lists
}

// A check is given the project once. It returns what to do with each job, in order, or nil if it has nothing more to do.
// Its caches, and what it has seen of earlier jobs, live in that function.
type check struct {
	name  string
	start func(*project) func(*subject)
}

// eachJob starts a check that keeps nothing between jobs.
func eachJob(visit func(*subject)) func(*project) func(*subject) {
	return func(*project) func(*subject) { return visit }
}

var everywhere = []check{
	{programName, startProgramNames},
	{unchecked, eachJob(checkRunsAreRead)},
	{flagName, eachJob(checkFlagNames)},
	{flagValue, startFlagValues},
	{flagRepeated, eachJob(checkRepeatedFlags)},
	{flagRequired, eachJob(checkRequiredFlags)},
	{flagUnused, eachJob(checkUnusedFlags)},
	{strayWord, eachJob(checkStrayWords)},
	{quotes, eachJob(checkQuotes)},
	{pastedText, eachJob(checkPasted)},
	{regexClass, startRegexClasses},
	{noTests, startNoTests},
	{noMatch, startNoMatch},
	{testList, startTestLists},
	{script, eachJob(checkScript)},
	{dollar, eachJob(checkDollars)},
	{cron, eachJob(checkCron)},
	{timeout, eachJob(checkTimeout)},
	{arch, startArch},
	{clone, eachJob(checkClones)},
	{repoFile, startRepoFiles},
	{mainRef, eachJob(checkMainRef)},
	{untestedChange, eachJob(checkChangeIsTested)},
	{releaseImage, startReleaseImage},
	{releaseRef, eachJob(checkReleaseRef)},
	{releaseMissed, startReleaseMissed},
	{movingImage, startMovingImage},
	{presubmitImage, startPresubmitImage},
	{preset, eachJob(checkPresetsExist)},
	{misleadingName, eachJob(checkNameIsTrue)},
	{longName, eachJob(checkNameLength)},
	{cutName, startCutNames},
	{sameJob, startSameJob},
	{branches, startBranches},
	{trigger, startTriggers},
}

var underKubernetesPolicy = []check{
	{k8sName, startK8sNames},
	{k8sTrigger, eachJob(checkK8sTrigger)},
	{k8sCluster, eachJob(checkK8sCluster)},
	{k8sResources, startK8sResources},
	{k8sRefs, eachJob(checkK8sRefs)},
	{k8sPod, eachJob(checkK8sPod)},
	{k8sPreset, startK8sPresets},
	{k8sDashboard, startK8sDashboards},
	{k8sBlocking, startK8sBlocking},
	{k8sFork, eachJob(checkK8sFork)},
}

// Run makes every check.
func Run(in Input, problems *diag.List) {
	p := &project{Input: in, problems: problems, kubernetes: in.Spec.Policy.Value == spec.PolicyKubernetes}
	p.presets = loadPresets(p)
	p.tables = cmdline.LoadTables(in.Spec.FlagTables, problems)
	checks := everywhere
	if p.kubernetes {
		checks = slices.Concat(checks, underKubernetesPolicy)
	}
	visits := []func(*subject){startAllow()}
	for _, c := range checks {
		if visit := c.start(p); visit != nil {
			visits = append(visits, visit)
		}
	}
	reader := cmdline.NewReader(in.Files, p.tables)
	for _, j := range in.Jobs {
		s := newSubject(p, j, reader)
		for _, visit := range visits {
			visit(s)
		}
	}
}

// project is what the checks share.
type project struct {
	Input
	problems   *diag.List
	kubernetes bool
	presets    presets
	tables     cmdline.Tables
}

// subject is a job under check.
type subject struct {
	*job.Job
	project    *project
	containers []container
	// runs holds the kubetest2 command lines of all containers.
	runs []*cmdline.Run
	// ownTests is nil until tests is called.
	ownTests *jobTests
}

type container struct {
	job.Container
	cmdline.Command
}

// runsKubetest1 is true of a container that runs kubetest2's forerunner.
func (c container) runsKubetest1() bool {
	return slices.ContainsFunc(c.Argv, func(w cmdline.Word) bool {
		return w.Text == "kubetest" || strings.HasSuffix(w.Text, "/kubernetes_e2e.py")
	})
}

func newSubject(p *project, j *job.Job, reader *cmdline.Reader) *subject {
	s := &subject{Job: j, project: p}
	for i, node := range j.Containers() {
		c := container{Container: job.Container{Node: node}}
		if i == 0 && j.Command != nil {
			c.Command = reader.Block(j.Command)
		} else {
			c.Command = reader.Container(c.Container)
		}
		for i := range c.Runs {
			s.runs = append(s.runs, &c.Runs[i])
		}
		s.containers = append(s.containers, c)
	}
	return s
}

// report records a problem, citing the vars and pins behind the value at fault, which may be nil.
func (s *subject) report(value *tree.Node, p diag.Problem) {
	if slices.Contains(unsureBehindWrapper, p.Check) && slices.ContainsFunc(s.runs, func(run *cmdline.Run) bool { return run.Wrapped }) {
		p.Warning = true
	}
	s.Report(s.project.problems, value.Cite(p))
}

// unsureBehindWrapper are the checks that only warn behind a program such as timeout: a job that fails them may still work.
var unsureBehindWrapper = []string{flagRepeated, flagUnused, strayWord, timeout, arch, clone}

// calls yields each deployer and tester.
func (s *subject) calls() iter.Seq2[*cmdline.Run, *cmdline.Call] {
	return func(yield func(*cmdline.Run, *cmdline.Call) bool) {
		for _, run := range s.runs {
			if !yield(run, &run.Deployer) {
				return
			}
			if run.Tester.Name.Text != "" && !yield(run, &run.Tester) {
				return
			}
		}
	}
}

// words yields each word of each command, then each value of env.
func (s *subject) words() iter.Seq[cmdline.Word] {
	return func(yield func(cmdline.Word) bool) {
		for _, c := range s.containers {
			for _, word := range c.wordsAndEnv() {
				if !yield(word) {
					return
				}
			}
		}
	}
}

func (c container) wordsAndEnv() []cmdline.Word {
	words := slices.Clip(c.Words)
	for _, variable := range c.Env() {
		if value := variable.Value(); value != nil {
			words = append(words, wordOf(value))
		}
	}
	return words
}

func wordOf(value *tree.Node) cmdline.Word {
	return cmdline.Word{Text: value.Text, Pos: value.Pos, Node: value}
}

// runsStep is true if any step of the job passes the test.
func (s *subject) runsStep(test func(cmdline.Step) bool) bool {
	return slices.ContainsFunc(s.containers, func(c container) bool { return slices.ContainsFunc(c.Steps, test) })
}

// runsProgram is true if the job runs any of these programs.
func (s *subject) runsProgram(programs ...string) bool {
	return s.runsStep(func(step cmdline.Step) bool { return slices.Contains(programs, step.Program()) })
}

// memo remembers a function's results.
func memo[K comparable, V any](compute func(K) V) func(K) V {
	results := map[K]V{}
	return func(key K) V {
		result, known := results[key]
		if !known {
			result = compute(key)
			results[key] = result
		}
		return result
	}
}
