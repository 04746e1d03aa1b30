package cmdline

import (
	"errors"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// lastLine stands for the command that follows the setup lines. It has no quote that could close one of theirs.
const lastLine = "exec kubetest2"

const (
	longestArgument = 128 << 10
	// longestExpansion bounds the text kept of an expansion, since each one inside it is kept as well.
	longestExpansion = 256
)

var escapedSpace = regexp.MustCompile(`^\\[ \t]`)

// script is a parsed script. It holds no position in the spec, so that jobs can share it.
type script struct {
	lines []string
	// commands holds each simple command, and others the words of assignments and loops.
	commands []simpleCommand
	others   []token
	// outputs holds the targets of > and >>.
	outputs []token
	// escapedSpaces holds the words that start with a backslash and a space, which was meant to be a line's end.
	escapedSpaces []token
	// fault says why bash would refuse the script, and end is where.
	fault string
	// end is otherwise the start of the last statement that is reached, which endsInExec if it is lastLine.
	end        token
	endsInExec bool
	// oneQuotedWord is set if the script is one word in one pair of double quotes.
	oneQuotedWord bool
}

type simpleCommand struct {
	words  []token
	nested bool
}

type token struct {
	text      string
	dynamic   bool
	line, col int
}

func tokenAt(pos syntax.Pos) token { return token{line: int(pos.Line()), col: int(pos.Col())} }

func (r *Reader) parse(text string) *script {
	s := r.scripts[text]
	if s != nil {
		return s
	}
	s = &script{lines: strings.Split(text, "\n")}
	r.scripts[text] = s
	if len(text) > longestArgument {
		s.fault = "it is longer than the 128 KiB that Linux allows an argument"
		return s
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if refusal, ok := errors.AsType[syntax.ParseError](err); ok {
		s.fault = refusal.Text
		s.end = tokenAt(refusal.Pos)
	} else if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		s.fault = "it has no " + foreign.Feature
		s.end = tokenAt(foreign.Pos)
	} else if err != nil {
		s.fault = err.Error()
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

func (s *script) collect(file *syntax.File, text string) {
	topLevel := map[syntax.Command]bool{}
	for _, stmt := range file.Stmts {
		markTopLevel(stmt, topLevel)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				s.commands = append(s.commands, simpleCommand{evaluate(text, node.Args...), !topLevel[node]})
			}
			for _, arg := range node.Args {
				if first, ok := arg.Parts[0].(*syntax.Lit); ok && escapedSpace.MatchString(first.Value) {
					s.escapedSpaces = append(s.escapedSpaces, tokenAt(arg.Pos()))
				}
			}
		case *syntax.Redirect:
			if node.Word != nil && strings.Contains(node.Op.String(), ">") {
				s.outputs = append(s.outputs, evaluate(text, node.Word)...)
			}
		case *syntax.Assign:
			if node.Value != nil {
				s.others = append(s.others, evaluate(text, node.Value)...)
			}
		case *syntax.WordIter:
			s.others = append(s.others, evaluate(text, node.Items...)...)
		}
		return true
	})
}

func (s *script) findEnd(file *syntax.File) {
	for _, stmt := range file.Stmts {
		s.end = tokenAt(stmt.Pos())
		if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt && int(both.Y.Pos().Line()) == len(s.lines) {
			stmt = both.Y
		}
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || stmt.Background {
			continue
		}
		if parts := call.Args[0].Parts; len(file.Stmts) == 1 && len(call.Args) == 1 && len(parts) == 1 {
			_, quoted := parts[0].(*syntax.DblQuoted)
			endsLastLine := int(call.End().Col()) > len(s.lines[len(s.lines)-1])
			s.oneQuotedWord = quoted && call.End().Offset() == file.End().Offset() && endsLastLine
		}
		if name := call.Args[0].Lit(); name == "exit" || name == "exec" && len(call.Args) > 1 {
			s.endsInExec = int(call.Pos().Line()) == len(s.lines)
			return
		}
	}
}

// evaluate removes quotes as bash does, and leaves each expansion as it was written.
func evaluate(text string, words ...*syntax.Word) []token {
	tokens := make([]token, len(words))
	for i, word := range words {
		var out strings.Builder
		tokens[i] = tokenAt(word.Pos())
		tokens[i].dynamic = writeParts(&out, text, word.Parts, false)
		tokens[i].text = out.String()
	}
	return tokens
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
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
}

// readScript adds a script to c. Its text is that of nodes, each on lines of its own.
func (r *Reader) readScript(c *Command, text string, nodes []*tree.Node) *script {
	s := r.parse(text)
	if s.fault != "" {
		c.Faults = append(c.Faults, Fault{
			Word:    r.place(s, s.end, nodes),
			Message: "bash cannot read the script: " + s.fault,
			Hint:    "close each quote, bracket, block and here-document",
		})
	}
	for _, t := range s.escapedSpaces {
		c.Faults = append(c.Faults, Fault{
			Word:    r.place(s, t, nodes),
			Message: "this backslash keeps a space, and does not continue the line",
			Hint:    "remove the spaces after it; in YAML, start a script with |, since other styles join its lines",
			Warning: true,
		})
	}
	for _, t := range s.others {
		c.Words = append(c.Words, r.place(s, t, nodes))
	}
	for _, t := range s.outputs {
		c.Outputs = append(c.Outputs, r.place(s, t, nodes))
	}
	for _, command := range s.commands {
		start := len(c.Words)
		for _, t := range command.words {
			c.Words = append(c.Words, r.place(s, t, nodes))
		}
		c.checkIsProgram(c.Words[start])
		r.addStep(c, c.Words[start:], command.nested)
	}
	return s
}

// checkIsProgram finds a flag at the start of a command.
func (c *Command) checkIsProgram(first Word) {
	if !strings.HasPrefix(first.Text, "-") {
		return
	}
	name, _, _ := strings.Cut(first.Text, "=")
	c.Faults = append(c.Faults, Fault{
		Word:    first,
		Message: "bash takes " + name + " for a program, and the command above runs without it",
		Hint:    "end the line above with a backslash, and put no comment or empty line between the two",
		Warning: true,
	})
}

func (r *Reader) readSetup(c *Command, setup []*tree.Node) {
	var text strings.Builder
	for _, item := range setup {
		text.WriteString(strings.TrimSuffix(item.Text, "\n"))
		text.WriteByte('\n')
	}
	s := r.readScript(c, text.String()+lastLine, setup)
	if s.fault == "" && !s.endsInExec {
		c.Faults = append(c.Faults, Fault{
			Word:    r.place(s, s.end, setup),
			Message: "after this line the script does not go on to run kubetest2",
			Hint:    `close its here-document, end it without \, | or ||, and leave out exec and exit`,
		})
	}
}

// readShellValue reads a {shell: ...}, which the script puts in double quotes.
func (r *Reader) readShellValue(c *Command, word *Word) {
	s := r.parse(`"` + word.Text + `"`)
	if !s.oneQuotedWord {
		word.Dynamic = true
		c.Faults = append(c.Faults, Fault{
			Word:    *word,
			Message: "the value does not stay inside the double quotes that the script puts around it",
			Hint:    `leave the outer quotes out, close each bracket, and write \" for a quote mark`,
		})
		return
	}
	value := s.commands[0].words[0]
	word.Text = value.text
	word.Dynamic = value.dynamic
}
