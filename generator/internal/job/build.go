package job

import (
	"cmp"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/prowgrid/prowgrid/generator/internal/cell"
	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/layer"
	"github.com/prowgrid/prowgrid/generator/internal/pin"
	"github.com/prowgrid/prowgrid/generator/internal/shape"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

// Limits on the text of jobs. Kubernetes stores no object much above 1 MiB.
const (
	MaxJobSize   = 1 << 20
	MaxTotalSize = 256 << 20
)

// Shapes holds Prow's fields for each kind of job.
type Shapes map[spec.Kind]*shape.Shape

// Build makes the job of each slot, in order. It leaves out, having said why, those that cannot be made.
func Build(slots []cell.Slot, pins pin.Set, shapes Shapes, problems *diag.List) []*Job {
	jobs, workers := make([]*Job, len(slots)), runtime.GOMAXPROCS(0)
	var total sizeLimit
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			merger := layer.NewMerger(pins)
			for i := worker; i < len(slots) && !total.passed(); i += workers {
				d := draft{Job: &Job{Slot: slots[i]}, Settings: merger.Settle(slots[i])}
				if d.complete(shapes) {
					jobs[i] = d.Job
					total.Add(int64(size(d.Body)))
				}
				for _, problem := range d.Problems {
					problems.Add(problem.For(cmp.Or(d.Name, string(d.Kind())+" "+d.String())))
				}
			}
		})
	}
	group.Wait()
	if total.passed() {
		problems.Add(diag.Error(slots[0].Grid.Pos, diag.CheckLimit, "the jobs together are larger than the limit of %d MiB", MaxTotalSize>>20))
		return nil
	}
	return slices.DeleteFunc(jobs, func(j *Job) bool { return j == nil })
}

// draft is a job while it is filled in.
type draft struct {
	*Job
	layer.Settings
}

func (d *draft) fail(p diag.Problem) { d.Problems, d.Failed = append(d.Problems, p), true }

func (d *draft) complete(shapes Shapes) bool {
	if name := d.Rendered.Get("job", "name").String(); !strings.Contains(name, "{{") {
		d.Name = name
	}
	if d.Failed {
		return false
	}
	d.Job.Pins, d.Allow, d.Repo = d.Settings.Pins, d.Rendered.Get("allow"), d.Rendered.Get("repo")
	d.typeFields(shapes)
	if d.Name == "" {
		d.fail(diag.Error(d.NamePos(), diag.CheckSpec, "the job has no name, or one with braces").
			Hintf(`set job.name, such as "{{.prefix}}-{{.grid}}-{{slug .release}}"`))
	}
	d.fillArgs()
	if d.Kind() == spec.KindPeriodic {
		d.fillSchedule()
	} else {
		d.fillBranches()
		d.dropOwnRef()
	}
	d.fillAnnotations()
	if size(d.Body) > MaxJobSize {
		d.fail(diag.Error(d.Pos(), diag.CheckLimit, "the job is larger than the limit of %d MiB", MaxJobSize>>20))
	}
	d.Body = inKeyOrder(d.Body)
	return !d.Failed
}

// typeFields holds the job to the fields of its own kind, now that templates have given their values.
func (d *draft) typeFields(shapes Shapes) {
	d.Body = cmp.Or(d.Rendered.Get("job"), tree.NewMap(d.Pos()))
	own := shapes[d.Kind()]
	for _, entry := range d.Body.Entries {
		if _, known := own.Fields[entry.Key]; !known {
			d.Body = d.Body.Without(entry.Key)
			d.Problems = append(d.Problems, diag.Error(entry.Pos, diag.CheckSpec, "a %s has no field %s", d.Kind(), entry.Key).
				Hintf("move it under its kind in the grid, or into a rule with where: {kind: ...}"))
		}
	}
	d.Body = shape.Conformer{Report: d.fail}.Conform(d.Body, own, "job")
}

// written is true of a field that the job sets, even to null. The generator leaves such a field alone.
func (d *draft) written(keys ...string) bool { return d.Merged.Get("job").Get(keys...) != nil }

func (d *draft) fillBranches() {
	release := d.On(spec.ReleaseAxis)
	if release == nil || d.written("branches") || d.Body.Get("skip_branches") != nil {
		return
	}
	pattern := tree.NewText("^"+regexp.QuoteMeta(release.BranchName())+"$", release.Name.Pos)
	d.Body = d.Body.With("branches", tree.NewList(pattern.Pos, pattern))
}

// gitHubAddress matches a clone address, by which Prow would never find the job. Gerrit's repositories do have a host.
var gitHubAddress = regexp.MustCompile(`^(\w+://)?(\w+@|www\.)?github\.com[/:]`)

func isRepo(text string) bool {
	org, repo, _ := strings.Cut(text, "/")
	return org != "" && repo != "" && !strings.HasSuffix(repo, "/") && !strings.ContainsAny(text, " \n") && !gitHubAddress.MatchString(text)
}

// dropOwnRef leaves out the repository that Prow clones for the job anyway.
func (d *draft) dropOwnRef() {
	if !isRepo(d.Repo.String()) {
		d.fail(diag.Error(d.Repo.PosOr(d.Pos()), diag.CheckSpec, "%q is not a repository", d.Repo.String()).Hintf("write ORG/REPO"))
		return
	}
	refs := d.Body.Get("extra_refs")
	own := slices.IndexFunc(refs.List(), func(ref *tree.Node) bool { return RefRepo(ref) == d.Repo.Text })
	if own < 0 {
		return
	}
	if alias := refs.Items[own].Get("path_alias"); alias != nil && !d.written("path_alias") {
		d.Body = d.Body.With("path_alias", alias)
	}
	if others := slices.Delete(slices.Clone(refs.Items), own, own+1); len(others) > 0 {
		d.Body = d.Body.With("extra_refs", tree.NewList(refs.Pos, others...))
	} else {
		d.Body = d.Body.Without("extra_refs")
	}
}

func (d *draft) fillAnnotations() {
	if d.Merged.Get("job", "annotations").Is(tree.Null) {
		return
	}
	own := d.Body.Get("annotations")
	filled := tree.NewMap(own.PosOr(d.Pos()), make([]tree.Entry, 0, len(d.Values)+2+len(own.Map()))...)
	fill := func(key, text string, pos diag.Pos) {
		if !d.written("annotations", key) {
			filled.Entries = append(filled.Entries, tree.Entry{Key: key, Pos: pos, Value: tree.NewText(text, pos)})
		}
	}
	fill(AnnotationPrefix+spec.GridKey, d.Grid.Name, d.Grid.Pos)
	for i, value := range d.Values {
		fill(AnnotationPrefix+d.Grid.Axes[i].Name.Value, value.Name.Value, value.Name.Pos)
	}
	if d.findDashboards(); len(d.Dashboards) > 0 {
		fill(DashboardsAnnotation, strings.Join(tree.NewList(d.Pos(), d.Dashboards...).Strings(), ", "), d.Dashboards[0].Pos)
	}
	if filled.Entries = append(filled.Entries, own.Map()...); len(filled.Entries) > 0 {
		d.Body = d.Body.With("annotations", filled)
	}
}

func (d *draft) findDashboards() {
	byHand := d.written("annotations", DashboardsAnnotation)
	lists := d.Rendered.Get("dashboards").List()
	if byHand {
		if lists = nil; d.Annotation(DashboardsAnnotation) != nil {
			lists = []*tree.Node{d.Annotation(DashboardsAnnotation)}
		}
	}
	for _, list := range lists {
		for name := range strings.SplitSeq(list.Text, ",") {
			dashboard := tree.NewText(strings.TrimSpace(name), list.Pos)
			// A repeat in a hand-set annotation stays, for TestGrid to refuse.
			if byHand || !slices.ContainsFunc(d.Dashboards, func(n *tree.Node) bool { return n.Text == dashboard.Text }) {
				d.Dashboards = append(d.Dashboards, dashboard)
			}
		}
	}
}
