// Package frozen holds a release branch's jobs to what the lock remembers of them.
package frozen

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/expand/cell"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/lock"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// Branch is a release's jobs, less what may change on a frozen one: pins, schedules and prowgrid's own annotations.
type Branch struct {
	Release string
	jobs    []*snapshot
	presets map[string]*usedPreset
}

// snapshot is one job.
type snapshot struct {
	*job.Job
	id   lock.JobID
	hash string
}

// Branches sorts the jobs of some slots by release. It makes each job again with its pins' names for their images,
// so that a new image changes nothing, whatever a template does with it.
func Branches(slots []cell.Slot, made []*job.Job, pins pin.Set, presets []Preset, shapes job.Shapes) map[string]*Branch {
	jobs := bySlot(made)
	masked := bySlot(job.Builder{Pins: withoutImages(pins), Shapes: shapes}.Build(slots, &diag.List{}))
	branches := map[string]*Branch{}
	for _, slot := range slots {
		release := slot.Release()
		if branches[release] == nil {
			branches[release] = &Branch{Release: release}
		}
		if j := jobs[slotKey(slot)]; j != nil {
			// A template that does sums with a pin fails on its name. Such a job counts as it was made.
			s := snapshotOf(j, cmp.Or(masked[slotKey(slot)], j))
			branches[release].jobs = append(branches[release].jobs, s)
		}
	}
	for _, branch := range branches {
		branch.sortJobs()
		branch.findPresets(presets)
	}
	return branches
}

func bySlot(jobs []*job.Job) map[string]*job.Job {
	found := make(map[string]*job.Job, len(jobs))
	for _, j := range jobs {
		found[slotKey(j.Slot)] = j
	}
	return found
}

func slotKey(slot cell.Slot) string { return string(slot.Kind()) + " " + slot.String() }

func withoutImages(pins pin.Set) pin.Set {
	masked := pin.Set{}
	for name, release := range pins {
		copied := *release
		copied.Pins = map[string]*pin.Pin{}
		for _, p := range release.Pins {
			named := *p
			named.Image.Value = "PIN(" + p.Name + ")"
			copied.Pins[p.Name] = &named
		}
		masked[name] = &copied
	}
	return masked
}

// sortJobs also numbers jobs that share a name, as presubmits for two sets of branches may.
func (b *Branch) sortJobs() {
	slices.SortFunc(b.jobs, func(x, y *snapshot) int {
		return cmp.Or(cmp.Compare(x.id.Kind, y.id.Kind), cmp.Compare(x.id.Name, y.id.Name), cmp.Compare(x.hash, y.hash))
	})
	seen := map[lock.JobID]int{}
	for _, s := range b.jobs {
		seen[s.id]++
		if count := seen[s.id]; count > 1 {
			s.id.Name += "#" + strconv.Itoa(count)
		}
	}
}

func snapshotOf(made, masked *job.Job) *snapshot {
	// The name is the masked one too, since it may hold a pin.
	id := IDOf(masked.Kind(), masked.Repo.String(), masked.Name)
	return &snapshot{Job: made, id: id, hash: hashOf(appendCanonical(nil, withoutExempt(masked.Body)))}
}

// IDOf is how the lock names a job. repo is "" for a periodic.
func IDOf(kind spec.Kind, repo, name string) lock.JobID {
	if repo != "" {
		name = repo + ":" + name
	}
	return lock.JobID{Kind: kind, Name: lock.Word(name)}
}

func withoutExempt(body *tree.Node) *tree.Node {
	own := func(entry tree.Entry) bool { return job.IsOwnAnnotation(entry.Key) }
	annotations := slices.DeleteFunc(slices.Clone(body.Get("annotations").Map()), own)
	body = body.Without("cron").Without("interval").Without("minimum_interval").Without("annotations")
	if len(annotations) == 0 {
		return body
	}
	return body.With("annotations", tree.NewMap(annotations[0].Pos, annotations...))
}

// appendCanonical gives the same bytes for equal values, whatever their key order and quoting. Locks hold its hashes: it must not change.
func appendCanonical(out []byte, n *tree.Node) []byte {
	out = append(out, '(', '0'+byte(n.Kind))
	out = appendText(out, n.Text)
	if len(n.Entries) > 0 {
		byKey := func(a, b tree.Entry) int { return strings.Compare(a.Key, b.Key) }
		for _, entry := range slices.SortedFunc(slices.Values(n.Entries), byKey) {
			out = appendCanonical(appendText(out, entry.Key), entry.Value)
		}
	}
	for _, item := range n.Items {
		out = appendCanonical(out, item)
	}
	return append(out, ')')
}

func appendText(out []byte, text string) []byte {
	out = strconv.AppendInt(out, int64(len(text)), 10)
	return append(append(out, ':'), text...)
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:6])
}

// Record is what the lock keeps of the branch.
func (b *Branch) Record() *lock.Frozen {
	record := lock.NewFrozen()
	for _, s := range b.jobs {
		record.Jobs[s.id] = lock.FrozenJob{Hash: s.hash, Grid: s.Grid.Name, Axes: s.Axes()}
	}
	for key, used := range b.presets {
		record.Presets[key] = used.hash()
	}
	return record
}
