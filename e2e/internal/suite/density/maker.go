package density

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/workload"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
	"github.com/prowgrid/prowgrid/internal/english"
)

// A maker puts a round's pods into the cluster, and takes them out: by itself, or through the objects that own them.
type maker interface {
	// countNamespaces says how many the run needs.
	countNamespaces(ctx context.Context) (int, error)
	// prepare runs once they exist. It is not timed.
	prepare(ctx context.Context) error
	// creates is the number of requests in a round.
	creates() int
	// start makes a round at the rate, and waits until all of it has reached the goal.
	start(ctx context.Context, in round) (measure.Pacing, error)
	// remove deletes a round at the rate, and waits until it has gone.
	remove(ctx context.Context, old round) error
	// report records what there is to tell beyond the pods, and may give the line of progress.
	report(out *result.Result) string
}

// podMaker creates the pods itself.
type podMaker struct{ *run }

func (m podMaker) countNamespaces(context.Context) (int, error) {
	if units := m.Total / m.podsPerUnit(); m.namespaces > units {
		return 0, fmt.Errorf("--namespaces=%d would leave some empty: %s can fill %d", m.namespaces, english.Count(m.Total, "pod"), units)
	}
	return m.namespaces, nil
}

func (m podMaker) prepare(ctx context.Context) error {
	m.Session.Defer(m.deletePods)
	return m.workload.Prepare(ctx, m.Run)
}

func (m podMaker) creates() int { return m.Total }

func (m podMaker) report(*result.Result) string { return "" }

func (m podMaker) start(ctx context.Context, in round) (measure.Pacing, error) {
	pacing := measure.Pace(ctx, m.Total, m.Rate, func(i int) error {
		err := m.send(ctx, m.pod(i, in), in)
		if err != nil {
			m.fail(err)
		}
		return err
	})
	if err := context.Cause(ctx); err != nil {
		return pacing, err
	}
	return pacing, m.tracker.await(ctx, in, m.goal)
}

func (r *run) send(ctx context.Context, pod *corev1.Pod, in round) error {
	r.tracker.sending(nameOf(pod), in)
	err := r.Create(ctx, "pods", pod)
	if err != nil && ctx.Err() == nil {
		r.tracker.refused(pod, errors.Unwrap(err))
	}
	return err
}

func (m podMaker) remove(ctx context.Context, old round) error {
	m.tracker.dismiss(old)
	lines := m.tracker.timelines(old)
	measure.Pace(ctx, len(lines), m.Rate, func(i int) error {
		name := lines[i].name
		m.tracker.deleting(name)
		err := m.api.Delete().Namespace(name.Namespace).Resource("pods").Name(name.Name).Do(ctx).Error()
		if err != nil && !apierrors.IsNotFound(err) {
			m.fail(fmt.Errorf("deleting pod %s: %w", name, err))
		}
		return err
	})
	return m.tracker.await(ctx, old, gone)
}

// deletePods only saves time: the namespace controller waits five seconds before it does the same.
// So an error here is none, and what is left shows when the namespaces do not go.
func (m podMaker) deletePods(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(retry.Within(ctx, 0), 5*time.Second)
	defer cancel()
	_ = workload.InParallel(ctx, len(m.namespaceNames), func(ctx context.Context, i int) error {
		return m.api.Delete().Namespace(m.namespaceNames[i]).Resource("pods").Param("labelSelector", m.Session.Selector()).Do(ctx).Error()
	})
	return nil
}
