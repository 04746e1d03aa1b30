package tester

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/retry"
)

const eventTimeout = 5 * time.Second

// Warning is the last that was published about an object.
type Warning struct {
	Reason, Message string
	// Times is how often the object has had warnings of that reason.
	Times int32
}

func (w Warning) String() string {
	return strings.TrimSuffix(w.Reason+": "+strings.TrimSpace(w.Message), ": ")
}

// LastWarning reads an object's events. They are a hint only, so a failure to read them is passed over.
func (c *Client) LastWarning(ctx context.Context, kind string, object types.NamespacedName) (Warning, bool) {
	ctx, cancel := context.WithTimeout(retry.Within(ctx, 0), eventTimeout)
	defer cancel()
	// client-go would log a reply that was cut short.
	ctx = klog.NewContext(ctx, klog.Logger{})
	about := fields.Set{"type": corev1.EventTypeWarning, "involvedObject.kind": kind, "involvedObject.name": object.Name}
	var events corev1.EventList
	_ = c.Core.Get().Namespace(object.Namespace).Resource("events").Param("fieldSelector", about.AsSelector().String()).Do(ctx).Into(&events)
	if len(events.Items) == 0 {
		return Warning{}, false
	}
	last := events.Items[len(events.Items)-1]
	found := Warning{Reason: last.Reason, Message: last.Message}
	for _, event := range events.Items {
		if event.Reason == last.Reason {
			found.Times += max(event.Count, 1)
		}
	}
	return found, true
}
