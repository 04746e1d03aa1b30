package importer

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"

	"github.com/prowgrid/prowgrid/generator/internal/check/prow"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// jobFile is a file to import.
type jobFile struct {
	path string
	// folder leads to it from the folder that holds all that is imported.
	folder, base string
	// named is set on a file that the user named, and not only its folder.
	named   bool
	content []byte
	jobs    []*original
	presets []*original
	header  []*comment
	amounts []amount
}

// original is a hand-written job, or a preset, of which only Loaded is set.
type original struct {
	prow.LoadedJob
	file     *jobFile
	pos      diag.Pos
	body     *tree.Node
	comments []*comment
	// branch is the one that the job tests, and release what the spec calls that. Either may be "".
	branch, release string
	// every and kubetest2 stand for the schedule and the args, if the user asked for that.
	every     string
	kubetest2 *tree.Node
	// drift holds the checks that the job fails.
	drift map[string]bool
}

// readAll reads files and folders, each file once.
func readAll(paths []string, problems *diag.List) []*jobFile {
	var files []*jobFile
	for _, path := range paths {
		files = append(files, find(path, problems)...)
	}
	byPath := lists.GroupBy(files, func(f *jobFile) string { return absolute(f.path) })
	files = lists.Map(byPath, func(same []*jobFile) *jobFile { return same[0] })
	root := commonFolder(paths)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		group.Go(func() error {
			f.read(root, problems)
			return nil
		})
	}
	_ = group.Wait() // what fails is in problems
	respell(files)
	return files
}

func find(path string, problems *diag.List) []*jobFile {
	if isFolder(path) {
		names, err := prow.JobFiles(path)
		if err != nil {
			problems.Add(diag.Error(diag.Pos{File: path}, Check, "cannot read the folder: %v", err))
		}
		return lists.Map(names, func(name string) *jobFile { return &jobFile{path: name} })
	}
	if _, err := os.Stat(path); err == nil && prow.Ignores(path) {
		problems.Add(diag.Warning(diag.Pos{File: path}, Check, "left out, since .prowignore hides the file from Prow"))
		return nil
	}
	return []*jobFile{{path: path, named: true}}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // without a current folder, reading the file fails and says so
	return full
}

// commonFolder is the deepest folder that holds, or is, each of the paths.
func commonFolder(paths []string) string {
	root := absolute(paths[0])
	for _, path := range paths {
		for root != "/" && (!isFolder(root) || !strings.HasPrefix(absolute(path)+"/", root+"/")) {
			root = filepath.Dir(root)
		}
	}
	return root
}

func (f *jobFile) read(root string, problems *diag.List) {
	relative, _ := filepath.Rel(root, absolute(f.path)) // root holds it
	f.folder, f.base = filepath.Dir(relative), filepath.Base(relative)
	var err error
	if f.content, err = (source.Files{}).Read(f.path); err != nil {
		problems.Add(diag.Error(diag.Pos{File: f.path}, Check, "cannot read the file: %v", err))
		return
	}
	f.parse(problems)
}

func (f *jobFile) parse(problems *diag.List) {
	start := diag.Pos{File: f.path}
	// Our parser is stricter than Prow's, so its problems count only where they are of size, or Prow's fails too.
	var strict diag.List
	root := tree.Parse(f.path, f.content, &strict)
	for _, problem := range strict.Sorted() {
		if problem.Check == diag.CheckLimit {
			problems.Add(problem)
			return
		}
	}
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(source.Decode(f.content)))
	if decoder.Decode(&document) != nil {
		if root != nil {
			problems.Add(diag.Warning(start, Check, "left out, since the file holds no jobs"))
		}
		for _, problem := range strict.Sorted() {
			problems.Add(problem)
		}
		return
	}
	if !f.load(document.Content[0], root, problems) {
		return
	}
	w := walker{file: f, problems: problems}
	w.document(&document)
	slices.SortStableFunc(f.jobs, func(a, b *original) int { return cmp.Compare(a.pos.Line, b.pos.Line) })
	if len(f.jobs)+len(f.presets) == 0 {
		problems.Add(diag.Warning(start, Check, "left out, since the file holds no jobs"))
	}
	if decoder.Decode(&next) == nil && len(next.Content[0].Content) > 0 {
		problems.Add(diag.Warning(w.pos(next.Content[0]), Check, "left out, since Prow reads only the first YAML document of a file"))
	}
}

// load reads the jobs and presets as Prow does. It returns false, having said why, if Prow could not.
func (f *jobFile) load(typed *yaml.Node, root *tree.Node, problems *diag.List) bool {
	start := diag.Pos{File: f.path}
	switch why := whyNotJobs(typed); {
	case why != "" && f.named:
		problems.Add(diag.Error(start, Check, "not job configuration: %s", why).
			Hintf("name only files of periodics, presubmits, postsubmits and presets"))
		return false
	case why != "":
		problems.Add(diag.Warning(start, Check, "left out, as not job configuration: %s", why))
		return false
	}
	jobs, presets, err := prow.ReadJobFile(f.content)
	if err != nil {
		problems.Add(explainRefusal(f.path, root, err))
		return false
	}
	for _, loaded := range jobs {
		if loaded.Grid != "" {
			problems.Add(diag.Warning(start, Check, "prowgrid generated these jobs, so its annotations on them are written afresh"))
		}
		f.jobs = append(f.jobs, &original{LoadedJob: loaded, file: f, pos: start, body: bodyOf(loaded), drift: map[string]bool{}})
	}
	for _, loaded := range presets {
		f.presets = append(f.presets, &original{LoadedJob: prow.LoadedJob{Loaded: loaded}, file: f, pos: start, body: loaded.Tree()})
	}
	return true
}

// bodyOf keeps an annotation such as prowgrid/owner, which a person wrote.
func bodyOf(j prow.LoadedJob) *tree.Node {
	body := j.Tree()
	if j.Grid != "" {
		return body
	}
	for _, key := range slices.Sorted(maps.Keys(j.OwnAnnotations)) {
		body = body.With("annotations", body.Get("annotations").With(key, text(j.OwnAnnotations[key])))
	}
	return body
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
		for pair := range slices.Chunk(root.Content, 2) {
			if slices.Contains(keys, strings.ToLower(pair[0].Value)) {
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
