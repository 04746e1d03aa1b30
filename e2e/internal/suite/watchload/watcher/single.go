package watcher

import (
	"fmt"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
)

// NameLabel repeats an object's name, so that a label selector can pick exactly what a field selector does.
// As a selector by itself it picks all the objects that the writer changes.
const NameLabel = "prowgrid/object"

// opening bounds how many watches or informers are being opened at once, to stay clear of the server's flow control.
const opening = 16

// Share picks some of a run's watchers. Watcher n follows object n modulo the number of objects.
type Share struct {
	First       int  `json:"first"`
	Count       int  `json:"count"`
	Connections int  `json:"connections"`
	ByLabel     bool `json:"byLabel"`
}

// Part returns one of n nearly equal parts of the share.
func (s Share) Part(index, n int) Share {
	cut := func(total, index int) int { return total * index / n }
	return Share{
		First:       s.First + cut(s.Count, index),
		Count:       cut(s.Count, index+1) - cut(s.Count, index),
		Connections: max(1, cut(s.Connections, index+1)-cut(s.Connections, index)),
		ByLabel:     s.ByLabel,
	}
}

// WatchOneEach adds watchers of one object each, and returns once every watch is open.
func (g *Group) WatchOneEach(share Share) error {
	var opens errgroup.Group
	opens.SetLimit(opening)
	connections := min(share.Connections, share.Count)
	for connection := range connections {
		part := share.Part(connection, connections)
		opens.Go(func() error {
			client, err := g.pool.Client()
			if err != nil {
				return err
			}
			// One at a time: watches opened together would each dial a connection.
			for n := part.First; n < part.First+part.Count; n++ {
				object := n % g.target.Objects
				selectors := selectorsFor(g.target.ObjectName(object), share.ByLabel)
				f := g.newFollower(client.RESTClient(), ledger.ForObject(object, g.target.Objects), selectors)
				if err := f.start(g.ctx); err != nil {
					return fmt.Errorf("opening watch %d: %w", n, err)
				}
			}
			return nil
		})
	}
	return opens.Wait()
}

func selectorsFor(name string, byLabel bool) metav1.ListOptions {
	if byLabel {
		return metav1.ListOptions{LabelSelector: NameLabel + "=" + name}
	}
	return metav1.ListOptions{FieldSelector: "metadata.name=" + name}
}
