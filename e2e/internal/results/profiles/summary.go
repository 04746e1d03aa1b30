// Package profiles finds the functions that grew between two sets of pprof profiles.
package profiles

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// mostBytes is the limit on an unpacked profile. An API server's is about a megabyte.
const mostBytes = 64 << 20

// A Summary is what Grew and Flame need of one profile.
type Summary struct {
	// Unit is "s" for CPU time and "MiB" for the heap in use.
	Unit string
	// grain is what one sample stands for, in that unit.
	grain  float64
	stacks []stack
}

// A stack lists functions, the outermost first. stacksOf sets its side and its run.
type stack struct {
	functions []string
	side, run int
	value     float64
}

// Summarize reads a CPU or heap profile, as Go's servers give it.
func Summarize(content io.Reader) (*Summary, error) {
	parsed, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("not a readable profile: %w", err)
	}
	// Go puts CPU time, or the bytes in use, last.
	column := len(parsed.SampleType) - 1
	summary := &Summary{Unit: "s"}
	scale := 1e-9
	if column >= 0 && parsed.SampleType[column].Unit == "bytes" {
		summary.Unit = "MiB"
		scale = 1.0 / (1 << 20)
	}
	summary.grain = float64(parsed.Period) * scale

	stackIndex := map[string]int{}
	for _, sample := range parsed.Sample {
		names := blamable(callChain(sample))
		if len(names) == 0 || sample.Value[column] <= 0 {
			continue
		}
		key := strings.Join(names, "\n")
		if _, known := stackIndex[key]; !known {
			stackIndex[key] = len(summary.stacks)
			summary.stacks = append(summary.stacks, stack{functions: names})
		}
		summary.stacks[stackIndex[key]].value += float64(sample.Value[column]) * scale
	}
	return summary, nil
}

// parse unpacks the profile itself, because the library sets no limit on that.
func parse(content io.Reader) (*profile.Profile, error) {
	data, err := readAtMost(content)
	if err != nil {
		return nil, err
	}
	if unpacking, notPacked := gzip.NewReader(bytes.NewReader(data)); notPacked == nil {
		data, err = readAtMost(unpacking)
	}
	if err != nil {
		return nil, err
	}
	parsed, err := profile.ParseUncompressed(data)
	if err != nil {
		return nil, err
	}
	return parsed, parsed.CheckValid()
}

func readAtMost(content io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, mostBytes+1))
	if len(data) > mostBytes {
		return nil, fmt.Errorf("larger than the limit of %d MB", mostBytes>>20)
	}
	return data, err
}

// callChain lists a sample's functions once each, the outermost first.
func callChain(sample *profile.Sample) []string {
	var names []string
	seen := map[string]bool{}
	for _, location := range slices.Backward(sample.Location) {
		for _, line := range slices.Backward(location.Line) {
			if line.Function != nil && !seen[line.Function.Name] {
				seen[line.Function.Name] = true
				names = append(names, line.Function.Name)
			}
		}
	}
	return names
}

// ownCode matches a function outside Go's standard library, whose import paths have no dot before the first slash.
var ownCode = regexp.MustCompile(`^([^/(]+\.[^/(]+/|main\.)`)

// blamable leaves out the standard library, since "runtime.selectgo" tells nobody what to change.
// A stack with nothing else, such as the garbage collector's, goes by its outermost function.
func blamable(chain []string) []string {
	own := slices.DeleteFunc(slices.Clone(chain), func(name string) bool { return !ownCode.MatchString(name) })
	if len(own) == 0 {
		return chain[:min(1, len(chain))]
	}
	return own
}
