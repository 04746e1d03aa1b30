package density

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

const healthPoll = 10 * time.Second

// followNodes returns when one of the run's nodes is lost, or with nil when ctx ends.
func (r *run) followNodes(ctx context.Context) error {
	for measure.Sleep(ctx, healthPoll) == nil {
		if err := r.lostNode(ctx); err != nil {
			return err
		}
	}
	return nil
}

// lostNode names a node that was ready when the run began, and is no longer. A list that fails tells nothing.
func (r *run) lostNode(ctx context.Context) error {
	names := r.kubelets()
	if len(names) == 0 {
		return nil
	}
	var list corev1.NodeList
	if r.api.Get().Resource("nodes").Param("resourceVersion", "0").Do(ctx).Into(&list) != nil {
		return nil //nolint:nilerr // The next list may work.
	}
	for _, name := range names {
		i := slices.IndexFunc(list.Items, func(n corev1.Node) bool { return n.Name == name })
		if i < 0 {
			return fmt.Errorf("node %s was deleted during the run", name)
		}
		for _, c := range list.Items[i].Status.Conditions {
			if c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue {
				return fmt.Errorf("node %s", join(name+" stopped being ready during the run", c.Message))
			}
		}
	}
	return nil
}

// kubelets names the nodes that can be read.
func (r *run) kubelets() []string {
	if r.goal < started || r.nodesHidden {
		return nil
	}
	var names []string
	for _, node := range r.Nodes {
		names = append(names, node.Name)
	}
	return names
}
