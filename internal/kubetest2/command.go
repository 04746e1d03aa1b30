// Package kubetest2 holds a job's call of kubetest2 as data:
//
//	kubetest2 DEPLOYER --flag=value --test=TESTER -- --flag=value
//
// It is the only code that reads such a command, from arguments or from a script, or writes one.
package kubetest2

import (
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Program is upstream's front program. It runs kubetest2-DEPLOYER with the arguments after the deployer's name.
const Program = "kubetest2"

const (
	testerPrefix = "tester-"
	testerFlag   = "test"
)

// DeployerProgram is the program that kubetest2 runs for a deployer.
func DeployerProgram(deployer string) string { return Program + "-" + deployer }

// IsProgram is true of kubetest2, and of any of its deployers and testers.
func IsProgram(file string) bool {
	name := path.Base(file)
	return name == Program || strings.HasPrefix(name, Program+"-")
}

// A Command is one call of kubetest2.
type Command struct {
	// Wrapper stands before kubetest2, as runner.sh or `timeout 1h` does.
	Wrapper []Word
	// Tester has no name if there is none.
	Deployer, Tester Call
}

// A Call is a deployer or a tester with its arguments.
type Call struct {
	Name  Word
	Flags []Flag
	// Rest follow the flags as they stand. In a command that was read, they are words such as $EXTRA_FLAGS.
	Rest []Word
	// Stray are the words of a command that was read which are neither flags nor their values.
	Stray []Stray
	// Open is set if the shell may add flags that cannot be seen here.
	Open bool
}

// A Word is an argument as its program gets it.
type Word struct {
	Text string
	// Dynamic is set if part of Text, such as $ZONE, is filled in when the job runs. A caller must resolve or refuse such a word.
	Dynamic bool
	// Pos and Node say where a spec holds the word, if one does.
	Pos  diag.Pos
	Node *tree.Node
}

// Words makes words of arguments that are final.
func Words(argv ...string) []Word {
	words := make([]Word, len(argv))
	for i, arg := range argv {
		words[i].Text = arg
	}
	return words
}

// A Flag is one use of a flag.
type Flag struct {
	Name string
	Pos  diag.Pos
	// Value is "true" for a flag that stands alone.
	Value Word
	// Bare is set on a flag that needs a value, and has none.
	Bare bool
}

// NewFlag makes --name=value.
func NewFlag(name, value string) Flag { return Flag{Name: name, Value: Word{Text: value}} }

// String is the flag as one argument.
func (f Flag) String() string { return f.prefix() + f.Value.Text }

// prefix adds no dashes to a name that was read with a single one.
func (f Flag) prefix() string {
	if strings.HasPrefix(f.Name, "-") {
		return f.Name + "="
	}
	return "--" + f.Name + "="
}

// A Stray is a word that is neither a flag nor a flag's value.
type Stray struct {
	Word
	// After names the boolean flag just before the word, if there is one.
	After string
}

// Flag returns the use of a flag that counts, which is the last, or nil.
func (c *Call) Flag(name string) *Flag {
	for i := range slices.Backward(c.Flags) {
		if c.Flags[i].Name == name {
			return &c.Flags[i]
		}
	}
	return nil
}

// IsName is true of a word that can name a program or a flag: letters and digits, with dots, dashes and underscores after the first.
func IsName(word string) bool {
	for i, c := range []byte(word) {
		isAlphanumeric := c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
		if !isAlphanumeric && (i == 0 || c != '.' && c != '-' && c != '_') {
			return false
		}
	}
	return word != ""
}
