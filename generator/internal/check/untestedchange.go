package check

import (
	"slices"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const untestedChange = "untested-change"

func checkChangeIsTested(s *subject) {
	if s.Kind() != spec.KindPresubmit || s.Repo.Text != kubernetesRepo || s.runsProgram("make") {
		return
	}
	for _, run := range s.runs {
		deployer, tester := &run.Deployer, &run.Tester
		canBuild := slices.Contains([]string{"gce", "ec2", "local", "vm"}, deployer.Name.Text)
		if canBuild && deployer.Has("up") && !deployer.Has("build") && !deployer.Open {
			s.report(nil, diag.Warning(deployer.Name.Pos, untestedChange,
				"without --build, this presubmit starts a cluster that lacks the pull request").
				Hintf("%s", howToAdd(run, deployer, "build")))
		}
		if tester.Name.Text == "node" && tester.Has("use-binaries-from-package") {
			flag := tester.Flag("use-binaries-from-package")
			s.report(nil, diag.Warning(flag.Pos, untestedChange, "this presubmit tests a published kubelet, which lacks the pull request").
				Hintf("use --repo-root instead"))
		}
	}
}
