package profiles

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/prowgrid/prowgrid/e2e/internal/results/profiles/profiletest"
)

func summary(t *testing.T, samples map[string]int64) []*Summary {
	t.Helper()
	s, err := Summarize(bytes.NewReader(profiletest.CPU(t, samples)))
	if err != nil {
		t.Fatal(err)
	}
	return []*Summary{s}
}

func TestGrewNamesTheInnermostOwnFunctionOnce(t *testing.T) {
	const (
		dispatch = "net/http.serve k8s.io/a.handle k8s.io/a.dispatch runtime.selectgo"
		encode   = "net/http.serve k8s.io/a.handle k8s.io/a.encode"
		collect  = "runtime.gcBgMarkWorker runtime.scanobject"
	)
	a := summary(t, map[string]int64{dispatch: 6, encode: 100, collect: 10, "k8s.io/b.shrinks": 90})
	b := summary(t, map[string]int64{dispatch: 139, encode: 112, collect: 60, "k8s.io/b.shrinks": 10})
	want := []Growth{{"k8s.io/a.dispatch", 0.06, 1.39}, {"runtime.gcBgMarkWorker", 0.1, 0.6}}
	if diff := cmp.Diff(want, Grew(a, b), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestAFunctionThatVariesBetweenRunsIsNoCause(t *testing.T) {
	side := func(counts ...int64) (runs []*Summary) {
		for _, count := range counts {
			runs = append(runs, summary(t, map[string]int64{"k8s.io/a.f": count})...)
		}
		return runs
	}
	if grown := Grew(side(100, 900, 200), side(1000, 150, 800)); grown != nil {
		t.Errorf("got %v", grown)
	}
}

func TestOtherContentIsRefused(t *testing.T) {
	if _, err := Summarize(strings.NewReader("404 page not found")); err == nil {
		t.Error("no error")
	}
}

func TestAFlameKeepsItsCostliestFramesAndEveryTotal(t *testing.T) {
	a := slices.Concat(summary(t, map[string]int64{"main.run main.old": 100}), summary(t, map[string]int64{"main.run main.old": 300}))
	b := summary(t, map[string]int64{"main.run main.new": 400, "main.run main.small": 100})
	want := []Frame{{0, "", 2, 5}, {1, "main.run", 2, 5}, {2, "main.new", 0, 4}, {2, "main.old", 2, 0}}
	if got := Flame(a, b, 4); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
