package job

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/kubetest2/kubelet"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Command is what a kubetest2 block asks for. Its flags are sorted by name, and a {shell: ...} value is dynamic.
type Command struct {
	kubetest2.Command
	Pos diag.Pos
	// Block is the kubetest2 block, after templating.
	Block *tree.Node
	Setup []*tree.Node
}

func (d *draft) fillArgs() {
	block := d.Rendered.Get("kubetest2")
	if len(block.Map()) == 0 {
		return
	}
	d.Command = d.readCommand(block)
	containers := d.Containers()
	switch {
	case d.Failed:
	case len(containers) == 0:
		d.fail(diag.Error(block.Pos, diag.CheckCommand, "the job has no container to run kubetest2 in").
			Hintf("add job.spec.containers with an image, as the base template does"))
	case containers[0].Get("args") != nil:
		d.fail(diag.Error(containers[0].Entry("args").Pos, diag.CheckCommand,
			"args is set by hand, so the kubetest2 block reaches nothing").
			Notef(block.Pos, "the kubetest2 block starts here").Hintf("remove args, or set kubetest2: null"))
	default:
		list := tree.NewList(d.Body.Get("spec", "containers").Pos, slices.Clone(containers)...)
		list.Items[0] = withArgs(containers[0], d.Command.containerArgs())
		d.Body = d.Body.With("spec", d.Body.Get("spec").With("containers", list))
	}
}

// withArgs puts args where a reader expects them, after the image and the command.
func withArgs(container, args *tree.Node) *tree.Node {
	at := 0
	for i, entry := range container.Entries {
		if entry.Key == "image" || entry.Key == "command" {
			at = i + 1
		}
	}
	entries := slices.Insert(slices.Clone(container.Entries), at, tree.Entry{Key: "args", Pos: args.Pos, Value: args})
	return tree.NewMap(container.Pos, entries...)
}

func (d *draft) readCommand(block *tree.Node) *Command {
	c := &Command{Pos: block.Pos, Block: block, Setup: block.Get("setup").List()}
	c.Wrapper = d.readWords(block.Get("wrapper").List())
	c.Deployer = kubetest2.Call{Name: d.readProgram(block.Get("deployer")), Flags: d.readFlags(block.Get("flags"))}
	c.Tester = kubetest2.Call{
		Name:  d.readProgram(block.Get("tester")),
		Flags: d.readFlags(block.Get("testerFlags")),
		Rest:  d.readWords(block.Get("testerArgs").List()),
	}
	if block.Get("deployer") == nil {
		d.fail(diag.Error(block.Pos, diag.CheckCommand, "kubetest2 has no deployer").Hintf("add deployer: NAME; noop makes no cluster"))
	}
	if block.Get("tester") == nil && len(c.Tester.Flags)+len(c.Tester.Rest) > 0 {
		d.fail(diag.Error(block.Get("testerFlags").PosOr(block.Pos), diag.CheckCommand, "there is no tester, so its flags reach nothing").
			Hintf("add tester: NAME, or remove them"))
	}
	if test := block.Get("flags").Entry("test"); test != nil {
		d.fail(diag.Error(test.Pos, diag.CheckCommand, "--test comes from the tester key").Hintf("write tester: %s", test.Value.Text))
	}
	d.readWords(c.Setup)
	return c
}

func (d *draft) readProgram(name *tree.Node) kubetest2.Word {
	if name == nil {
		return kubetest2.Word{}
	}
	if !kubetest2.IsName(name.Text) {
		d.fail(diag.Error(name.Pos, diag.CheckCommand, "%q cannot name a program", name.Text).
			Hintf("write the name alone, such as gce or node"))
	}
	return d.readWord(name)
}

func (d *draft) readFlags(written *tree.Node) []kubetest2.Flag {
	entries := slices.Clone(written.Map())
	slices.SortFunc(entries, func(a, b tree.Entry) int { return strings.Compare(a.Key, b.Key) })
	flags := make([]kubetest2.Flag, 0, len(entries))
	for _, entry := range entries {
		if !kubetest2.IsName(entry.Key) {
			d.fail(diag.Error(entry.Pos, diag.CheckCommand, "%q cannot name a flag", entry.Key).
				Hintf("write NAME: VALUE, with no dashes before the name"))
		}
		values := []*tree.Node{entry.Value}
		if entry.Value.Kind == tree.List {
			values = entry.Value.Items
		}
		for _, value := range values {
			flags = append(flags, kubetest2.Flag{Name: entry.Key, Pos: entry.Pos, Value: d.readWord(value)})
		}
	}
	return flags
}

func (d *draft) readWords(values []*tree.Node) []kubetest2.Word {
	return lists.Map(values, d.readWord)
}

func (d *draft) readWord(value *tree.Node) kubetest2.Word {
	node := value
	forShell := value.Kind == tree.Map
	if forShell {
		node = value.Get("shell")
	}
	if node == nil {
		d.fail(diag.Error(value.Pos, diag.CheckCommand, "the value is an empty map").
			Hintf(`write {shell: $NAME}, or "" for an empty value`))
		return kubetest2.Word{}
	}
	if strings.Contains(node.Text, "\x00") {
		d.fail(diag.Error(value.Pos, diag.CheckCommand, "no argument can hold a NUL byte").Hintf("remove it"))
	}
	return kubetest2.Word{Text: node.Text, Dynamic: forShell, Pos: node.Pos, Node: node}
}

// IsScript is true if the command needs a shell.
func (c *Command) IsScript() bool { return len(c.Setup) > 0 || c.IsDynamic() }

func (c *Command) containerArgs() *tree.Node {
	if c.IsScript() {
		script := kubelet.Escape(c.Script(c.Block.Get("setup").Strings()))
		return tree.NewList(c.Pos, tree.NewText("bash", c.Pos), tree.NewText("-c", c.Pos), tree.NewText(script, c.Pos))
	}
	words := c.Words()
	args := make([]*tree.Node, len(words))
	for i, word := range words {
		args[i] = tree.NewText(kubelet.Escape(word.Text), cmp.Or(word.Pos, c.Pos))
		if word.Node != nil {
			args[i].Via = word.Node.Via
		}
	}
	return tree.NewList(c.Pos, args...)
}
