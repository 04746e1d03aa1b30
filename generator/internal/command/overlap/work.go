package overlap

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/selection"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// The settings that are looked at by name.
const (
	keyOS      = "OS"
	keyMachine = "machine type"
	// With images pulled ahead, no test waits for one or fails on it. So the spec's job may do so where the old one does not.
	keyPrepull = "prepull-images"
)

// work is one suite on one machine. Only work of the same suite is compared.
type work struct {
	job      *Written
	branches branchFilter
	suite    string
	settings map[string]setting
	tests    selection.Tests
	// list is that of a job of the spec, if it has one. misfit says why it may be the wrong one.
	list   *selection.List
	misfit string
	// unknown says what could not be read. Such work neither covers nor is covered.
	unknown []string
	// These are set if the settings lack those of the machine, and if the tests could not be read.
	machineUnknown, testsUnknown bool
	// noted holds what may differ with only a warning.
	noted map[string]string
	// timeout is the suite's own, or 0.
	timeout time.Duration
}

// setting is something that must be the same in two jobs. They are compared by identity.
type setting struct {
	shown, identity string
	ofMachine       bool
}

func newWork(j *Written, suite string) *work {
	w := &work{job: j, branches: branchesOf(j.Body), suite: suite, settings: map[string]setting{}, noted: map[string]string{}}
	w.set("kind", strings.TrimSpace(string(j.Kind)+" "+j.Repo))
	return w
}

func (w *work) clone() *work {
	copied := *w
	copied.settings = maps.Clone(w.settings)
	copied.noted = maps.Clone(w.noted)
	copied.unknown = slices.Clone(w.unknown)
	return &copied
}

// set takes "" as not set.
func (w *work) set(key, value string) {
	delete(w.settings, key)
	if value != "" {
		w.settings[key] = setting{shown: value, identity: value}
	}
}

// add is set for a key that may be given several times.
func (w *work) add(key, value string) {
	w.set(key, strings.TrimSpace(w.settings[key].identity+" "+strconv.Quote(value)))
}

func (w *work) doubt(format string, args ...any) {
	w.unknown = lists.AppendNew(w.unknown, fmt.Sprintf(format, args...))
}

// readTests takes the filter of the container's one run of Ginkgo.
func (w *work) readTests(container selection.Container) {
	runs := selection.Read(container).Runs
	unknown := "it does not start exactly one suite"
	if len(runs) == 1 {
		var err error
		w.tests, err = selection.Parse(runs[0].Filter())
		unknown = runs[0].Unknown
		if err != nil {
			unknown = cmp.Or(unknown, err.Error())
		}
	}
	if unknown != "" {
		w.testsUnknown = true
		w.doubt("tests: %s", unknown)
	}
}

// differences lists the settings in which the spec's work is not the old job's.
func differences(old, candidate *work) []string {
	var differs []string
	for _, doubt := range candidate.unknown {
		differs = append(differs, "in the spec's job, "+doubt)
	}
	for _, key := range slices.Sorted(maps.Keys(union(old.settings, candidate.settings))) {
		was := old.settings[key]
		is := candidate.settings[key]
		switch {
		case was.identity == is.identity:
		case old.machineUnknown && is.ofMachine, candidate.machineUnknown && was.ofMachine:
		case key == keyMachine && isLarger(is.identity, was.identity):
		case key == keyPrepull && is.identity == "true":
		default:
			differs = append(differs, fmt.Sprintf("%s: %s, and in the spec %s", key, cmp.Or(was.shown, "none"), cmp.Or(is.shown, "none")))
		}
	}
	return differs
}

func union[V any](a, b map[string]V) map[string]V {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

// reader reads jobs as work.
type reader struct {
	tests selection.Reader
	repos map[string]string
	files map[string]fileContent
}

// readings gives the ways to read a job: as node e2e, if it is that, and as a pod. A job is covered if one reading is.
func (r *reader) readings(j *Written) [][]*work {
	containers := j.Body.Get("spec", "containers").List()
	if len(containers) != 1 {
		return [][]*work{{readPod(j, nil)}}
	}
	node := job.Container{Node: containers[0]}
	command := r.tests.Commands.Container(node)
	r.tests.PresetSets = j.presets.Set
	container := r.tests.Container(j.asJob(), node, &command)
	pod := []*work{readPod(j, &container)}
	if asNode := r.readNode(j, container); asNode != nil {
		return [][]*work{asNode, pod}
	}
	return [][]*work{pod}
}
