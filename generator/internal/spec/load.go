package spec

import (
	"cmp"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/source"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// The project's folders, and the version of its files.
const (
	MatrixDir    = "matrix"
	PinsDir      = MatrixDir + "/pins"
	TemplatesDir = "templates"
	APIVersion   = "prowgrid/v1"

	DefaultProwDir     = "jobs/prow"
	DefaultTestGridDir = "jobs/testgrid"
)

// PolicyKubernetes holds jobs to the rules of kubernetes/test-infra.
const PolicyKubernetes = "kubernetes"

// Spec is all of matrix/ and templates/, with names resolved.
type Spec struct {
	Settings
	// Files lists the files of matrix/ and templates/ that were read.
	Files []string
	// Empty lists those of them that hold nothing, or only comments.
	Empty []string
	// NamesGrids is set if any file has the key grids, even with none under it.
	NamesGrids bool
	// Axes are the shared axes.
	Axes       []*Axis
	Grids      []*Grid
	Templates  map[string]*Layer
	Presets    []*tree.Node
	Budgets    []Budget
	Accept     []Acceptance
	TestLists  []TestList
	Unrun      []Unrun
	FlagTables FlagTables

	words vocabulary
}

// Axis returns a shared axis, or nil.
func (s *Spec) Axis(name string) *Axis { return findAxis(s.Axes, name) }

func findAxis(axes []*Axis, name string) *Axis {
	for _, axis := range axes {
		if axis.Name.Value == name {
			return axis
		}
	}
	return nil
}

// Names lists an axis's values. A nil axis has none.
func (a *Axis) Names() []string {
	if a == nil {
		return nil
	}
	names := make([]string, len(a.Values))
	for i, value := range a.Values {
		names[i] = value.Name.Value
	}
	return names
}

// NewShapes returns a builder that knows the shapes of Prow's types.
func NewShapes(job, preset *shape.Shape) *shape.Builder {
	return &shape.Builder{Known: map[reflect.Type]*shape.Shape{reflect.TypeFor[ProwJob](): job, reflect.TypeFor[Preset](): preset}}
}

// Read loads one versioned file into target. It returns false, having said why, if the file cannot be used at all.
func Read[T any](files source.Files, name string, shapes *shape.Builder, target *T, problems *diag.List) bool {
	root := tree.Load(files, name, problems)
	if root == nil {
		return false
	}
	// Before the keys, since a newer version has keys that this one does not know.
	if version := root.Get("apiVersion"); version != nil && version.Text != APIVersion {
		problems.Add(diag.Error(version.Pos, diag.CheckSpec, "apiVersion is %q, and this prowgrid reads %s", version.Text, APIVersion).
			Hintf("upgrade prowgrid if the file comes from a newer one"))
		return false
	}
	if root.Kind == tree.Map {
		holdsAnchors := func(entry tree.Entry) bool { return strings.HasPrefix(entry.Key, "x-") }
		root = tree.NewMap(root.Pos, slices.DeleteFunc(slices.Clone(root.Entries), holdsAnchors)...)
	}
	root = shape.Conformer{Report: problems.Add, Unmerged: true}.Conform(root, shape.For[T](shapes), name)
	shape.Decode(root, target)
	return root != nil
}

// Load reads the spec. After a problem it goes on where it can, marking what is Broken; it returns nil if it cannot.
func Load(files source.Files, shapes *shape.Builder, problems *diag.List) *Spec {
	l := loader{Spec: &Spec{Templates: map[string]*Layer{}}, problems: problems, defined: definitions{}}
	complete := true
	for _, name := range l.list(files, MatrixDir) {
		var file File
		complete = Read(files, name, shapes, &file, problems) && complete
		l.add(&file)
		l.noteIfEmpty(files, name)
	}
	if len(l.Files) == 0 {
		problems.Add(diag.Error(diag.Pos{File: MatrixDir}, diag.CheckSpec, "there is no spec in %s", files.Path(MatrixDir)).
			Hintf("run `prowgrid init` to start one, or name the project's folder with -C"))
		return nil
	}
	for _, name := range l.list(files, TemplatesDir) {
		var file TemplateFile
		file.Broken = !Read(files, name, shapes, &file, problems)
		l.addTemplate(Text{Value: source.Stem(name), Pos: diag.Pos{File: name}}, &file.Layer)
		l.noteIfEmpty(files, name)
	}
	if !complete {
		return nil
	}
	l.resolve()
	return l.Spec
}

type loader struct {
	*Spec
	problems *diag.List
	defined  definitions
}

func (l *loader) noteIfEmpty(files source.Files, name string) {
	for line := range strings.Lines(files.Text(name)) {
		line = strings.TrimSpace(line)
		if line != "" && line != "---" && !strings.HasPrefix(line, "#") {
			return
		}
	}
	l.Empty = append(l.Empty, name)
}

func (l *loader) list(files source.Files, dir string) []string {
	names, err := files.YAML(dir)
	if err != nil {
		l.problems.Add(diag.Error(diag.Pos{File: dir}, diag.CheckSpec, "cannot read the folder: %v", err))
	}
	l.Files = append(l.Files, names...)
	l.warnOfFolders(files, dir)
	return names
}

// warnOfFolders points out YAML one folder down, whose jobs would otherwise be missing without a word.
func (l *loader) warnOfFolders(files source.Files, dir string) {
	entries, _ := os.ReadDir(files.Path(dir)) // list has reported a failure
	for _, entry := range entries {
		folder := path.Join(dir, entry.Name())
		if !entry.IsDir() || folder == PinsDir || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if names, _ := files.YAML(folder); len(names) > 0 {
			l.problems.Add(diag.Warning(diag.Pos{File: names[0]}, diag.CheckSpec, "files in %s are not read", folder).
				Hintf("move them up into %s", dir))
		}
	}
}

type definitions map[string]diag.Pos

// add reports a name that has been defined before, and then returns false.
func (d definitions) add(what string, name Text, problems *diag.List) bool {
	key := what + " " + name.Value
	if first, repeated := d[key]; repeated {
		problems.Add(diag.Error(name.Pos, diag.CheckSpec, "the %s %q is defined twice", what, name.Value).
			Notef(first, "it is first defined here").Hintf("rename or remove one of the two"))
		return false
	}
	d[key] = name.Pos
	return true
}

func (l *loader) addTemplate(name Text, layer *Layer) {
	if l.defined.add("template", name, l.problems) {
		l.Templates[name.Value] = layer
	}
}

func (l *loader) add(file *File) {
	l.set("policy", &l.Policy, file.Policy)
	l.set("dashboardGroup", &l.DashboardGroup, file.DashboardGroup)
	l.set("prowConfig", &l.ProwConfig, file.ProwConfig)
	l.set("pinAnnotations", &l.PinAnnotations.Text, file.PinAnnotations.Text)
	l.set("frozenReleases", &l.FrozenReleases.Text, file.FrozenReleases.Text)
	l.set("output.prow", &l.Output.Prow, file.Output.Prow)
	l.set("output.testgrid", &l.Output.TestGrid, file.Output.TestGrid)
	l.set("output.prefix", &l.Output.Prefix, file.Output.Prefix)
	l.set("output.command", &l.Output.Command, file.Output.Command)
	l.PresetsFrom = append(l.PresetsFrom, file.PresetsFrom...)
	l.Presets = append(l.Presets, file.Presets.Node.List()...)
	l.Budgets = append(l.Budgets, file.Budgets...)
	l.TestLists = append(l.TestLists, file.TestLists...)
	l.Unrun = append(l.Unrun, file.Unrun...)
	l.Accept = append(l.Accept, file.Accept...)
	l.FlagTables.Deployers = append(l.FlagTables.Deployers, file.FlagTables.Deployers...)
	l.FlagTables.Testers = append(l.FlagTables.Testers, file.FlagTables.Testers...)
	for _, axis := range file.Axes {
		if l.defined.add("axis", axis.Name, l.problems) {
			l.Axes = append(l.Axes, &Axis{axis.Name, axis.Value})
		}
	}
	l.NamesGrids = l.NamesGrids || file.Grids != nil
	for _, grid := range file.Grids {
		grid.Value.Name = grid.Name.Value
		if l.defined.add("grid", grid.Name, l.problems) {
			l.Grids = append(l.Grids, grid.Value)
		}
	}
	for _, template := range file.Templates {
		l.addTemplate(template.Name, template.Value)
	}
}

func (l *loader) set(key string, setting *Text, written Text) {
	switch {
	case written.Pos.File == "":
	case setting.Pos.File != "" && setting.Value != written.Value:
		l.problems.Add(diag.Error(written.Pos, diag.CheckSpec, "%s is set to both %q and %q", key, setting.Value, written.Value).
			Notef(setting.Pos, "it is first set here").Hintf("it holds for the whole project: set it in one file"))
	default:
		*setting = written
	}
}

func (l *loader) applyDefaults() {
	out := &l.Output
	out.Prow.Value = cmp.Or(out.Prow.Value, DefaultProwDir)
	out.TestGrid.Value = cmp.Or(out.TestGrid.Value, DefaultTestGridDir)
	out.Command.Value = cmp.Or(out.Command.Value, "prowgrid generate")
	if out.Prefix.Pos.File == "" {
		out.Prefix = Text{Value: cmp.Or(l.DashboardGroup.Value, "prowgrid") + "-", Pos: l.DashboardGroup.Pos}
	}
}
