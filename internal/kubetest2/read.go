package kubetest2

import (
	"path"
	"slices"
	"strings"
)

// A Role is what a program does in a command.
type Role string

// The roles.
const (
	Deployer Role = "deployer"
	Tester   Role = "tester"
)

// A FlagKind says whether the word after a flag can be its value.
type FlagKind int

const (
	// Unknown takes the next word, unless that starts with a dash or is dynamic.
	Unknown FlagKind = iota
	// Boolean never takes the next word.
	Boolean
	// Valued always does.
	Valued
)

// Kinds tells what is known of the flags of a deployer or a tester. Nil knows nothing.
type Kinds func(role Role, program, flag string) FlagKind

// Read reads one simple command. It reports false if that, past its wrappers, is neither kubetest2 nor a deployer.
func Read(words []Word, kinds Kinds) (Command, bool) {
	argv, _ := Unwrap(words)
	if len(argv) == 0 {
		return Command{}, false
	}
	deployer := argv[0]
	args := argv[1:]
	name, direct := strings.CutPrefix(path.Base(deployer.Text), Program+"-")
	switch {
	case direct && !strings.HasPrefix(name, testerPrefix):
		deployer.Text = name
	case name == Program && len(args) > 0 && !strings.HasPrefix(args[0].Text, "-"):
		deployer = args[0]
		args = args[1:]
	default:
		return Command{}, false
	}

	args, testerArgs := cutAtDashes(args)
	c := Command{Wrapper: slices.Clip(words[:len(words)-len(argv)])}
	c.Deployer.Name = deployer
	c.Deployer.ReadArgs(Deployer, args, kinds)
	if flag := c.Deployer.Flag(testerFlag); flag != nil {
		c.Tester.Name = flag.Value
	}
	c.Tester.Open = c.Deployer.Open && testerArgs == nil
	c.Tester.ReadArgs(Tester, testerArgs, kinds)
	return c, true
}

// cutAtDashes splits arguments at the first bare --. Without one, after is nil.
func cutAtDashes(args []Word) (before, after []Word) {
	i := slices.IndexFunc(args, func(w Word) bool { return w.Text == "--" })
	if i < 0 {
		return args, nil
	}
	return args[:i], args[i+1:]
}

// ReadArgs adds arguments to a call, reading them as pflag does.
func (c *Call) ReadArgs(role Role, args []Word, kinds Kinds) {
	boolean := ""
	for i := 0; i < len(args); i++ {
		arg := args[i]
		after := boolean
		boolean = ""
		name, value, hasValue := splitFlag(arg.Text)
		if arg.Dynamic && (name == "" || strings.ContainsAny(name, "$`{")) {
			c.Open = true
			c.Rest = append(c.Rest, arg)
			continue
		}
		if name == "" {
			c.Stray = append(c.Stray, Stray{arg, after})
			continue
		}

		kind := Unknown
		if role == Deployer && name == testerFlag {
			kind = Valued
		} else if kinds != nil {
			kind = kinds(role, c.Name.Text, name)
		}
		flag := Flag{Name: name, Pos: arg.Pos, Value: arg}
		switch {
		case hasValue:
			flag.Value.Text = value
		case kind == Boolean:
			flag.Value.Text = "true"
			boolean = name
		case i+1 < len(args) && (kind == Valued || looksLikeValue(args[i+1])):
			i++
			flag.Value = args[i]
		default:
			flag.Value.Text = "true"
			flag.Bare = kind == Valued
		}
		c.Flags = append(c.Flags, flag)
	}
}

func looksLikeValue(word Word) bool { return !word.Dynamic && !strings.HasPrefix(word.Text, "-") }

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
	if strings.HasPrefix(name, "---") || name == "-" {
		return "", "", false
	}
	return strings.TrimPrefix(name, "--"), value, hasValue
}
