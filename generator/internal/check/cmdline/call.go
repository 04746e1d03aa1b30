package cmdline

import (
	"strconv"

	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// The parts of a command, for the checks.
type (
	Word  = kubetest2.Word
	Flag  = kubetest2.Flag
	Stray = kubetest2.Stray
)

// Run is a kubetest2 command, with the tables of its programs.
type Run struct {
	// Tester has no name if there is none.
	Deployer, Tester Call
	// Wrapper stands before kubetest2, as runner.sh does.
	Wrapper []Word
	// ByHand is false for a kubetest2 block.
	ByHand bool
	// Wrapped is set behind a program such as timeout, which may change what the flags come to.
	Wrapped bool
	// Step counts the steps of the command that come before this one.
	Step int
}

// Command is the run without its tables.
func (r *Run) Command() kubetest2.Command {
	return kubetest2.Command{Wrapper: r.Wrapper, Deployer: r.Deployer.Call, Tester: r.Tester.Call}
}

// Call is a deployer or a tester with its arguments.
type Call struct {
	kubetest2.Call
	Role kubetest2.Role
	// Table is nil for an unknown program.
	Table *Table
}

func (c *Call) String() string { return "the " + c.Name.Text + " " + string(c.Role) }

// Value is a flag's value or default, and whether that can be known before the job runs.
func (c *Call) Value(name string) (text string, known bool) {
	if flag := c.Flag(name); flag != nil {
		return flag.Value.Text, !flag.Value.Dynamic
	}
	if c.Table != nil {
		text = c.Table.Defaults[name]
	}
	return text, !c.Open
}

// Has is true of a flag that is given, and is neither empty nor false.
func (c *Call) Has(name string) bool {
	flag := c.Flag(name)
	if flag == nil {
		return false
	}
	if on, err := strconv.ParseBool(flag.Value.Text); err == nil && (c.Table == nil || c.Table.Type(name) == Bool) {
		return on
	}
	return flag.Value.Text != ""
}

func (t Tables) newRun(c kubetest2.Command) Run {
	return Run{
		Wrapper:  c.Wrapper,
		Deployer: Call{c.Deployer, kubetest2.Deployer, t.Deployers[c.Deployer.Name.Text]},
		Tester:   Call{c.Tester, kubetest2.Tester, t.Testers[c.Tester.Name.Text]},
	}
}

// kindOf is a kubetest2.Kinds.
func (t Tables) kindOf(role kubetest2.Role, program, flag string) kubetest2.FlagKind {
	switch t.of(role)[program].Type(flag) {
	case "":
		return kubetest2.Unknown
	case Bool:
		return kubetest2.Boolean
	}
	return kubetest2.Valued
}
