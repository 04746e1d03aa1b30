package manifest

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Files is the value of --manifest.
type Files []string

// Set implements pflag.Value. An empty value takes back the earlier ones.
func (f *Files) Set(name string) error {
	*f = append(*f, name)
	if name == "" {
		*f = nil
	}
	return nil
}

func (f *Files) String() string { return strings.Join(*f, ",") }

// Type implements pflag.Value.
func (f *Files) Type() string { return "stringArray" }

// Variables is the value of --set.
type Variables map[string]string

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Set implements pflag.Value. Of a name that is given twice, the last counts.
func (v *Variables) Set(pair string) error {
	name, value, ok := strings.Cut(pair, "=")
	if !ok || !variableName.MatchString(name) {
		return errors.New("write it as NAME=VALUE, with a name of letters, digits and _")
	}
	if name == "Iteration" || name == "Namespace" {
		return fmt.Errorf("the tester sets %s itself", name)
	}
	if *v == nil {
		*v = Variables{}
	}
	(*v)[name] = value
	return nil
}

func (v *Variables) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(*v)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, (*v)[name]))
	}
	return strings.Join(pairs, " ")
}

// Type implements pflag.Value.
func (v *Variables) Type() string { return "stringArray" }

// typed lets a template count with a number and test a switch. Any other value is text.
func typed(value string) any {
	if number, err := strconv.Atoi(value); err == nil && strconv.Itoa(number) == value {
		return number
	}
	if value == "true" || value == "false" {
		return value == "true"
	}
	return value
}
