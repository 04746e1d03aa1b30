package importer

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// customaryAxes name an axis by its values. None is called release, which would bring pins and branches with it.
var customaryAxes = []struct {
	name   string
	values *regexp.Regexp
}{
	{"version", regexp.MustCompile(`^((release-|[a-z]{1,2})?\d+([.-]\d+)*|main|master|latest|stable\d?|beta)$`)},
	{"arch", regexp.MustCompile(`^(amd64|arm64|arm|ppc64le|s390x|x86|386)$`)},
	{"os", regexp.MustCompile(`^(cos|ubuntu|u\d{4}|deb|al\d|amzn|rhel|rocky|fedora|flatcar|centos|windows|linux|azurelinux)`)},
	{"runtime", regexp.MustCompile(`^(containerd|crio|cri-o|docker)$`)},
	{"cloud", regexp.MustCompile(`^(gce|gcp|gke|aws|ec2|eks|azure|aks|do|openstack)$`)},
	{"check", regexp.MustCompile(`^(build|test|unit|lint|verify|vet|fmt|e2e|integration|apidiff)\b`)},
}

// axisName goes by custom, or else by the flag or variable that the first grid sets to its value.
func axisName(values []string, first *grid) string {
	for _, custom := range customaryAxes {
		if !slices.ContainsFunc(values, func(value string) bool { return !custom.values.MatchString(value) }) {
			return custom.name
		}
	}
	for _, s := range first.settings {
		for _, item := range s.value.Items {
			if prefix := flag.FindString(item.Text); prefix != "" && item.Text == prefix+values[0] {
				return varName(prefix)
			}
			if item.Get("value").String() == values[0] {
				return varName(item.Get("name").String())
			}
		}
	}
	return "variant"
}

// nameGrids calls a single job's grid after the job, so that the name need not be written twice.
func nameGrids(grids []*grid, taken nameSet) {
	for _, single := range []bool{true, false} {
		for _, g := range grids {
			if single != (len(g.axes) == 0) {
				continue
			}
			first := g.jobs[0]
			name := plainName(strings.Join(slices.DeleteFunc(slices.Clone(g.parts), func(part string) bool { return part == "" }), "-"))
			choices := []string{name}
			if !single {
				choices = append(choices, name+"-by-"+strings.ReplaceAll(g.axes[0].name, "_", "-"))
			}
			g.name = taken.claim("-", append(choices, name+"-"+plainName(path.Base(cmp.Or(first.Repo, string(first.Kind)))))...)
			for i, s := range g.settings {
				if single && s.value.Text == g.name && !s.value.Bare && (s.path == namePath || s.key() == "testgrid-tab-name" || s.key() == "context") {
					g.settings[i].value = text(reference("grid"))
				}
			}
		}
	}
}

// namer calls a folder's templates after what they hold, and after their jobs where the names of those set them apart.
type namer struct {
	team string
	// own holds the names of the folder, and taken those of the project.
	own, taken nameSet
	// words holds the parts of each job's name.
	words map[*original][]string
}

func newNamer(team string, jobs []*original, taken nameSet) namer {
	n := namer{team, nameSet{}, taken, map[*original][]string{}}
	for _, j := range jobs {
		n.words[j] = namePart.FindAllString(strings.ToLower(plainName(j.Name)), -1)
	}
	return n
}

// claim puts the team before a name that another folder has taken.
func (n namer) claim(choices ...string) string {
	name := n.own.claim("-", column(choices, withoutRepeats)...)
	return n.taken.claim("-", name, n.team+"-"+name)
}

// typical gives the word that most marks out these jobs' names, if most of them have it.
func (n namer) typical(jobs []*original) string {
	share := func(word string, names [][]string) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(names), func(name []string) bool { return !slices.Contains(name, word) }))) / float64(len(names))
	}
	own, all := column(jobs, func(j *original) []string { return n.words[j] }), slices.Collect(maps.Values(n.words))
	best, lead := "", 0.2
	for _, word := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(own...)))) {
		if among := share(word, own); among > 0.7 && among-share(word, all) > lead {
			best, lead = word, among-share(word, all)
		}
	}
	return best
}

func (n namer) forFamily(t *draft) string {
	family := n.family(t.jobs)
	choices := []string{family}
	if topics := t.topics(); len(topics) > 0 {
		choices = append(choices, family+"-"+topics[0])
	}
	return n.claim(choices...)
}

const longestSubject = 28

func (n namer) forConcern(t *draft, c concern, earlier []*draft) string {
	topics := t.topics()
	subject := cmp.Or(strings.Join(topics[:min(len(topics), 2)], "-"), "common")
	if len(subject) > longestSubject {
		subject = topics[0]
	}
	switch c {
	case cloneConcern:
		subject = "clone-" + subject
	case envConcern:
		subject = "env-" + subject
	case commandConcern:
		subject = "run-" + cmp.Or(t.program(), "args")
	}
	choices := []string{subject}
	if family := n.family(t.jobs); family != "" && c == envConcern {
		choices = []string{"env-" + family, subject}
	} else if family != "" && c == commandConcern {
		choices = []string{"run-" + family, subject + "-" + family}
	}
	choices = append(choices, subject+"-"+n.typical(t.jobs))
	// Next comes what tells it from the template that has the name.
	if i := slices.IndexFunc(earlier, func(other *draft) bool { return other.name == withoutRepeats(subject) }); i >= 0 {
		theirs, own := earlier[i].details(), t.details()
		for _, detail := range own {
			if !slices.Contains(theirs, detail) {
				choices = append(choices, subject+"-"+detail)
			}
		}
		for _, detail := range theirs {
			if !slices.Contains(own, detail) {
				choices = append(choices, subject+"-no-"+detail)
			}
		}
	}
	return n.claim(append(choices, subject)...)
}

// details lists the template's topics, the flags of its command line, and the branches that it clones.
func (d *draft) details() []string {
	details := d.topics()
	for _, s := range d.settings {
		for _, item := range s.value.Items {
			if detail := cmp.Or(flag.FindString(item.Text), item.Get("base_ref").String()); len(words(detail)) > 0 {
				details = append(details, strings.Join(words(detail), "-"))
			}
		}
	}
	return details
}

func withoutRepeats(name string) string {
	var kept []string
	for _, word := range namePart.FindAllString(name, -1) {
		if !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return plainName(strings.Join(kept, "-"))
}

// family gives the last words that the jobs' names share, if most of the jobs that have all the shared words are these.
func (n namer) family(jobs []*original) string {
	shared := slices.DeleteFunc(slices.Clone(n.words[jobs[0]]), func(word string) bool {
		return slices.ContainsFunc(jobs, func(j *original) bool { return !slices.Contains(n.words[j], word) })
	})
	alike := 0
	for _, own := range n.words {
		if !slices.ContainsFunc(shared, func(word string) bool { return !slices.Contains(own, word) }) {
			alike++
		}
	}
	if 2*len(jobs) <= alike || alike == len(n.words) {
		return ""
	}
	const longest = 5
	shared = slices.DeleteFunc(shared, func(word string) bool { return word == "kubernetes" })
	return strings.Join(shared[max(0, len(shared)-longest):], "-")
}

// tellingKeys say more of a template than their length suggests; the last says the most.
var tellingKeys = []string{"resources", "cluster", "securityContext", "interval", "branches", dashboardsPath}

// topics says what a template is about, its weightiest settings first.
func (d *draft) topics() []string {
	settings := slices.Clone(d.settings)
	slices.SortStableFunc(settings, func(a, b setting) int {
		if a.path == b.path {
			return 0
		}
		return cmp.Or(slices.Index(tellingKeys, b.key())-slices.Index(tellingKeys, a.key()), b.weight()-a.weight())
	})
	var topics []string
	for _, s := range settings {
		all := words(s.topic())
		if topic := strings.Join(all[:min(len(all), mostWords)], "-"); topic != "" && !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}
	}
	return topics
}

func (s setting) topic() string {
	first := s.value
	if len(first.Items) > 0 {
		first = first.Items[0]
	}
	switch key := s.key(); {
	case s.concern() == ownConcern, s.concern() == commandConcern, key == "decorate", key == "path_alias":
		return ""
	case key == "resources":
		amounts := cmp.Or(s.value.Get("requests"), s.value.Get("limits"))
		return amounts.Get("cpu").String() + "cpu " + amounts.Get("memory").String()
	case key == "securityContext" && s.value.Get("privileged").True():
		return "privileged"
	case key == "extra_refs":
		return first.Get("repo").String()
	case key == "image":
		return imageName(first.Text)
	case key == "env", key == "volumes", key == "volumeMounts":
		return first.Get("name").String()
	case key == "cluster":
		return strings.NewReplacer("-prow-build", "", "-cluster", "").Replace(first.Text) + " cluster"
	case key == "timeout", key == "interval":
		return key + " " + first.Text
	case strings.HasPrefix(key, "testgrid-") && strings.Contains(key, "alert"):
		return "alerts"
	case key == "branches", s.path == dashboardsPath:
		return "on " + strings.TrimPrefix(first.Text, "sig-")
	default:
		return strings.NewReplacer("preset-", "", "testgrid-", "", "-enabled", "").Replace(path.Base(key))
	}
}

func imageName(image string) string {
	name, _, _ := strings.Cut(path.Base(image), ":")
	return name
}

var launchers = []string{"runner", "wrapper", "bash", "sh", "noop", "env"}

// program says what the template's command line runs.
func (d *draft) program() string {
	var names []string
	for _, s := range d.settings {
		for _, word := range s.value.Strings() {
			if strings.ContainsAny(word, " \n") && !strings.HasPrefix(word, "-") {
				word = "script"
			}
			for _, telling := range []string{"--test=", "--deployment="} {
				word = strings.TrimPrefix(word, telling)
			}
			name := strings.TrimSuffix(path.Base(word), path.Ext(word))
			if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && !slices.Contains(launchers, name) {
				names = append(names, words(name)...)
			}
		}
	}
	return strings.Join(names[:min(len(names), mostWords)], "-")
}
