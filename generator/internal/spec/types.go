// Package spec reads matrix/ and templates/ strictly, keeping positions. Its types are the format, and the source of the JSON Schema.
package spec

import (
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Text is a string with its position.
type Text = shape.Text

// Settings hold for the whole project. Any one file of matrix/ may set each.
type Settings struct {
	Policy         Text         `json:"policy" doc:"kubernetes adds test-infra's own rules to the checks."`
	DashboardGroup Text         `json:"dashboardGroup" doc:"The TestGrid group G. Dashboards named G-* are declared in it; others are taken to exist."`
	ProwConfig     Text         `json:"prowConfig" doc:"Prow's config.yaml, relative to the project, for presets and defaults."`
	PresetsFrom    []Text       `json:"presetsFrom" doc:"Job files or folders, relative to the project, that define more presets."`
	PinAnnotations shape.Switch `json:"pinAnnotations" doc:"Writes each job's pins as annotations, for the report to read."`
	FrozenReleases shape.Switch `json:"frozenReleases" doc:"Refuses a change to a release branch's jobs, until generate --thaw."`
	Output         Output       `json:"output" doc:"Where generated files go."`
}

// Output says where generated files go.
type Output struct {
	Prow     Text `json:"prow" doc:"The folder for jobs, relative to the project. Default: jobs/prow."`
	TestGrid Text `json:"testgrid" doc:"The folder for dashboards. Default: jobs/testgrid."`
	Prefix   Text `json:"prefix" doc:"Starts each file's name, since Prow wants base names unique. Default: the dashboard group or prowgrid, and a dash."`
	Command  Text `json:"command" doc:"The command that each file's header tells readers to run. Default: prowgrid generate."`
}

// File is a file of matrix/.
type File struct {
	APIVersion Text `json:"apiVersion" doc:"prowgrid/v1"`
	Settings
	Axes       shape.Ordered[Values] `json:"axes" doc:"Each axis and its values. Only release has a meaning of its own."`
	Grids      shape.Ordered[*Grid]  `json:"grids" doc:"Each grid gives jobs for the cells of its axes."`
	Templates  shape.Ordered[*Layer] `json:"templates" doc:"Templates too small for a file of their own."`
	Presets    shape.Raw[[]Preset]   `json:"presets" doc:"Prow presets to write beside the jobs."`
	Budgets    []Budget              `json:"budgets" doc:"Caps on what periodics may cost."`
	Accept     []Acceptance          `json:"accept" doc:"Regressions that report --check takes as the new normal."`
	TestLists  []TestList            `json:"testLists" doc:"The files in which suites list their tests, for the checks, tests, diff and overlap."`
	Unrun      []Unrun               `json:"unrun" doc:"Tests that no periodic needs to run, each with its reason."`
	FlagTables FlagTables            `json:"flagTables" doc:"The flags of your own deployers and testers, or more flags for known ones."`
}

// TemplateFile is a file of templates/.
type TemplateFile struct {
	APIVersion Text `json:"apiVersion" doc:"prowgrid/v1"`
	Layer
}

// ProwJob and Preset stand for Prow's types, whose shapes the caller of Load supplies.
type (
	ProwJob struct{}
	Preset  struct{}
)

// Layer is a set of settings that merges into jobs.
type Layer struct {
	Pos        diag.Pos
	Use        shape.OneOrMore[Text]              `json:"use" doc:"Templates that apply just before this layer."`
	Vars       shape.Merged[Vars]                 `json:"vars" doc:"Values for templating, as {{.NAME}}."`
	Job        shape.Merged[ProwJob]              `json:"job" doc:"Prow's own fields, as Prow spells them."`
	Kubetest2  shape.Merged[Kubetest2]            `json:"kubetest2" doc:"Becomes the container's args."`
	Dashboards shape.Merged[[]string]             `json:"dashboards" doc:"TestGrid dashboards. They accumulate."`
	Every      shape.Raw[string]                  `json:"every" doc:"How often a periodic runs, such as 8h or 7d."`
	RunsOn     shape.Raw[shape.OneOrMore[string]] `json:"releases" doc:"For one presubmit or postsubmit on several releases' branches: all, a range or a list."`
	Allow      shape.Raw[map[string]string]       `json:"allow" doc:"Waives checks: the check's name, and the reason."`
	Floating   shape.Raw[map[string]string]       `json:"floating" doc:"What the job takes from a moving place, and why it cannot be pinned."`
	Rules      []*Rule                            `json:"rules" doc:"Layers that apply only to some jobs."`

	// Body holds the keys that merge: all but use and rules.
	Body *tree.Node
	// Templates are the layers that Use names.
	Templates []*Layer
	// OnReleases is RunsOn as a selector. It has no terms if that is unset, or all.
	OnReleases Selector
	// Broken is set once a problem has been reported that would make the layer's jobs misleading.
	Broken bool
}

// Vars are by name.
type Vars map[string]Var

// Var is a text, a list of texts, or a map of vars.
type Var struct{}

// Shape implements shape.Custom.
func (*Var) Shape(b *shape.Builder) *shape.Shape {
	either := shape.Either(shape.For[string](b), shape.For[[]string](b), shape.For[map[string]Var](b))
	either.Name = "spec.Var"
	return either
}

// Kubetest2 is a kubetest2 command line.
type Kubetest2 struct {
	Deployer    string               `json:"deployer" doc:"Such as noop, gce or ec2."`
	Flags       map[string]FlagValue `json:"flags" doc:"The deployer's flags, without dashes; up and down among them."`
	Tester      string               `json:"tester" doc:"Such as node or node-density."`
	TesterFlags map[string]FlagValue `json:"testerFlags" doc:"The tester's flags, without dashes."`
	TesterArgs  []Word               `json:"testerArgs" doc:"Words after the tester's flags, as the exec tester takes."`
	Wrapper     []Word               `json:"wrapper" doc:"Words before kubetest2, for a program that runs it, such as [timeout, 2h]."`
	Setup       []string             `json:"setup" doc:"Shell lines that run first. They accumulate."`
}

// Word is a text that arrives as written, or a ShellWord.
type Word struct{}

// ShellWord is a value that bash works out in the job.
type ShellWord struct {
	Shell string `json:"shell" doc:"Expanded by bash inside double quotes, such as $AMI."`
}

// Shape implements shape.Custom.
func (*Word) Shape(b *shape.Builder) *shape.Shape {
	return shape.Either(shape.For[string](b), shape.For[ShellWord](b))
}

// FlagValue is a Word, or a list of them that repeats the flag.
type FlagValue struct{}

// Shape implements shape.Custom.
func (*FlagValue) Shape(b *shape.Builder) *shape.Shape {
	return shape.Either(shape.For[string](b), shape.For[ShellWord](b), shape.For[[]Word](b))
}

// Rule is a layer for the jobs that Where matches.
type Rule struct {
	Where Where `json:"where" doc:"The jobs that the rule applies to."`
	Layer
}

// Axis is a dimension of the matrix.
type Axis struct {
	Name   Text
	Values Values
}

// Value is a value of an axis.
type Value struct {
	Name   Text
	Only   shape.OneOrMore[Selector] `json:"only" doc:"The cells in which this value makes sense: a selector, or a list of which one must match."`
	Reason Text                      `json:"reason" doc:"Why only leaves the other cells out."`
	Branch Text                      `json:"branch" doc:"For a release: its git branch. Default: release-R for a number, else its name."`
	Layer
}

// Values are written as a map to their settings, or as a list of names.
type Values []*Value

// Shape implements shape.Custom.
func (*Values) Shape(b *shape.Builder) *shape.Shape {
	return shape.Either(shape.For[[]string](b), shape.For[map[string]Value](b))
}

// Decode implements shape.Decoder.
func (v *Values) Decode(n *tree.Node) {
	for _, item := range n.Items {
		*v = append(*v, &Value{Name: Text{Value: item.Text, Pos: item.Pos}, Layer: Layer{Pos: item.Pos}})
	}
	for _, entry := range n.Entries {
		value := &Value{Name: Text{Value: entry.Key, Pos: entry.Pos}}
		shape.Decode(entry.Value, value)
		value.Pos = entry.Pos
		*v = append(*v, value)
	}
}

// Grid gives jobs for the cells of its axes.
type Grid struct {
	Name       string
	Over       *[]Text               `json:"over" doc:"The shared axes that the grid spans. Default: every one; [] gives a single job."`
	OwnAxes    shape.Ordered[Values] `json:"axes" doc:"Axes that only this grid has."`
	Where      Where                 `json:"where" doc:"Narrows the grid to these cells."`
	Exclude    []*Exclusion          `json:"exclude" doc:"Cells to leave out, each with its reason."`
	Pause      []*Pause              `json:"pause" doc:"Jobs not to write for now. They keep their names, start times and cells."`
	Canaries   []*Canary             `json:"canaries" doc:"Some of the jobs once more, with one more layer. A canary never alerts or blocks."`
	Cover      Text                  `json:"cover" doc:"all, or pairwise for few cells that hold every pair of values."`
	Require    []Selector            `json:"require" doc:"Each selector must match a job."`
	File       Text                  `json:"file" doc:"A template for the jobs' file, such as {{.repo}}/jobs."`
	Periodic   *KindLayer            `json:"periodic" doc:"Gives a periodic for each cell."`
	Presubmit  *KindLayer            `json:"presubmit" doc:"Gives a presubmit for each cell."`
	Postsubmit *KindLayer            `json:"postsubmit" doc:"Gives a postsubmit for each cell."`
	Layer

	// Axes are those of Over, then the grid's own.
	Axes  []*Axis
	Kinds []*KindLayer
	// Releases orders the values of the grid's release axis, or else of the shared one.
	Releases Releases
	// SharedReleases are the values of the shared release axis.
	SharedReleases []*Value
	// Trunk is master or main, whose pins the grid takes if it does not span releases.
	Trunk *Value
}

// The values of Grid.Cover.
const (
	CoverAll      = "all"
	CoverPairwise = "pairwise"
)

// Exclusion leaves cells out.
type Exclusion struct {
	Pos    diag.Pos
	Where  Where `json:"where" doc:"The cells to leave out."`
	Reason Text  `json:"reason" doc:"Why. The list command and the dashboard show it."`
}

// Pause keeps some of a grid's jobs from being written.
type Pause struct {
	Pos    diag.Pos
	Where  Where `json:"where" doc:"The jobs to pause. Default: all of the grid's."`
	Reason Text  `json:"reason" doc:"Why. The list command and the dashboard show it."`
	Until  Text  `json:"until" doc:"A date such as 2026-11-30, after which verify warns. The pause lasts until it is removed."`
}

// Acceptance takes a regression as the new normal.
type Acceptance struct {
	Pos    diag.Pos
	Job    Text `json:"job" doc:"The job's name."`
	Figure Text `json:"figure" doc:"The figure that got worse."`
	Since  Text `json:"since" doc:"The id of the first run of the new normal."`
	Reason Text `json:"reason" doc:"Why it is accepted."`
}

// KindLayer is the layer for one kind of job in a grid.
type KindLayer struct {
	Kind  Kind
	Repo  Text  `json:"repo" doc:"ORG/REPO: whose changes start the job, or which a periodic clones at the release's branch."`
	Where Where `json:"where" doc:"Narrows this kind of job to these cells."`
	File  Text  `json:"file" doc:"The file for this kind of job, in place of the grid's."`
	Layer
}

// Kind is a kind of Prow job.
type Kind string

// The kinds, in the order of output.
const (
	KindPeriodic   Kind = "periodic"
	KindPresubmit  Kind = "presubmit"
	KindPostsubmit Kind = "postsubmit"
)

// Kinds lists every kind.
var Kinds = []Kind{KindPeriodic, KindPresubmit, KindPostsubmit}

// Prefix is how names of this kind start by custom.
func (k Kind) Prefix() string {
	switch k {
	case KindPresubmit:
		return "pull"
	case KindPostsubmit:
		return "post"
	}
	return "ci"
}

// Budget caps what some periodics cost.
type Budget struct {
	Pos              diag.Pos
	Where            Where        `json:"where" doc:"The jobs that count. Default: all."`
	RunsPerWeek      shape.Number `json:"runsPerWeek" doc:"The most runs a week."`
	JobHoursPerWeek  shape.Number `json:"jobHoursPerWeek" doc:"The most job-hours a week, at each job's timeout."`
	VCPUHoursPerWeek shape.Number `json:"vcpuHoursPerWeek" doc:"The most vCPU-hours a week, of pods and of the machines that they make, at each job's timeout."`
	JobsAtOnce       shape.Number `json:"jobsAtOnce" doc:"The most jobs running at one time, at each job's timeout."`
}
