package cmdline

import (
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/kubetest2/script"
)

// lastLine stands for the command that follows the setup lines. It has no quote that could close one of theirs.
const lastLine = "exec " + kubetest2.Program

// parse reads each script once. What it gives holds no position in the spec, so jobs can share it.
func (r *Reader) parse(text string) *script.Script {
	if r.scripts[text] == nil {
		r.scripts[text] = script.Parse(text)
	}
	return r.scripts[text]
}

// readScript adds a script to c. Its text is that of nodes, each on lines of its own.
func (r *Reader) readScript(c *Command, text string, nodes []*tree.Node) *script.Script {
	s := r.parse(text)
	if s.Fault != "" {
		c.Faults = append(c.Faults, Fault{
			Word:    r.place(s, s.End, nodes),
			Message: "bash cannot read the script: " + s.Fault,
			Hint:    "close each quote, bracket, block and here-document",
		})
	}
	for _, t := range s.EscapedSpaces {
		c.Faults = append(c.Faults, Fault{
			Word:    r.place(s, t, nodes),
			Message: "this backslash keeps a space, and does not continue the line",
			Hint:    "remove the spaces after it; in YAML, start a script with |, since other styles join its lines",
			Warning: true,
		})
	}
	for _, t := range s.Values {
		c.Words = append(c.Words, r.place(s, t, nodes))
	}
	for _, t := range s.Outputs {
		c.Outputs = append(c.Outputs, r.place(s, t, nodes))
	}
	for _, command := range s.Commands {
		start := len(c.Words)
		for _, t := range command.Words {
			c.Words = append(c.Words, r.place(s, t, nodes))
		}
		c.checkIsProgram(c.Words[start])
		r.addStep(c, c.Words[start:], command.Nested)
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
	if s.Fault == "" && !s.EndsInExec {
		c.Faults = append(c.Faults, Fault{
			Word:    r.place(s, s.End, setup),
			Message: "after this line the script does not go on to run kubetest2",
			Hint:    `close its here-document, end it without \, | or ||, and leave out exec and exit`,
		})
	}
}

// readShellValue reads a {shell: ...}, which the script puts in double quotes.
func (r *Reader) readShellValue(c *Command, word *Word) {
	s := r.parse(`"` + word.Text + `"`)
	if !s.IsOneQuotedWord {
		word.Dynamic = true
		c.Faults = append(c.Faults, Fault{
			Word:    *word,
			Message: "the value does not stay inside the double quotes that the script puts around it",
			Hint:    `leave the outer quotes out, close each bracket, and write \" for a quote mark`,
		})
		return
	}
	value := s.Commands[0].Words[0]
	word.Text = value.Text
	word.Dynamic = value.Dynamic
}
