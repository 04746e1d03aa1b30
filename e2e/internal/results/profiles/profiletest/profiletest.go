// Package profiletest makes up profiles for tests.
package profiletest

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
)

// CPU is a profile with so many samples of 10 ms in each stack, which is written as "outer inner".
func CPU(t *testing.T, samples map[string]int64) []byte {
	t.Helper()
	cpu := &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}
	p := &profile.Profile{SampleType: []*profile.ValueType{cpu}, PeriodType: cpu, Period: int64(10 * time.Millisecond)}
	for stack, count := range samples {
		sample := &profile.Sample{Value: []int64{count * p.Period}}
		for _, name := range slices.Backward(strings.Fields(stack)) {
			function := &profile.Function{ID: uint64(len(p.Function) + 1), Name: name}
			location := &profile.Location{ID: function.ID, Line: []profile.Line{{Function: function}}}
			p.Function = append(p.Function, function)
			p.Location = append(p.Location, location)
			sample.Location = append(sample.Location, location)
		}
		p.Sample = append(p.Sample, sample)
	}
	var content bytes.Buffer
	if err := p.Write(&content); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}
