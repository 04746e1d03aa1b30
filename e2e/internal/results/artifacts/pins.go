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

var (
	// imageName is the name of a flag, a variable or a key of metadata that holds an image.
	imageName = regexp.MustCompile(`(?i)(^|[-_.])(images?|ami)$`)
	// The look-ups by which a script finds an AMI.
	ssmPath   = regexp.MustCompile(`/aws/service/[\w./-]+`)
	amiByName = regexp.MustCompile(`Name=name,\s*Values=["']*([^\s"'$\\;)][^\s"'\\;)]*)`)
)

func (p Pins) add(name, value string) {
	if known := p[name]; known != "" {
		if slices.Contains(strings.Split(known, ", "), value) {
			return
		}
		value = known + ", " + value
	}
	p[shorten(name, maxName)] = identifying(value)
}

// pinsOf reads a job's pins from its annotations. For a job that has none, it looks for images in the pod.
func pinsOf(job prowapi.ProwJob, command []Flag) Pins {
	pins := Pins(annotated(job, contract.PinPrefix))
	if len(pins) > 0 {
		return pins
	}
	pins = Pins{}
	for _, flag := range command {
		pins.addImage(dashed(flag.Name), flag.Value)
		// As in --env=KUBE_GCE_NODE_IMAGE=cos-129.
		variable, value, _ := strings.Cut(flag.Value, "=")
		pins.addImage(variable, value)
	}
	if job.Spec.PodSpec != nil {
		for _, c := range job.Spec.PodSpec.Containers {
			pins.addContainer(c)
		}
	}
	return pins
}

// addImage leaves out a value that starts with $: the look-up that sets it is the pin.
func (p Pins) addImage(name, value string) {
	if value != "" && !strings.HasPrefix(value, "$") && imageName.MatchString(name) {
		p.add(name, withoutSecrets(name, value))
	}
}

func (p Pins) addContainer(c corev1.Container) {
	if c.Image != "" {
		p.add("container image", c.Image)
	}
	lines := slices.Concat(c.Command, c.Args)
	for _, variable := range c.Env {
		p.addImage(variable.Name, variable.Value)
		lines = append(lines, variable.Value)
	}
	text := strings.Join(lines, "\n")
	for _, path := range ssmPath.FindAllString(text, -1) {
		p.add("SSM path", path)
	}
	for _, match := range amiByName.FindAllStringSubmatch(text, -1) {
		p.add("AMI name", match[1])
	}
}
