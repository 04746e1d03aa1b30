package tester

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
)

// leftover is a namespace that the run made, or else the objects of one resource that carry the run's label.
// Only those are ever deleted, so what was there before is safe.
type leftover struct {
	// resource is unset for a namespace.
	resource  manifest.Resource
	namespace string
}

func (l leftover) isNamespace() bool { return l.resource.Resource == "" }

// RemoveLater has the run's objects of a resource removed when it ends. Those in a namespace of its own go with that.
func (s *Session) RemoveLater(resource manifest.Resource, namespace string) {
	if !resource.Namespaced {
		namespace = ""
	}
	if !s.OwnsNamespace(namespace) {
		s.removeLater(leftover{resource, namespace})
	}
}

// OwnsNamespace tells whether the run made the namespace.
func (s *Session) OwnsNamespace(name string) bool {
	s.cleanupMu.Lock()
	defer s.cleanupMu.Unlock()
	return s.toRemove[leftover{namespace: name}]
}

func (s *Session) removeLater(item leftover) {
	s.cleanupMu.Lock()
	defer s.cleanupMu.Unlock()
	if !s.toRemove[item] {
		s.toRemove[item] = true
		s.leftovers = append(s.leftovers, item)
	}
}

// CoreResource is a namespaced resource of core/v1.
func CoreResource(name string) manifest.Resource {
	return manifest.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource(name), Namespaced: true}
}

func (s *Session) delete(ctx context.Context, item leftover) error {
	if item.isNamespace() {
		return s.Client.Core.Delete().Resource("namespaces").Name(item.namespace).Do(ctx).Error()
	}
	// A Job would leave its pods behind by default.
	deletion := func() *rest.Request {
		return item.resource.Request(s.Client.Core.Delete(), item.namespace).Param("propagationPolicy", "Background")
	}
	err := deletion().Param("labelSelector", s.Selector()).Do(ctx).Error()
	if !apierrors.IsMethodNotSupported(err) && !apierrors.IsForbidden(err) {
		return err
	}
	// Some resources, and some users, can delete only one object at a time.
	const atOnce = "500"
	objects, err := s.ownObjects(ctx, item, atOnce)
	for _, object := range objects {
		if err := deletion().Name(object.Name).Do(ctx).Error(); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return err
}

func (s *Session) ownObjects(ctx context.Context, item leftover, limit string) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	request := item.resource.Request(s.Client.Core.Get(), item.namespace).Param("labelSelector", s.Selector()).Param("limit", limit)
	err := DecodeJSON(request.Do(ctx), &list)
	return list.Items, err
}

// whyLeft gives what holds a deleted leftover, or nil if it has gone.
func (s *Session) whyLeft(ctx context.Context, item leftover) (heldBy, err error) {
	if !item.isNamespace() {
		objects, err := s.ownObjects(ctx, item, "1")
		if err != nil || len(objects) == 0 {
			return nil, err
		}
		heldBy = fmt.Errorf("%s/%s is still there", item.resource.GroupResource(), objects[0].Name)
		if finalizers := objects[0].Finalizers; len(finalizers) > 0 {
			heldBy = fmt.Errorf("%w, held by %s", heldBy, strings.Join(finalizers, " and "))
		}
		return heldBy, nil
	}
	var namespace corev1.Namespace
	if err := s.Client.Core.Get().Resource("namespaces").Name(item.namespace).Do(ctx).Into(&namespace); err != nil {
		return nil, err
	}
	heldBy = fmt.Errorf("%s is still being deleted", item.namespace)
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			heldBy = errors.Join(heldBy, errors.New(condition.Message))
		}
	}
	return heldBy, nil
}

func (s *Session) leftError(left []leftover, why error) error {
	var names, commands []string
	for _, item := range left {
		resource := item.resource.GroupResource().String()
		switch {
		case item.isNamespace():
			names = append(names, item.namespace)
			commands = append(commands, "kubectl delete namespace -l "+s.Selector())
		case item.namespace == "":
			names = append(names, resource)
			commands = append(commands, fmt.Sprintf("kubectl delete %s -l %s", resource, s.Selector()))
		default:
			names = append(names, resource+" in "+item.namespace)
			commands = append(commands, fmt.Sprintf("kubectl delete %s -n %s -l %s", resource, item.namespace, s.Selector()))
		}
	}
	slices.Sort(commands)
	return fmt.Errorf("these are left: %s\n%w\nremove them with: %s", strings.Join(names, ", "), why,
		strings.Join(slices.Compact(commands), "; "))
}
