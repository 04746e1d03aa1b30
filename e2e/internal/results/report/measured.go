package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

// These bound one run's share of a page, however many pods or nodes it had.
const (
	maxSlowestPods  = 5
	maxTimelinePods = 200
	maxComponents   = 5
	maxReadings     = 120
	// binsPerDecade is as in the testers' own histograms.
	binsPerDecade = 20
)

// measuredView is what a tester measured in one run.
type measuredView struct {
	// Figures is empty in a job's run, whose figures are stored with the job's.
	Figures       []runFigure    `json:"figures,omitempty"`
	Pods          *podsView      `json:"pods,omitempty"`
	Distributions []distribution `json:"distributions,omitempty"`
	Usage         []usageView    `json:"usage,omitempty"`
}

type runFigure struct {
	Title    string   `json:"title"`
	Unit     string   `json:"unit,omitempty"`
	Value    *float64 `json:"value,omitempty"`
	Absent   string   `json:"absent,omitempty"`
	Limit    *float64 `json:"limit,omitempty"`
	Headline bool     `json:"headline,omitempty"`
	Breached bool     `json:"breached,omitempty"`
}

type podsView struct {
	Count     int       `json:"count"`
	Unstarted int       `json:"unstarted"`
	Slowest   []podView `json:"slowest"`
	// Timeline is in the order of their creates. Of many pods it has an even sample, with the slowest.
	Timeline []podView `json:"timeline"`
	// Phases are the means over all the pods.
	Phases []phaseView `json:"phases"`
}

// podView has its times in milliseconds. Startup is nil for a pod that never started, and a phase is if it was not seen.
type podView struct {
	Name    string     `json:"name"`
	Created float64    `json:"created"`
	Startup *float64   `json:"startup"`
	Phases  []*float64 `json:"phases,omitempty"`
	Problem string     `json:"problem,omitempty"`
}

type phaseView struct {
	Name string   `json:"name"`
	Ms   *float64 `json:"ms"`
}

var phaseNames = []string{"scheduling", "starting on its node", "getting ready"}

// A distribution's bin is from, to and count.
type distribution struct {
	Title string       `json:"title"`
	Unit  string       `json:"unit"`
	Count int64        `json:"count"`
	Bins  [][3]float64 `json:"bins"`
}

type usageView struct {
	Name    string     `json:"name"`
	Seconds []float64  `json:"seconds"`
	Cores   []*float64 `json:"cores"`
	Memory  []float64  `json:"memory"`
}

func newMeasuredView(pods []result.Pod, histograms []result.Histogram, usage []result.Usage) measuredView {
	return measuredView{Pods: newPodsView(pods), Distributions: distributions(pods, histograms), Usage: usageViews(usage)}
}

func wholeMs(ms *float64) *float64 {
	if ms == nil {
		return nil
	}
	return new(math.Round(max(0, *ms)))
}

// phasesOf gives a pod's time in each of phaseNames.
func phasesOf(pod result.Pod) []*float64 {
	marks := []*float64{new(0.0), pod.ScheduledMs, pod.StartedMs, pod.ReadyMs}
	phases := make([]*float64, len(phaseNames))
	for i := range phases {
		if marks[i] != nil && marks[i+1] != nil {
			phases[i] = wholeMs(new(*marks[i+1] - *marks[i]))
		}
	}
	return phases
}

func newPodsView(pods []result.Pod) *podsView {
	if len(pods) == 0 {
		return nil
	}
	startup := func(pod result.Pod) float64 { return *cmp.Or(pod.StartedMs, new(math.Inf(1))) }
	slowestFirst := slices.SortedStableFunc(slices.Values(pods), func(a, b result.Pod) int { return cmp.Compare(startup(b), startup(a)) })
	view := &podsView{Count: len(pods), Phases: meanPhases(pods)}
	stride := (len(pods) + maxTimelinePods - 1) / maxTimelinePods
	for i, pod := range slowestFirst {
		if pod.StartedMs == nil {
			view.Unstarted++
		}
		shown := podView{Name: clip(pod.Name), Created: *wholeMs(&pod.SentMs), Startup: wholeMs(pod.StartedMs)}
		if i%stride == 0 {
			view.Timeline = append(view.Timeline, shown)
		}
		if i < maxSlowestPods {
			shown.Phases = phasesOf(pod)
			shown.Problem = clip(pod.Problem)
			view.Slowest = append(view.Slowest, shown)
		}
	}
	slices.SortStableFunc(view.Timeline, func(a, b podView) int { return cmp.Compare(a.Created, b.Created) })
	return view
}

func meanPhases(pods []result.Pod) []phaseView {
	times := make([][]float64, len(phaseNames))
	for _, pod := range pods {
		for i, ms := range phasesOf(pod) {
			if ms != nil {
				times[i] = append(times[i], *ms)
			}
		}
	}
	var phases []phaseView
	for i, name := range phaseNames {
		phase := phaseView{Name: name}
		if len(times[i]) > 0 {
			phase.Ms = wholeMs(new(stats.Mean(times[i])))
		}
		phases = append(phases, phase)
	}
	return phases
}

// distributions takes the pods and histograms of one run, or of several. Histograms of one name are added up.
func distributions(pods []result.Pod, histograms []result.Histogram) []distribution {
	type bounds struct{ from, to float64 }
	var found []distribution
	counts := map[string]map[bounds]int64{}
	for _, histogram := range append([]result.Histogram{startupHistogram(pods)}, histograms...) {
		title, _ := inWords(result.Figure{Name: histogram.Name})
		for _, bucket := range histogram.Buckets {
			if bucket.Count <= 0 || bucket.From < 0 || bucket.To <= bucket.From {
				continue
			}
			if counts[title] == nil {
				counts[title] = map[bounds]int64{}
				found = append(found, distribution{Title: title, Unit: histogram.Unit})
			}
			counts[title][bounds{rounded(bucket.From), rounded(bucket.To)}] += bucket.Count
		}
	}
	for i, d := range found {
		inOrder := slices.SortedFunc(maps.Keys(counts[d.Title]), func(a, b bounds) int { return cmp.Compare(a.from, b.from) })
		for _, bin := range inOrder {
			found[i].Bins = append(found[i].Bins, [3]float64{bin.from, bin.to, float64(counts[d.Title][bin])})
			found[i].Count += counts[d.Title][bin]
		}
	}
	return found
}

func startupHistogram(pods []result.Pod) result.Histogram {
	histogram := result.Histogram{Name: "startup", Unit: "ms"}
	edge := func(bin float64) float64 { return math.Pow(10, bin/binsPerDecade) }
	for _, pod := range pods {
		if pod.StartedMs != nil {
			bin := math.Floor(binsPerDecade * math.Log10(min(max(1, *pod.StartedMs), math.MaxInt64)))
			histogram.Buckets = append(histogram.Buckets, result.Bucket{From: edge(bin), To: edge(bin + 1), Count: 1})
		}
	}
	return histogram
}

// usageViews keeps the first node's components. The figures cover every node.
func usageViews(usage []result.Usage) []usageView {
	var views []usageView
	seen := map[string]bool{}
	for _, component := range usage {
		if seen[component.Component] || len(component.Samples) < 2 || len(views) == maxComponents {
			continue
		}
		seen[component.Component] = true
		view := usageView{Name: componentWords(component.Component)}
		isTwin := func(other result.Usage) bool {
			return other.Component == component.Component && other.Node != component.Node
		}
		if slices.ContainsFunc(usage, isTwin) {
			view.Name += " of " + component.Node
		}
		stride := (len(component.Samples) + maxReadings - 1) / maxReadings
		view.add(component.Samples[:1])
		for samples := range slices.Chunk(component.Samples[1:], stride) {
			view.add(samples)
		}
		views = append(views, view)
	}
	return views
}

// add makes one reading of some samples: their mean CPU, and the most memory.
func (v *usageView) add(samples []result.UsageSample) {
	var cores []float64
	var memory float64
	for _, sample := range samples {
		memory = max(memory, sample.MemoryMiB)
		if sample.CPUCores != nil {
			cores = append(cores, *sample.CPUCores)
		}
	}
	var mean *float64
	if len(cores) > 0 {
		mean = new(rounded(stats.Mean(cores)))
	}
	v.Seconds = append(v.Seconds, samples[len(samples)-1].Seconds)
	v.Cores = append(v.Cores, mean)
	v.Memory = append(v.Memory, rounded(memory))
}
