package layer

import (
	"regexp"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// MaxOutput bounds what one template gives. Linux passes no longer argument to a program.
const MaxOutput = 128 << 10

// compiled is a parsed template.
type compiled struct {
	template *template.Template
	// pieces is set for the commonest template, of text and {{.name}} alone, which needs no reflection to fill in.
	pieces []piece
	err    error
}

// piece is literal text, or a name to look up.
type piece struct{ text, name string }

func (m *Merger) compile(text string) *compiled {
	if known := m.templates[text]; known != nil {
		return known
	}
	c := &compiled{}
	m.templates[text] = c
	c.template, c.err = template.New("value").Funcs(m.funcs()).Parse(text)
	if c.err == nil && c.template.Tree != nil {
		c.pieces = piecesOf(c.template.Root)
		c.rewriteList(c.template.Root, false)
	}
	return c
}

var loneName = regexp.MustCompile(`^\{\{\.(\w+)\}\}$`)

// piecesOf returns nil if the template holds anything but text and names.
func piecesOf(root *parse.ListNode) []piece {
	var pieces []piece
	for _, node := range root.Nodes {
		if literal, isText := node.(*parse.TextNode); isText {
			pieces = append(pieces, piece{text: string(literal.Text)})
			continue
		}
		match := loneName.FindStringSubmatch(node.String())
		if match == nil {
			return nil
		}
		pieces = append(pieces, piece{name: match[1]})
	}
	return pieces
}

// dashedName matches {{.a-b}}, which Go cannot parse.
var dashedName = regexp.MustCompile(`\{\{[^}"]*\.\w+-\w`)

func (c *compiled) problem(n *tree.Node) diag.Problem {
	problem := diag.Error(n.Pos, diag.CheckTemplate, "%s", libraryMessage(c.err))
	if dashedName.MatchString(n.Text) {
		return problem.Hintf(`read a name that holds a dash with {{index . "the-name"}}`)
	}
	return problem.Hintf("the functions are %s and Go's own; write literal braces as {{`{{.Text}}`}}", strings.Join(documentedFuncs, ", "))
}

// placeInTemplate is the template's name and a position in it, which would only confuse beside the position in the file.
var placeInTemplate = regexp.MustCompile(`^.*?value:[\d:]+ `)

func libraryMessage(err error) string { return placeInTemplate.ReplaceAllString(err.Error(), "") }

func (m *Merger) execute(c *compiled) (string, error) {
	var out boundedText
	if c.pieces == nil {
		err := c.template.Execute(&out, names{})
		return out.String(), err
	}
	for _, piece := range c.pieces {
		if piece.name != "" {
			value, err := m.index(names{}, piece.name)
			if err == nil {
				value, err = m.printed("."+piece.name, value)
			}
			if err != nil {
				return "", err
			}
			piece.text = text(value)
		}
		if _, err := out.Write([]byte(piece.text)); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	if b.Len()+len(p) > MaxOutput {
		return 0, tooLong()
	}
	return b.Builder.Write(p)
}

func tooLong() error {
	return fails(diag.Error(diag.Pos{}, diag.CheckLimit, "the template gives more than the limit of %d KiB", MaxOutput>>10))
}
