package cmdline

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Run is one kubetest2 command line.
type Run struct {
	// Tester has no name if there is none.
	Deployer, Tester Call
	// ByHand is false for a kubetest2 block.
	ByHand bool
	// Wrapped is set behind a program such as timeout, which may change what the flags come to.
	Wrapped bool
	// Step counts the steps of the command that come before this one.
	Step int
}

// Call is a deployer or a tester with its arguments.
type Call struct {
	// Role is "deployer" or "tester".
	Role string
	Name Word
	// Table is nil for an unknown program.
	Table *Table
	Flags []Flag
	Stray []Stray
	// Open is set if the shell may add flags that cannot be seen here.
	Open bool
}

// Flag is one use of a flag.
type Flag struct {
	Name string
	Pos  diag.Pos
	// Value is "true" for a boolean that stands alone.
	Value Word
	// Bare is set on a flag that needs a value, and has none.
	Bare bool
}

// Stray is a word that is neither a flag nor a flag's value.
type Stray struct {
	Word
	// After names the boolean flag just before the word, if there is one.
	After string
}

func (c *Call) String() string { return "the " + c.Name.Text + " " + c.Role }

// Flag returns the use of a flag that counts, which is the last, or nil.
func (c *Call) Flag(name string) *Flag {
	for i := range slices.Backward(c.Flags) {
		if c.Flags[i].Name == name {
			return &c.Flags[i]
		}
	}
	return nil
}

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

// parse reads arguments as pflag does.
func (c *Call) parse(args []Word) {
	boolean := ""
	for i := 0; i < len(args); i++ {
		arg, after := args[i], boolean
		name, value, hasValue := splitFlag(arg.Text)
		boolean = ""
		if name == "" || arg.Dynamic && strings.ContainsAny(name, "$`") {
			if arg.Dynamic {
				c.Open = true
			} else {
				c.Stray = append(c.Stray, Stray{arg, after})
			}
			continue
		}
		flag := Flag{Name: name, Pos: arg.Pos, Value: arg}
		kind := c.Table.Type(name)
		switch more := i+1 < len(args); {
		case hasValue:
			flag.Value.Text = value
		case kind == Bool:
			flag.Value.Text = "true"
			boolean = name
		case more && (kind != "" || !args[i+1].Dynamic && !strings.HasPrefix(args[i+1].Text, "-")):
			i++
			flag.Value = args[i]
		default:
			flag.Value.Text = "true"
			flag.Bare = kind != ""
		}
		c.Flags = append(c.Flags, flag)
	}
}

// splitFlag gives no name for a word that is no flag. A name keeps its single dash, so that no table has it.
func splitFlag(arg string) (name, value string, hasValue bool) {
	if len(arg) < 2 || arg[0] != '-' {
		return "", "", false
	}
	if rest, short := strings.CutPrefix(arg, "-v"); short && strings.Trim(rest, "=0123456789") == "" {
		return "v", strings.TrimPrefix(rest, "="), rest != ""
	}
	name, value, hasValue = strings.Cut(arg, "=")
	switch name {
	case "-v":
		return "v", value, hasValue
	case "-h":
		return "help", value, hasValue
	}
	return strings.TrimPrefix(name, "--"), value, hasValue
}

// findRun reads a command that was written by hand, if it is kubetest2's.
func (t Tables) findRun(argv []Word) (Run, bool) {
	if len(argv) == 0 {
		return Run{}, false
	}
	deployer, args := argv[0], argv[1:]
	name, direct := strings.CutPrefix(path.Base(deployer.Text), "kubetest2-")
	switch {
	case direct && !strings.HasPrefix(name, "tester-"):
		deployer.Text = name
	case name == "kubetest2" && len(args) > 0 && !strings.HasPrefix(args[0].Text, "-"):
		deployer, args = args[0], args[1:]
	default:
		return Run{}, false
	}
	args, testerArgs := cutAtDashes(args)
	run := Run{Deployer: t.deployer(deployer), ByHand: true}
	run.Deployer.parse(args)
	var tester Word
	if flag := run.Deployer.Flag("test"); flag != nil {
		tester = flag.Value
	}
	run.Tester = t.tester(tester)
	run.Tester.Open = run.Deployer.Open && testerArgs == nil
	run.Tester.parse(testerArgs)
	return run, true
}

func (t Tables) deployer(name Word) Call {
	return Call{Role: "deployer", Name: name, Table: t.Deployers[name.Text]}
}

func (t Tables) tester(name Word) Call {
	return Call{Role: "tester", Name: name, Table: t.Testers[name.Text]}
}
