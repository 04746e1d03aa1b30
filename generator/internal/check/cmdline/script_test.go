package cmdline

import (
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2/kubelet"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

func containerOf(args ...string) job.Container {
	list := tree.NewList(diag.Pos{})
	for _, arg := range args {
		list.Items = append(list.Items, tree.NewText(arg, diag.Pos{}))
	}
	return job.Container{Node: tree.NewMap(diag.Pos{}).With("args", list)}
}

func TestWordsAreThoseThatBashGives(t *testing.T) {
	for script, wanted := range map[string][]string{
		`a 'b c' "d e"f`:     {"a", "b c", "d ef"},
		`a "\[B\] \" \\ \$"`: {"a", `\[B\] " \ $`},
		`a \[B\] c\ d`:       {"a", "[B]", "c d"},
		"a \\\n  b # c":      {"a", "b"},
		`a --b="$C/d"`:       {"a", "--b=$C/d"},
	} {
		var got []string
		for _, word := range NewReader(source.Files{}, Tables{}).Container(containerOf("bash", "-c", script)).Words {
			got = append(got, word.Text)
		}
		if !slices.Equal(got, wanted) {
			t.Errorf("%s gives %q, want %q", script, got, wanted)
		}
	}
}

// FuzzScripts holds that no text makes the reader panic, and that a quoted value is read back as it was.
func FuzzScripts(f *testing.F) {
	for _, seed := range []string{
		"", "'", `"`, "a\n\nb", "$(", "<<E\n", "`a \\`b\\``", "${", "$$(A)", "\\", "é ${é}",
		"timeout -k", "sudo -u a env -u", "prowgrid ab --", "a >&2 >\\ ", "-- \\ \n-",
		strings.Repeat("$(", 100_000),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader, node := NewReader(source.Files{}, Tables{}), tree.NewText(text, diag.Pos{})
		reader.Container(containerOf("bash", "-c", text))
		block := &job.Command{Setup: []*tree.Node{node, node}}
		block.Tester.Rest = []Word{{Text: text, Node: node, Dynamic: true}}
		reader.Block(block)
		quoted := reader.Container(containerOf("sh", "-c", kubelet.Escape("kubetest2 a --b="+shellword.Quote(text))))
		if len(quoted.Faults) == 0 && !strings.ContainsAny(text, "\x00\r") && quoted.Runs[0].Deployer.Flag("b").Value.Text != text {
			t.Errorf("%q is read as %q", text, quoted.Runs[0].Deployer.Flag("b").Value.Text)
		}
	})
}
