package layout

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\p{L}\p{N} _-]`)
	sourcePath  = regexp.MustCompile("`((?:cmd|e2e|generator|internal|hack)/[a-z0-9_./-]+)`")
)

// pages maps each page of the manual to its text, less the fenced blocks.
func pages(t *testing.T) map[string]string {
	t.Helper()
	top, _ := fs.Glob(os.DirFS(root), "*.md")
	docs, _ := fs.Glob(os.DirFS(root), "docs/*.md")
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("there is no manual")
	}
	texts := map[string]string{}
	for _, name := range slices.Concat(top, docs) {
		text, err := os.ReadFile(path.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = fencedBlock.ReplaceAllString(string(text), "")
	}
	return texts
}

// anchors gives what GitHub makes of a page's headings.
func anchors(text string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func exists(name string) bool {
	_, err := os.Stat(path.Join(root, name))
	return err == nil
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	linked := map[string]bool{"README.md": true}
	for name, text := range texts {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			linked[target] = linked[target] || name == "README.md"
			if !exists(target) {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			} else if anchor != "" && !slices.Contains(anchors(texts[target]), anchor) {
				t.Errorf("%s links to %s, and that page has no such heading", name, match[1])
			}
		}
	}
	for name := range texts {
		if !linked[name] {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

func TestTheManualNamesCodeThatExists(t *testing.T) {
	texts := pages(t)
	for _, name := range []string{"CONTRIBUTING.md", "docs/architecture.md", "docs/extending.md"} {
		for _, match := range sourcePath.FindAllStringSubmatch(texts[name], -1) {
			if !exists(match[1]) {
				t.Errorf("%s names %s, which does not exist", name, match[1])
			}
		}
	}
}
