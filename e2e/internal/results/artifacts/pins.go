package artifacts

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"

	"github.com/prowgrid/prowgrid/internal/contract"
)

// Pins are the images and versions that a run used, by name.
type Pins map[string]string

// A value that starts with $ is left out: the look-up that sets it is matched instead.
const pinValue = `["']?([^\s"'$\\;)][^\s"'\\;)]*)`

var (
	namedPin  = regexp.MustCompile(`(--(?:[a-z]+-)*images?|\b(?:[A-Z0-9]+_)*IMAGES?)=` + pinValue)
	ssmPath   = regexp.MustCompile(`/aws/service/[\w./-]+`)
	amiByName = regexp.MustCompile(`Name=name,\s*Values=["']*` + pinValue)
	flagValue = regexp.MustCompile(`(?:^|[\s'"])(--[a-z][a-z0-9-]*)=('[^'\n]*'|"[^"\n]*"|[^\s"';]*)`)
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

// pinsOf reads a job's pins from its annotations. For a job that has none, it looks for images in the pod.
func pinsOf(job prowapi.ProwJob) Pins {
	pins := Pins(annotated(job, contract.PinPrefix))
	if len(pins) > 0 {
		return pins
	}
	pins = Pins{}
	for _, c := range containers(job) {
		pins.addContainer(c)
	}
	return pins
}

// flagsOf finds each --name=value of a job's command, so that a change of machine or of focus can be named.
func flagsOf(job prowapi.ProwJob) map[string]string {
	flags := Pins{}
	for _, c := range containers(job) {
		for _, match := range flagValue.FindAllStringSubmatch(commandOf(c), maxFlags) {
			flags.add(match[1], strings.Trim(match[2], `'"`))
		}
	}
	return flags
}

const maxFlags = 100

func commandOf(c corev1.Container) string {
	return strings.Join(slices.Concat(c.Command, c.Args), "\n")
}

func (p Pins) addContainer(c corev1.Container) {
	if c.Image != "" {
		p.add("container image", c.Image)
	}
	lines := []string{commandOf(c)}
	for _, variable := range c.Env {
		lines = append(lines, variable.Name+"="+variable.Value)
	}
	text := strings.Join(lines, "\n")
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
