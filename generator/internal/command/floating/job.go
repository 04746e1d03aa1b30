package floating

import (
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/frozen"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

type finder struct {
	presets []frozen.Preset
	frozen  bool
}

// inJob ends with what the spec declares, whose reasons replace ours.
func (f finder) inJob(j *job.Job) reasons {
	found := reasons{}
	found.addClones(j)
	found.addImages(j)
	found.addDownloads(j)
	f.addPins(found, j)
	f.addPresets(found, j)
	for _, declared := range j.Floating.Map() {
		found[declared.Key] = declared.Value.Text
	}
	return found
}

// fixedRef matches a version's tag, and a commit.
var fixedRef = regexp.MustCompile(`^(refs/tags/.+|v?\d+\.\d+\.\d+\S*|[0-9a-f]{40})$`)

func (found reasons) addClones(j *job.Job) {
	for _, ref := range j.ExtraRefs() {
		branch := ref.BaseRef().String()
		if ref.BaseSHA().String() == "" && branch != j.ReleaseValue().BranchName() && !fixedRef.MatchString(branch) {
			found["clone "+ref.OrgAndRepo()+" at "+branch] = "the branch is not the release's own; give the ref a base_sha from a commit pin"
		}
	}
}

// fixedImage matches a digest, and a tag with a whole version, a date or a commit. golang:1.27 is none of those.
var fixedImage = regexp.MustCompile(`@sha256:|:[^/]*(\d+\.\d+\.\d+|\d{8}|[0-9a-f]{7})[^/]*$`)

func (found reasons) addImages(j *job.Job) {
	for _, container := range slices.Concat(j.Containers(), j.Body.Get("spec", "initContainers").List()) {
		if image := container.Get("image").String(); !fixedImage.MatchString(image) {
			found["image "+image] = "its tag can move; use one with a whole version or a date, or a digest"
		}
	}
}

// movingTexts are looked for in a pod's commands and variables. Each pattern's first group is shown.
var movingTexts = []struct {
	kind    string
	pattern *regexp.Regexp
	reason  string
}{
	{"program", regexp.MustCompile(`([\w./-]+/[\w.-]+@(?:latest|master|main))\b`), "it is installed from a branch; name a version"},
	{"file", regexp.MustCompile(`(raw\.githubusercontent\.com/[\w.-]+/[\w.-]+/(?:refs/heads/)?(?:master|main|HEAD)/[\w./-]*)`),
		"it is read from a branch; put a commit pin in its address"},
	{"file", regexp.MustCompile(`(github\.com/[\w.-]+/[\w.-]+/releases/latest[\w./-]*)`), "it is that day's release; name a version"},
	{"OS image", regexp.MustCompile(`(/aws/service/[\w./-]*[/-](?:current|latest|recommended)/[\w./-]*)`),
		"the path follows the vendor's newest image; read the image from a pin"},
	{"OS image family", regexp.MustCompile(`(?:image-family|IMAGE_FAMILY)[= ]([\w.-]+)`), "a family gains images; read the image from a pin"},
	{"OS images of", regexp.MustCompile(`(?:image-config-file|IMAGE_CONFIG_FILE)[= ]([\w./-]+)`),
		"such a file may name families; read the image from a pin"},
	{"Kubernetes", regexp.MustCompile(`\b((?:ci|release)/(?:fast/)?(?:latest|stable)(?:-fast)?(?:\.txt)?)(?:$|[^\w.-])`),
		"the marker is not the release's own"},
}

const awsRunner = "kubernetes-sigs/provider-aws-test-infra"

func (found reasons) addDownloads(j *job.Job) {
	pod := podText(j)
	for _, moving := range movingTexts {
		for _, match := range moving.pattern.FindAllStringSubmatch(pod, -1) {
			found[moving.kind+" "+match[1]] = moving.reason
		}
	}
	bootsOnEC2 := slices.ContainsFunc(j.ExtraRefs(), func(ref job.Ref) bool { return ref.OrgAndRepo() == awsRunner })
	installsABuild := bootsOnEC2 || strings.Contains(pod, "containerd-configure-sh")
	if installsABuild && !strings.Contains(pod, "containerd/containerd/releases/download/") {
		found["runtime containerd"] = "the boot file installs that day's build; use the template pinned-containerd"
	}
}

// podText has a line for each word of the containers' commands, and for each variable, as NAME=VALUE.
func podText(j *job.Job) string {
	var lines []string
	for _, node := range slices.Concat(j.Containers(), j.Body.Get("spec", "initContainers").List()) {
		container := job.Container{Node: node}
		lines = slices.Concat(lines, container.Entrypoint().Strings(), container.Args().Strings())
		for _, variable := range container.Env() {
			lines = append(lines, variable.Name().String()+"="+variable.Value().String())
		}
	}
	return strings.Join(lines, "\n")
}

func (f finder) addPins(found reasons, j *job.Job) {
	for _, used := range j.Pins {
		if used.Release != j.Release() && !f.frozen {
			found["master's pin "+used.Name] = "masterPin follows master; use pin, or set frozenReleases"
		}
		// An image's tag has been judged already.
		if doubt := used.Source.Doubt(used.Pinned()); doubt.Message != "" && found["image "+used.Image.Value] == "" {
			found["pin "+used.Name] = "it " + doubt.Message
		}
	}
}

func (f finder) addPresets(found reasons, j *job.Job) {
	for _, label := range j.Labels().Map() {
		if strings.HasPrefix(label.Key, "preset-") && label.Value.Text != "false" && !f.defines(label) {
			found["preset "+label.Key] = "Prow defines it, outside this project; name its file in prowConfig or presetsFrom to freeze it"
		}
	}
}

func (f finder) defines(label tree.Entry) bool {
	return slices.ContainsFunc(f.presets, func(preset frozen.Preset) bool { return preset.Labels[label.Key] == label.Value.Text })
}
