package selection

import (
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/lists"
)

type outcome int

const (
	found outcome = iota
	impossible
	gaveUp
)

// These bound a search, whose worst case doubles with each fact.
const (
	mostFacts = 1000
	mostSteps = 20_000_000
)

type truth int8

const (
	open truth = iota
	yes
	no
)

// search looks for a test that meets a condition, by trying each fact both ways.
type search struct {
	facts  []*fact
	byKey  map[string]*fact
	values map[*fact]truth
	steps  int
}

// findTest gives the facts that are true of a test that meets the condition.
func findTest(wanted condition) ([]*fact, outcome) {
	s := &search{byKey: map[string]*fact{}, values: map[*fact]truth{}}
	s.collect(wanted)
	if len(s.facts) > mostFacts {
		return nil, gaveUp
	}
	wanted = s.resolve(wanted)
	result := s.solve(allOf(wanted, s.laws()))
	return slices.DeleteFunc(s.facts, func(f *fact) bool { return s.values[f] != yes }), result
}

func (s *search) add(f *fact) *fact {
	if s.byKey[f.key] == nil {
		s.byKey[f.key] = f
		s.facts = append(s.facts, f)
	}
	return s.byKey[f.key]
}

func (s *search) collect(c condition) {
	if c.op == opFact {
		s.add(c.fact)
		for _, text := range c.fact.inOrder {
			s.add(textFact(text))
		}
	}
	for _, part := range c.parts {
		s.collect(part)
	}
}

// resolve makes facts with one key the same, and spells out "only these labels" now that all labels in question are known.
func (s *search) resolve(c condition) condition {
	switch c.op {
	case opFact:
		return has(s.byKey[c.fact.key])
	case opOnly:
		others := []condition{has(s.add(&fact{key: "other " + c.key, shown: "another " + c.key + " label"}))}
		for _, f := range s.facts {
			if strings.HasPrefix(f.label, c.key+":") && !slices.Contains(c.labels, f.label) {
				others = append(others, has(f))
			}
		}
		return not(anyOf(others...))
	}
	parts := lists.Map(c.parts, s.resolve)
	return condition{op: c.op, parts: parts}
}

// laws holds for every test.
func (s *search) laws() condition {
	var laws []condition
	for _, f := range s.facts {
		for _, other := range s.facts {
			if f != other && f.implies(other) {
				laws = append(laws, anyOf(not(has(f)), has(other)))
			}
			// A name that holds two tags holds them in one order or the other.
			if f != other && f.inOrder != nil && slices.Equal(other.inOrder, []string{f.inOrder[1], f.inOrder[0]}) {
				first := s.add(textFact(f.inOrder[0]))
				second := s.add(textFact(f.inOrder[1]))
				if first != second {
					laws = append(laws, anyOf(not(has(first)), not(has(second)), has(f), has(other)))
				}
			}
		}
	}
	return allOf(laws...)
}

func (s *search) solve(c condition) outcome {
	value, next := s.evaluate(c)
	switch {
	case value == yes:
		return found
	case value == no:
		return impossible
	case s.steps > mostSteps:
		return gaveUp
	}
	// Trying "no" first keeps the example short.
	for _, guess := range []truth{no, yes} {
		s.values[next] = guess
		if result := s.solve(c); result != impossible {
			return result
		}
	}
	delete(s.values, next)
	return impossible
}

// evaluate gives a condition's value so far and, if that is open, a fact that it waits for.
func (s *search) evaluate(c condition) (truth, *fact) {
	s.steps++
	switch c.op {
	case opFact:
		return s.values[c.fact], c.fact
	case opNot:
		value, next := s.evaluate(c.parts[0])
		return opposite(value), next
	}
	decisive := no
	if c.op == opAny {
		decisive = yes
	}
	var waiting *fact
	for _, part := range c.parts {
		value, next := s.evaluate(part)
		if value == decisive {
			return decisive, nil
		}
		if value == open && waiting == nil {
			waiting = next
		}
	}
	if waiting != nil {
		return open, waiting
	}
	return opposite(decisive), nil
}

func opposite(value truth) truth { return [...]truth{open: open, yes: no, no: yes}[value] }
