package workload

import "testing"

func TestPacking(t *testing.T) {
	t.Parallel()
	nodes := []Node{{Name: "a", Room: 8}, {Name: "b", Room: 8}, {Name: "c", Room: 2}, {Name: "d", Room: 2}}
	for name, c := range map[string]struct {
		landed          map[string]int
		fewest, allowed int
	}{
		"packed":              {map[string]int{"a": 8, "b": 1}, 2, 2},
		"spread":              {map[string]int{"a": 3, "b": 3, "c": 1}, 1, 1},
		"busiest nodes first": {map[string]int{"c": 2, "d": 2, "a": 1}, 1, 3},
		"two part filled":     {map[string]int{"c": 2, "a": 1, "b": 1}, 1, 2},
	} {
		if p := pack(nodes, c.landed); p.fewest != c.fewest || p.allowed() != c.allowed {
			t.Errorf("%s: %d would do and %d are allowed, want %d and %d", name, p.fewest, p.allowed(), c.fewest, c.allowed)
		}
	}
}
