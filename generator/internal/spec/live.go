package spec

import (
	"slices"

	"github.com/prowgrid/prowgrid/internal/document/shape"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// AllReleases is the word under a layer's releases for every value of the release axis.
const AllReleases = "all"

// resolveReleases reads a layer's releases as a selector, so that it is checked, cut and retired as one.
func (l *loader) resolveReleases(layer *Layer, words vocabulary) {
	written := layer.RunsOn.Node
	if written == nil || written.Kind == tree.Null || written.Text == AllReleases {
		return
	}
	var names shape.OneOrMore[Text]
	names.Decode(written)
	term := Term{Key: Text{Value: ReleaseAxis, Pos: written.Pos}, Written: names}
	layer.OnReleases = Selector{Pos: written.Pos, Terms: []Term{term}}
	if !layer.OnReleases.bind(words, l.problems) {
		layer.Broken = true
	}
}

// ReleasesNamed lists the values of the shared release axis that a layer's releases stands for.
func (g *Grid) ReleasesNamed(written *tree.Node) []*Value {
	var term Term
	(*shape.OneOrMore[Text])(&term.Written).Decode(written)
	named := term.releasesAmong(g.Releases)
	return slices.DeleteFunc(slices.Clone(g.SharedReleases), func(release *Value) bool {
		return written.Text != AllReleases && !named[release.Name.Value]
	})
}
