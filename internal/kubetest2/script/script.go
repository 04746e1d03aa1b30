// Package script reads a bash script into its simple commands, without running it.
package script

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	longestArgument = 128 << 10
	// longestExpansion bounds the text kept of an expansion, since each one inside it is kept as well.
	longestExpansion = 256
)

var escapedSpace = regexp.MustCompile(`^\\[ \t]`)

// A Script is what a script's text holds.
type Script struct {
	Lines []string
	// Commands are in written order.
	Commands []Command
	// Values are the words of assignments and loops.
	Values []Word
	// Outputs are the targets of > and >>.
	Outputs []Word
	// EscapedSpaces are the words that start with a backslash and a space, which was meant to be a line's end.
	EscapedSpaces []Word
	// Fault says why bash would refuse the script.
	Fault string
	// End is the place of the fault, or else the start of the last statement that is reached.
	End Word
	// EndsInExec is set if that statement is an exec or an exit on the last line.
	EndsInExec bool
	// IsOneQuotedWord is set if the script is one word in one pair of double quotes.
	IsOneQuotedWord bool
}

// A Command is a program and its arguments.
type Command struct {
	Words []Word
	// Nested is set inside a subshell, a function, a loop or a condition.
	Nested bool
}

// A Word has lost its quotes. It is Dynamic if it holds an expansion, which stays as it was written.
type Word struct {
	Text      string
	Dynamic   bool
	Line, Col int
}

func wordAt(pos syntax.Pos) Word { return Word{Line: int(pos.Line()), Col: int(pos.Col())} }

// Parse reads a script.
func Parse(text string) *Script {
	s := &Script{Lines: strings.Split(text, "\n")}
	if len(text) > longestArgument {
		s.Fault = "it is longer than the 128 KiB that Linux allows an argument"
		return s
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if refusal, ok := errors.AsType[syntax.ParseError](err); ok {
		s.Fault = refusal.Text
		s.End = wordAt(refusal.Pos)
	} else if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		s.Fault = "it has no " + foreign.Feature
		s.End = wordAt(foreign.Pos)
	} else if err != nil {
		s.Fault = err.Error()
	} else {
		s.collect(file, text)
		s.findEnd(file)
	}
	return s
}

// markTopLevel finds the commands that run in the script's own shell, one after another.
func markTopLevel(stmt *syntax.Stmt, marked map[syntax.Command]bool) {
	both, isBinary := stmt.Cmd.(*syntax.BinaryCmd)
	switch {
	case stmt.Background:
	case !isBinary:
		marked[stmt.Cmd] = true
	case both.Op == syntax.AndStmt:
		markTopLevel(both.X, marked)
		markTopLevel(both.Y, marked)
	case both.Op == syntax.OrStmt:
		markTopLevel(both.X, marked)
	}
}

func (s *Script) collect(file *syntax.File, text string) {
	topLevel := map[syntax.Command]bool{}
	for _, stmt := range file.Stmts {
		markTopLevel(stmt, topLevel)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				s.Commands = append(s.Commands, Command{evaluate(text, node.Args...), !topLevel[node]})
			}
			for _, arg := range node.Args {
				if first, ok := arg.Parts[0].(*syntax.Lit); ok && escapedSpace.MatchString(first.Value) {
					s.EscapedSpaces = append(s.EscapedSpaces, wordAt(arg.Pos()))
				}
			}
		case *syntax.Redirect:
			if node.Word != nil && strings.Contains(node.Op.String(), ">") {
				s.Outputs = append(s.Outputs, evaluate(text, node.Word)...)
			}
		case *syntax.Assign:
			if node.Value != nil {
				s.Values = append(s.Values, evaluate(text, node.Value)...)
			}
		case *syntax.WordIter:
			s.Values = append(s.Values, evaluate(text, node.Items...)...)
		}
		return true
	})
}

func (s *Script) findEnd(file *syntax.File) {
	for _, stmt := range file.Stmts {
		s.End = wordAt(stmt.Pos())
		if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt && int(both.Y.Pos().Line()) == len(s.Lines) {
			stmt = both.Y
		}
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || stmt.Background {
			continue
		}
		if parts := call.Args[0].Parts; len(file.Stmts) == 1 && len(call.Args) == 1 && len(parts) == 1 {
			_, quoted := parts[0].(*syntax.DblQuoted)
			endsLastLine := int(call.End().Col()) > len(s.Lines[len(s.Lines)-1])
			s.IsOneQuotedWord = quoted && call.End().Offset() == file.End().Offset() && endsLastLine
		}
		if name := call.Args[0].Lit(); name == "exit" || name == "exec" && len(call.Args) > 1 {
			s.EndsInExec = int(call.Pos().Line()) == len(s.Lines)
			return
		}
	}
}

// evaluate removes quotes as bash does, and leaves each expansion as it was written.
func evaluate(text string, words ...*syntax.Word) []Word {
	evaluated := make([]Word, len(words))
	for i, word := range words {
		var out strings.Builder
		evaluated[i] = wordAt(word.Pos())
		evaluated[i].Dynamic = writeParts(&out, text, word.Parts, false) || expandsBare(word)
		evaluated[i].Text = out.String()
	}
	return evaluated
}

// expandsBare is true of ~/bin and of a{b,c}, which bash changes with no $ in sight.
func expandsBare(word *syntax.Word) bool {
	if first, ok := word.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~") {
		return true
	}
	split := *word
	return syntax.SplitBraces(&split) && slices.ContainsFunc(split.Parts, func(part syntax.WordPart) bool {
		_, isBraces := part.(*syntax.BraceExp)
		return isBraces
	})
}

// writeParts writes the parts of a word, and reports whether any is an expansion.
func writeParts(out *strings.Builder, text string, parts []syntax.WordPart, quoted bool) (dynamic bool) {
	for _, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok {
			unescape(out, literal.Value, quoted)
		} else if single, ok := part.(*syntax.SglQuoted); ok && !single.Dollar {
			out.WriteString(single.Value)
		} else if double, ok := part.(*syntax.DblQuoted); ok {
			dynamic = writeParts(out, text, double.Parts, true) || dynamic
		} else {
			dynamic = true
			start := min(int(part.Pos().Offset()), len(text))
			end := min(int(part.End().Offset()), start+longestExpansion, len(text))
			out.WriteString(text[start:max(start, end)])
		}
	}
	return dynamic
}

func unescape(out *strings.Builder, text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		// The parser leaves a continued line in place after an escaped backslash.
		if strings.HasPrefix(text[i:], "\\\n") {
			i++
			continue
		}
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
}
