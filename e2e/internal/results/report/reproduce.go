package report

import (
	"cmp"
	"encoding/csv"
	"maps"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/results/artifacts"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
	"github.com/prowgrid/prowgrid/internal/plaintext"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const (
	buildFlag = "kubernetes-version"
	maxSweeps = 3
	maxBuilds = 32
)

// A command is a line for a shell, with a label that says what it is for.
type command struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// A knob is a flag of the deployer or of the tester.
type knob struct {
	ofDeployer bool
	name       string
}

var buildKnob = knob{ofDeployer: true, name: buildFlag}

// A setting is what one run gave a knob. It has no values if the flag was not given, and its default is not known.
type setting struct {
	values  []string
	inexact bool
}

// A trial is the two sides of a regression, as ab and sweep can run them.
type trial struct {
	job       string
	bad       *artifacts.ProwRun
	a, b      map[knob]setting
	differing []knob
	// whole says that the command holds the run's own call of kubetest2, in place of the job's name.
	whole bool
}

// commandsFor gives none for a failure, for a change that no flag can repeat, or where a value is secret or unknown.
func (r *Report) commandsFor(t changePoint) []command {
	if len(t.before) == 0 || (t.bad.Tester != "" && !contract.IsSuite(t.bad.Tester)) {
		return nil
	}
	planned := slices.ContainsFunc(r.in.Planned, func(job Planned) bool { return job.Name == t.job.Name })
	tr, ok := newTrial(t, planned)
	if !ok {
		return nil
	}
	commands := []command{{Label: "To reproduce it" + tr.where() + ":", Text: tr.ab()}}
	for _, k := range tr.differing {
		values := slices.Concat(tr.a[k].values, tr.b[k].values)
		switch {
		case len(commands) > maxSweeps || len(tr.a[k].values) != 1 || len(tr.b[k].values) != 1:
		case k == buildKnob:
			builds := r.buildsFrom(values[0], values[1])
			commands = append(commands, command{Label: "To find the first bad build:", Text: tr.sweep(k, builds)})
		case len(tr.differing) > 1:
			commands = append(commands, command{Label: "To see whether --" + k.name + " alone does it:", Text: tr.sweep(k, values)})
		}
	}
	return commands
}

func newTrial(t changePoint, planned bool) (tr trial, ok bool) {
	tr = trial{job: t.job.Name, bad: t.bad, a: settingsOf(t.good), b: settingsOf(t.bad)}
	tr.addParameters(t.good, t.bad)
	all := maps.Clone(tr.a)
	maps.Copy(all, tr.b)
	byName := true
	local, exact := true, true
	for _, k := range sortedKnobs(all) {
		a, b := tr.a[k], tr.b[k]
		exact = exact && !a.inexact && !b.inexact
		if slices.Equal(a.values, b.values) {
			continue
		}
		if a.inexact || b.inexact {
			return tr, false
		}
		tr.differing = append(tr.differing, k)
		local = local && (!k.ofDeployer || k == buildKnob || clusterflags.Has(k.name))
		// Under a job's name, a side gets the job's flags of today unless it says otherwise.
		byName = byName && len(a.values) > 0 && len(b.values) > 0
	}
	canBeWhole := exact && t.good.Deployer == t.bad.Deployer && (t.bad.Deployer == "local" || t.bad.Deployer == "vm")
	tr.whole = canBeWhole && (!planned || !local || !byName)
	return tr, len(tr.differing) > 0 && (tr.whole || (byName && local))
}

// addParameters takes from the tester's own record the default of a flag that one run left out, and all flags if no command is known.
func (tr trial) addParameters(good, bad *artifacts.ProwRun) {
	for name, after := range bad.Parameters {
		before, recorded := good.Parameters[name]
		k := knob{name: name}
		given := len(tr.a[k].values)+len(tr.b[k].values) > 0
		if !recorded || before == after || (!given && bad.Deployer != "") {
			continue
		}
		if len(tr.a[k].values) == 0 {
			tr.a[k] = recordedSetting(before)
		}
		if len(tr.b[k].values) == 0 {
			tr.b[k] = recordedSetting(after)
		}
	}
}

func recordedSetting(value string) setting {
	return setting{values: []string{value}, inexact: strings.Contains(value, "(hidden)") || plaintext.Blanked(value) != value}
}

func settingsOf(run *artifacts.ProwRun) map[knob]setting {
	settings := map[knob]setting{}
	for _, flag := range run.Command {
		if flag.Role == "" {
			continue
		}
		k := knob{ofDeployer: flag.Role == kubetest2.Deployer, name: flag.Name}
		inexact := settings[k].inexact || flag.Inexact || plaintext.Blanked(flag.Name+flag.Value) != flag.Name+flag.Value
		settings[k] = setting{values: append(settings[k].values, flag.Value), inexact: inexact}
	}
	// The flag may name a marker, which has moved on since.
	if kubernetesBuild.MatchString(run.Kubernetes) && len(settings[knob{true, "kubernetes-bin-dir"}].values) == 0 {
		settings[buildKnob] = setting{values: []string{run.Kubernetes}}
	}
	return settings
}

func sortedKnobs(settings map[knob]setting) []knob {
	rank := func(k knob) int {
		switch {
		case k == buildKnob:
			return 0
		case k.ofDeployer:
			return 1
		}
		return 2
	}
	return slices.SortedFunc(maps.Keys(settings), func(a, b knob) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.name, b.name)) })
}

func (tr trial) where() string {
	switch {
	case tr.whole:
		return ", with the run's own deployer"
	case slices.Contains(tr.differing, buildKnob):
		return " (add --host USER@ADDRESS to have the builds downloaded there)"
	}
	return ""
}

// flagName is the knob as ab and sweep take it. They give a flag to the tester if the tester has one of that name.
func (tr trial) flagName(k knob) string {
	_, testerHas := tr.bad.Parameters[k.name]
	if k.ofDeployer && (testerHas || k.name == "image") {
		return "deployer-flag=--" + k.name
	}
	return k.name
}

func (tr trial) ab() string {
	var flags []string
	for _, k := range tr.differing {
		for _, value := range tr.a[k].values {
			flags = append(flags, "--a=--"+tr.flagName(k)+"="+value)
		}
		for _, value := range tr.b[k].values {
			flags = append(flags, "--b=--"+tr.flagName(k)+"="+value)
		}
	}
	return tr.line("ab", flags, tr.differing)
}

func (tr trial) sweep(k knob, values []string) string {
	var list strings.Builder
	_ = csv.NewWriter(&list).WriteAll([][]string{values}) // A builder takes any text.
	vary := "--vary=" + tr.flagName(k) + "=" + strings.TrimSuffix(list.String(), "\n")
	return tr.line("sweep", []string{vary, "--find=change"}, []knob{k})
}

// line writes the command. All but the varied knobs are as in the bad run.
func (tr trial) line(verb string, flags []string, varied []knob) string {
	if !tr.whole {
		return shellword.Join(slices.Concat([]string{"prowgrid", verb, tr.job}, flags))
	}
	var call kubetest2.Command
	call.Deployer.Name.Text = tr.bad.Deployer
	call.Tester.Name.Text = tr.bad.Tester
	for _, k := range sortedKnobs(tr.b) {
		// ab and sweep bring the cluster up and down themselves.
		if slices.Contains(varied, k) || (k.ofDeployer && slices.Contains([]string{"test", "up", "down"}, k.name)) {
			continue
		}
		to := &call.Tester
		if k.ofDeployer {
			to = &call.Deployer
		}
		for _, value := range tr.b[k].values {
			to.Flags = append(to.Flags, kubetest2.NewFlag(k.name, value))
		}
	}
	words := slices.Concat([]string{"prowgrid", verb}, flags, []string{"--"})
	for _, word := range call.Words() {
		words = append(words, word.Text)
	}
	return shellword.Join(words)
}

// buildsFrom lists the builds of Kubernetes from one to another, with those between that any job's runs have used.
func (r *Report) buildsFrom(good, bad string) []string {
	// Builds of CI on one branch differ only in the count of commits, and the commit.
	lineOf := func(build string) string {
		counted, _, isCI := strings.Cut(build, "+")
		if !isCI {
			return ""
		}
		return strings.TrimRight(counted, "0123456789")
	}
	between := map[string]bool{}
	for _, j := range r.jobs {
		for _, run := range j.history() {
			build := run.Kubernetes
			sameLine := lineOf(build) != "" && lineOf(build) == lineOf(good) && lineOf(build) == lineOf(bad)
			if sameLine && compareNaturally(good, build) < 0 && compareNaturally(build, bad) < 0 && kubernetesBuild.MatchString(build) {
				between[build] = true
			}
		}
	}
	sorted := slices.SortedFunc(maps.Keys(between), compareNaturally)
	builds := []string{good}
	for group := range slices.Chunk(sorted, 1+len(sorted)/maxBuilds) {
		builds = append(builds, group[0])
	}
	return append(builds, bad)
}
