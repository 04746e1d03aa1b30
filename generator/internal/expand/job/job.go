// Package job turns a slot's settings into a Prow job: it fills in args, branches, refs and annotations.
package job

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Annotations that the generator fills in.
const (
	AnnotationPrefix     = contract.AxisPrefix
	DashboardsAnnotation = "testgrid-dashboards"
)

// IsOwnAnnotation is true of the annotations that record a job's cell and pins.
func IsOwnAnnotation(key string) bool {
	return strings.HasPrefix(key, contract.AxisPrefix) || strings.HasPrefix(key, contract.PinPrefix)
}

// Job is one Prow job.
type Job struct {
	cell.Slot
	Name string
	// Repo is the org/repo of a presubmit or postsubmit.
	Repo *tree.Node
	// File names the job's file, without prefix and extension. It may have folders.
	File *tree.Node
	// Body is the job as it is written out. Each node's position is in the spec.
	Body *tree.Node
	// Command is the kubetest2 block, or nil.
	Command *Command
	// Dashboards are those of the testgrid-dashboards annotation, each where it was named.
	Dashboards []*tree.Node
	// Every is the period that the generator keeps by cron; 0 if the job has another schedule or none.
	Every    time.Duration
	EveryPos diag.Pos
	// Timeout is when Prow ends the job: its own setting, or else the default.
	Timeout time.Duration
	Pins    []*pin.Pin
	// Allow maps waived checks to reasons.
	Allow *tree.Node
	// Floating maps what the job takes from a moving place to the reason.
	Floating *tree.Node
	// RunsOn lists the releases on whose branches a job runs that belongs to none.
	RunsOn []*spec.Value
	// text is Body as an item of its file. It is written once, for both Prow's loader and the output.
	text func() []byte
}

// Pos is where the job's kind is declared: the place to report what the job lacks.
func (j *Job) Pos() diag.Pos { return j.Layer.Pos }

// NamePos is where the job's name is set.
func (j *Job) NamePos() diag.Pos { return j.Body.Get("name").PosOr(j.Pos()) }

// Containers lists the pod's containers.
func (j *Job) Containers() []*tree.Node { return j.Body.Get("spec", "containers").List() }

// Annotation returns an annotation's value, or nil.
func (j *Job) Annotation(key string) *tree.Node { return j.Body.Get("annotations", key) }

// Cluster is the build cluster.
func (j *Job) Cluster() string { return cmp.Or(j.Body.Get("cluster").String(), "default") }

// MainRepo is the repository by which Prow picks the job's defaults, or "".
func (j *Job) MainRepo() string {
	if refs := j.Body.Get("extra_refs").List(); j.Repo == nil && len(refs) > 0 {
		return RefRepo(refs[0])
	}
	return j.Repo.String()
}

// RefRepo is the org/repo of an item of extra_refs.
func RefRepo(ref *tree.Node) string { return ref.Get("org").String() + "/" + ref.Get("repo").String() }

// Report records a problem of this job, unless the job waives the check.
func (j *Job) Report(problems *diag.List, p diag.Problem) {
	if waiver := j.Allow.Entry(p.Check); waiver != nil && !slices.Contains(diag.Unwaivable, p.Check) {
		problems.Waive(waiver.Pos)
		return
	}
	problems.Add(p.For(j.Name))
}

// keyOrder puts first what a reader looks for first. Other keys follow as they were written, and the pod last.
var keyOrder = strings.Fields(`name cron interval minimum_interval branches skip_branches always_run optional
	run_if_changed skip_if_only_changed cluster decorate decoration_config path_alias labels annotations extra_refs`)

func rank(key string) int {
	if i := slices.Index(keyOrder, key); i >= 0 {
		return i
	}
	if key == "spec" {
		return len(keyOrder) + 1
	}
	return len(keyOrder)
}

func inKeyOrder(body *tree.Node) *tree.Node {
	entries := slices.Clone(body.Entries)
	slices.SortStableFunc(entries, func(a, b tree.Entry) int { return rank(a.Key) - rank(b.Key) })
	return tree.NewMap(body.Pos, entries...)
}
