package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/diag"
)

const misleadingName = "misleading-name"

var (
	runtimeInName = regexp.MustCompile(`containerd-(\d)-(\d)(?:$|-)`)
	runtimeInPath = regexp.MustCompile(`containerd-release-(\d\.\d)\b`)
	systems       = []string{"cos", "ubuntu", "fedora", "al2023"}
	cgroupV1      = []string{"cgroupv1", "cgroup-v1", "cgroupsv1", "cgrpv1", "unified_cgroup_hierarchy"}
)

func checkNameIsTrue(s *subject) {
	checkNamedRuntime(s)
	for _, run := range s.runs {
		if run.Tester.Name.Text != "node" {
			continue
		}
		if images := run.Tester.Flag("images"); images != nil && !images.Value.Dynamic {
			named := slices.DeleteFunc(slices.Clone(systems), func(system string) bool { return !strings.Contains("-"+s.Name+"-", "-"+system+"-") })
			if len(named) == 1 && !strings.Contains(images.Value.Text, named[0]) && slices.ContainsFunc(systems, func(system string) bool { return strings.HasPrefix(images.Value.Text, system+"-") }) {
				s.report(images.Value.Node, diag.Warning(images.Value.Pos, misleadingName, "the job's name says %s, but it boots %s", named[0], images.Value.Text).
					Hintf("change the image or the name").As(named[0]))
			}
		}
		if mentions(s.Name, cgroupV1) {
			checkCgroupV1(s)
		}
	}
}

func mentions(text string, spellings []string) bool {
	return slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(text, spelling) })
}

func checkNamedRuntime(s *subject) {
	if !strings.Contains(s.Name, "containerd-1-") && !strings.Contains(s.Name, "containerd-2-") {
		return
	}
	named := runtimeInName.FindStringSubmatch(s.Name)
	for word := range s.words() {
		if named == nil || !strings.Contains(word.Text, "containerd-release-") {
			continue
		}
		if used := runtimeInPath.FindStringSubmatch(word.Text); used != nil && used[1] != named[1]+"."+named[2] {
			s.report(word.Node, diag.Warning(word.Pos, misleadingName, "the job's name says containerd %s.%s, but it runs %s", named[1], named[2], used[1]).
				Hintf("take the name and the path from one var"))
		}
	}
}

// checkCgroupV1 knows that the version is chosen at boot, and is easily confused with the driver.
func checkCgroupV1(s *subject) {
	for word := range s.words() {
		if mentions(word.Text, cgroupV1) {
			return
		}
	}
	for word := range s.words() {
		if strings.Contains(word.Text, "--cgroup-driver=cgroupfs") {
			s.report(word.Node, diag.Warning(word.Pos, misleadingName, "the job's name says cgroup v1, but this changes the cgroup driver, not the version").
				Hintf("boot the machine with cgroup v1, and give the kubelet --fail-cgroupv1=false"))
		}
	}
}
