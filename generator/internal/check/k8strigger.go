package check

import (
	"cmp"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sTrigger = "k8s-trigger"

func checkK8sTrigger(s *subject) {
	if skipped := s.SkipBranches(); len(skipped.List()) > 0 && len(s.Branches().List()) > 0 {
		s.report(nil, diag.Error(skipped.Pos, k8sTrigger, "test-infra allows branches or skip_branches, not both").
			Notef(s.Branches().Pos, "branches is set here").Hintf("remove one of the two"))
	}
	if teams := s.RerunTeamIDs(); len(teams.List()) > 0 {
		s.report(nil, diag.Error(teams.Pos, k8sTrigger, "test-infra does not allow github_team_ids").Hintf("use github_team_slugs"))
	}
	if s.Kind() != spec.KindPresubmit {
		return
	}
	if context := s.Context(); context.String() != "" && context.Text != s.Name && !s.SkipReport().True() {
		s.report(context, diag.Error(context.Pos, k8sTrigger, "test-infra wants a presubmit's context to be its name").
			Hintf("leave context unset"))
	}
	if command := s.RerunCommand(); rerunCommand(s.Job) != "/test "+s.Name {
		s.report(command, diag.Error(command.Pos, k8sTrigger, "test-infra wants a presubmit's rerun command to be /test and its name").
			Hintf("leave trigger and rerun_command unset"))
	}
	always := s.AlwaysRun()
	changed := s.RunIfChanged()
	switch {
	case s.Repo.Text != kubernetesRepo:
	case !always.True() && changed.String() != "" && !s.Optional().True():
		s.report(nil, diag.Error(changed.Pos, k8sTrigger, "on %s, a presubmit with run_if_changed must be optional", kubernetesRepo).
			Hintf("add optional: true"))
	case always.True() || changed.String() != "":
		s.report(nil, diag.Warning(cmp.Or(changed, always).Pos, k8sTrigger,
			"test-infra keeps a list of the presubmits that start by themselves on %s", kubernetesRepo).
			Hintf("run `make update-config-fixture` there, then waive this check"))
	}
}
