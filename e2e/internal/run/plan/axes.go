package plan

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
)

// Axes are the job's, with what runs in place of each value that the plan replaces. A record must not say CRI-O of containerd.
func (p Plan) Axes() map[string]string {
	axes := maps.Clone(p.Job.Axes)
	jobs := settingsOf(Flags(p.Job.Command.Deployer.Flags).Without(StepFlags...), p.Job.Command.Tester.Flags)
	ours := settingsOf(p.DeployerFlags, p.TesterFlags)
	ours["deployer runtime"] = p.runtime()
	ours["deployer arch"] = p.machineAxes()["arch"]
	for axis, value := range axes {
		axes[axis] = followFlags(value, jobs, ours)
	}
	for axis, value := range p.placeAxes() {
		if _, has := axes[axis]; has && value != "" {
			axes[axis] = value
		}
	}
	return axes
}

// settingsOf gives the value that counts for each flag of the two programs.
func settingsOf(deployer, tester Flags) map[string]string {
	settings := map[string]string{}
	for program, flags := range map[string]Flags{"deployer ": deployer, "tester ": tester} {
		for _, flag := range flags {
			s := settingOf(flag, clusterflags.Repeats)
			settings[program+s.key] = s.value
		}
	}
	return settings
}

// followFlags is for an axis of any name whose value the job passes as a flag. It gives what that flag is now.
func followFlags(value string, jobs, ours map[string]string) string {
	now := value
	for _, key := range slices.Sorted(maps.Keys(jobs)) {
		switch {
		case jobs[key] != value:
		case ours[key] == value:
			return value
		default:
			now = cmp.Or(ours[key], "none")
		}
	}
	return now
}

// placeAxes has the usual axes that the place replaces, whatever flags the job makes of them.
func (p Plan) placeAxes() map[string]string {
	axes := p.machineAxes()
	if !p.keeps(kubernetesFlags...) {
		axes["release"] = p.release()
	}
	if !p.keeps(anyRuntimeFlag...) || !p.HasNode() {
		axes["cri"] = p.runtime()
	}
	return axes
}

func (p Plan) machineAxes() map[string]string {
	switch {
	case p.Deployer == Local:
		return map[string]string{"cloud": "local", "os": cmp.Or(osRelease("ID")+osRelease("VERSION_ID"), runtime.GOOS), "arch": runtime.GOARCH}
	case p.DeployerFlags.Has("host"):
		return map[string]string{"cloud": "host", "os": "host", "arch": "host"}
	}
	return map[string]string{"arch": p.DeployerFlags.Value("arch")}
}

// keeps reports whether the job's own choice of these flags is what runs.
func (p Plan) keeps(names ...string) bool {
	jobs := Flags(p.Job.Command.Deployer.Flags).Named(names...)
	return (p.inPlace || len(jobs) > 0) && keyOf(jobs) == keyOf(p.DeployerFlags.Named(names...))
}

func (p Plan) runtime() string {
	if !p.HasNode() {
		return "none"
	}
	return p.DeployerFlags.Cluster().Runtime
}

// release gives 1.34 for 1.34.3.
func (p Plan) release() string {
	version, err := parts.ParseVersion(cmp.Or(p.DeployerFlags.Value("kubernetes-version"), parts.DefaultVersion))
	if err != nil || p.DeployerFlags.Has("kubernetes-bin-dir", "build") {
		return "custom"
	}
	return version[:strings.LastIndex(version, ".")]
}
