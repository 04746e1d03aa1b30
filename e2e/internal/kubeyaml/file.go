// Package kubeyaml reads the YAML that users give the testers and deployers.
// It is refused as a spec would be, and its values mean what they would to Kubernetes.
package kubeyaml

import (
	"errors"
	"fmt"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// File is some YAML, and the name that its problems are reported under.
type File struct {
	Name, Text string

	// For the output of a template: its source, and the line there that each line of Text came from.
	template string
	origins  []int32
}

// Read opens a file as editors save it.
func Read(name string) (File, error) {
	content, err := source.Files{}.Read(name)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return File{Name: name, Text: string(source.Decode(content))}, nil
}

// Rendered is what the file came to as a template. Its problems still cite the template's lines.
func (f File) Rendered(text string, origins []int32) File {
	return File{Name: f.Name, Text: text, template: f.Text, origins: origins}
}

// Document is the file's only document. An empty file is an empty map.
func (f File) Document() (*tree.Node, error) {
	var problems diag.List
	document := tree.Parse(f.Name, []byte(f.Text), &problems)
	if problems.Errors() > 0 {
		return nil, f.Refuse(problems.Sorted()...)
	}
	return document, f.checkSize(document)
}

// Documents are all of the file's that are not empty.
func (f File) Documents() ([]*tree.Node, error) {
	var problems diag.List
	documents, _ := tree.ParseAll(f.Name, []byte(f.Text), &problems)
	if problems.Errors() > 0 {
		return nil, f.Refuse(problems.Sorted()...)
	}
	return documents, f.checkSize(documents...)
}

func (f File) checkSize(documents ...*tree.Node) error {
	// This is a little under the largest object that etcd stores.
	const largest = 1 << 20
	for _, document := range documents {
		if document.Size(1) > largest {
			return f.Refuse(diag.Error(document.Pos, diag.CheckLimit,
				"with any aliases written out, this is over 1 MiB, which is more than a Kubernetes object can hold"))
		}
	}
	return nil
}

// Problem is a fault in what a file says.
func Problem(at diag.Pos, format string, args ...any) diag.Problem {
	return diag.Error(at, diag.CheckYAML, format, args...)
}

// Refuse words the problems, each with its line of the file.
func (f File) Refuse(problems ...diag.Problem) error {
	shown := f.Text
	if f.origins != nil {
		shown = f.template
	}
	for i := range problems {
		problems[i].Pos = f.Origin(problems[i].Pos)
		for n, note := range problems[i].Notes {
			problems[i].Notes[n].Pos = f.Origin(note.Pos)
		}
	}
	var text strings.Builder
	diag.Print(&text, problems, func(string) string { return shown })
	return errors.New(strings.TrimSuffix(text.String(), "\n"))
}

// Origin is where the user typed what is at a position of Text.
func (f File) Origin(at diag.Pos) diag.Pos {
	if at.Line >= 1 && int(at.Line) <= len(f.origins) {
		at.Line = f.origins[at.Line-1]
	}
	return at
}
