package importer

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/prow"
	"github.com/prowgrid/prowgrid/generator/internal/shape"
	"github.com/prowgrid/prowgrid/generator/internal/source"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// jobFile is a file to import.
type jobFile struct {
	path string
	// named is set on a file that the user named, and not only its folder.
	named   bool
	content []byte
	jobs    []*original
	presets []*original
	header  []*comment
	// strays are the comments that belong to nothing that is imported.
	strays    []*comment
	spellings []spelling
}

// original is a hand-written job, or a preset, of which only Loaded is set.
type original struct {
	prow.LoadedJob
	file     *jobFile
	pos      diag.Pos
	body     *tree.Node
	comments []*comment
	// drift holds the checks that the job fails.
	drift map[string]bool
}

// readAll reads files and folders, each file once. It keeps those that hold jobs or presets.
func readAll(paths []string, problems *diag.List) []*jobFile {
	var files []*jobFile
	seen := map[string]bool{}
	for _, path := range paths {
		for _, f := range find(path, problems) {
			if full, _ := filepath.Abs(f.path); !seen[full] {
				seen[full], files = true, append(files, f)
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		group.Go(func() error {
			f.read(problems)
			return nil
		})
	}
	_ = group.Wait() // what fails is in problems
	respell(files)
	return files
}

func find(path string, problems *diag.List) []*jobFile {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if err == nil && prow.Ignores(path) {
			problems.Add(diag.Warning(diag.Pos{File: path}, Check, "left out, since .prowignore hides the file from Prow"))
			return nil
		}
		return []*jobFile{{path: path, named: true}}
	}
	names, err := prow.JobFiles(path)
	if err != nil {
		problems.Add(diag.Error(diag.Pos{File: path}, Check, "cannot read the folder: %v", err))
	}
	files := make([]*jobFile, len(names))
	for i, name := range names {
		files[i] = &jobFile{path: name}
	}
	return files
}

func (f *jobFile) read(problems *diag.List) {
	var err error
	start := diag.Pos{File: f.path}
	if f.content, err = (source.Files{}).Read(f.path); err != nil {
		problems.Add(diag.Error(start, Check, "cannot read the file: %v", err))
		return
	}
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source.Decode(f.content)))
	if err := decoder.Decode(&document); err != nil {
		// This parser finds the line and the likely cause. It takes a file of comments alone.
		if tree.Parse(f.path, f.content, problems) != nil {
			problems.Add(diag.Warning(start, Check, "left out, since the file holds no jobs"))
		}
		return
	}
	if why := whyNotJobs(document.Content[0]); why != "" {
		problem := diag.Error(start, Check, "not job configuration: %s", why).Hintf("name only files of periodics, presubmits, postsubmits and presets")
		if !f.named {
			problem = diag.Warning(start, Check, "left out, as not job configuration: %s", why)
		}
		problems.Add(problem)
		return
	}
	jobs, presets, err := prow.ReadJobFile(f.content)
	if err != nil {
		problems.Add(refusal(f, err))
		return
	}
	for _, loaded := range jobs {
		f.jobs = append(f.jobs, &original{LoadedJob: loaded, file: f, pos: start, body: loaded.Tree(), drift: map[string]bool{}})
	}
	for _, loaded := range presets {
		f.presets = append(f.presets, &original{LoadedJob: prow.LoadedJob{Loaded: loaded}, file: f, pos: start, body: loaded.Tree()})
	}
	w := walker{file: f, problems: problems}
	w.document(&document)
	slices.SortStableFunc(f.jobs, func(a, b *original) int { return cmp.Compare(a.pos.Line, b.pos.Line) })
	if len(jobs)+len(presets) == 0 {
		f.header, f.strays = nil, nil
		problems.Add(diag.Warning(start, Check, "left out, since the file holds no jobs"))
	}
	if decoder.Decode(&next) == nil && len(next.Content[0].Content) > 0 {
		problems.Add(diag.Warning(w.pos(next.Content[0]), Check, "left out, since Prow reads only the first YAML document of a file"))
	}
}

// whyNotJobs is "" for a job file.
func whyNotJobs(root *yaml.Node) string {
	if root.Tag == "!!null" {
		return ""
	}
	if root.Kind != yaml.MappingNode {
		return "it is not a map of periodics, presubmits, postsubmits or presets"
	}
	has := func(keys ...string) bool {
		for i := 0; i < len(root.Content); i += 2 {
			if slices.Contains(keys, strings.ToLower(root.Content[i].Value)) {
				return true
			}
		}
		return false
	}
	switch {
	case has("periodics", "presubmits", "postsubmits"):
		return ""
	case has("plank", "tide", "deck", "sinker"):
		return "it is Prow's own configuration, which a spec names with prowConfig"
	case has("presets", "prow_ignored"):
		return ""
	}
	return "it has no periodics, presubmits, postsubmits or presets"
}

// refusal finds the value that Prow's loader could not read, since its own message has no line.
func refusal(f *jobFile, err error) diag.Problem {
	var found diag.List
	conformer := shape.Conformer{Report: func(p diag.Problem) {
		if !strings.HasPrefix(p.Message, "unknown key") {
			found.Add(p)
		}
	}}
	listOf := func(s *shape.Shape) *shape.Shape { return &shape.Shape{Kind: shape.List, Elem: s} }
	file := &shape.Shape{Kind: shape.Object, Fields: map[string]shape.Field{"presets": {Shape: listOf(prow.Shapes().Preset)}}}
	for kind, s := range prow.Shapes().Jobs {
		if s = listOf(s); kind != spec.KindPeriodic {
			s = &shape.Shape{Kind: shape.Map, Elem: s}
		}
		file.Fields[string(kind)+"s"] = shape.Field{Shape: s}
	}
	const unreadable = "not job configuration that Prow can read: "
	if root := tree.Parse(f.path, f.content, &diag.List{}); root != nil {
		conformer.Conform(root, file, f.path)
		findUnquoted(root, err, &found)
	}
	if causes := found.Sorted(); len(causes) > 0 {
		return diag.Error(causes[0].Pos, Check, unreadable+"%s", causes[0].Message).Hintf("%s", causes[0].Hint)
	}
	return diag.Error(diag.Pos{File: f.path}, Check, unreadable+"%v", err)
}

var (
	wantedText = regexp.MustCompile(`cannot unmarshal (?:number|bool) into Go struct field (\S+) of type string`)
	numeric    = regexp.MustCompile(`^[-+]?\.?\d[\d_]*(\.\d*)?([eE][-+]?\d+)?$`)
)

// findUnquoted looks for the number or boolean that stands where Prow wants text. A spec would take it as typed.
func findUnquoted(root *tree.Node, refusal error, found *diag.List) {
	match := wantedText.FindStringSubmatch(refusal.Error())
	if match == nil {
		return
	}
	// The field's path also holds Go's names and list indexes.
	keys := slices.DeleteFunc(strings.Split(match[1], "."), func(key string) bool { return key == "" || key[0] < 'a' })
	root.Leaves("", func(path string, leaf *tree.Node) {
		_, isBool := tree.ParseBool(leaf.Text)
		if !leaf.Quoted && (isBool || numeric.MatchString(leaf.Text)) && !slices.ContainsFunc(keys, func(key string) bool { return !strings.Contains(path, key) }) {
			found.Add(diag.Error(leaf.Pos, Check, "it wants text here, and YAML takes %s for something else", leaf.Text).Hintf("put it in quotes"))
		}
	})
}
