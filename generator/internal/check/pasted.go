package check

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/pasted"
)

const pastedText = "pasted"

// passedOver holds prose, and what words yields with better positions.
var passedOver = []string{"description", "report_template", "command", "args", "env"}

// checkPasted finds a value that its reader can only misread.
func checkPasted(s *subject) {
	report := func(word cmdline.Word, subject string, slip pasted.Slip) {
		s.report(word.Node, diag.Warning(word.Pos, pastedText, "%s has %s", subject, slip.Has).Hintf("%s", slip.Hint))
	}
	look := func(word cmdline.Word) {
		if slip, found := pasted.In(word.Text); found {
			report(word, "the value", slip)
		}
	}
	for word := range s.words() {
		look(word)
	}
	eachValue(s.Body, func(value *tree.Node) { look(wordOf(value)) })
	for _, call := range s.calls() {
		for _, flag := range call.Flags {
			if slip, found := slipInFlag(flag, call.Table.Type(flag.Name)); found {
				report(flag.Value, "--"+flag.Name, slip)
			}
		}
	}
}

func eachValue(node *tree.Node, visit func(*tree.Node)) {
	if node.Kind == tree.Scalar {
		visit(node)
	}
	for _, item := range node.Items {
		eachValue(item, visit)
	}
	for _, entry := range node.Entries {
		if !slices.Contains(passedOver, entry.Key) {
			eachValue(entry.Value, visit)
		}
	}
}

// slipInFlag finds what came along when a value was copied from a command line, a page or a browser's address bar.
func slipInFlag(flag cmdline.Flag, kind string) (pasted.Slip, bool) {
	value := flag.Value.Text
	// A value of another type fails the check of values.
	if value == "" || !isText(kind) {
		return pasted.Slip{}, false
	}
	// kubetest2's testers download URL/DIR/MARKER.
	isPartOfAddress := strings.HasPrefix(flag.Name, "test-package-")
	switch {
	case isPartOfAddress && strings.Trim(value, "/") != value:
		return pasted.Slip{Has: "a slash at its edge, and the tester adds another", Hint: "remove it"}, true
	case strings.HasPrefix(value, "--"+flag.Name+"="):
		return pasted.Slip{Has: "its own name in its value", Hint: "keep only what follows the ="}, true
	case strings.HasSuffix(strings.TrimSpace(value), ` \`):
		return pasted.Slip{Has: "the backslash that continued a shell's line", Hint: "remove it"}, true
	case len(value) > 1 && value[0] == '`' && value[len(value)-1] == '`' && !flag.Value.Dynamic:
		return pasted.Slip{Has: "backticks around it", Hint: "remove them"}, true
	case holdsWords(flag.Name):
	case strings.Contains(value, "\n") && (kind == cmdline.Regex || strings.Index(value, "\n") == len(value)-1):
		return pasted.Slip{Has: "a line end, which YAML keeps in a | or > block", Hint: "write the value on one line"}, true
	case kind == cmdline.Regex:
	case strings.TrimSpace(value) != value && kind == cmdline.String:
		return pasted.Slip{Has: "a space at its edge", Hint: "remove it"}, true
	case strings.HasSuffix(value, ","):
		return pasted.Slip{Has: "a comma at its end", Hint: "remove it"}, true
	}
	return pasted.Slip{}, false
}
