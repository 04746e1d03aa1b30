package artifacts

import (
	"regexp"
	"slices"
	"strings"
)

// Pins are the images that a run used, by the flag, variable or metadata key that named each.
type Pins map[string]string

// A PinChange is one image that differs between two runs.
type PinChange struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Changes lists what differs from an earlier run. A pin that only one of them recorded is not known to have changed.
func (p Pins) Changes(earlier Pins) []PinChange {
	var changes []PinChange
	for name, to := range p {
		if from, ok := earlier[name]; ok && from != to {
			changes = append(changes, PinChange{Name: name, From: from, To: to})
		}
	}
	slices.SortFunc(changes, func(a, b PinChange) int { return strings.Compare(a.Name, b.Name) })
	return changes
}

// A value that starts with $ is left out: the look-up that sets it is matched instead.
const pinValue = `["']?([^\s"'$\\;)][^\s"'\\;)]*)`

var (
	namedPin  = regexp.MustCompile(`(--(?:[a-z]+-)*images?|\b(?:[A-Z0-9]+_)*IMAGES?)=` + pinValue)
	ssmPath   = regexp.MustCompile(`/aws/service/[\w./-]+`)
	amiByName = regexp.MustCompile(`Name=name,\s*Values=["']*` + pinValue)
	imageKey  = regexp.MustCompile(`(?i)(^|[-_.])(image|ami)$`)
)

func (p Pins) add(name, value string) {
	if known := p[name]; known != "" {
		if slices.Contains(strings.Split(known, ", "), value) {
			return
		}
		value = known + ", " + value
	}
	p[shorten(name, maxName)] = shorten(value, maxName)
}

func (p Pins) addContainer(c container) {
	if c.Image != "" {
		p.add("container image", c.Image)
	}
	words := slices.Concat(c.Command, c.Args)
	for _, variable := range c.Env {
		words = append(words, variable.Name+"="+variable.Value)
	}
	text := strings.Join(words, "\n")
	for _, match := range namedPin.FindAllStringSubmatch(text, -1) {
		p.add(match[1], match[2])
	}
	for _, path := range ssmPath.FindAllString(text, -1) {
		p.add("SSM path", path)
	}
	for _, match := range amiByName.FindAllStringSubmatch(text, -1) {
		p.add("AMI name", match[1])
	}
}

func (p Pins) addMetadata(metadata map[string]string) {
	for key, value := range metadata {
		if value != "" && imageKey.MatchString(key) {
			p.add(key, value)
		}
	}
}
