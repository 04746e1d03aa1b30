// Package manifest turns a user's templates into Kubernetes objects, and finds the resources that serve them.
package manifest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	// This is text/template without method calls, which would keep the linker from dropping unused code: a quarter of a tester.
	template "github.com/DataDog/datadog-agent/pkg/template/text"
	sprig "github.com/go-task/slim-sprig/v3"

	"github.com/prowgrid/prowgrid/e2e/internal/kubeyaml"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Templates are the files of --manifest, with the variables of --set.
type Templates struct {
	files     []templateFile
	variables Variables
}

type templateFile struct {
	kubeyaml.File
	parsed *template.Template
}

// Instance is what differs from one use of the templates to the next.
type Instance struct {
	Iteration        int
	Namespace, RunID string
}

// Load reads and parses the files.
func Load(names Files, variables Variables) (*Templates, error) {
	t := &Templates{variables: variables}
	var allText strings.Builder
	for _, name := range names {
		file, err := kubeyaml.Read(name)
		if err != nil {
			return nil, fmt.Errorf("--manifest: %w", err)
		}
		if strings.Contains(file.Text, lineMark) {
			// It is no text, and the YAML reader says so best.
			_, err := file.Documents()
			return nil, err
		}
		// These functions read neither the environment nor the network.
		parsed, err := template.New(templateName).Option("missingkey=error").Funcs(sprig.HermeticTxtFuncMap()).Parse(file.Text)
		if err != nil {
			return nil, file.Refuse(templateProblem(file, err, nil))
		}
		for _, defined := range parsed.Templates() {
			markLines(defined.Root, file.Text)
		}
		t.files = append(t.files, templateFile{file, parsed})
		allText.WriteString(file.Text)
	}
	// A name that is misspelt is best reported where the manifest wants it.
	if _, err := t.Render(Instance{Namespace: "default", RunID: "id"}); err != nil {
		return nil, err
	}
	return t, checkVariables(variables, allText.String())
}

func checkVariables(variables Variables, text string) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value := variables[name]
		isOn, isSwitch := tree.ParseBool(value)
		tested := regexp.MustCompile(`\{\{[^}]*\b(if|with|not|and|or) [^}]*\.` + name + `\b`)
		switch {
		case !strings.Contains(text, name):
			problems = append(problems, fmt.Errorf("--set=%s: no manifest uses {{.%[1]s}}", name))
		case isSwitch && !isOn && value != "false" && tested.MatchString(text):
			problems = append(problems, fmt.Errorf("--set=%s=%s: a template takes any such text for true; write false", name, value))
		}
	}
	return errors.Join(problems...)
}

// Render gives the objects of every file, in order.
func (t *Templates) Render(instance Instance) ([]*Object, error) {
	// Beside our own, these are the names that kube-burner gives its templates.
	data := map[string]any{
		"Iteration": instance.Iteration, "Namespace": instance.Namespace,
		"Replica": 1, "JobName": "prowgrid", "UUID": instance.RunID, "RunID": instance.RunID,
	}
	for name, value := range t.variables {
		data[name] = typed(value)
	}
	var objects []*Object
	for _, file := range t.files {
		var marked limitedText
		if err := file.parsed.Execute(&marked, data); err != nil {
			return nil, file.Refuse(templateProblem(file.File, err, slices.Collect(maps.Keys(data))))
		}
		found, err := objectsOf(file.Rendered(unmark(marked.text.String())))
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// limitedText stops a template that loops without bound.
type limitedText struct{ text strings.Builder }

func (l *limitedText) Write(more []byte) (int, error) {
	if l.text.Len()+len(more) > 2*source.MaxFileSize {
		return 0, source.ErrTooLarge
	}
	return l.text.Write(more)
}

const templateName = "manifest"

var (
	templateError = regexp.MustCompile(`(?s)^template: ` + templateName + `:(\d+)(?::(\d+))?: (?:executing "[^"]*" )?(.*)$`)
	unsetVariable = regexp.MustCompile(`map has no entry for key "(\w+)"`)
)

func templateProblem(file kubeyaml.File, err error, known []string) diag.Problem {
	at := diag.Pos{File: file.Name}
	message := err.Error()
	if parts := templateError.FindStringSubmatch(message); parts != nil {
		line, _ := strconv.ParseInt(parts[1], 10, 32)
		column, _ := strconv.ParseInt(parts[2], 10, 32)
		at.Line, at.Col = int32(line), int32(column+1)
		message = parts[3]
	}
	unset := unsetVariable.FindStringSubmatch(message)
	if unset == nil {
		return diag.Error(at, diag.CheckTemplate, "%s", message).Hintf(`a manifest is a Go template, in which {{"{{"}} gives {{`)
	}
	problem := diag.Error(at, diag.CheckTemplate, "the variable %s is not set", unset[1])
	if nearest, ok := diag.Nearest(unset[1], known); ok {
		return problem.Hintf("pass --set=%s=VALUE; or did you mean %s?", unset[1], nearest)
	}
	return problem.Hintf("pass --set=%s=VALUE", unset[1])
}

// lineMark goes before and after the number of a template's line. No YAML may hold it.
const lineMark = "\x00"

// markLines makes each line of output say which line of the template began it, whatever loops and conditions do.
func markLines(list *parse.ListNode, text string) {
	if list == nil {
		return
	}
	line, counted := 1, 0
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.TextNode:
			line += strings.Count(text[counted:node.Pos], "\n")
			counted = int(node.Pos)
			lines := strings.Split(string(node.Text), "\n")
			for i := range lines {
				lines[i] = lineMark + strconv.Itoa(line+i) + lineMark + lines[i]
			}
			node.Text = []byte(strings.Join(lines, "\n"))
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		markLines(branch.List, text)
		markLines(branch.ElseList, text)
	}
}

// unmark takes the marks out, and gives each line's origin: the last mark that some of its text follows.
func unmark(marked string) (text string, origins []int32) {
	mark := int64(1)
	var plain strings.Builder
	for line := range strings.Lines(marked) {
		origin := mark
		for i, part := range strings.Split(line, lineMark) {
			if i%2 == 1 {
				mark, _ = strconv.ParseInt(part, 10, 32)
				continue
			}
			if strings.TrimSpace(part) != "" {
				origin = mark
			}
			plain.WriteString(part)
		}
		origins = append(origins, int32(origin))
	}
	return plain.String(), origins
}
