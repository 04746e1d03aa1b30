package density

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/tester"
)

// podFeed feeds the tracker.
func (r *run) podFeed() tester.Feed {
	return tester.Feed{
		Resource: "pods",
		Aim:      r.aimAtPods,
		List: func(reply rest.Result) (string, error) {
			var list corev1.PodList
			if err := reply.Into(&list); err != nil {
				return "", err
			}
			r.tracker.relisted(list.Items, time.Now())
			return list.ResourceVersion, nil
		},
		See: func(event watch.Event, now time.Time) {
			pod, ok := event.Object.(*corev1.Pod)
			switch {
			case !ok:
			case event.Type == watch.Deleted:
				r.tracker.deleted(pod, now)
			default:
				r.tracker.observe(pod, now)
			}
		},
	}
}

func (r *run) aimAtPods(request *rest.Request) *rest.Request {
	request = request.Namespace(r.Session.GivenNamespace()).Resource("pods")
	// An operator's pods do not carry the run's label.
	if r.traits.Objects != nil && r.traits.Objects.HasCustomKinds() {
		return request
	}
	return request.Param("labelSelector", r.Session.Selector())
}
