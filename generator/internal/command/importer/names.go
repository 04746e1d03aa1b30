package importer

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/internal/document/tree"
)

// nameTemplates puts the team's name before a name that another team, or the project, has taken.
func (t *team) nameTemplates(drawn []*draft, longText *draft, taken nameSet) {
	own := nameSet{}
	name := func(template *draft, choices ...string) {
		if !template.isEmpty() {
			chosen := own.claim("-", choices...)
			template.name = taken.claim("-", chosen, t.name+"-"+chosen)
		}
	}
	name(t.base, "base")
	name(longText, "long-text")
	for _, f := range t.families {
		name(f.defaults, f.stem+"-defaults")
	}
	// Of two with one subject, that which holds less gets the shorter name.
	size := func(template *draft) int {
		return len(filter(template.settings, func(s setting) bool { return s.isItem }))
	}
	for _, template := range slices.SortedStableFunc(slices.Values(drawn), func(a, b *draft) int { return size(a) - size(b) }) {
		peers := filter(drawn, func(other *draft) bool { return other != template && other.subject() == template.subject() })
		name(template, template.nameChoices(peers, t.base.jobs)...)
	}
}

// subject says what a template holds, in a few words: run-kubetest2-node, env-gopath, 4cpu-6gi.
func (d *draft) subject() string {
	topics := d.topics()
	first := cmp.Or(append(topics, "common")...)
	switch d.settings[0].concern() {
	case commandConcern:
		return "run-" + cmp.Or(d.program(launchers), d.program(nil), "args")
	case envConcern:
		return "env-" + first
	case cloneConcern:
		return "clone-" + first
	}
	return first
}

// nameChoices offers the subject, and then the subject with whatever best tells the template from its peers.
func (d *draft) nameChoices(peers []*draft, everyJob []*member) []string {
	theirs := slices.Concat(mapSlice(peers, (*draft).details)...)
	countIn := func(detail string) int {
		return len(filter(theirs, func(other string) bool { return other == detail }))
	}
	own := d.details()
	rare := filter(own, func(detail string) bool { return countIn(detail) < len(peers) })
	slices.SortStableFunc(rare, func(a, b string) int { return countIn(a) - countIn(b) })
	missing := filter(byFrequency(theirs), func(detail string) bool { return !slices.Contains(own, detail) })

	endings := slices.Concat(typicalWords(d.jobs, everyJob), rare, mapSlice(missing, func(detail string) string { return "no-" + detail }))
	endings = append(endings, d.jobs[0].family.stem, d.jobs[0].test)
	subject := d.subject()
	choices := []string{subject}
	for _, ending := range endings {
		if !strings.Contains(subject, ending) {
			choices = append(choices, subject+"-"+ending)
		}
	}
	return choices
}

// typicalWords lists the words that are in the names of all these jobs, and of few others; the rarest first.
func typicalWords(jobs, everyJob []*member) []string {
	count := func(word string, among []*member) int {
		return len(filter(among, func(m *member) bool {
			_, found := cutWord(m.Name, word)
			return found
		}))
	}
	typical := filter(words(jobs[0].test), func(word string) bool {
		return word[0] > '9' && count(word, jobs) == len(jobs) && 2*count(word, everyJob) < len(everyJob)
	})
	slices.SortStableFunc(typical, func(a, b string) int { return count(a, everyJob) - count(b, everyJob) })
	return typical
}

// details lists the template's topics, the flags of its command line, and short values of its variables and refs.
func (d *draft) details() []string {
	const longestValue = 20
	details := d.topics()
	for _, s := range d.settings {
		for _, item := range s.value.Items {
			value := cmp.Or(item.Get("base_ref"), item.Get("value"), item.Get("subPath"))
			detail := slug(cmp.Or(flagPrefix.FindString(item.Text), value.String()))
			if detail != "" && len(detail) <= longestValue {
				details = append(details, detail)
			}
		}
	}
	return distinct(details, itself)
}

// tellingKeys say more of a template than their length suggests; the last says the most.
var tellingKeys = []string{"cluster", "securityContext", "volumes", "resources", "interval", "branches", dashboardsPath}

// topics says what a template is about, the most telling first.
func (d *draft) topics() []string {
	settings := slices.SortedStableFunc(slices.Values(d.settings), func(a, b setting) int {
		return slices.Index(tellingKeys, b.key()) - slices.Index(tellingKeys, a.key())
	})
	settings = filter(settings, func(s setting) bool { return !s.isVar() })
	topics := distinct(settings, func(s setting) string {
		const longestTopic = 6
		topic := words(s.topic())
		return strings.Join(topic[:min(len(topic), longestTopic)], "-")
	})
	return filter(topics, func(topic string) bool { return topic != "" })
}

var (
	pinAction   = regexp.MustCompile(`^\{\{\w+ "(.*)"\}\}$`)
	topicFiller = strings.NewReplacer("preset-", "", "testgrid-", "", "-enabled", "")
)

func (s setting) topic() string {
	first := s.value
	if len(first.Items) > 0 {
		first = first.Items[0]
	}
	switch key := s.key(); key {
	case "args", "command":
		return ""
	case "resources":
		amounts := cmp.Or(s.value.Get("requests"), s.value.Get("limits"))
		return amounts.Get("cpu").String() + "cpu " + amounts.Get("memory").String()
	case "securityContext":
		if s.value.Get("privileged").True() {
			return "privileged"
		}
		return "security context"
	case "extra_refs":
		return first.Get("repo").String()
	case "image":
		return "image " + imageName(pinAction.ReplaceAllString(first.Text, "$1"))
	case "env":
		return strings.Join(firstWords(words(first.Get("name").String())), " ")
	case "volumes", "volumeMounts":
		return "mount " + first.Get("name").String()
	case "cluster", "serviceAccountName", "path_alias":
		return first.Text
	case "tolerations":
		return "tolerate " + cmp.Or(first.Get("value"), first.Get("key")).String()
	case "nodeSelector":
		return "nodes " + strings.Join(mapSlice(first.Entries, func(e tree.Entry) string { return e.Value.Text }), " ")
	case "timeout", "interval", "every":
		return key + " " + first.Text
	case "branches", dashboardsPath:
		return "on " + cmp.Or(slug(first.Text), key)
	default:
		return topicFiller.Replace(path.Base(key))
	}
}

var (
	launchers = strings.Fields("runner wrapper entrypoint bash sh noop env")
	// namingFlag matches the flags whose values say what runs.
	namingFlag = regexp.MustCompile(`^--(test|deployment|provider|scenario)=`)
)

// program says what the template's command line runs, leaving out some names.
func (d *draft) program(without []string) string {
	var names []string
	for _, s := range d.settings {
		line := s.value.Strings()
		if key := s.key(); key == "deployer" || key == "tester" {
			line = []string{"kubetest2", s.value.Text}
		}
		for _, word := range line {
			word = namingFlag.ReplaceAllString(word, "")
			name := strings.TrimSuffix(path.Base(word), path.Ext(word))
			switch {
			case strings.HasPrefix(word, "-"):
			case strings.ContainsAny(word, " \n") || word == reference("script"):
				names = append(names, "script")
			case !strings.Contains(word, "=") && !slices.Contains(without, name):
				names = append(names, words(name)...)
			}
		}
	}
	return strings.Join(firstWords(distinct(names, itself)), "-")
}
