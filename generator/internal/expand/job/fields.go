package job

import (
	"cmp"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// The accessors here name Prow's fields, so that a misspelt key does not compile.
// Each returns the node with its position in the spec, or nil if the field is not set.

func (j *Job) WrittenName() *tree.Node       { return j.Body.Get("name") }
func (j *Job) WrittenCluster() *tree.Node    { return j.Body.Get("cluster") }
func (j *Job) WrittenTimeout() *tree.Node    { return j.Body.Get("decoration_config", "timeout") }
func (j *Job) Labels() *tree.Node            { return j.Body.Get("labels") }
func (j *Job) Annotations() *tree.Node       { return j.Body.Get("annotations") }
func (j *Job) Decorate() *tree.Node          { return j.Body.Get("decorate") }
func (j *Job) MaxConcurrency() *tree.Node    { return j.Body.Get("max_concurrency") }
func (j *Job) Queue() *tree.Node             { return j.Body.Get("job_queue_name") }
func (j *Job) RerunTeamIDs() *tree.Node      { return j.Body.Get("rerun_auth_config", "github_team_ids") }
func (j *Job) Cron() *tree.Node              { return j.Body.Get("cron") }
func (j *Job) Interval() *tree.Node          { return j.Body.Get("interval") }
func (j *Job) MinimumInterval() *tree.Node   { return j.Body.Get("minimum_interval") }
func (j *Job) Branches() *tree.Node          { return j.Body.Get("branches") }
func (j *Job) SkipBranches() *tree.Node      { return j.Body.Get("skip_branches") }
func (j *Job) AlwaysRun() *tree.Node         { return j.Body.Get("always_run") }
func (j *Job) RunIfChanged() *tree.Node      { return j.Body.Get("run_if_changed") }
func (j *Job) SkipIfOnlyChanged() *tree.Node { return j.Body.Get("skip_if_only_changed") }
func (j *Job) Optional() *tree.Node          { return j.Body.Get("optional") }
func (j *Job) SkipReport() *tree.Node        { return j.Body.Get("skip_report") }
func (j *Job) Context() *tree.Node           { return j.Body.Get("context") }
func (j *Job) Trigger() *tree.Node           { return j.Body.Get("trigger") }
func (j *Job) RerunCommand() *tree.Node      { return j.Body.Get("rerun_command") }
func (j *Job) PathAlias() *tree.Node         { return j.Body.Get("path_alias") }
func (j *Job) ServiceAccount() *tree.Node    { return j.Body.Get("spec", "serviceAccountName") }

// A Ref is an item of extra_refs. The zero Ref is absent, and has no fields.
type Ref struct{ *tree.Node }

// ExtraRefs lists the repositories that Prow clones beside the job's own.
func (j *Job) ExtraRefs() []Ref { return each[Ref](j.Body.Get("extra_refs")) }

func (r Ref) Org() *tree.Node       { return r.Get("org") }
func (r Ref) Repo() *tree.Node      { return r.Get("repo") }
func (r Ref) BaseRef() *tree.Node   { return r.Get("base_ref") }
func (r Ref) BaseSHA() *tree.Node   { return r.Get("base_sha") }
func (r Ref) PathAlias() *tree.Node { return r.Get("path_alias") }
func (r Ref) RepoLink() *tree.Node  { return r.Get("repo_link") }
func (r Ref) Workdir() *tree.Node   { return r.Get("workdir") }
func (r Ref) Auxiliary() *tree.Node { return r.Get("auxiliary") }

// OrgAndRepo is such as kubernetes/test-infra.
func (r Ref) OrgAndRepo() string { return RefRepo(r.Node) }

// Dir is where Prow clones a repository with this ref, below $GOPATH/src.
func (r Ref) Dir(repo string) string {
	_, link, _ := strings.Cut(r.RepoLink().String(), "://")
	return cmp.Or(r.PathAlias().String(), link, "github.com/"+repo)
}

// A Container is an item of spec.containers.
type Container struct{ *tree.Node }

func (c Container) Image() *tree.Node           { return c.Get("image") }
func (c Container) ImagePullPolicy() *tree.Node { return c.Get("imagePullPolicy") }
func (c Container) Entrypoint() *tree.Node      { return c.Get("command") }
func (c Container) Args() *tree.Node            { return c.Get("args") }
func (c Container) WorkingDir() *tree.Node      { return c.Get("workingDir") }
func (c Container) EnvFrom() *tree.Node         { return c.Get("envFrom") }
func (c Container) Privileged() *tree.Node      { return c.Get("securityContext", "privileged") }
func (c Container) Resources() *tree.Node       { return c.Get("resources") }
func (c Container) Requests() *tree.Node        { return c.Get("resources", "requests") }
func (c Container) Limits() *tree.Node          { return c.Get("resources", "limits") }
func (c Container) Env() NamedList              { return each[Named](c.Get("env")) }
func (c Container) VolumeMounts() NamedList     { return each[Named](c.Get("volumeMounts")) }

// Volumes lists the pod's volumes.
func (j *Job) Volumes() NamedList { return each[Named](j.Body.Get("spec", "volumes")) }

// A Named is a variable, a volume or a mount. The zero Named is absent, and has no fields.
type Named struct{ *tree.Node }

func (n Named) Name() *tree.Node     { return n.Get("name") }
func (n Named) Value() *tree.Node    { return n.Get("value") }
func (n Named) HostPath() *tree.Node { return n.Get("hostPath", "path") }

// A NamedList is in written order.
type NamedList []Named

// Find returns the item that has this name, or the zero Named.
func (l NamedList) Find(name string) Named {
	for _, item := range l {
		if item.Name().String() == name {
			return item
		}
	}
	return Named{}
}

// Has reports whether an item has this name.
func (l NamedList) Has(name string) bool { return l.Find(name).Node != nil }

func each[T Ref | Named](list *tree.Node) []T {
	items := make([]T, len(list.List()))
	for i, item := range list.List() {
		items[i] = T{item}
	}
	return items
}
