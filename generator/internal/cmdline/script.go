package cmdline

import (
	"errors"
	"path"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// lastLine stands for the command that follows the setup lines. It has no quote that could close one of theirs.
const lastLine = "exec kubetest2"

const (
	longestArgument = 128 << 10
	// longestExpansion bounds the text kept of an expansion, since each one inside it is kept as well.
	longestExpansion = 256
)

// script is a parsed script. It holds no position in the spec, so that jobs can share it.
type script struct {
	lines []string
	// commands holds each simple command, and others the words of assignments and loops.
	commands [][]token
	others   []token
	// fault says why bash would refuse the script, and end is where.
	fault string
	// end is otherwise the start of the last statement that is reached, which endsInExec if it is lastLine.
	end        token
	endsInExec bool
	// oneQuotedWord is set if the script is one word in one pair of double quotes.
	oneQuotedWord bool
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
		s.fault, s.end = refusal.Text, tokenAt(refusal.Pos)
	} else if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		s.fault, s.end = "it has no "+foreign.Feature, tokenAt(foreign.Pos)
	} else if err != nil {
		s.fault = err.Error()
	} else {
		s.collect(file, text)
		s.findEnd(file)
	}
	return s
}

func (s *script) collect(file *syntax.File, text string) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				s.commands = append(s.commands, evaluate(text, node.Args...))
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
			s.oneQuotedWord = quoted && call.End().Offset() == file.End().Offset() && int(call.End().Col()) > len(s.lines[len(s.lines)-1])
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
		var add func(parts []syntax.WordPart, quoted bool)
		add = func(parts []syntax.WordPart, quoted bool) {
			for _, part := range parts {
				if literal, ok := part.(*syntax.Lit); ok {
					unescape(&out, literal.Value, quoted)
				} else if single, ok := part.(*syntax.SglQuoted); ok && !single.Dollar {
					out.WriteString(single.Value)
				} else if double, ok := part.(*syntax.DblQuoted); ok {
					add(double.Parts, true)
				} else {
					tokens[i].dynamic = true
					start := min(int(part.Pos().Offset()), len(text))
					out.WriteString(text[start:max(start, min(int(part.End().Offset()), start+longestExpansion, len(text)))])
				}
			}
		}
		tokens[i] = tokenAt(word.Pos())
		add(word.Parts, false)
		tokens[i].text = out.String()
	}
	return tokens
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
		c.Faults = append(c.Faults, Fault{r.place(s, s.end, nodes), "bash cannot read the script: " + s.fault, "close each quote, bracket, block and here-document"})
	}
	for _, t := range s.others {
		c.Words = append(c.Words, r.place(s, t, nodes))
	}
	for _, command := range s.commands {
		start := len(c.Words)
		for _, t := range command {
			c.Words = append(c.Words, r.place(s, t, nodes))
		}
		argv := unwrap(c.Words[start:])
		if len(argv) > 0 {
			c.Programs = append(c.Programs, path.Base(argv[0].Text))
		}
		if run, ok := r.tables.findRun(argv); ok {
			c.Runs = append(c.Runs, run)
		}
	}
	return s
}

func (r *Reader) readSetup(c *Command, setup []*tree.Node) {
	var text strings.Builder
	for _, item := range setup {
		text.WriteString(strings.TrimSuffix(item.Text, "\n"))
		text.WriteByte('\n')
	}
	if s := r.readScript(c, text.String()+lastLine, setup); s.fault == "" && !s.endsInExec {
		c.Faults = append(c.Faults, Fault{r.place(s, s.end, setup), "after this line the script does not go on to run kubetest2", `close its here-document, end it without \, | or ||, and leave out exec and exit`})
	}
}

// readShellValue reads a {shell: ...}, which the script puts in double quotes.
func (r *Reader) readShellValue(c *Command, word *Word) {
	s := r.parse(`"` + word.Text + `"`)
	if !s.oneQuotedWord {
		word.Dynamic = true
		c.Faults = append(c.Faults, Fault{*word, "the value does not stay inside the double quotes that the script puts around it", `leave the outer quotes out, close each bracket, and write \" for a quote mark`})
		return
	}
	word.Text, word.Dynamic = s.commands[0][0].text, s.commands[0][0].dynamic
}

// place finds a token in the spec. Where templating or folding has changed its line, it settles for the line or the value.
func (r *Reader) place(s *script, t token, nodes []*tree.Node) Word {
	node, line := nodes[0], t.line
	for _, next := range nodes[1:] {
		length := strings.Count(strings.TrimSuffix(node.Text, "\n"), "\n") + 1
		if line <= length {
			break
		}
		node, line = next, line-length
	}
	word := Word{Text: t.text, Dynamic: t.dynamic, Pos: node.Pos, Node: node}
	if t.line < 1 || t.line > len(s.lines) {
		return word
	}
	written, wanted := r.line(word.Pos), s.lines[t.line-1]
	if col := int(word.Pos.Col); col >= 1 && col <= len(written) && written[col-1] == '|' {
		below := diag.Pos{File: word.Pos.File, Line: word.Pos.Line + int32(line)}
		if written = r.line(below); strings.Contains(written, "{{") || strings.Contains(written, wanted) {
			below.Col = int32(len(written) - len(strings.TrimLeft(written, " ")) + 1)
			word.Pos = below
		}
	}
	if start := strings.LastIndex(written, wanted); start >= 0 && t.col >= 1 && t.col <= len(wanted) {
		word.Pos.Col = int32(utf8.RuneCountInString(written[:start+t.col-1]) + 1)
	}
	return word
}

func (r *Reader) line(pos diag.Pos) string {
	lines, read := r.lines[pos.File]
	if !read {
		lines = strings.Split(r.files.Text(pos.File), "\n")
		r.lines[pos.File] = lines
	}
	if pos.Line < 1 || int(pos.Line) > len(lines) {
		return ""
	}
	return lines[pos.Line-1]
}
