package objects

import (
	"context"
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/manifest"
)

// key names an object in the cluster.
type key struct {
	resource manifest.Resource
	types.NamespacedName
}

func (k key) String() string {
	if k.Namespace == "" {
		return k.resource.Kind + " " + k.Name
	}
	return k.resource.Kind + " " + k.NamespacedName.String()
}

// item is an object that is ready to be sent.
type item struct {
	key
	body []byte
	// where is its file and line.
	where string
	// follows is true of all but an iteration's first, which are sent only once the one before exists.
	follows bool
}

// located is an object with its resource.
type located struct {
	*manifest.Object
	resource manifest.Resource
}

func (o located) key() key {
	return key{o.resource, types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}}
}

// render gives an iteration's objects their names and their namespace.
func (l *Load) render(ctx context.Context, iteration int, namespace string) ([]located, error) {
	rendered, err := l.survey.Templates.Render(manifest.Instance{Iteration: iteration, Namespace: namespace, RunID: l.session.ID})
	if err != nil {
		return nil, err
	}
	var objects []located
	theirNamespaces := map[string]bool{}
	for n, object := range rendered {
		resource, err := l.catalog.Of(ctx, object)
		if err != nil {
			return nil, err
		}
		if object.GetName() == "" {
			// A name that the server chose could not be found again if the reply were lost.
			object.SetName(fmt.Sprintf("%s%d-%d", object.GetGenerateName(), iteration, n))
		}
		asked := object.GetNamespace()
		switch {
		case object.Kind() == "v1 Namespace":
			theirNamespaces[object.GetName()] = true
		case !resource.Namespaced:
			object.SetNamespace("")
		case asked != "" && asked != namespace && !theirNamespaces[asked]:
			l.session.Warnf("%s: the %s goes to the run's namespace, not to the one that it names; --namespace chooses one",
				object.Where(), object.GetKind())
			fallthrough
		case asked == "":
			object.SetNamespace(namespace)
		}
		objects = append(objects, located{object, resource})
	}
	return objects, nil
}

// NamesRepeat tells whether two iterations cannot share a namespace.
func (l *Load) NamesRepeat(ctx context.Context) (bool, error) {
	if l.survey.Iterations == 1 {
		return false, nil
	}
	const namespace = "one"
	seen := map[key]bool{}
	for iteration := range 2 {
		objects, err := l.render(ctx, iteration, namespace)
		if err != nil {
			return false, err
		}
		for _, object := range objects {
			if seen[object.key()] && object.GetNamespace() == namespace {
				return true, nil
			}
			seen[object.key()] = iteration == 0
		}
	}
	return false, nil
}

// Prepare has the server check the objects, and makes those that the iterations share. None of it is timed.
// shapePod changes a pod, or a template of pods.
func (l *Load) Prepare(ctx context.Context, namespaces []string, shapePod func(*unstructured.Unstructured)) error {
	p := planner{Load: l, namespaces: namespaces, shapePod: shapePod, planned: map[key]bool{}, shared: map[key]digest{}}
	if err := p.findShared(ctx); err != nil {
		return err
	}
	for iteration := range l.survey.Iterations {
		if err := p.plan(ctx, iteration); err != nil {
			return err
		}
	}
	return nil
}

type planner struct {
	*Load
	namespaces []string
	shapePod   func(*unstructured.Unstructured)
	planned    map[key]bool
	shared     map[key]digest
}

func (p *planner) objectsOf(ctx context.Context, iteration int) ([]located, error) {
	return p.render(ctx, iteration, p.namespaces[iteration%len(p.namespaces)])
}

// findShared notes the objects that come again, unchanged, and make no pods. Those are made once, before the load.
func (p *planner) findShared(ctx context.Context) error {
	// By then every namespace has had two iterations.
	enough := min(2*len(p.namespaces), p.survey.Iterations)
	seen := map[key]digest{}
	for iteration := range enough {
		objects, err := p.objectsOf(ctx, iteration)
		if err != nil {
			return err
		}
		for _, object := range objects {
			if content, again := seen[object.key()]; again && object.Pod() == nil {
				p.shared[object.key()] = content
			}
			// One iteration is measured as each of many would be.
			if _, defines := object.Defines(); defines && p.survey.Iterations == 1 && len(p.survey.Kinds) > 1 {
				p.shared[object.key()] = object.digest()
			}
		}
		for _, object := range objects {
			seen[object.key()] = object.digest()
		}
	}
	return nil
}

type digest [sha256.Size]byte

func (o located) digest() digest {
	// It was read from YAML, so it holds nothing that JSON cannot.
	content, _ := o.MarshalJSON()
	return sha256.Sum256(content)
}

func (p *planner) plan(ctx context.Context, iteration int) error {
	objects, err := p.objectsOf(ctx, iteration)
	if err != nil {
		return err
	}
	before := len(p.items)
	for _, object := range objects {
		shared, isShared := p.shared[object.key()]
		isShared = isShared && shared == object.digest()
		if p.planned[object.key()] && isShared {
			continue
		}
		if p.planned[object.key()] {
			return object.Refuse("metadata.name", fmt.Sprintf("iteration %d would make %s again", iteration, object.key()), renameHint)
		}
		p.planned[object.key()] = true
		next, err := p.itemOf(ctx, object, iteration)
		if err != nil {
			return err
		}
		if !isShared {
			next.follows = len(p.items) > before
			p.items = append(p.items, next)
		} else if err := p.makeShared(ctx, next); err != nil {
			return err
		}
	}
	if len(objects) > 0 && len(p.items) == before {
		return objects[0].Refuse("metadata.name", "every iteration would make the same objects", renameHint)
	}
	return nil
}

const renameHint = "put {{.Iteration}} in the name"

// itemOf marks the object as the run's, and all that it will make.
func (p *planner) itemOf(ctx context.Context, object located, iteration int) (*item, error) {
	object.Label(p.session.Labels())
	if pod := object.Pod(); pod != nil {
		p.shapePod(pod)
	}
	if iteration == 0 {
		if err := object.resource.Try(ctx, p.session.Client.Core, object.Object); err != nil {
			return nil, err
		}
		p.followEarly(object.resource)
	}
	body, err := object.MarshalJSON()
	return &item{key: object.key(), body: body, where: object.Where()}, err
}
