package check

import (
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/english"
)

const timeout = "timeout"

// awsScriptTimeout is the default of $TIMEOUT in the node e2e script of provider-aws-test-infra.
const awsScriptTimeout = "4h"

func checkTimeout(s *subject) {
	// Prow's timeout is part of its decoration.
	if s.Decorate().String() == "false" {
		return
	}
	for _, run := range s.runs {
		tester := &run.Tester
		checkGinkgoStopsFirst(s, tester)
		if flag := tester.Flag("timeout"); flag != nil && tester.Name.Text != "exec" {
			checkGivenTimeout(s, flag.Value)
		} else if fallback, known := tester.Value("timeout"); known && !misplaced(run, tester, "timeout") {
			checkDefaultTimeout(s, tester.Name.Pos, fallback, howToAdd(run, tester, "timeout"))
		}
	}
	for _, c := range s.containers {
		kubetest := c.runsKubetest1()
		for _, word := range c.Argv {
			if text, ok := strings.CutPrefix(word.Text, "--timeout="); ok && kubetest {
				word.Text = text
				checkGivenTimeout(s, word)
			} else if strings.HasSuffix(word.Text, "make-rules/test-e2e-node.sh") && s.Checkout().Workdir().Repo == awsRepo {
				if value := c.Env().Find("TIMEOUT").Value(); value != nil {
					checkGivenTimeout(s, wordOf(value))
				} else {
					checkDefaultTimeout(s, word.Pos, awsScriptTimeout, "add TIMEOUT to env")
				}
			}
		}
	}
}

func checkGivenTimeout(s *subject, value cmdline.Word) {
	switch suite, err := time.ParseDuration(value.Text); {
	case err != nil:
	case suite == 0:
		checkDefaultTimeout(s, value.Pos, value.Text, "give it one")
	case suite >= s.Timeout:
		problem := diag.Error(value.Pos, timeout,
			"the suite may run for %s, but Prow ends the job after %s", value.Text, english.Duration(s.Timeout)).
			Hintf("set job.decoration_config.timeout above %s, with time to build and to collect logs", value.Text)
		s.report(value.Node, citeTimeout(s, problem).As("given"))
	}
}

func checkDefaultTimeout(s *subject, pos diag.Pos, text, howToSet string) {
	suite, err := time.ParseDuration(text)
	if err != nil || suite > 0 && suite < s.Timeout {
		return
	}
	what := "the suite has no timeout"
	if suite > 0 {
		what = "the suite's timeout is " + text + " by default"
	}
	s.report(nil, citeTimeout(s, diag.Warning(pos, timeout, "%s, so a run that hangs is ended by Prow, without results", what).
		Hintf("%s, below the job's %s", howToSet, english.Duration(s.Timeout))))
}

func citeTimeout(s *subject, problem diag.Problem) diag.Problem {
	if own := s.WrittenTimeout(); own != nil {
		return own.Cite(problem.Notef(own.Pos, "the job's timeout is set here"))
	}
	return problem
}
