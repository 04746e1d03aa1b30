package density

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

// fakeNodeLabel marks the nodes of kubetest2-local --fake-nodes. They have no kubelet, so their pods never start.
const fakeNodeLabel = "prowgrid/fake-node"

// A cluster that has just come up may still be installing its network.
const nodeReadyWait = time.Minute

// node is a node that the run may use.
type node struct {
	name string
	fake bool
	// ttl is how many seconds its kubelet may cache a ConfigMap.
	ttl string
	// room is how many of the run's pods fit beside those already there, and limitedBy says why no more.
	room      int
	limitedBy string
}

// chooseNodes finds the nodes and the number of pods, and refuses a load that does not fit.
func (r *run) chooseNodes(ctx context.Context) error {
	usable, err := r.usableNodes(ctx)
	if err != nil {
		return err
	}
	used, err := r.requestsByNode(ctx)
	if err != nil {
		return err
	}
	r.goal = ready
	for _, n := range usable {
		chosen := node{name: n.Name, fake: isFake(&n), ttl: n.Annotations[corev1.ObjectTTLAnnotationKey]}
		chosen.room, chosen.limitedBy = room(n.Status.Allocatable, used[n.Name], r.requests)
		r.nodes = append(r.nodes, chosen)
		if chosen.fake {
			r.goal = scheduled
		}
	}
	if r.goal == scheduled && r.startupLimit > 0 {
		return errors.New("--startup-limit cannot be checked, since pods never start on fake nodes: use --scheduling-limit, or --node-selector")
	}
	if r.total = r.pods; r.total == 0 {
		r.total = r.podsPerNode * len(r.nodes)
	}
	if units := r.total / r.podsPerUnit(); r.namespaces > units {
		return fmt.Errorf("--namespaces=%d would leave some empty: %s can fill %d", r.namespaces, count(r.total, "pod"), units)
	}
	return r.checkRoom()
}

func (r *run) usableNodes(ctx context.Context) ([]corev1.Node, error) {
	for began := time.Now(); ; {
		var list corev1.NodeList
		if err := r.api.Get().Resource("nodes").Do(ctx).Into(&list); err != nil {
			return nil, fmt.Errorf("listing nodes: %w", err)
		}
		var usable []corev1.Node
		var leftOut, notReady []string
		for _, n := range list.Items {
			switch reason := r.whyUnusable(&n); reason {
			case "":
				usable = append(usable, n)
			case reasonNotReady:
				notReady = append(notReady, n.Name)
				fallthrough
			default:
				leftOut = append(leftOut, n.Name+" "+reason)
			}
		}
		if len(usable) > 0 {
			if len(notReady) > 0 {
				r.session.Warnf("left out, as not ready: %s", strings.Join(notReady, ", "))
			}
			return usable, nil
		}
		if len(leftOut) == 0 {
			return nil, errors.New("the cluster has no nodes")
		}
		none := fmt.Errorf("no node can take the pods:\n%s", firstLines(leftOut))
		if len(notReady) == 0 || time.Since(began) > nodeReadyWait || measure.Sleep(ctx, time.Second) != nil {
			return nil, none
		}
	}
}

const reasonNotReady = "is not ready"

func (r *run) whyUnusable(n *corev1.Node) string {
	switch {
	case !r.nodeLabels.AsSelector().Matches(labelsOf(n)):
		return "does not match --node-selector=" + r.nodeSelector
	case n.Spec.Unschedulable:
		return "is cordoned"
	case n.Labels[corev1.LabelOSStable] == "windows":
		return "runs Windows"
	case isFake(n) && r.workload != burst:
		return "has no kubelet, so it suits only --workload=burst"
	}
	isReady := slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	for _, taint := range n.Spec.Taints {
		switch {
		case taint.Key == corev1.TaintNodeNotReady, taint.Key == corev1.TaintNodeUnreachable:
			isReady = false
		case taint.Effect != corev1.TaintEffectPreferNoSchedule:
			return "has the taint " + taint.ToString()
		}
	}
	if !isReady {
		return reasonNotReady
	}
	return ""
}

func labelsOf(n *corev1.Node) labels.Set { return n.Labels }

func isFake(n *corev1.Node) bool { return labelsOf(n).Has(fakeNodeLabel) }

// requestsByNode adds up what the pods already on each node ask for, counting each as one of "pods".
func (r *run) requestsByNode(ctx context.Context) (map[string]corev1.ResourceList, error) {
	used := map[string]corev1.ResourceList{}
	for page := ""; ; {
		var list corev1.PodList
		request := r.api.Get().Resource("pods").Param("limit", "500").
			Param("fieldSelector", "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed")
		if page != "" {
			request.Param("continue", page)
		}
		if err := request.Do(ctx).Into(&list); err != nil {
			return nil, fmt.Errorf("listing pods, to see how many more fit: %w", err)
		}
		for _, pod := range list.Items {
			if used[pod.Spec.NodeName] == nil {
				used[pod.Spec.NodeName] = corev1.ResourceList{}
			}
			for _, name := range []corev1.ResourceName{corev1.ResourcePods, corev1.ResourceCPU, corev1.ResourceMemory} {
				sum := used[pod.Spec.NodeName][name]
				sum.Add(podRequest(&pod.Spec, name))
				used[pod.Spec.NodeName][name] = sum
			}
		}
		if page = list.Continue; page == "" {
			return used, nil
		}
	}
}

// podRequest is what the scheduler sets aside for a pod: the most that it needs at any stage of its life.
func podRequest(spec *corev1.PodSpec, name corev1.ResourceName) resource.Quantity {
	if name == corev1.ResourcePods {
		return *resource.NewQuantity(1, resource.DecimalSI)
	}
	milli := func(list corev1.ResourceList) int64 { return list.Name(name, resource.DecimalSI).MilliValue() }
	var running, peak int64
	for _, c := range spec.InitContainers {
		peak = max(peak, running+milli(c.Resources.Requests))
		if c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			running += milli(c.Resources.Requests)
		}
	}
	for _, c := range spec.Containers {
		running += milli(c.Resources.Requests)
	}
	peak = max(peak, running)
	if spec.Resources != nil {
		peak = max(peak, milli(spec.Resources.Requests))
	}
	return *resource.NewMilliQuantity(peak+milli(spec.Overhead), resource.DecimalSI)
}

// room is how many pods that each ask for request fit on a node, and what the limit is.
func room(allocatable, used, request corev1.ResourceList) (int, string) {
	fits := allocatable.Pods().Value() - used.Pods().Value()
	reason := fmt.Sprintf("it allows %s pods and runs %s", allocatable.Pods(), used.Pods())
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		each, all, taken := request[name], allocatable[name], used[name]
		if each.IsZero() {
			continue
		}
		if n := (all.MilliValue() - taken.MilliValue()) / each.MilliValue(); n < fits {
			fits = n
			reason = fmt.Sprintf("it has %s of %s, its pods ask for %s, and --%s-request is %s", &all, name, &taken, name, &each)
		}
	}
	return int(max(fits, 0)), reason
}

func (r *run) checkRoom() error {
	var lines []string
	for _, n := range r.nodes {
		if r.workload == burst || n.room < r.podsPerNode {
			lines = append(lines, fmt.Sprintf("%s has room for %d: %s", n.name, n.room, n.limitedBy))
		}
	}
	switch {
	case r.workload == burst && r.totalRoom() < r.total:
		return fmt.Errorf("%d pods do not fit, as there is room for %d:\n%s", r.total, r.totalRoom(), firstLines(lines))
	case r.workload != burst && len(lines) > 0:
		return fmt.Errorf("--pods-per-node=%d does not fit:\n%s", r.podsPerNode, firstLines(lines))
	}
	return nil
}

func (r *run) totalRoom() int {
	total := 0
	for _, n := range r.nodes {
		total += n.room
	}
	return total
}

// roomIsTight tells whether a pre-pull pod that is still ending could take a measured pod's place.
func (r *run) roomIsTight() bool {
	return r.workload == burst || slices.ContainsFunc(r.nodes, func(n node) bool { return n.room <= r.podsPerNode })
}

// firstLines keeps a message short enough to read.
func firstLines(lines []string) string {
	const most = 10
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
