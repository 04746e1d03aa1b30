package tree

import (
	"bytes"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
)

// Limits on one file. Each use of an alias counts as the values and the text that it stands for.
const (
	MaxDepth  = 64
	MaxValues = 1_000_000
	MaxText   = 2 * source.MaxFileSize
)

type size struct{ values, text int }

// count holds the file to its limits.
func (c *converter) count(n *yaml.Node, more size, depth int) {
	if c.overLimit {
		return
	}
	c.size.values += more.values
	c.size.text += more.text
	c.deepest = max(c.deepest, depth)
	const expanded = "with its aliases expanded, the file holds more than the limit of "
	const hint = "share settings through templates, or split the file"
	switch {
	case c.size.values > MaxValues:
		c.problems.Add(diag.Error(c.pos(n), diag.CheckLimit, expanded+"%d values", MaxValues).Hintf(hint))
	case c.size.text > MaxText:
		c.problems.Add(diag.Error(c.pos(n), diag.CheckLimit, expanded+"%d MiB of text", MaxText>>20).Hintf(hint))
	case depth > MaxDepth:
		c.problems.Add(diag.Error(c.pos(n), diag.CheckLimit, "values are nested deeper than the limit of %d", MaxDepth))
	default:
		return
	}
	c.failed = true
	c.overLimit = true
}

// checkSeparators refuses a file of too many values before it is parsed, which takes hundreds of bytes for each.
func checkSeparators(file string, content []byte) (diag.Problem, bool) {
	if len(content) <= MaxValues {
		return diag.Problem{}, false
	}
	pos := diag.Pos{File: file, Col: 1}
	count := 0
	for line := range bytes.Lines(content) {
		pos.Line++
		count += separatorsIn(bytes.TrimSpace(line))
		if count > MaxValues {
			return diag.Error(pos, diag.CheckLimit,
				"by its commas, colons and dashes, the file holds more than the limit of %d values", MaxValues).
				Hintf("split the file"), true
		}
	}
	return diag.Problem{}, false
}

// separatorsIn counts what can start a value: a comma or bracket, or a dash, colon or question mark before a space.
func separatorsIn(line []byte) int {
	if bytes.HasPrefix(line, []byte("#")) {
		return 0
	}
	count := 0
	for i, b := range line {
		switch b {
		case ',', '[', '{':
			count++
		case '-', ':', '?':
			if i+1 == len(line) || line[i+1] == ' ' || line[i+1] == '\t' {
				count++
			}
		}
	}
	return count
}

var anchorMark = regexp.MustCompile(`(^|[\s,:\[{])&[\w-]`)

// WithinLimits is for a file that another reader is to parse. It reports a limit that the file passes, and nothing else.
func WithinLimits(files source.Files, name string, problems *diag.List) bool {
	content, err := files.Read(name)
	// Only aliases let a small file pass a limit that matters, so most files need not be parsed twice.
	if err == nil && len(content) <= MaxValues && !anchorMark.Match(source.Decode(content)) {
		return true
	}
	var found diag.List
	if err == nil {
		parseText(name, source.Decode(content), &found)
	} else {
		Load(files, name, &found) // says so if the file is too large
	}
	within := true
	for _, problem := range found.Sorted() {
		if problem.Check == diag.CheckLimit {
			problems.Add(problem)
			within = false
		}
	}
	return within
}
