//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

const (
	fakePrefix = "fake-node-"
	fakeLabel  = "prowgrid/fake-node"
)

// startFakeNodes adds nodes that have no kubelet, and stands in for one where the control plane would miss it.
func (s *supervisor) startFakeNodes(starting, running context.Context) error {
	err := s.eachFakeNode(func(name string) error {
		if _, err := s.core.Nodes().Create(starting, s.fakeNode(name), metav1.CreateOptions{}); err != nil {
			return err
		}
		_, err := s.leases.Leases(v1.NamespaceNodeLease).Create(starting, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro())},
		}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("adding fake nodes: %w", err)
	}
	go s.keepReady(running)
	go s.finishDeletions(running)
	return nil
}

func (s *supervisor) eachFakeNode(do func(name string) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range s.FakeNodes {
		group.Go(func() error { return do(fakePrefix + strconv.Itoa(i)) })
	}
	return group.Wait()
}

func (s *supervisor) fakeNode(name string) *v1.Node {
	room := v1.ResourceList{v1.ResourceCPU: s.FakeCPU, v1.ResourceMemory: s.FakeMemory, v1.ResourcePods: resource.MustParse("110")}
	node := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			fakeLabel: "true", v1.LabelHostname: name, v1.LabelOSStable: "linux", v1.LabelArchStable: runtime.GOARCH,
		}},
		Status: v1.NodeStatus{Capacity: room, Allocatable: room, Conditions: []v1.NodeCondition{{
			Type: v1.NodeReady, Status: v1.ConditionTrue, Reason: "FakeNode", LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		}}},
	}
	if s.NodeTTL != nil {
		node.Annotations = map[string]string{v1.ObjectTTLAnnotationKey: strconv.Itoa(*s.NodeTTL)}
	}
	return node
}

// keepReady sends the nodes' heartbeats, at a kubelet's pace.
func (s *supervisor) keepReady(ctx context.Context) {
	for range time.Tick(10 * time.Second) {
		if err := errors.Join(s.renewLeases(ctx), s.reviveFakeNodes(ctx)); err != nil {
			log.Printf("keeping the fake nodes ready: %v", err)
		}
	}
}

func (s *supervisor) renewLeases(ctx context.Context) error {
	return s.eachFakeNode(func(name string) error {
		patch := fmt.Appendf(nil, `{"spec": {"renewTime": %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		_, err := s.leases.Leases(v1.NamespaceNodeLease).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// reviveFakeNodes is for after a long outage or a laptop's sleep: a new lease alone does not make a node Ready again.
func (s *supervisor) reviveFakeNodes(ctx context.Context) error {
	nodes, err := s.core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: fakeLabel, ResourceVersion: "0"})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		if nodeReady(&node) != nil {
			node.Status.Conditions = s.fakeNode(node.Name).Status.Conditions
			if _, err := s.core.Nodes().UpdateStatus(ctx, &node, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// finishDeletions removes the fake nodes' terminating pods, which would otherwise hold their namespaces for ever.
func (s *supervisor) finishDeletions(ctx context.Context) {
	finish := func(object any) {
		pod := object.(*v1.Pod)
		if pod.DeletionTimestamp == nil || !strings.HasPrefix(pod.Spec.NodeName, fakePrefix) || *pod.DeletionGracePeriodSeconds == 0 {
			return
		}
		err := s.core.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
		})
		if err != nil && !apierrors.IsNotFound(err) {
			log.Printf("removing pod %s/%s: %v", pod.Namespace, pod.Name, err)
		}
	}
	offRealNode := fields.OneTermNotEqualSelector("spec.nodeName", firstNode.name())
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(s.core.RESTClient(), "pods", metav1.NamespaceAll, offRealNode),
		ObjectType:    &v1.Pod{},
		ResyncPeriod:  10 * time.Second, // tries a failed removal again
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: finish, UpdateFunc: func(_, pod any) { finish(pod) }},
	})
	informer.RunWithContext(ctx)
}
