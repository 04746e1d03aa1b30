package tree

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const quoteBraces = `a value that starts with {{ or [ needs quotes, as in "{{.os}}"`

// checkCharacters gives a position to faults that the YAML library reports without one, or reads past in silence.
func checkCharacters(file string, content []byte) (diag.Problem, bool) {
	pos := diag.Pos{File: file, Line: 1, Col: 1}
	indent := true
	for len(content) > 0 {
		r, size := utf8.DecodeRune(content)
		switch {
		case r == utf8.RuneError && size == 1:
			return diag.Error(pos, diag.CheckYAML, "the byte 0x%02X is not UTF-8", content[0]).Hintf("save the file as UTF-8"), true
		case r == 0:
			return diag.Error(pos, diag.CheckYAML, "the file holds a zero byte, as UTF-16 without a byte order mark does").
				Hintf("save the file as UTF-8"), true
		case r < ' ' && r != '\n' && r != '\t', r >= 0x7F && r < 0xA0 && r != 0x85:
			return diag.Error(pos, diag.CheckYAML, "YAML does not allow the control character %U", r).Hintf("remove it"), true
		case r == '\u00A0' && indent:
			return diag.Error(pos, diag.CheckYAML, "the line is indented with a no-break space").Hintf("indent with plain spaces"), true
		case r == '\n':
			pos.Line = pos.Line + 1
			pos.Col = 1
			indent = true
		default:
			pos.Col = pos.Col + 1
			indent = indent && r == ' '
		}
		content = content[size:]
	}
	return diag.Problem{}, false
}

var (
	libraryError  = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	tabIndent     = regexp.MustCompile(`^ *(- *)?\t\s*[^\s#]`)
	unquotedStart = regexp.MustCompile(`(: |- |\[|, )\{\{`)
)

// syntaxProblem looks for the likely cause of a syntax error, since the library's line is often where the block began.
func syntaxProblem(file string, content []byte, err error) diag.Problem {
	line := 1
	message := err.Error()
	if match := libraryError.FindStringSubmatch(message); match != nil {
		message = match[2]
		if n, err := strconv.Atoi(match[1]); err == nil {
			line = n
		}
	}
	at := func(index, col int) diag.Pos {
		return diag.Pos{File: file, Line: int32(index + 1), Col: int32(col + 1)}
	}
	lines := strings.Split(string(content), "\n")
	if strings.Contains(message, "max depth") {
		return diag.Error(at(line-1, 0), diag.CheckLimit, "values are nested deeper than the limit of %d", MaxDepth)
	}
	anchor := unknownAnchor.FindStringSubmatch(message)
	for i, text := range lines {
		switch {
		case strings.HasPrefix(text, "<<<<<<< "):
			return diag.Error(at(i, 0), diag.CheckYAML, "the file holds git's conflict markers").Hintf("finish the merge")
		case strings.HasPrefix(text, "```"):
			return diag.Error(at(i, 0), diag.CheckYAML, "the file holds a Markdown code fence").Hintf("remove the line")
		case anchor == nil && i >= line-2 && i <= line && strings.Contains(text, ":\u00A0"):
			before, _, _ := strings.Cut(text, ":\u00A0")
			return diag.Error(at(i, utf8.RuneCountInString(before)+1), diag.CheckYAML, "a no-break space follows the colon").
				Hintf("write a plain space")
		case anchor != nil && strings.Contains(text, "*"+anchor[1]):
			return diag.Error(at(i, strings.Index(text, "*"+anchor[1])), diag.CheckYAML, "%s", message).
				Hintf("define &%s above this line, or put the value in quotes", anchor[1])
		case anchor == nil && i >= line-1 && tabIndent.MatchString(text):
			return diag.Error(at(i, strings.Index(text, "\t")), diag.CheckYAML,
				"the line is indented with a tab, which YAML does not allow").
				Hintf("indent with spaces")
		}
	}
	problem := diag.Error(at(line-1, 0), diag.CheckYAML, "not valid YAML: %s", message)
	switch near := strings.Join(lines[min(line-1, len(lines)):min(line+1, len(lines))], "\n"); {
	case strings.Contains(message, "unknown escape"):
		return problem.Hintf("put a value with backslashes in single quotes")
	case unquotedStart.MatchString(near):
		return problem.Hintf(quoteBraces)
	}
	return problem.Hintf("look at the indentation, quotes and brackets from this line on")
}
