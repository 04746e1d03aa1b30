package manifest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

// Catalog asks a server which resources it has. client-go's own discovery would link every API type into the testers.
// It is not safe for concurrent use.
type Catalog struct {
	client  rest.Interface
	served  map[schema.GroupVersion][]metav1.APIResource
	defined map[schema.GroupKind]Resource
}

// NewCatalog asks nothing yet.
func NewCatalog(client rest.Interface) *Catalog {
	return &Catalog{client: client, served: map[schema.GroupVersion][]metav1.APIResource{}, defined: map[schema.GroupKind]Resource{}}
}

// Of finds the resource of an object. If the object is a CustomResourceDefinition, its kind is known from then on.
func (c *Catalog) Of(ctx context.Context, o *Object) (Resource, error) {
	if defined, ok := o.Defines(); ok {
		c.defined[schema.GroupKind{Group: defined.Group, Kind: defined.Kind}] = defined
	}
	kind := o.GroupVersionKind()
	resource, known, err := c.OfKind(ctx, kind)
	if err != nil || known {
		return resource, err
	}
	served := c.served[kind.GroupVersion()]
	if len(served) > 0 {
		var kinds []string
		for _, each := range served {
			kinds = append(kinds, each.Kind)
		}
		return Resource{}, o.Refuse("kind", fmt.Sprintf("the cluster has no kind %s in %s", kind.Kind, o.GetAPIVersion()),
			diag.Suggestion(kind.Kind, kinds))
	}
	versions, err := c.versions(ctx)
	if err != nil {
		return Resource{}, err
	}
	hint := "install its CustomResourceDefinition, or put that before it in a manifest"
	for _, version := range versions {
		if _, known, _ := c.OfKind(ctx, version.WithKind(kind.Kind)); known {
			hint = fmt.Sprintf("it has that kind in %s", version)
		}
	}
	return Resource{}, o.Refuse("apiVersion", fmt.Sprintf("the cluster has no kind %s in %s", kind.Kind, o.GetAPIVersion()), hint)
}

// OfKind finds the resource of a kind, if there is one.
func (c *Catalog) OfKind(ctx context.Context, kind schema.GroupVersionKind) (resource Resource, known bool, err error) {
	if defined, ok := c.defined[kind.GroupKind()]; ok {
		defined.Version = kind.Version
		return defined, true, nil
	}
	return c.find(ctx, kind.GroupVersion(), func(served metav1.APIResource) bool { return served.Kind == kind.Kind })
}

// Named finds a resource by a name that kubectl would take, such as leases, deploy or widgets.example.com.
func (c *Catalog) Named(ctx context.Context, typed string) (Resource, error) {
	wanted := schema.ParseGroupResource(strings.ToLower(typed))
	versions, err := c.versions(ctx)
	if err != nil {
		return Resource{}, err
	}
	var others []string
	for _, version := range versions {
		// An aggregated server that is down need not hold up the search.
		resource, known, _ := c.find(ctx, version, func(served metav1.APIResource) bool {
			others = append(others, served.Name, version.WithResource(served.Name).GroupResource().String())
			names := append([]string{served.Name, strings.ToLower(served.Kind)}, served.ShortNames...)
			return slices.Contains(names, wanted.Resource) && (wanted.Group == "" || wanted.Group == version.Group)
		})
		if known {
			return resource, nil
		}
	}
	if nearest, ok := diag.Nearest(typed, others); ok {
		return Resource{}, fmt.Errorf("the cluster has no resource %s; did you mean %s?", typed, nearest)
	}
	return Resource{}, fmt.Errorf("the cluster has no resource %s; kubectl api-resources lists those that it has", typed)
}

func (c *Catalog) find(ctx context.Context, version schema.GroupVersion, wanted func(metav1.APIResource) bool) (Resource, bool, error) {
	served, asked := c.served[version]
	if !asked {
		var list metav1.APIResourceList
		if err := get(ctx, c.client, APIPath(version), &list); err != nil && !apierrors.IsNotFound(err) {
			return Resource{}, false, fmt.Errorf("asking which resources %s has: %w", version, err)
		}
		served = list.APIResources
		c.served[version] = served
	}
	for _, each := range served {
		if !strings.Contains(each.Name, "/") && wanted(each) {
			hasStatus := slices.ContainsFunc(served, func(sub metav1.APIResource) bool { return sub.Name == each.Name+"/status" })
			return Resource{version.WithResource(each.Name), each.Kind, each.Namespaced, hasStatus}, true, nil
		}
	}
	return Resource{}, false, nil
}

// versions lists every version of every group: the core first, and then in the server's order of preference.
func (c *Catalog) versions(ctx context.Context) ([]schema.GroupVersion, error) {
	var list metav1.APIGroupList
	if err := get(ctx, c.client, "/apis", &list); err != nil {
		return nil, fmt.Errorf("asking which API groups there are: %w", err)
	}
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range list.Groups {
		for _, version := range group.Versions {
			versions = append(versions, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	return versions, nil
}

func get[T any](ctx context.Context, client rest.Interface, path string, into *T) error {
	reply := client.Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	body, err := reply.Raw()
	if err != nil {
		return reply.Error()
	}
	return json.Unmarshal(body, into)
}
