package density

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/podspec"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/workload"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// fakeNodeLabel marks the nodes of kubetest2-local --fake-nodes. They have no kubelet, so their pods never start.
const fakeNodeLabel = "prowgrid/fake-node"

// A cluster that has just come up may still be installing its network, and keep a taint on its nodes until then.
const nodeReadyWait = 2 * time.Minute

// lastingTaints are those that nothing will remove.
var lastingTaints = []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}

// chooseNodes finds the nodes and the number of pods, and refuses a load that does not fit.
func (r *run) chooseNodes(ctx context.Context) error {
	r.goal = ready
	usable, err := r.usableNodes(ctx)
	if apierrors.IsForbidden(err) {
		r.doWithoutNodes()
		return nil
	}
	if err != nil {
		return err
	}
	used, err := r.requestsByNode(ctx)
	if apierrors.IsForbidden(err) && r.Session.GivenNamespace() != "" {
		r.Session.Warnf("other namespaces' pods cannot be listed, so the nodes are taken to be empty")
	} else if err != nil {
		return err
	}
	for _, n := range usable {
		chosen := workload.Node{Name: n.Name, TTL: n.Annotations[corev1.ObjectTTLAnnotationKey]}
		chosen.Room, chosen.LimitedBy = room(n.Status.Allocatable, used[n.Name], r.Requests)
		r.Nodes = append(r.Nodes, chosen)
		if isFake(&n) {
			r.goal = scheduled
		}
	}
	if r.goal == scheduled && r.StartupLimit > 0 {
		return errors.New("--startup-limit cannot be checked: pods never start on fake nodes; use --scheduling-limit or --node-selector")
	}
	r.Total = r.podsOn(len(r.Nodes))
	if err := r.checkRoom(); err != nil {
		r.Session.Record(func(out *result.Result) { out.Refused = err.Error() })
		return err
	}
	return nil
}

func (r *run) podsOn(nodes int) int {
	if r.traits.Objects != nil {
		return r.Pods
	}
	return cmp.Or(r.Pods, r.PodsPerNode*nodes)
}

// doWithoutNodes lets a namespace's admin run the load, and says what that costs.
func (r *run) doWithoutNodes() {
	r.nodesHidden = true
	r.Nodes = []workload.Node{{Room: math.MaxInt}}
	r.Total = r.podsOn(1)
	if !r.needsNodes() {
		return
	}
	r.Session.Warnf("this user may not list nodes. So the scheduler places the pods, --pods-per-node is their number in all, " +
		"room is not checked, and image pulls on all but one node are timed. " +
		"These figures are absent: nodes, kubelet_*, runtime_*, pods_cpu_cores, pods_memory_mib, pod_cpu_millicores and cri_*")
}

// usableNodes waits a while if there is none, but some node may yet become so.
func (r *run) usableNodes(ctx context.Context) ([]corev1.Node, error) {
	began := time.Now()
	for waited := false; ; waited = true {
		var list corev1.NodeList
		if err := r.api.Get().Resource("nodes").Do(ctx).Into(&list); err != nil {
			return nil, fmt.Errorf("listing nodes: %w", err)
		}
		var usable []corev1.Node
		var leftOut, notYet []string
		for _, n := range list.Items {
			reason, mayPass := r.whyUnusable(&n)
			if reason == "" {
				usable = append(usable, n)
				continue
			}
			leftOut = append(leftOut, n.Name+" "+reason)
			if mayPass {
				notYet = append(notYet, n.Name+" "+reason)
			}
		}
		if len(usable) > 0 || !r.needsNodes() {
			if len(notYet) > 0 {
				r.Session.Warnf("left out: %s", strings.ReplaceAll(tester.FirstLines(notYet), "\n", "; "))
			}
			return usable, nil
		}
		if len(leftOut) == 0 {
			return nil, errors.New("the cluster has no nodes")
		}
		if len(notYet) > 0 && !waited {
			r.Session.Logf("waiting up to %s for a node: %s", nodeReadyWait, notYet[0])
		}
		if len(notYet) == 0 || time.Since(began) > nodeReadyWait || measure.Sleep(ctx, time.Second) != nil {
			return nil, fmt.Errorf("no node can take the pods:\n%s", tester.FirstLines(leftOut))
		}
	}
}

func (r *run) whyUnusable(n *corev1.Node) (reason string, mayPass bool) {
	wanted := labels.Set(r.NodeLabels)
	switch {
	case !wanted.AsSelector().Matches(labels.Set(n.Labels)):
		return "lacks the labels " + wanted.String() + ", of --node-selector or the pods' nodeSelector", false
	case n.Spec.Unschedulable:
		return "is cordoned", false
	case n.Labels[corev1.LabelOSStable] == "windows":
		return "runs Windows", false
	case isFake(n) && !r.traits.NeedsNoKubelet:
		return "has no kubelet, so it suits only --workload=burst", false
	}
	isReady := slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	for _, taint := range n.Spec.Taints {
		switch {
		case taint.Key == corev1.TaintNodeNotReady, taint.Key == corev1.TaintNodeUnreachable:
			isReady = false
		case taint.Effect == corev1.TaintEffectPreferNoSchedule, r.tolerates(&taint):
		case slices.Contains(lastingTaints, taint.Key):
			return "has the taint " + taint.ToString(), false
		default:
			reason = "has the taint " + taint.ToString()
		}
	}
	if reason == "" && !isReady {
		reason = "is not ready"
	}
	return reason, true
}

func (r *run) tolerates(taint *corev1.Taint) bool {
	return slices.ContainsFunc(r.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), taint, false) })
}

func isFake(n *corev1.Node) bool { return labels.Set(n.Labels).Has(fakeNodeLabel) }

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
				sum.Add(podspec.Request(&pod.Spec, name))
				used[pod.Spec.NodeName][name] = sum
			}
		}
		page = list.Continue
		if page == "" {
			return used, nil
		}
	}
}

// room is how many pods that each ask for request fit on a node, and what the limit is.
func room(allocatable, used, request corev1.ResourceList) (int, string) {
	fits := allocatable.Pods().Value() - used.Pods().Value()
	reason := fmt.Sprintf("it allows %s pods and runs %s", allocatable.Pods(), used.Pods())
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		each := request[name]
		all := allocatable[name]
		taken := used[name]
		if each.IsZero() {
			continue
		}
		if n := (all.MilliValue() - taken.MilliValue()) / each.MilliValue(); n < fits {
			fits = n
			reason = fmt.Sprintf("it has %s of %s, its pods ask for %s, and each new one asks for %s", &all, name, &taken, &each)
		}
	}
	return int(max(fits, 0)), reason
}

func (r *run) checkRoom() error {
	var lines []string
	for _, n := range r.Nodes {
		if r.traits.Free || n.Room < r.PodsPerNode {
			lines = append(lines, fmt.Sprintf("%s has room for %d: %s", n.Name, n.Room, n.LimitedBy))
		}
	}
	switch {
	case r.traits.Free && r.totalRoom() < r.Total:
		return fmt.Errorf("%d pods do not fit, as there is room for %d:\n%s", r.Total, r.totalRoom(), tester.FirstLines(lines))
	case !r.traits.Free && len(lines) > 0:
		return fmt.Errorf("--pods-per-node=%d does not fit:\n%s", r.PodsPerNode, tester.FirstLines(lines))
	}
	return nil
}

func (r *run) totalRoom() int {
	total := 0
	for _, n := range r.Nodes {
		total += n.Room
	}
	return total
}

// roomIsTight tells whether a pre-pull pod that is still ending could take a measured pod's place.
func (r *run) roomIsTight() bool {
	return r.traits.Free || slices.ContainsFunc(r.Nodes, func(n workload.Node) bool { return n.Room <= r.PodsPerNode })
}
