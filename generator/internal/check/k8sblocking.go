package check

import (
	"cmp"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
	"github.com/prowgrid/prowgrid/generator/internal/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/tree"
)

const k8sBlocking = "k8s-blocking"

const (
	mergeBlockingDashboard  = "presubmits-kubernetes-blocking"
	longestBlockingTimeout  = 150 * time.Minute
	longestBlockingInterval = 3 * time.Hour
)

func blocksMerges(j *job.Job) bool {
	body := j.Body
	automatic := body.Get("always_run").True() || body.Get("run_if_changed").String() != "" || body.Get("skip_if_only_changed").String() != ""
	return j.Kind() == spec.KindPresubmit && j.Repo.Text == kubernetesRepo && automatic && !body.Get("optional").True() && !body.Get("skip_report").True()
}

func startK8sBlocking(p *project) func(*subject) {
	listed, blocking := namesOnDashboards(p, func(name string) bool { return name == mergeBlockingDashboard }), map[string]bool{}
	for _, j := range p.Jobs {
		if blocksMerges(j) {
			blocking[j.Name] = true
		}
	}
	return func(s *subject) {
		if blocksMerges(s.Job) && !listed[s.Name] && s.Annotation(testgrid.CreateGroup) == nil {
			cause := cmp.Or(s.Body.Get("run_if_changed"), s.Body.Get("skip_if_only_changed"), s.Body.Get("always_run"))
			s.report(nil, diag.Error(cause.Pos, k8sBlocking, "the job blocks merges, so it must be on %s", mergeBlockingDashboard).Hintf("add optional: true, or that dashboard"))
		}
		for i, dashboard := range s.Dashboards {
			name := dashboard.Text
			board, isRelease := strings.CutPrefix(name, "sig-release-")
			release, role, _ := strings.Cut(board, "-")
			if name == mergeBlockingDashboard && !blocking[s.Name] {
				s.report(dashboard, diag.Error(dashboard.Pos, k8sBlocking, "%s is only for presubmits that block merges to %s", name, kubernetesRepo).Hintf("use another dashboard"))
			}
			if !isRelease || !spec.IsRelease(release) || role != "blocking" {
				continue
			}
			if s.Kind() != spec.KindPresubmit {
				checkReleaseBlocking(s, dashboard)
			}
			if release == spec.Master && (i > 0 || s.Annotation(testgrid.AlertEmail).String() == "") {
				s.report(dashboard, diag.Error(dashboard.Pos, k8sBlocking, "a tab on %s needs an address for alerts", name).
					Hintf("add the annotation %s, and list this dashboard first", testgrid.AlertEmail))
			}
		}
	}
}

func checkReleaseBlocking(s *subject, dashboard *tree.Node) {
	if s.Kind() == spec.KindPostsubmit && s.Repo.Text != kubernetesRepo {
		s.report(dashboard, diag.Error(dashboard.Pos, k8sBlocking, "only a postsubmit of %s can block a release", kubernetesRepo).Hintf("use another dashboard"))
	}
	if own := s.Body.Get("decoration_config", "timeout"); s.Timeout > longestBlockingTimeout {
		s.report(own, diag.Error(own.PosOr(dashboard.Pos), k8sBlocking, "a job that blocks a release cannot have a timeout of %s", job.FormatPeriod(s.Timeout)).
			Notef(dashboard.Pos, "it is on %s", dashboard.Text).Hintf("write %s or less", job.FormatPeriod(longestBlockingTimeout)))
	}
	interval := s.Body.Get("interval")
	if period, _ := time.ParseDuration(interval.String()); period > longestBlockingInterval && kubernetesRef(s.Job).Get("base_ref").String() == spec.Master {
		s.report(interval, diag.Error(interval.Pos, k8sBlocking, "a job that blocks master cannot run only every %s", interval.Text).
			Notef(dashboard.Pos, "it is on %s", dashboard.Text).Hintf("write %s or less", job.FormatPeriod(longestBlockingInterval)))
	}
}
