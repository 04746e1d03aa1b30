package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/diag"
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
			if claimed, ok := osInName(s.Name); ok && bootsOtherOS(images.Value.Text, claimed) {
				image := images.Value
				s.report(image.Node, diag.Warning(image.Pos, misleadingName,
					"the job's name says %s, but it boots %s", claimed, image.Text).
					Hintf("change the image or the name").As(claimed))
			}
		}
		if mentions(s.Name, cgroupV1) {
			checkCgroupV1(s)
		}
	}
}

// osInName gives the OS that a job's name says, if it says just one.
func osInName(name string) (string, bool) {
	var named []string
	for _, system := range systems {
		if strings.Contains("-"+name+"-", "-"+system+"-") {
			named = append(named, system)
		}
	}
	if len(named) != 1 {
		return "", false
	}
	return named[0], true
}

func bootsOtherOS(image, claimed string) bool {
	isKnown := slices.ContainsFunc(systems, func(system string) bool { return strings.HasPrefix(image, system+"-") })
	return isKnown && !strings.Contains(image, claimed)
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
			s.report(word.Node, diag.Warning(word.Pos, misleadingName,
				"the job's name says containerd %s.%s, but it runs %s", named[1], named[2], used[1]).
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
			s.report(word.Node, diag.Warning(word.Pos, misleadingName,
				"the job's name says cgroup v1, but this changes the cgroup driver, not the version").
				Hintf("boot the machine with cgroup v1, and give the kubelet --fail-cgroupv1=false"))
		}
	}
}
