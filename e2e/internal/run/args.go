package run

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
)

// args are the words of a command line. A job writes every flag as --name=value.
type args []string

func flagName(arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	return strings.TrimPrefix(name, "--")
}

// only keeps the flags whose names match.
func (a args) only(matches func(name string) bool) args {
	return slices.DeleteFunc(slices.Clone(a), func(arg string) bool { return !matches(flagName(arg)) })
}

func (a args) without(names ...string) args {
	return a.only(func(name string) bool { return !slices.Contains(names, name) })
}

// has reports whether any of the flags is given.
func (a args) has(names ...string) bool { return len(a.without(names...)) < len(a) }

// value gives a flag's last value, written as --name=value or as two words.
func (a args) value(name string) (value string) {
	for i, arg := range a {
		if attached, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			value = attached
		} else if arg == "--"+name && i+1 < len(a) {
			value = a[i+1]
		}
	}
	return value
}

// cluster reads those of a deployer's flags that shape the cluster. It is for the deployer to refuse a bad one.
func (a args) cluster() *clusterflags.Flags {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.ParseErrorsAllowlist.UnknownFlags = true
	flags := clusterflags.Add(set)
	_ = set.Parse(a)
	return flags
}
