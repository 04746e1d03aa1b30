package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// leastCommon is the text that command lines must have in common for each var that they need.
const leastCommon = 25

// commandLine is a job's args or command.
type commandLine struct {
	job   *member
	index int
}

func (c commandLine) setting() setting { return c.job.settings[c.index] }

// outline is the same for command lines that differ only in the values of their flags.
func (c commandLine) outline() string {
	return c.setting().path + pathOf(mapSlice(c.setting().value.Items, func(word *tree.Node) string {
		if prefix, name := varIn(word.Text); name != "" {
			return prefix
		}
		return word.Text + "\n"
	})...)
}

// varIn finds the part of a word that a var can stand for: a script, or what follows a flag's prefix. name is "" if there is none.
func varIn(word string) (prefix, name string) {
	prefix = flagPrefix.FindString(word)
	switch {
	case strings.Contains(word, "\n"):
		return "", "script"
	case prefix != "":
		return prefix, flagName(prefix)
	}
	return "", ""
}

// shareCommandLines gives jobs of one outline the same command line, and each the vars that make it its own.
// A list is replaced whole, so only then can a template hold it. The vars' names are added to taken.
func shareCommandLines(jobs []*member, taken nameSet) {
	var lines []commandLine
	for _, m := range jobs {
		for i, s := range m.settings {
			if s.isCommandLine() {
				lines = append(lines, commandLine{m, i})
			}
		}
	}
	reserved := maps.Clone(taken)
	for _, alike := range groupBy(lines, commandLine.outline) {
		taken.add(shareCommandLine(alike, maps.Clone(reserved))...)
	}
}

func shareCommandLine(alike []commandLine, taken nameSet) (names []string) {
	for _, c := range alike {
		taken.add(mapSlice(filter(c.job.settings, setting.isVar), setting.key)...)
	}
	shared := alike[0].setting().value.Strings()
	vars := make([][]setting, len(alike))
	for i := range shared {
		words := mapSlice(alike, func(c commandLine) string { return c.setting().value.Items[i].Text })
		if !slices.ContainsFunc(words, func(word string) bool { return word != words[0] }) {
			continue
		}
		prefix, name := varIn(words[0])
		name = taken.claim("_", name, name+"_flag")
		names = append(names, name)
		shared[i] = prefix + reference(name)
		for j, word := range words {
			vars[j] = append(vars[j], varSetting(name, strings.TrimPrefix(word, prefix)))
		}
	}
	line := newSetting(alike[0].setting().path, texts(shared...))
	isScript := slices.Contains(names, "script")
	if len(names) == 0 || line.weight() < leastCommon*(len(names)+2) && !isScript {
		return nil
	}
	for j, c := range alike {
		c.job.settings[c.index] = line
		c.job.settings = append(c.job.settings, vars[j]...)
	}
	return names
}
