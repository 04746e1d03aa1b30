package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var tutorialBlock = regexp.MustCompile("(?ms)^```(console|diff|xml)\n(.*?)^```$")

// TestTutorial follows docs/tutorial.md: it makes each edit, runs each command, and looks for each line of output shown.
func TestTutorial(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not on PATH")
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := tutorialBlock.FindAllStringSubmatch(string(page), -1)
	if len(blocks) < 10 {
		t.Fatalf("the tutorial has only %d steps", len(blocks))
	}
	dir := t.TempDir()
	for _, block := range blocks {
		if block[1] == "diff" {
			editAsShown(t, filepath.Join(dir, "matrix/grid.yaml"), block[2])
			continue
		}
		if block[1] == "xml" {
			if err := os.WriteFile(filepath.Join(dir, "e2e.xml"), []byte(block[2]), 0o644); err != nil {
				t.Fatal(err)
			}
			continue
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			runAsShown(t, dir, strings.Fields(command), shown)
		}
	}
}

func editAsShown(t *testing.T, file, diff string) {
	var from, to string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			from += line[1:]
		}
		if line[0] != '-' {
			to += line[1:]
		}
	}
	content, err := os.ReadFile(file)
	if err != nil || strings.Count(string(content), from) != 1 {
		t.Fatalf("the spec does not hold this once (%v):\n%s", err, from)
	}
	if err := os.WriteFile(file, []byte(strings.Replace(string(content), from, to, 1)), 0o644); err != nil {
		t.Fatal(err)
	}
}

func runAsShown(t *testing.T, dir string, command []string, shown string) {
	if command[0] == "git" {
		identity := []string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.test"}
		git := exec.CommandContext(t.Context(), "git", append(identity, command[1:]...)...)
		git.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if said, err := git.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, said)
		}
		return
	}
	var said strings.Builder
	status := run(t.Context(), append([]string{"-C", dir}, command[1:]...), &said, &said)
	if shouldFail := strings.Contains(shown, "prowgrid: "); shouldFail != (status != 0) {
		t.Fatalf("%s exits with %d:\n%s", command, status, &said)
	}
	for line := range strings.Lines(shown) {
		if !strings.Contains(said.String(), line) {
			t.Errorf("%s does not print %q:\n%s", command, line, &said)
		}
	}
}
