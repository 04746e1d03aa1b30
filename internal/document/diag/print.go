package diag

import (
	"fmt"
	"io"
	"strings"

	"github.com/prowgrid/prowgrid/internal/plaintext"
)

const widestExcerpt = 160

// Print writes each problem with its source line. text returns a file's content, or "" if it cannot be read.
func Print(w io.Writer, problems []Problem, text func(file string) string) {
	w = plaintext.Writer(w)
	files := map[string][]string{}
	excerpt := func(pos Pos) {
		if _, ok := files[pos.File]; !ok {
			files[pos.File] = strings.Split(text(pos.File), "\n")
		}
		if lines := files[pos.File]; pos.Line > 0 && int(pos.Line) <= len(lines) {
			printExcerpt(w, lines[pos.Line-1], pos)
		}
	}
	for _, p := range problems {
		severity := ""
		if p.Warning {
			severity = "warning: "
		}
		fmt.Fprintf(w, "%s: %s%s [%s]\n", p.Pos, severity, plaintext.Blanked(p.Message), p.Check)
		excerpt(p.Pos)
		switch {
		case p.Jobs() == 1:
			fmt.Fprintf(w, "  in %s\n", plaintext.Blanked(p.Job))
		case p.Jobs() > 1:
			fmt.Fprintf(w, "  in %d jobs, such as %s\n", p.Jobs(), plaintext.Blanked(p.Job))
		}
		for _, note := range p.Notes {
			fmt.Fprintf(w, "  see %s: %s\n", note.Pos, plaintext.Blanked(note.Message))
		}
		if p.Hint != "" {
			fmt.Fprintf(w, "  hint: %s\n", plaintext.Blanked(p.Hint))
		}
	}
}

func printExcerpt(w io.Writer, source string, pos Pos) {
	line := []rune(plaintext.Blanked(strings.TrimRight(source, "\r ")))
	if len(line) == 0 {
		return
	}
	col := min(int(max(pos.Col, 1))-1, len(line))
	if len(line) > widestExcerpt {
		from := max(0, col-widestExcerpt/2)
		line = line[from:min(len(line), from+widestExcerpt)]
		col -= from
	}
	fmt.Fprintf(w, "%5d | %s\n      | %s^\n", pos.Line, string(line), strings.Repeat(" ", col))
}
