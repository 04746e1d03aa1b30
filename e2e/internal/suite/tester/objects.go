package tester

import (
	"bytes"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
)

// RunLabel marks what a run made, with the session's ID as its value.
const RunLabel = "prowgrid/run"

// createGrace is how long a create may still take once the run has been stopped.
const createGrace = 5 * time.Second

// Labels are the labels for an object of this run.
func (s *Session) Labels() map[string]string { return map[string]string{RunLabel: s.ID} }

// Selector picks the objects that carry Labels.
func (s *Session) Selector() string { return RunLabel + "=" + s.ID }

// GivenNamespace is the value of --namespace.
func (s *Session) GivenNamespace() string { return s.opts.namespace }

// Name is the name for an object of this run. Under --namespace it holds the run's ID, so that it cannot be another's.
func (s *Session) Name(base string) string {
	if s.opts.namespace == "" {
		return base
	}
	return "prowgrid-" + s.ID + "-" + base
}

// Namespace gives a namespace to work in: that of --namespace, or else a new one.
func (s *Session) Namespace(ctx context.Context, suffix string) (string, error) {
	if s.opts.namespace != "" {
		s.Borrow(s.opts.namespace)
		return s.opts.namespace, nil
	}
	name, err := s.NewNamespace(ctx, suffix)
	if apierrors.IsForbidden(err) {
		return "", fmt.Errorf("%w\n--namespace=NAME works in one that exists", err)
	}
	return name, err
}

// Borrow notes that the run works in a namespace that is not its own. Objects there that carry Labels are removed when it ends.
func (s *Session) Borrow(namespace string) {
	for _, resource := range s.suite.Access().Makes {
		s.RemoveLater(CoreResource(resource), namespace)
	}
}

// NewNamespace makes the namespace SUITE-ID-suffix, which is removed when the run ends.
func (s *Session) NewNamespace(ctx context.Context, suffix string) (string, error) {
	name := s.suite.Name + "-" + s.ID + "-" + suffix
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: s.Labels()}}
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	createCtx, cancel := withGrace(ctx)
	defer cancel()
	err := Create(createCtx, s.Client.Core, "namespaces", namespace)
	if !Refused(err) {
		s.removeLater(leftover{namespace: name})
	}
	if err != nil {
		return "", fmt.Errorf("making namespace %s: %w", name, err)
	}
	return name, nil
}

// withGrace gives a create time to answer once ctx has ended. If we walked away, it could land after the clean-up has looked.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(createGrace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// Make creates an object of any resource from its JSON, which must carry Labels, and removes it when the run ends.
// An object of that name that is not the run's own is an error, and is left alone.
func (s *Session) Make(
	ctx context.Context, resource manifest.Resource, name types.NamespacedName, body []byte,
) (*unstructured.Unstructured, error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	api := s.Client.Core
	made, err := manifest.Reply(resource.Request(api.Post(), name.Namespace).Param("fieldValidation", "Strict").Body(body).Do(ctx))
	if !Refused(err) {
		s.RemoveLater(resource, name.Namespace)
	}
	// A StatefulSet leaves its claims behind.
	if err == nil && bytes.Contains(body, []byte(`"volumeClaimTemplates"`)) {
		s.RemoveLater(CoreResource("persistentvolumeclaims"), name.Namespace)
	}
	if !apierrors.IsAlreadyExists(err) {
		return made, err
	}
	// An attempt whose reply was lost may have made it.
	found, _ := manifest.Reply(resource.Request(api.Get(), name.Namespace).Name(name.Name).Do(ctx))
	if found == nil || found.GetLabels()[RunLabel] != s.ID {
		return nil, err
	}
	return found, nil
}

// AllowPods makes a new namespace's default service account. Pods are refused until it exists, and its controller may be behind.
func (s *Session) AllowPods(ctx context.Context, namespace string) {
	if !s.OwnsNamespace(namespace) {
		return
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default", Namespace: namespace}}
	if err := Create(ctx, s.Client.Core, "serviceaccounts", account); err != nil {
		s.Warnf("pods may be refused, as their service account could not be made: %v", err)
	}
}

// Object is an API object with a name.
type Object interface {
	runtime.Object
	metav1.Object
}

// Create makes an object whose name is this run's alone. If it exists already, an attempt whose reply was lost has made it.
func Create(ctx context.Context, client rest.Interface, resource string, object Object) error {
	namespace := object.GetNamespace()
	err := client.Post().NamespaceIfScoped(namespace, namespace != "").Resource(resource).Body(object).Do(ctx).Error()
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Refused tells whether the server turned a request down for good, so that it had no effect and a retry would have none.
// A 401 that reaches the caller has outlasted its retries.
func Refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}
