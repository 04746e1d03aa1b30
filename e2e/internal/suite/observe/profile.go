package observe

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pprof "github.com/google/pprof/profile"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// stretch is the length of each CPU profile of a load whose own length is not known: a server must be told one in advance.
const stretch = 5 * time.Second

// Components is the value of --profile.
type Components []string

// Set implements pflag.Value. An empty value takes back the earlier ones.
func (c *Components) Set(list string) error {
	if list == "" {
		*c = nil
		return nil
	}
	for name := range strings.SplitSeq(list, ",") {
		if err := checkComponent(name); err != nil {
			return err
		}
		if !c.has(name) {
			*c = append(*c, name)
		}
	}
	return nil
}

func checkComponent(name string) error {
	if !slices.Contains([]string{APIServer, Kubelet, Scheduler}, name) {
		return fmt.Errorf("%q is not %s, %s or %s", name, APIServer, Kubelet, Scheduler)
	}
	return nil
}

func (c *Components) String() string { return strings.Join(*c, ",") }

// Type implements pflag.Value.
func (c *Components) Type() string { return "strings" }

func (c *Components) has(name string) bool { return slices.Contains(*c, name) }

// profile keeps a CPU profile of the load, and one of the heap at its end.
func (o *Observer) profile(ctx context.Context, s server, length time.Duration, loadEnded <-chan struct{}) {
	cpu, err := cpuProfile(ctx, s, length, loadEnded)
	o.keep(s, result.CPUProfile, cpu, err)
	<-loadEnded
	heap, err := fetchProfile(ctx, s, "heap?gc=1", 0)
	o.keep(s, result.HeapProfile, heap, err)
}

func cpuProfile(ctx context.Context, s server, length time.Duration, loadEnded <-chan struct{}) (*pprof.Profile, error) {
	fetch := func(length time.Duration) (*pprof.Profile, error) {
		return fetchProfile(ctx, s, fmt.Sprintf("profile?seconds=%.0f", math.Ceil(length.Seconds())), length)
	}
	if length > 0 {
		return fetch(length)
	}
	var stretches []*pprof.Profile
	for {
		next, err := fetch(stretch)
		if err != nil {
			return nil, err
		}
		stretches = append(stretches, next)
		select {
		case <-loadEnded:
			return pprof.Merge(stretches)
		default:
		}
	}
}

func fetchProfile(ctx context.Context, s server, query string, length time.Duration) (*pprof.Profile, error) {
	var profile *pprof.Profile
	err := s.read(ctx, "/debug/pprof/"+query, length+readTimeout, func(body io.Reader) (err error) {
		profile, err = pprof.Parse(body)
		return err
	})
	return profile, err
}

// keep writes a profile beside the result, or records why there is none.
func (o *Observer) keep(s server, kind string, profile *pprof.Profile, err error) {
	entry := result.Profile{Component: s.name, Kind: kind}
	name := fmt.Sprintf("profile_%s_%s.pprof", s.name, kind)
	var content bytes.Buffer
	if err == nil {
		err = profile.Write(&content)
	}
	if err == nil {
		err = result.WriteFile(filepath.Join(o.artifacts, name), content.Bytes())
	}
	if err == nil {
		entry.File = name
	} else {
		entry.Absent = err.Error()
		o.session.Warnf("no %s profile of the %s: %v", kind, s.name, err)
	}
	o.session.Record(func(r *result.Result) { r.Profiles = append(r.Profiles, entry) })
}
