package layer

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/pin"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

// funcError carries a problem out through text/template. With no message, its cause has been reported already.
type funcError struct{ diag.Problem }

func (e *funcError) Error() string { return e.Message }

// funcs take any value and read it as text, since a var may be a boolean.
func (m *Merger) funcs() template.FuncMap {
	return template.FuncMap{
		"pin":   m.pin,
		"slug":  func(value any) string { return slug(text(value)) },
		"quote": func(value any) (string, error) { return within(shellword.Quote(text(value))) },
		"eq":    equal,
		"ne":    func(a, b any) bool { return !equal(a, b) },
		"index": index,
		// Go's own, held to the limit: each can multiply its input.
		"printf":   printf,
		"print":    bounded(fmt.Sprint),
		"println":  bounded(fmt.Sprintln),
		"html":     bounded(template.HTMLEscaper),
		"js":       bounded(template.JSEscaper),
		"urlquery": bounded(template.URLQueryEscaper),
	}
}

func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return fmt.Sprint(value)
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
		return "", &funcError{diag.Error(diag.Pos{}, diag.CheckTemplate, "the format %q does not fit its values", format).
			Hintf("every value is text: write one %%s for each")}
	}
	return within(result)
}

func equal(a any, others ...any) bool {
	return slices.ContainsFunc(others, func(b any) bool { return text(a) == text(b) })
}

// index is Go's own, but that a missing key is an error.
func index(value, key any) (reflect.Value, error) {
	collection := reflect.ValueOf(value)
	if i, ok := key.(int); ok && collection.Kind() == reflect.Slice && i >= 0 && i < collection.Len() {
		return collection.Index(i), nil
	}
	if collection.Kind() == reflect.Map {
		if value := collection.MapIndex(reflect.ValueOf(text(key))); value.IsValid() {
			return value, nil
		}
	}
	return reflect.Value{}, fmt.Errorf("map has no entry for key %q", text(key))
}

// slug makes text fit for a job's name: 1.37 gives 1-37.
func slug(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	return strings.Join(words, "-")
}

func (m *Merger) pin(parts ...any) (string, error) {
	s, words := m.scope, make([]string, len(parts))
	for i, part := range parts {
		words[i] = text(part)
	}
	name, release := strings.Join(words, "/"), s.slot.Release()
	pins := m.pins[release]
	if pins != nil && pins.Broken {
		return "", &funcError{}
	}
	if pins == nil || pins.Pins[name] == nil {
		problem := diag.Error(diag.Pos{}, diag.CheckPin, "release %s has no pin %q", release, name).Hintf("add it to %s", m.pins.Path(release))
		problem = problem.As(pin.Missing(release, name))
		if nearest, ok := diag.Nearest(name, pins.Names()); ok {
			problem.Hint += fmt.Sprintf("; the nearest there is %q", nearest)
		}
		return "", &funcError{problem}
	}
	found := pins.Pins[name]
	if !slices.Contains(s.pins, found) {
		s.pins = append(s.pins, found)
	}
	s.via = append(s.via, tree.Origin{Name: "pin " + name, Pos: found.Image.Pos})
	return found.Image.Value, nil
}
