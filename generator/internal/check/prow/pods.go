package prow

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/config"
	"sigs.k8s.io/prow/pkg/pod-utils/decorate"

	"github.com/prowgrid/prowgrid/generator/internal/check/podcheck"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// checkPods has Prow make each job's pod, with its presets and its decoration, and reports what an API server would refuse.
func (l *loader) checkPods(loaded *config.Config, jobs []*job.Job, problems *diag.List) {
	triggered := trigger(loaded, jobs)
	for _, j := range jobs {
		run := triggered[j].ProwJob
		if run.Spec.PodSpec == nil || run.Spec.Agent != prowapi.KubernetesAgent {
			continue
		}
		if err := l.checkPod(j, asAnyRun(run), problems); err != nil {
			j.Report(problems, diag.Error(j.Pos(), podcheck.Check, "Prow cannot make the job's pod: %v", err))
		}
	}
}

func (l *loader) checkPod(j *job.Job, run prowapi.ProwJob, problems *diag.List) error {
	shape, err := shapeOf(run)
	if err != nil {
		return err
	}
	if _, known := l.soundShapes.Load(shape); known {
		return nil
	}
	pod, err := decorate.ProwJobToPod(run)
	if err != nil {
		return err
	}
	refusals := podcheck.Refusals(pod)
	for _, refusal := range refusals {
		j.Report(problems, l.placeRefusal(j, pod, refusal))
	}
	if len(refusals) == 0 {
		l.soundShapes.Store(shape, true)
	}
	return nil
}

// asAnyRun fills in what differs from run to run.
func asAnyRun(run prowapi.ProwJob) prowapi.ProwJob {
	run.Name = "run"
	run.Status.BuildID = "1"
	if run.Spec.Refs != nil {
		run.Spec.Refs.BaseRef = spec.Master
	}
	if run.Spec.Type == prowapi.PresubmitJob {
		run.Spec.Refs.Pulls = []prowapi.Pull{{Number: 1}}
	}
	return run
}

var (
	// pathStep is a field, or a key or an index in brackets.
	pathStep      = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)
	initContainer = regexp.MustCompile(`^spec\.initContainers\[(\d+)\]`)
	listIndex     = regexp.MustCompile(`\[\d+\]`)
)

// placeRefusal finds the line of the spec behind a field of the pod.
func (l *loader) placeRefusal(j *job.Job, pod *corev1.Pod, refusal podcheck.Refusal) diag.Problem {
	node, isOwn := follow(j.Body, pathInJob(j, pod, refusal.Path))
	hint := "mend it, or the pod is never created"
	if !isOwn {
		hint = "Prow adds this part from a preset or from the decoration: mend it there, or what clashes with it"
		if written := findText(append([]*tree.Node{j.Body}, l.ownPresets...), refusal.Value); written != nil {
			node = written
		}
	}
	// Without its indexes, the path is the same in every job that has the fault.
	path := listIndex.ReplaceAllString(strings.TrimPrefix(refusal.Path, "spec."), "")
	problem := diag.Error(node.Pos, podcheck.Check, "the API server would refuse the pod: %s %s", path, refusal.Reason).Hintf("%s", hint)
	if strings.Contains(path, ".requests[") {
		limit, _ := follow(j.Body, strings.Replace(refusal.Path, ".requests[", ".limits[", 1))
		if limit.Is(tree.Scalar) {
			problem = problem.Notef(limit.Pos, "the limit is set here")
		}
	}
	return node.Cite(problem)
}

// pathInJob renumbers an init container, since Prow puts one of its own first.
func pathInJob(j *job.Job, pod *corev1.Pod, path string) string {
	match := initContainer.FindStringSubmatch(path)
	if match == nil {
		return path
	}
	inPod, _ := strconv.Atoi(match[1])
	inJob := slices.IndexFunc(j.Body.Get("spec", "initContainers").List(), func(container *tree.Node) bool {
		return container.Get("name").String() == pod.Spec.InitContainers[inPod].Name
	})
	return fmt.Sprintf("spec.initContainers[%d]%s", inJob, path[len(match[0]):])
}

// follow goes down a path as far as the job has it. isOwn is false if it leads into a list item that Prow has added.
func follow(node *tree.Node, path string) (last *tree.Node, isOwn bool) {
	steps := pathStep.FindAllString(path, -1)
	for i, step := range steps {
		step = strings.Trim(step, "[]")
		next := node.Get(step)
		index, err := strconv.Atoi(step)
		if err == nil && index >= 0 && index < len(node.List()) {
			next = node.Items[index]
		}
		if next == nil {
			return node, !listIndex.MatchString(strings.Join(steps[i:], "."))
		}
		node = next
	}
	return node, true
}

func findText(roots []*tree.Node, text string) (found *tree.Node) {
	for _, root := range roots {
		root.Leaves("", func(_ string, leaf *tree.Node) {
			if found == nil && text != "" && leaf.Text == text {
				found = leaf
			}
		})
	}
	return found
}
