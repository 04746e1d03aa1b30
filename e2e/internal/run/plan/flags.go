package plan

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// Flags are one program's, in order. Of two with one name, the later wins.
type Flags []kubetest2.Flag

// ParseFlags reads the words that a user gave for one program.
func ParseFlags(role kubetest2.Role, args ...string) (Flags, error) {
	var call kubetest2.Call
	call.ReadArgs(role, kubetest2.Words(args...), nil)
	if len(call.Stray) > 0 {
		return nil, fmt.Errorf("%w: %q is not a flag; write it as --name=value", ErrFlags, call.Stray[0].Text)
	}
	return call.Flags, nil
}

// Strings gives each flag as one argument.
func (f Flags) Strings() []string {
	return lists.Map(f, kubetest2.Flag.String)
}

// Only keeps the flags whose names match.
func (f Flags) Only(matches func(name string) bool) Flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag kubetest2.Flag) bool { return !matches(flag.Name) })
}

// Named keeps the flags with these names.
func (f Flags) Named(names ...string) Flags {
	return f.Only(func(name string) bool { return slices.Contains(names, name) })
}

// Without drops the flags with these names.
func (f Flags) Without(names ...string) Flags {
	return f.Only(func(name string) bool { return !slices.Contains(names, name) })
}

// Has reports whether any of the flags is given.
func (f Flags) Has(names ...string) bool { return len(f.Named(names...)) > 0 }

// Value is that of a flag's last use, or "".
func (f Flags) Value(name string) string {
	uses := f.Named(name)
	if len(uses) == 0 {
		return ""
	}
	return uses[len(uses)-1].Value.Text
}

// Cluster reads those of a deployer's flags that shape the cluster. It is for the deployer to refuse a bad one.
func (f Flags) Cluster() *clusterflags.Flags {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	cluster := clusterflags.Add(set)
	for _, flag := range f {
		_ = set.Set(flag.Name, flag.Value.Text)
	}
	return cluster
}

// A setting is what one flag sets. For --kubelet-setting=maxPods=50, its key is "kubelet-setting=maxPods".
type setting struct{ key, value string }

func settingOf(flag kubetest2.Flag, repeats func(name string) bool) setting {
	key, value, hasKey := strings.Cut(flag.Value.Text, "=")
	if hasKey && repeats(flag.Name) && !strings.Contains(key, "$") {
		return setting{flag.Name + "=" + key, value}
	}
	return setting{flag.Name, flag.Value.Text}
}

// settle drops each of the job's flags that needs its shell, if the user has given its value. It refuses any other such flag.
// howToGive shows how a user writes one.
func settle(own, given Flags, repeats func(name string) bool, howToGive string) (Flags, error) {
	var settled Flags
	for _, flag := range own {
		key := settingOf(flag, repeats).key
		replaces := func(other kubetest2.Flag) bool { return other.Name == key || settingOf(other, repeats).key == key }
		switch {
		case !flag.Value.Dynamic:
			settled = append(settled, flag)
		case !slices.ContainsFunc(given, replaces):
			return nil, fmt.Errorf("%w: only the job's shell can work out %s; give its value here, with %s--%s=VALUE",
				ErrFlags, flag, howToGive, key)
		}
	}
	return settled, nil
}
