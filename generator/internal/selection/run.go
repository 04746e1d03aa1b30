package selection

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
)

// A Run is one start of a Ginkgo suite in a job, with the words that make up its filter. A default is a word with no Node.
type Run struct {
	Suite string
	// Focuses and Skips hold a word for each time that Ginkgo gets the flag, even with no text.
	Focuses, Skips []cmdline.Word
	Labels         cmdline.Word
	// Unknown says why the filter cannot be read. It is "" if it can.
	Unknown string
	// Hidden is set if a part of the filter itself is unknown. Otherwise something may only add to the words above.
	Hidden bool

	isDry bool
}

// Filter joins the patterns as Ginkgo does. An empty one among others is an empty choice, which matches every test.
func (r *Run) Filter() Filter {
	join := func(words []cmdline.Word) string {
		patterns := make([]string, len(words))
		for i, word := range words {
			patterns[i] = word.Text
		}
		return strings.Join(patterns, "|")
	}
	return Filter{Suite: r.Suite, Focus: join(r.Focuses), Skip: join(r.Skips), LabelFilter: r.Labels.Text}
}

// doubt records that something may add to the filter.
func (r *Run) doubt(format string, args ...any) {
	r.Unknown = cmp.Or(r.Unknown, fmt.Sprintf(format, args...))
}

// hide records that a part of the filter cannot be read.
func (r *Run) hide(format string, args ...any) {
	r.Hidden = true
	r.doubt(format, args...)
}

// give hands Ginkgo one of its flags.
func (r *Run) give(flag string, value cmdline.Word) {
	if value.Dynamic {
		r.hide("its %s is known only when the job runs", flag)
	}
	switch flag {
	case "focus":
		r.Focuses = append(r.Focuses, value)
	case "skip":
		r.Skips = append(r.Skips, value)
	case "label-filter":
		r.Labels = value
	default:
		r.doubt("it gives Ginkgo --%s, which prowgrid does not apply", flag)
	}
}

var filterFlag = regexp.MustCompile(`^--?(ginkgo\.)?(focus|skip|label-filter|focus-file|skip-file|sem-ver-filter|dry-run)(=|$)`)

// IsFilterFlag is true of an argument by which Ginkgo chooses tests, such as --ginkgo.skip=Slow.
func IsFilterFlag(argument string) bool { return filterFlag.MatchString(argument) }

// Whose flags some arguments are: the ginkgo program takes --focus, and a suite takes --ginkgo.focus.
const (
	ofGinkgo = true
	ofSuite  = false
)

// giveArguments hands on the filters among arguments. It reports whether there was any.
func (r *Run) giveArguments(arguments []cmdline.Word, forGinkgo bool) (found bool) {
	for i := 0; i < len(arguments); i++ {
		value := arguments[i]
		match := filterFlag.FindStringSubmatch(value.Text)
		if match == nil || match[1] == "" && !forGinkgo {
			if value.Dynamic && strings.HasPrefix(value.Text, "$") {
				r.doubt("%s may hold more flags", value.Text)
			}
			continue
		}
		found = true
		value.Text = value.Text[len(match[0]):]
		if match[2] == "dry-run" && !value.Dynamic {
			r.isDry, _ = strconv.ParseBool(cmp.Or(value.Text, "true"))
			continue
		}
		if match[3] == "" && i+1 < len(arguments) {
			i++
			value = arguments[i]
		}
		r.give(match[2], value)
	}
	return found
}

// frameworkSkip is what Kubernetes' suites skip when they are given no filter at all.
const frameworkSkip = `\[Flaky\]|\[Feature:.+\]`

func (r *Run) applyFrameworkDefault() {
	if isOfKubernetes(r.Suite) && len(r.Focuses)+len(r.Skips) == 0 && r.Labels.Text == "" {
		r.give("skip", cmdline.Word{Text: frameworkSkip})
	}
}

// mentionsFilter is quick, since most lines hold no filter and splitting each would slow generate.
func mentionsFilter(line string) bool {
	return slices.ContainsFunc([]string{"focus", "skip", "-filter", "dry-run"}, func(word string) bool { return strings.Contains(line, word) })
}

// giveLine hands on the filters in a line of arguments, which split makes words of.
func (r *Run) giveLine(line cmdline.Word, forGinkgo bool, split func(string) ([]string, error)) {
	if line.Dynamic {
		r.doubt("some of its arguments are known only when the job runs")
	}
	if !mentionsFilter(line.Text) {
		return
	}
	texts, err := split(line.Text)
	if err != nil {
		r.hide("its arguments cannot be read: %v", err)
	}
	arguments := make([]cmdline.Word, len(texts))
	for i, text := range texts {
		arguments[i] = line
		arguments[i].Text = text
		arguments[i].Dynamic = line.Dynamic && strings.Contains(text, "$")
	}
	r.giveArguments(arguments, forGinkgo)
}

// splitOnMachine reads text as the shell on the machine under test will. The command travels there inside single quotes.
func splitOnMachine(text string) ([]string, error) {
	changed := strings.Contains(text, "'")
	words, err := shell.Fields(text, func(name string) string {
		changed = changed || strings.Contains(text, "$"+name) || strings.Contains(text, "${"+name)
		return ""
	})
	if changed {
		return nil, fmt.Errorf("a shell will change %s on its way to the machine", text)
	}
	return words, err
}

// giveInQuotes hands on a value that a script puts in double quotes for the machine's shell, so that \\ is \ and "" is empty.
func (r *Run) giveInQuotes(flag string, value cmdline.Word) {
	if !value.Dynamic && (strings.ContainsAny(value.Text, "$`'\"") || strings.Contains(value.Text, `\\`)) {
		words, err := splitOnMachine(`"` + value.Text + `"`)
		if err != nil || len(words) != 1 {
			r.hide("a shell will change its %s on the way to the machine", flag)
			return
		}
		value.Text = words[0]
	}
	r.give(flag, value)
}
