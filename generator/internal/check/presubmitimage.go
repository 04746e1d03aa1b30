package check

import (
	"cmp"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const presubmitImage = "presubmit-image"

// startPresubmitImage compares pull-X with ci-X.
func startPresubmitImage(*project) func(*subject) {
	type key struct{ stem, release string }
	type side struct {
		job   *job.Job
		image cmdline.Word
	}
	seen := map[spec.Kind]map[key]side{spec.KindPeriodic: {}, spec.KindPresubmit: {}}
	return func(s *subject) {
		stem, prefixed := strings.CutPrefix(s.Name, s.Kind().Prefix()+"-")
		if !prefixed || s.Kind() == spec.KindPostsubmit {
			return
		}
		release, _ := kubernetesRelease(s.Job)
		pair := key{stem, cmp.Or(release, s.Release())}
		seen[s.Kind()][pair] = side{s.Job, machineImage(s)}
		pull, ci := seen[spec.KindPresubmit][pair], seen[spec.KindPeriodic][pair]
		if pull.image.Text != "" && ci.image.Text != "" && pull.image.Text != ci.image.Text {
			pull.job.Report(s.project.problems, pull.image.Node.Cite(
				diag.Warning(pull.image.Pos, presubmitImage,
					"the presubmit boots %s, but %s boots %s", pull.image.Text, ci.job.Name, ci.image.Text).
					Notef(ci.image.Pos, "the periodic's image is set here").Hintf("take both from one pin").As(presubmitImage)))
		}
	}
}

// machineImage is the word that chooses the OS of the job's machines. It is empty if there is none to be seen.
func machineImage(s *subject) cmdline.Word {
	for _, call := range s.calls() {
		for _, name := range []string{archFlags[call.Name.Text].image, "image-config-file"} {
			if flag := call.Flag(name); flag != nil && !flag.Value.Dynamic {
				return fromTestInfra(flag.Value)
			}
		}
	}
	for word := range s.words() {
		if _, file, found := strings.Cut(word.Text, "--image-config-file="); found && !word.Dynamic {
			word.Text, _, _ = strings.Cut(file, " ")
			return fromTestInfra(word)
		} else if strings.HasPrefix(word.Text, "/aws/service/") {
			return word
		}
	}
	return cmdline.Word{}
}

// fromTestInfra makes the relative and the absolute path of one file the same.
func fromTestInfra(file cmdline.Word) cmdline.Word {
	if _, inside, found := strings.Cut(file.Text, "/test-infra/"); found {
		file.Text = inside
	}
	return file
}
