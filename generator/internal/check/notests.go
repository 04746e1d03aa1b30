package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/selection/ginkgo"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const noTests = "no-tests"

// A selection is a filter, with the words of the job that make it up.
type selection struct {
	ginkgo.Filter
	// focus and skip are the last words that add to each. They have no Node if there is none.
	focus, skip cmdline.Word
	// defaultSkip is set if the tester's own skip applies.
	defaultSkip bool
}

// suiteOf gives the name with which the text of each of a tester's tests starts.
var suiteOf = map[string]string{"node": "E2eNode Suite", "ginkgo": "Kubernetes e2e suite", "kops": "Kubernetes e2e suite"}

// startNoTests only warns, since a job may be there just to bring a cluster up.
func startNoTests(*project) func(*subject) {
	judge := memo(ginkgo.Filter.Judge)
	return func(s *subject) {
		for _, chosen := range selectionsOf(s) {
			chosen.report(s, judge(chosen.Filter))
		}
	}
}

func (sel selection) report(s *subject, verdict ginkgo.Verdict) {
	at, hint := sel.skip, "narrow the skip, or change the focus"
	var message string
	switch verdict {
	case ginkgo.LeavesTests:
		return
	case ginkgo.SkipsEverything:
		if len(s.runs) > 0 && wordInClass.MatchString(sel.Skip) {
			return // regex-class names the cause
		}
		message = "the skip " + sel.Skip + " matches every test"
		hint = "look for an empty choice, such as || or a | at either end, and for a word of the suite's own name"
	case ginkgo.FocusesOnNothing:
		at = sel.focus
		message = "the focus " + sel.Focus + " matches no test"
		hint = "remove the ^: each test's text starts with the name of its suite"
	case ginkgo.SkipsTheFocus:
		message = "every test that the job focuses on is also skipped"
	}
	if sel.defaultSkip && verdict == ginkgo.SkipsTheFocus {
		at = sel.focus
		hint = "without --skip-regex the tester skips " + sel.Skip + "; give it another, or an empty one"
	}
	if at.Node == nil {
		at = sel.focus
	}
	problem := diag.Warning(at.Pos, noTests, "%s, so no test runs", message).Hintf("%s", hint).As(noTests)
	if verdict == ginkgo.SkipsTheFocus && sel.focus.Node != nil && sel.focus.Pos != at.Pos {
		problem = problem.Notef(sel.focus.Pos, "the focus is set here")
	}
	s.report(at.Node, problem)
}

// selectionsOf finds the ways in which a job picks tests. One that is only known when the job runs is left out.
func selectionsOf(s *subject) []selection {
	var all []selection
	add := func(sel selection, known bool) {
		if known && (sel.focus.Node != nil || sel.skip.Node != nil) {
			all = append(all, sel)
		}
	}
	for _, run := range s.runs {
		add(selectionOfTester(&run.Tester))
	}
	for _, c := range s.containers {
		if len(c.Runs) > 0 {
			continue
		}
		add(selectionOfEnv(c), true)
		for _, step := range c.Steps {
			var sel selection
			known := sel.addArguments(step.Argv[1:])
			add(sel, known)
		}
	}
	return all
}

func selectionOfTester(tester *cmdline.Call) (sel selection, known bool) {
	sel.Suite = suiteOf[tester.Name.Text]
	known = !tester.Open
	read := func(name string) cmdline.Word {
		flag := tester.Flag(name)
		if flag == nil {
			return cmdline.Word{}
		}
		word := flag.Value
		known = known && (!word.Dynamic || name == "test-args" || name == "ginkgo-args")
		if runsMake(tester) && !word.Dynamic {
			word.Text = afterMake(word.Text)
		}
		return word
	}
	sel.addFocus(read("focus-regex"))
	sel.addSkip(read("skip-regex"))
	if tester.Flag("skip-regex") == nil {
		sel.Skip, _ = tester.Value("skip-regex")
		sel.defaultSkip = sel.Skip != ""
	}
	labels := read("label-filter")
	sel.Labels = labels.Text
	if sel.focus.Node == nil && labels.Text != "" {
		sel.focus = labels
	}
	more := []cmdline.Word{read("test-args"), read("ginkgo-args")}
	return sel, sel.addArguments(more) && known
}

// selectionOfEnv reads FOCUS and SKIP, which the e2e scripts of Kubernetes and of kind hand to Ginkgo.
func selectionOfEnv(c container) (sel selection) {
	focus := c.Env().Find("FOCUS").Value()
	skip := c.Env().Find("SKIP").Value()
	if focus != nil && !strings.Contains(focus.Text, "$(") {
		sel.addFocus(wordOf(focus))
	}
	if skip != nil && !strings.Contains(skip.Text, "$(") {
		sel.addSkip(wordOf(skip))
	}
	return sel
}

// ginkgoArgument finds a focus or a skip among other arguments, as in --test_args=--ginkgo.focus=A --ginkgo.skip="B C".
var ginkgoArgument = regexp.MustCompile(`(?:^|[\s=])--?(?:ginkgo\.)?(focus|skip)=(?:"([^"]*)"|'([^']*)'|(\S*))`)

// addArguments adds Ginkgo's own flags. It reports false if one has a value that is only known when the job runs.
func (sel *selection) addArguments(words []cmdline.Word) (known bool) {
	for _, word := range words {
		if !strings.Contains(word.Text, "focus=") && !strings.Contains(word.Text, "skip=") {
			continue
		}
		for _, match := range ginkgoArgument.FindAllStringSubmatch(word.Text, -1) {
			pattern := word
			pattern.Text = strings.Join(match[2:], "")
			switch {
			case word.Dynamic && strings.Contains(pattern.Text, "$"):
				return false
			case match[1] == "focus":
				sel.addFocus(pattern)
			default:
				sel.addSkip(pattern)
			}
		}
	}
	return true
}

func (sel *selection) addFocus(word cmdline.Word) {
	if word.Text != "" {
		sel.Focus = either(sel.Focus, word.Text)
		sel.focus = word
	}
}

func (sel *selection) addSkip(word cmdline.Word) {
	if word.Text != "" {
		sel.Skip = either(sel.Skip, word.Text)
		sel.skip = word
	}
}

// either joins patterns as Ginkgo does when a flag is repeated.
func either(patterns ...string) string {
	return strings.Join(slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" }), "|")
}
