package kubetest2

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/internal/kubetest2/kubelet"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

func inBash(script string) []string {
	return []string{"runner.sh", "bash", "-c", kubelet.Escape(script)}
}

// summary gives each command's programs and flags, or why they cannot be passed on.
func summary(container []string) string {
	var lines []string
	for _, command := range Find(container, nil) {
		args, err := command.Args()
		if err != nil {
			lines = append(lines, err.Error())
		} else {
			lines = append(lines, shellword.Join(append([]string{command.Deployer.Name.Text}, args...)))
		}
	}
	return strings.Join(lines, "; ")
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		container []string
		want      string
	}{
		{[]string{"runner.sh", "kubetest2", "gce", "--up", "--test", "node", "--", "--label-filter=a: b"},
			"gce --up=true --test=node -- '--label-filter=a: b'"},
		{[]string{"/bin/kubetest2-local", "--zone", "b", "-v2"}, "local --zone=b --v=2"},
		{[]string{"kubetest2-tester-node", "--a"}, ""},
		{[]string{"kubetest2", "--help"}, ""},
		{inBash("# kubetest2 local --test=watch-load\necho kubetest2 local --test=watch-load"), ""},
		{inBash("cat <<E\nkubetest2 local --test=watch-load\nE"), ""},
		{inBash("A=b timeout -k 5 1h kubetest2 a --up\nif x; then exec kubetest2 b \\\n --test=c; fi"), "a --up=true; b --test=c"},
		{inBash("prowgrid ab --b=--x -- kubetest2 vm --test=c -- --d=e"), "vm --test=c -- --d=e"},
		{inBash(`kubetest2 a --zone="x-$Z"`), "only the job's shell can work out --zone=x-$Z"},
		{inBash(`kubetest2 a $MORE --test=b`), "only the job's shell can work out $MORE"},
		{inBash(`kubetest2 a --test=$SUITE`), "only the job's shell can work out --test=$SUITE"},
		{inBash(`kubetest2 a --zone={b,c}`), "only the job's shell can work out --zone={b,c}"},
		{[]string{"kubetest2", "a", "--zone=$(ZONE)"}, "only the job's shell can work out --zone=$(ZONE)"},
		{[]string{"kubetest2", "a", "--zone=b", "c"}, `"c" is neither a flag nor a flag's value`},
		{[]string{"kubetest2", "a", "--test"}, "--test needs a value"},
	} {
		if got := summary(c.container); got != c.want {
			t.Errorf("%q\n got %s\nwant %s", c.container, got, c.want)
		}
	}
}

func TestKindsSayWhichWordIsAValue(t *testing.T) {
	kinds := func(_ Role, _, flag string) FlagKind { return map[string]FlagKind{"up": Boolean, "flag": Valued}[flag] }
	command, _ := Read(Words("kubetest2", "a", "--flag", "--b", "--up", "false"), kinds)
	if got := command.Deployer.Flag("flag").Value.Text; got != "--b" {
		t.Errorf("--flag is %q", got)
	}
	if stray := command.Deployer.Stray; len(stray) != 1 || stray[0].Text != "false" || stray[0].After != "up" {
		t.Errorf("the stray words are %+v", stray)
	}
}

func randomText(r *rand.Rand) string {
	pieces := []string{"a", "é", " ", "\t", "\n", "'", `"`, `\`, "$", "$(A)", "`", "#", "*", "[b]", "{c,d}", "~", "=", "--", ";", "&", "!", "|"}
	var text strings.Builder
	for range r.IntN(6) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

// spell writes text as one word, with each character quoted in a way of its own.
func spell(r *rand.Rand, text string) string {
	word := "''"
	for _, char := range text {
		switch way := r.IntN(4); {
		case way == 0 && char != '\n':
			word += `\` + string(char)
		case way == 1 && strings.ContainsRune("$`\"\\", char):
			word += `"\` + string(char) + `"`
		case way == 1:
			word += `"` + string(char) + "\\\n" + `"`
		case way == 2:
			word += "\\\n" + shellword.Quote(string(char))
		default:
			word += shellword.Quote(string(char))
		}
	}
	return word
}

// givenByBash runs a script in which kubetest2 prints its arguments.
func givenByBash(t *testing.T, dir, script string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + dir}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v in:\n%s", err, script)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

func TestReaderAndWriterAgreeWithBash(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, Program), []byte("#!/bin/sh\nprintf '%s\\0' \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 1))
		typed := "# kubetest2 other\nkubetest2 local --test=suite --"
		for i := range 1 + r.IntN(4) {
			typed += []string{" ", " \\\n  ", "\t"}[r.IntN(3)] + spell(r, fmt.Sprintf("--f%d=%s", i, randomText(r)))
		}
		want := givenByBash(t, dir, typed)
		found := Find(inBash(typed), nil)
		if len(found) != 1 {
			t.Fatalf("seed %d: %d commands in:\n%s", seed, len(found), typed)
		}
		if got := texts(found[0].Words()[1:]); !slices.Equal(got, want) {
			t.Errorf("seed %d: we read %q, and bash %q, in:\n%s", seed, got, want, typed)
		}
		if got := givenByBash(t, dir, found[0].Script(nil)); !slices.Equal(got, want) {
			t.Errorf("seed %d: our script gives %q, want %q", seed, got, want)
		}
	}
}

// FuzzCommand holds that no script makes the reader panic, and that a command which is final is read back as it was written.
func FuzzCommand(f *testing.F) {
	for _, seed := range []string{
		"kubetest2 a --b c --test=d -- -v2 --e='f g'", "sudo -u a kubetest2-b -x -- $Y", "kubetest2 a --b={c,d} ~", "'", "$(kubetest2 a", "<<E\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, command := range Find(inBash(text), nil) {
			args, err := command.Args()
			name := command.Deployer.Name.Text
			if err != nil || strings.HasPrefix(name, "-") {
				continue
			}
			again, ok := Read(Words(append([]string{Program, name}, args...)...), nil)
			if argsAgain, err := again.Args(); !ok || err != nil || !slices.Equal(args, argsAgain) {
				t.Errorf("%q is written as %q, and that as %q (%v)", text, args, argsAgain, err)
			}
		}
	})
}
