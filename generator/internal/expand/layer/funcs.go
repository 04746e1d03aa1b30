package layer

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/english"
	"github.com/prowgrid/prowgrid/internal/lists"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// funcError carries problems out through text/template. With none, its cause has been reported already.
type funcError struct{ problems []diag.Problem }

func (e *funcError) Error() string { return english.Count(len(e.problems), "problem") }

func fails(problems ...diag.Problem) error { return &funcError{problems} }

// templateError makes a problem that takes the position of the template.
func templateError(format string, args ...any) diag.Problem {
	return diag.Error(diag.Pos{}, diag.CheckTemplate, format, args...)
}

// The functions that only rewritten templates call.
const (
	allVarsFunc       = "_allVars"
	indexOrEmptyFunc  = "_indexOrEmpty"
	testedFunc        = "_tested"
	testedAndKeptFunc = "_testedAndKept"
	printedFunc       = "_printed"
)

var documentedFuncs = strings.Fields(`pin slug quote add sub mul default hash join split replace lower upper
	trimPrefix trimSuffix hasPrefix hasSuffix contains fail masterPin`)

// funcs take any value and read it as text, since a var may be a boolean. As in Helm, the value to work on comes last.
func (m *Merger) funcs() template.FuncMap {
	return template.FuncMap{
		"pin":        m.pin,
		"fail":       fail,
		"masterPin":  m.masterPin,
		"slug":       onText(slug),
		"quote":      onText(shellword.Quote),
		"hash":       onText(shortHash),
		"lower":      onText(strings.ToLower),
		"upper":      onText(strings.ToUpper),
		"trimPrefix": withPart(strings.TrimPrefix),
		"trimSuffix": withPart(strings.TrimSuffix),
		"hasPrefix":  withPart(strings.HasPrefix),
		"hasSuffix":  withPart(strings.HasSuffix),
		"contains":   withPart(strings.Contains),
		"replace":    replace,
		"join":       join,
		"split":      split,
		"default":    orDefault,

		"add": add,
		"sub": subtract,
		"mul": multiply,
		"eq":  equal,
		"ne":  func(a, b any) bool { return !equal(a, b) },
		"lt":  func(a, b any) bool { return m.compare(a, b) < 0 },
		"le":  func(a, b any) bool { return m.compare(a, b) <= 0 },
		"gt":  func(a, b any) bool { return m.compare(a, b) > 0 },
		"ge":  func(a, b any) bool { return m.compare(a, b) >= 0 },

		"index":           m.index,
		indexOrEmptyFunc:  m.indexOrEmpty,
		allVarsFunc:       m.allVars,
		testedFunc:        m.tested,
		testedAndKeptFunc: m.testedAndKept,
		printedFunc:       m.printed,

		// Go's own, held to the limit: each can multiply its input.
		"printf":   printf,
		"print":    bounded(fmt.Sprint),
		"println":  bounded(fmt.Sprintln),
		"html":     bounded(template.HTMLEscaper),
		"js":       bounded(template.JSEscaper),
		"urlquery": bounded(template.URLQueryEscaper),
	}
}

func onText(f func(string) string) func(value any) (string, error) {
	return func(value any) (string, error) {
		if _, isMap := value.(map[string]any); isMap {
			return "", fails(templateError("a map cannot be used as one text").Hintf("pick one of its values with index"))
		}
		return within(f(text(value)))
	}
}

func withPart[T any](f func(whole, part string) T) func(part, whole any) T {
	return func(part, whole any) T { return f(text(whole), text(part)) }
}

// shortHash gives eight hex digits, to keep a shortened name unique.
func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:4])
}

func replace(old, with, value any) (string, error) {
	whole := text(value)
	growth := strings.Count(whole, text(old)) * (len(text(with)) - len(text(old)))
	if len(whole)+growth > MaxOutput {
		return "", tooLong()
	}
	return strings.ReplaceAll(whole, text(old), text(with)), nil
}

// join takes a text as a list of one.
func join(separator, list any) (string, error) {
	if _, isMap := list.(map[string]any); isMap {
		return "", fails(templateError("join takes a list, not a map"))
	}
	items, isList := list.([]any)
	if !isList {
		return text(list), nil
	}
	var out boundedText
	for i, item := range items {
		part := text(item)
		if i > 0 {
			part = text(separator) + part
		}
		if _, err := out.Write([]byte(part)); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

func split(separator, value any) []any {
	var items []any
	for part := range strings.SplitSeq(text(value), text(separator)) {
		items = append(items, part)
	}
	return items
}

// orDefault replaces what is unset or empty. false and 0 are values, as they are in a layer.
func orDefault(fallback, value any) any {
	if items, isList := value.([]any); isList && len(items) == 0 || text(value) == "" {
		return fallback
	}
	return value
}

func within(result string) (string, error) {
	if len(result) > MaxOutput {
		return "", tooLong()
	}
	return result, nil
}

func bounded(f func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) { return within(f(args...)) }
}

// printf refuses a verb that does not fit, for which Go would write %!d(string=1) into the job.
func printf(format string, args ...any) (string, error) {
	result := fmt.Sprintf(format, args...)
	if strings.Contains(result, "%!") && !strings.Contains(format, "%%!") && !strings.Contains(fmt.Sprint(args...), "%") {
		return "", fails(templateError("the format %q does not fit its values", format).
			Hintf("every value is text: write one %%s for each"))
	}
	return within(result)
}

func equal(a any, others ...any) bool {
	return slices.ContainsFunc(others, func(b any) bool { return sameValue(a, b) })
}

// slug makes text fit for a job's name: 1.37 gives 1-37.
func slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(words, "-")
}

// fail lets a template refuse a job that it was not written for.
func fail(message any) (string, error) {
	return "", fails(templateError("%s", text(message)).Hintf("add a rule that sets this value for such jobs, or leave them out"))
}

func (m *Merger) pin(parts ...any) (string, error) { return m.pinOf(m.scope.slot.Release(), parts) }

// masterPin is for the jobs of a release branch that follow master's image.
func (m *Merger) masterPin(parts ...any) (string, error) {
	return m.pinOf(m.scope.slot.Grid.Trunk.Name.Value, parts)
}

func (m *Merger) pinOf(release string, parts []any) (string, error) {
	s := m.scope
	words := lists.Map(parts, text)
	name := strings.Join(words, "/")
	pins := m.pins[release]
	if pins != nil && pins.Broken {
		return "", fails()
	}
	if pins == nil || pins.Pins[name] == nil {
		problem := diag.Error(diag.Pos{}, diag.CheckPin, "release %s has no pin %q", release, name).
			Hintf("add it to %s", m.pins.Path(release))
		problem = problem.As(pin.Missing(release, name))
		if nearest, ok := diag.Nearest(name, pins.Names()); ok {
			problem.Hint += fmt.Sprintf("; the nearest there is %q", nearest)
		}
		return "", fails(problem)
	}
	found := m.asHeld(pins.Pins[name])
	if !slices.ContainsFunc(s.pins, func(read *pin.Pin) bool { return read.Pos == found.Pos && read.Name == name }) {
		s.pins = append(s.pins, found)
	}
	s.cite(tree.Origin{Name: "pin " + name, Pos: found.Image.Pos})
	return found.Image.Value, nil
}

// asHeld gives a pin of master at the image that the job's frozen release keeps.
func (m *Merger) asHeld(p *pin.Pin) *pin.Pin {
	release := m.scope.slot.Release()
	if m.held == nil || p.Release == release {
		return p
	}
	image := m.held(release, p.Name)
	if image.Value == "" || image.Value == p.Image.Value {
		return p
	}
	held := *p
	held.Image = image
	return &held
}
