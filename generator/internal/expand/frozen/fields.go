package frozen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/expand/layer"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// A change is a field in which a job differs from what its file holds. value is nil if the field is removed.
type change struct {
	path  string
	value *tree.Node
}

func fieldsOf(body *tree.Node) map[string]*tree.Node {
	fields := map[string]*tree.Node{}
	layer.Root.Part("job").Fields("", withoutExempt(body), func(path string, value *tree.Node) { fields[path] = value })
	return fields
}

// changesSince compares a job with the likest of those that were written under its name. The lock has only said that it changed.
func changesSince(written []*tree.Node, j *job.Job) []change {
	var fewest []change
	for i, old := range written {
		if changes := changesFrom(old, j); i == 0 || len(changes) < len(fewest) {
			fewest = changes
		}
	}
	// A pin may move on a frozen release, so a field that holds one is blamed last.
	if unpinned := slices.DeleteFunc(slices.Clone(fewest), holdsAPin); len(unpinned) > 0 {
		return unpinned
	}
	return fewest
}

func holdsAPin(c change) bool {
	isPin := func(origin tree.Origin) bool { return strings.HasPrefix(origin.Name, "pin ") }
	return c.value != nil && slices.ContainsFunc(c.value.Via, isPin)
}

func changesFrom(old *tree.Node, j *job.Job) []change {
	before := fieldsOf(old)
	var changes []change
	for path, value := range fieldsOf(j.Body) {
		was := before[path]
		delete(before, path)
		switch {
		case tree.Equal(was, value):
		case was != nil && value == scriptOf(j):
			changes = append(changes, scriptChanges(was.Text, value.Text, j.Command.Block)...)
		default:
			changes = append(changes, change{path, value})
		}
	}
	for path := range before {
		changes = append(changes, change{path: path})
	}
	return changes
}

// scriptOf is the script that the kubetest2 block became, or nil.
func scriptOf(j *job.Job) *tree.Node {
	if j.Command == nil || !j.Command.IsScript() {
		return nil
	}
	return j.Containers()[0].Get("args").Items[2]
}

var flagOfLine = regexp.MustCompile(`^'?--([\w.-]+)=`)

// scriptChanges traces the lines that differ to the kubetest2 block, since a script is made from many lines of the spec.
func scriptChanges(before, after string, block *tree.Node) []change {
	added := linesOnlyIn(after, before)
	var changes []change
	for _, setup := range block.Get("setup").List() {
		if slices.ContainsFunc(scriptLines(setup.Text), func(line string) bool { return slices.Contains(added, line) }) {
			changes = append(changes, change{"kubetest2.setup", setup})
		}
	}
	for _, line := range slices.Concat(added, linesOnlyIn(before, after)) {
		if match := flagOfLine.FindStringSubmatch(line); match != nil {
			changes = append(changes, flagChange(match[1], block))
		}
	}
	if len(changes) == 0 {
		return []change{{"kubetest2", block}}
	}
	return changes
}

func flagChange(flag string, block *tree.Node) change {
	for _, key := range []string{"testerFlags", "flags"} {
		if value := block.Get(key, flag); value != nil {
			return change{"kubetest2." + key + "." + flag, value}
		}
	}
	return change{path: "args[--" + flag + "]"}
}

// scriptLines undoes what prowgrid adds to a line: its indent, its continuation, and the kubelet's $$.
func scriptLines(script string) []string {
	var lines []string
	for line := range strings.Lines(script) {
		lines = append(lines, strings.Trim(strings.ReplaceAll(line, "$", ""), " \\\n"))
	}
	return lines
}

func linesOnlyIn(script, other string) []string {
	others := scriptLines(other)
	return slices.DeleteFunc(scriptLines(script), func(line string) bool { return slices.Contains(others, line) })
}
