package check

import (
	"cmp"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/check/testgrid"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/english"
)

const k8sBlocking = "k8s-blocking"

const (
	mergeBlockingDashboard  = "presubmits-kubernetes-blocking"
	longestBlockingTimeout  = 150 * time.Minute
	longestBlockingInterval = 3 * time.Hour
)

func blocksMerges(j *job.Job) bool {
	automatic := j.AlwaysRun().True() || j.RunIfChanged().String() != "" || j.SkipIfOnlyChanged().String() != ""
	return j.Kind() == spec.KindPresubmit && j.Repo.Text == kubernetesRepo && automatic && !j.Optional().True() && !j.SkipReport().True()
}

func startK8sBlocking(p *project) func(*subject) {
	listed := namesOnDashboards(p, func(name string) bool { return name == mergeBlockingDashboard })
	blocking := map[string]bool{}
	for _, j := range p.Jobs {
		if blocksMerges(j) {
			blocking[j.Name] = true
		}
	}
	return func(s *subject) {
		if blocksMerges(s.Job) && !listed[s.Name] && s.Annotation(testgrid.CreateGroup) == nil {
			cause := cmp.Or(s.RunIfChanged(), s.SkipIfOnlyChanged(), s.AlwaysRun())
			s.report(nil, diag.Error(cause.Pos, k8sBlocking, "the job blocks merges, so it must be on %s", mergeBlockingDashboard).
				Hintf("add optional: true, or that dashboard"))
		}
		for i, dashboard := range s.Dashboards {
			name := dashboard.Text
			board, isRelease := strings.CutPrefix(name, "sig-release-")
			release, role, _ := strings.Cut(board, "-")
			if name == mergeBlockingDashboard && !blocking[s.Name] {
				s.report(dashboard, diag.Error(dashboard.Pos, k8sBlocking,
					"%s is only for presubmits that block merges to %s", name, kubernetesRepo).
					Hintf("use another dashboard"))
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
		s.report(dashboard, diag.Error(dashboard.Pos, k8sBlocking, "only a postsubmit of %s can block a release", kubernetesRepo).
			Hintf("use another dashboard"))
	}
	if own := s.WrittenTimeout(); s.Timeout > longestBlockingTimeout {
		s.report(own, diag.Error(own.PosOr(dashboard.Pos), k8sBlocking,
			"a job that blocks a release cannot have a timeout of %s", english.Duration(s.Timeout)).
			Notef(dashboard.Pos, "it is on %s", dashboard.Text).Hintf("write %s or less", english.Duration(longestBlockingTimeout)))
	}
	if kubernetesRef(s.Job).BaseRef().String() == spec.Master {
		checkBlockingPeriod(s, dashboard)
	}
}

// checkBlockingPeriod gives an error for interval, which test-infra's own test reads, and a warning for any other schedule.
func checkBlockingPeriod(s *subject, dashboard *tree.Node) {
	written := cmp.Or(s.Interval(), s.MinimumInterval(), s.Cron())
	period, _ := time.ParseDuration(written.String())
	if s.Cron() != nil {
		period = longestGap(s.Cron().Text)
	}
	if period <= longestBlockingInterval {
		return
	}
	problem := diag.Error(written.Pos, k8sBlocking, "a job that blocks master cannot run only every %s", english.Duration(period)).
		Notef(dashboard.Pos, "it is on %s", dashboard.Text).Hintf("write %s or less", english.Duration(longestBlockingInterval))
	problem.Warning = s.Interval() == nil
	s.report(written, problem)
}
