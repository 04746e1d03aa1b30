package watchload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/watcher"
)

const (
	definitionPoll     = 100 * time.Millisecond
	definitionPatience = time.Minute
)

// isBuiltIn is true if the tester has an object of its own for the resource.
func (o *options) isBuiltIn() bool {
	return len(o.manifests) == 0 && slices.Contains(watcher.Typed, o.resource)
}

// readManifests leaves the object to write, and the definitions before it, in the options.
func (o *options) readManifests() (err error) {
	if len(o.manifests) == 0 {
		if len(o.variables) > 0 {
			return errors.New("--set does nothing without --manifest")
		}
		return nil
	}
	o.templates, err = manifest.Load(o.manifests, o.variables)
	if err != nil {
		return err
	}
	objects, err := o.templates.Render(manifest.Instance{Namespace: "default", RunID: "id"})
	if err != nil {
		return err
	}
	for i, object := range objects {
		if _, defines := object.Defines(); defines == (i == len(objects)-1) {
			return object.Refuse("kind", "--manifest must hold one object to write", "only CustomResourceDefinitions may come before it")
		}
		if _, err := object.Check(); err != nil {
			return err
		}
		o.written = append(o.written, object.GuessResource(objects))
	}
	if len(objects) == 0 {
		return errors.New("--manifest: the files hold no object")
	}
	body, err := objects[len(objects)-1].MarshalJSON()
	o.manifestSize = len(body)
	return err
}

// writtenResources is for the role, which is made before the cluster can be asked.
func (o *options) writtenResources() []schema.GroupResource {
	if len(o.written) > 0 {
		return o.written
	}
	named := schema.ParseGroupResource(o.resource)
	named.Group = cmp.Or(named.Group, "*")
	return []schema.GroupResource{named}
}

// findSubject makes the manifests' definitions, finds the resource, and has the server check an object of it.
func (r *run) findSubject(ctx context.Context, namespace string) (err error) {
	api := r.session.Client.Core
	switch {
	case r.isBuiltIn():
		r.subject = tester.CoreResource(r.resource)
		return nil
	case r.templates == nil:
		r.subject, err = manifest.NewCatalog(api).Named(ctx, r.resource)
	default:
		r.subject, err = r.install(ctx, namespace)
	}
	if err != nil {
		return err
	}
	if !r.subject.Namespaced {
		return fmt.Errorf("%s are not namespaced, and watch-load writes only in namespaces", r.subject.GroupResource())
	}
	trial, err := r.object(0, metav1.ObjectMeta{Namespace: namespace, Name: r.session.Name("object-0")}, "")
	if err != nil {
		return err
	}
	if r.templates != nil {
		return r.subject.Try(ctx, api, trial)
	}
	body, err := trial.MarshalJSON()
	if err == nil {
		err = r.subject.Request(api.Post(), namespace).Param("dryRun", "All").Body(body).Do(ctx).Error()
	}
	if apierrors.IsInvalid(err) {
		return fmt.Errorf("%w\na %s with only a name will not do: give one to write with --manifest=FILE", err, r.subject.Kind)
	}
	return err
}

// install gives the resource of the manifests' last object, once the server has it.
func (r *run) install(ctx context.Context, namespace string) (resource manifest.Resource, err error) {
	objects, err := r.templates.Render(manifest.Instance{Namespace: namespace, RunID: r.session.ID})
	if err != nil {
		return resource, err
	}
	api := r.session.Client.Core
	last := len(objects) - 1
	for _, definition := range objects[:last] {
		if err := r.define(ctx, definition); err != nil {
			return resource, err
		}
	}
	resource, err = manifest.NewCatalog(api).Of(ctx, objects[last])
	for began := time.Now(); err != nil && last > 0 && time.Since(began) < definitionPatience; {
		if err := measure.Sleep(ctx, definitionPoll); err != nil {
			return resource, err
		}
		resource, err = manifest.NewCatalog(api).Of(ctx, objects[last])
	}
	if err != nil || !r.flags.Changed("resource") {
		return resource, err
	}
	named, err := manifest.NewCatalog(api).Named(ctx, r.resource)
	if named.Resource != resource.Resource {
		return resource, cmp.Or(err, fmt.Errorf("--resource=%s: the object of --manifest is one of %s", r.resource, resource.GroupResource()))
	}
	return resource, nil
}

func (r *run) define(ctx context.Context, definition *manifest.Object) error {
	api := r.session.Client.Core
	resource, err := manifest.NewCatalog(api).Of(ctx, definition)
	if err != nil {
		return err
	}
	definition.Label(r.session.Labels())
	if err := resource.Try(ctx, api, definition); err != nil {
		return err
	}
	body, err := definition.MarshalJSON()
	if err != nil {
		return err
	}
	_, err = r.session.Make(ctx, resource, types.NamespacedName{Name: definition.GetName()}, body)
	return err
}

// object is the manifest's, or else an empty one, under the tester's name. The payload goes in an annotation.
func (r *run) object(index int, meta metav1.ObjectMeta, payload string) (*manifest.Object, error) {
	object := &manifest.Object{}
	object.SetGroupVersionKind(r.subject.GroupVersion().WithKind(r.subject.Kind))
	if r.templates != nil {
		objects, err := r.templates.Render(manifest.Instance{Iteration: index, Namespace: meta.Namespace, RunID: r.session.ID})
		if err != nil {
			return nil, err
		}
		if len(objects) == 0 {
			return nil, fmt.Errorf("--manifest holds no object for iteration %d", index)
		}
		object = objects[len(objects)-1]
	}
	object.SetName(meta.Name)
	object.SetNamespace(meta.Namespace)
	object.Label(map[string]string{tester.RunLabel: r.session.ID})
	object.SetLabels(labels.Merge(object.GetLabels(), meta.Labels))
	annotations := labels.Merge(object.GetAnnotations(), meta.Annotations)
	if payload != "" {
		annotations[payloadKey] = payload
	}
	object.SetAnnotations(annotations)
	return object, nil
}

func (r *run) body(index int, meta metav1.ObjectMeta, payload string) ([]byte, error) {
	object, err := r.object(index, meta, payload)
	if err != nil {
		return nil, err
	}
	return object.MarshalJSON()
}
