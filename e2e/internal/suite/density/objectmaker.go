package density

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/objects"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/internal/english"
)

// objectMaker creates the objects of --manifest, and has the tracker adopt the pods that they own.
type objectMaker struct {
	*run
	objects *objects.Load
	// deletions are those of every churn cycle so far.
	deletions measure.Samples
}

func (m *objectMaker) countNamespaces(ctx context.Context) (int, error) {
	iterations := m.traits.Objects.Iterations
	if m.namespaces > iterations {
		return 0, fmt.Errorf("--namespaces=%d would leave some empty, with %s", m.namespaces, english.Count(iterations, "iteration"))
	}
	repeat, err := m.objects.NamesRepeat(ctx)
	if !repeat || m.flags.Changed("namespaces") || m.Session.GivenNamespace() != "" {
		return m.namespaces, err
	}
	m.Session.Logf("each iteration gets a namespace of its own, since their objects have the same names")
	return iterations, nil
}

func (m *objectMaker) prepare(ctx context.Context) error {
	if err := m.objects.Prepare(ctx, m.namespaceNames, m.shapePod); err != nil {
		return fmt.Errorf("checking the manifests, before any load:\n%w", err)
	}
	return nil
}

// shapePod applies the flags to one of the user's pods. It works on the fields as they were written, so that none is lost.
func (m *objectMaker) shapePod(pod *unstructured.Unstructured) {
	spec, ok := pod.Object["spec"].(map[string]any)
	if !ok {
		return
	}
	for _, container := range slices.Concat(manifest.Maps(spec["initContainers"]), manifest.Maps(spec["containers"])) {
		if container["image"] == nil {
			container["image"] = m.Image
		}
	}
	if m.flags.Changed("scheduler-name") {
		spec["schedulerName"] = m.SchedulerName
	}
	if m.flags.Changed("service-links") {
		spec["enableServiceLinks"] = m.serviceLinks
	}
	for key, value := range m.NodeLabels {
		// It fails only for a nodeSelector that is no map, which the server will refuse.
		_ = unstructured.SetNestedField(spec, value, "nodeSelector", key)
	}
}

func (m *objectMaker) creates() int { return m.objects.Count() }

func (m *objectMaker) report(out *result.Result) string { return m.objects.Report(out) }

func (m *objectMaker) start(ctx context.Context, in round) (measure.Pacing, error) {
	m.objects.SendingPod = func(name types.NamespacedName) { m.tracker.sending(name, in) }
	m.tracker.adoptInto(in)
	// Pods that come later, such as a CronJob's, are no part of the round.
	defer m.tracker.adoptInto(noRound)
	pacing, pods, err := m.objects.Make(ctx, m.Rate)
	if err == nil && m.traits.Objects.HasCustomKinds() {
		// An operator may call its object ready before the pods have shown.
		err = measure.Sleep(ctx, exitNoticedWithin)
	}
	if err != nil {
		return pacing, err
	}
	return pacing, m.tracker.awaitAtLeast(ctx, in, m.goal, pods)
}

func (m *objectMaker) remove(ctx context.Context, old round) error {
	m.tracker.dismiss(old)
	took, err := m.objects.Remove(ctx, m.Rate, m.tracker.deleting)
	if err != nil {
		return err
	}
	m.deletions = append(m.deletions, took...)
	m.Session.Record(func(out *result.Result) {
		out.SetFigures(result.Measured("objects_churned", "", result.Neither, float64(len(m.deletions))))
		out.SetFigures(measure.Latencies("object_deletion", m.deletions, 0)...)
	})
	return m.tracker.await(ctx, old, gone)
}
