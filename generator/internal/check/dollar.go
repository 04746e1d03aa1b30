package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/kubetest2/kubelet"
)

const dollar = "dollar"

// A name in lower case is more likely part of a pattern or of another language.
var (
	shellReference = regexp.MustCompile(`(?:^|[^\\$])(\$[A-Z_][A-Z0-9_]*\b|\$\{\w+\})`)
	anyReference   = regexp.MustCompile(`(?:^|[^\\$])(\$[A-Z_][A-Z0-9_]*\b|\$\{\w+\}|\$\([A-Z_][A-Z0-9_]*\))`)
	variableName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// prowEnv is what Prow gives a job.
var prowEnv = strings.Fields(`
	ARTIFACTS BUILD_ID BUILD_NUMBER CI GOPATH JOB_NAME JOB_SPEC JOB_TYPE PROW_JOB_ID PULL_BASE_REF PULL_BASE_SHA
	PULL_HEAD_REF PULL_NUMBER PULL_PULL_SHA PULL_REFS PULL_TITLE REPO_NAME REPO_OWNER SRC_BASE SRC_HOST`)

// imageEnv is what bash and the usual images set.
var imageEnv = strings.Fields("HOME HOSTNAME OLDPWD PATH PWD RANDOM SECONDS UID USER WORKSPACE")

func checkDollars(s *subject) {
	for run, call := range s.calls() {
		if !run.ByHand {
			checkBlockDollars(s, call)
		}
		if selection.RunsMake(call) {
			for _, flag := range call.Flags {
				checkDollarForMake(s, flag.Value)
			}
		}
	}
	for _, c := range s.containers {
		checkArgvDollars(s, c)
		checkEnvDollars(s, c)
		checkMakeVariables(s, c)
	}
}

func reference(pattern *regexp.Regexp, text string) string {
	if strings.Contains(text, "$") {
		if match := pattern.FindStringSubmatch(text); match != nil {
			return match[1]
		}
	}
	return ""
}

// expandsItself is true of a flag in which the program expands $NAME.
func expandsItself(call *cmdline.Call, flag string) bool {
	return call.Table != nil && slices.Contains(call.Table.Expands, flag) || call.Role == kubetest2.Tester && call.Name.Text == "exec"
}

func checkBlockDollars(s *subject, call *cmdline.Call) {
	look := func(flag string, value cmdline.Word) {
		if value.Dynamic {
			checkShellValue(s, value)
			return
		}
		found := reference(anyReference, value.Text)
		if found == "" || expandsItself(call, flag) && found[1] != '(' {
			return
		}
		s.report(value.Node, diag.Warning(value.Pos, dollar, "nothing expands %s: it reaches %s as it is written", found, call).
			Hintf("write the value as {shell: ...}, with $%s in it", strings.Trim(found, "$(){}")))
	}
	for _, flag := range call.Flags {
		look(flag.Name, flag.Value)
	}
	for _, word := range call.Stray {
		look("", word.Word)
	}
}

// checkShellValue looks for a name that only a typo explains: the script stops at a variable that is not set.
func checkShellValue(s *subject, value cmdline.Word) {
	name := strings.Trim(value.Text, "${}")
	if !strings.HasPrefix(value.Text, "$") || !variableName.MatchString(name) {
		return
	}
	inSetup := slices.ContainsFunc(s.Command.Setup, func(line *tree.Node) bool { return strings.Contains(line.Text, name) })
	if inSetup || slices.Contains(imageEnv, name) || mayHave(s, s.containers[0], name) || s.runsProgram("source", ".", "eval") {
		return
	}
	s.report(value.Node, diag.Warning(value.Pos, dollar, "nothing but the image could set $%s, and without it the script stops", name).
		Hintf("set it in setup or env, or write ${%s:-DEFAULT}", name))
}

// mayHave is true if the container, Prow or a preset may set a variable.
func mayHave(s *subject, c container, name string) bool {
	return c.Env().Has(name) || c.EnvFrom() != nil || slices.Contains(prowEnv, name) || s.project.presets.maySet(s.Job, name)
}

func checkArgvDollars(s *subject, c container) {
	for _, word := range c.Argv {
		for _, name := range kubeletReferences(word.Node.Text) {
			if !mayHave(s, c, name) {
				s.report(word.Node, diag.Warning(word.Pos, dollar, "nothing sets %s, so $(%[1]s) stays as it is written", name).
					Hintf("add %s to env", name))
			}
		}
		if found := reference(shellReference, word.Node.Text); found != "" && !expandedLater(c, word) {
			s.report(word.Node, diag.Warning(word.Pos, dollar, "no shell reads these args, so %s stays as it is written", found).
				Hintf("write $(%s), which the kubelet expands", strings.Trim(found, "${}")))
		}
	}
}

func expandedLater(c container, word cmdline.Word) bool {
	if c.runsKubetest1() {
		return true
	}
	for _, run := range c.Runs {
		for _, call := range []*cmdline.Call{&run.Deployer, &run.Tester} {
			inFlag := func(f cmdline.Flag) bool { return f.Value.Node == word.Node && expandsItself(call, f.Name) }
			isStray := func(w cmdline.Stray) bool { return w.Node == word.Node && expandsItself(call, "") }
			if slices.ContainsFunc(call.Flags, inFlag) || slices.ContainsFunc(call.Stray, isStray) {
				return true
			}
		}
	}
	return false
}

// checkEnvDollars follows the kubelet, for which a value can name only what stands above it. Presets and Prow add theirs below.
func checkEnvDollars(s *subject, c container) {
	env := c.Env()
	for i, variable := range env {
		value := variable.Value()
		for _, name := range kubeletReferences(value.String()) {
			if !env[:i].Has(name) && c.EnvFrom() == nil {
				s.report(value, diag.Warning(value.Pos, dollar,
					"no variable above this one is named %s, so $(%[1]s) stays as it is written", name).
					Hintf("set %s earlier in env, or export the variable in a script", name))
			}
		}
		if found := reference(shellReference, value.String()); found != "" {
			s.report(value, diag.Warning(value.Pos, dollar, "no shell reads env, so %s stays as it is written", found).
				Hintf("write $(NAME) for a variable above this one, or export the variable in a script"))
		}
	}
}

// kubeletReferences lists the NAME of each $(NAME).
func kubeletReferences(text string) (names []string) {
	if strings.Contains(text, "$(") {
		kubelet.Expand(text, func(name string) (string, bool) {
			if variableName.MatchString(name) {
				names = append(names, name)
			}
			return "", false
		})
	}
	return names
}
