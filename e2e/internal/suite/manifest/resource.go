package manifest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/kubeyaml"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Resource is where the API keeps objects of one kind.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// HasStatus is true if a controller can write its objects' status.
	HasStatus bool
}

// APIPath is "/api/v1", or "/apis/GROUP/VERSION".
func APIPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return path.Join("/api", version.Version)
	}
	return path.Join("/apis", version.Group, version.Version)
}

// IsCustom is true of a group that is not Kubernetes' own.
func IsCustom(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
}

// Defines gives the resource that an object defines, if it is a CustomResourceDefinition. It has no version.
func (o *Object) Defines() (Resource, bool) {
	if o.Kind() != "apiextensions.k8s.io/v1 CustomResourceDefinition" {
		return Resource{}, false
	}
	spec := o.document.Get("spec")
	defined := Resource{Kind: spec.Get("names", "kind").String(), Namespaced: spec.Get("scope").String() == "Namespaced"}
	defined.Group = spec.Get("group").String()
	defined.Resource = spec.Get("names", "plural").String()
	for _, version := range spec.Get("versions").List() {
		defined.HasStatus = defined.HasStatus || version.Get("subresources", "status") != nil
	}
	return defined, true
}

// GuessResource is for when there is no cluster to ask. Another of the objects may define it.
func (o *Object) GuessResource(others []*Object) schema.GroupResource {
	kind := o.GroupVersionKind()
	for _, other := range others {
		if defined, ok := other.Defines(); ok && defined.Group == kind.Group && defined.Kind == kind.Kind {
			return defined.GroupResource()
		}
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return plural.GroupResource()
}

// Request aims a request at the resource, in JSON. The namespace counts only if the resource has them.
func (r Resource) Request(request *rest.Request, namespace string) *rest.Request {
	return request.AbsPath(APIPath(r.GroupVersion())).NamespaceIfScoped(namespace, r.Namespaced && namespace != "").Resource(r.Resource).
		SetHeader("Content-Type", runtime.ContentTypeJSON).SetHeader("Accept", runtime.ContentTypeJSON)
}

// Try has the server check an object without storing it. A refusal cites the line at fault.
func (r Resource) Try(ctx context.Context, client rest.Interface, o *Object) error {
	try := func(fields map[string]any) error {
		body, err := json.Marshal(fields)
		if err != nil {
			return err
		}
		return r.Request(client.Post(), o.GetNamespace()).Param("dryRun", "All").Param("fieldValidation", "Strict").Body(body).Do(ctx).Error()
	}
	err := try(o.Object)
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !answered:
		return err
	case apierrors.IsBadRequest(err):
		at := kubeyaml.Blame(o.document, func(part *tree.Node) bool {
			fields, _ := kubeyaml.Value(part).(map[string]any)
			fields["apiVersion"], fields["kind"] = o.GetAPIVersion(), o.GetKind()
			unstructured.RemoveNestedField(fields, "metadata", "namespace")
			return apierrors.IsBadRequest(try(fields))
		})
		return o.file.Refuse(kubeyaml.Problem(at, "%v", err))
	case apierrors.IsInvalid(err) && refusal.ErrStatus.Details != nil && len(refusal.ErrStatus.Details.Causes) > 0:
		return o.Refuse(refusal.ErrStatus.Details.Causes[0].Field, err.Error(), "")
	case apierrors.IsAlreadyExists(err):
		return o.Refuse("metadata.name", err.Error(), "a run changes nothing that it did not make: rename it, or leave it out")
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && strings.Contains(err.Error(), " found"):
		// It refers to something that an earlier object will make, such as its kind or its service account.
		return nil
	}
	return fmt.Errorf("%s: %w", o.Where(), err)
}
