package importer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/generator/internal/spec"
	"github.com/prowgrid/prowgrid/generator/internal/spec/pin"
)

// leastPinned is how many jobs must use an image for it to become a pin.
const leastPinned = 3

// pinFiles maps a release, and then an image, to the name of its pin.
type pinFiles map[string]map[string]string

// pinRelease is the release whose pins the job reads.
func (m *member) pinRelease() string { return cmp.Or(m.cell[spec.ReleaseAxis], spec.Master) }

func (m *member) images() []string {
	var images []string
	for _, container := range slices.Concat(m.body.Get("spec", "containers").List(), m.body.Get("spec", "initContainers").List()) {
		images = append(images, container.Get("image").String())
	}
	return images
}

// choosePins pins the images that many jobs use. It adds to no file of pins that the project has already.
func choosePins(jobs []*member, existing pin.Set) pinFiles {
	users := map[string]int{}
	imagesOf := map[string][]string{}
	for _, m := range jobs {
		for _, image := range m.images() {
			users[image]++
			imagesOf[m.pinRelease()] = append(imagesOf[m.pinRelease()], image)
		}
	}
	branches := filter(distinct(jobs, (*member).pinRelease), func(release string) bool { return release != spec.Master })
	if len(branches) > 1 {
		// An image that every branch has is one pin too, even if no job of master's has it.
		isEverywhere := func(image string) bool {
			return all(branches, func(release string) bool { return slices.Contains(imagesOf[release], image) })
		}
		imagesOf[spec.Master] = append(imagesOf[spec.Master], filter(distinct(imagesOf[branches[0]], itself), isEverywhere)...)
	}
	pins := pinFiles{}
	for _, release := range append([]string{spec.Master}, branches...) {
		if existing[release] != nil {
			continue
		}
		names := nameSet{}
		for _, image := range byFrequency(imagesOf[release]) {
			if users[image] < leastPinned || !isExact(image) || pins[spec.Master][image] != "" {
				continue
			}
			if pins[release] == nil {
				pins[release] = map[string]string{}
			}
			pins[release][image] = names.claim("-", pinNames(image)...)
		}
	}
	return pins
}

func isExact(image string) bool {
	p := pin.Pin{Image: spec.Text{Value: image}}
	return strings.Contains(path.Base(image), ":") && !strings.Contains(image, "{{") && p.Source.Doubt(p.Pinned()).Message == ""
}

func imageName(image string) string {
	name, _, _ := strings.Cut(path.Base(image), ":")
	return plainName(strings.TrimSuffix(name, "@sha256"))
}

// pinNames offers kubekins, then kubekins-1.35, then the whole tag, for example.test/kubekins:v20260810-1.35.
func pinNames(image string) []string {
	name := imageName(image)
	tag := image[strings.LastIndex(image, ":")+1:]
	return []string{name, plainName(name + "-" + tag[strings.LastIndex(tag, "-")+1:]), plainName(name + "-" + tag)}
}

// apply makes the family's jobs read the pins. A release's job that has master's image goes on following master.
func (p pinFiles) apply(f *family) {
	followed := map[string]bool{}
	for _, m := range f.jobs {
		for _, image := range m.images() {
			if m.pinRelease() != spec.Master && p[spec.Master][image] != "" {
				followed[image] = true
			}
		}
	}
	for _, m := range f.jobs {
		for i, s := range m.settings {
			m.settings[i] = s.rewrite(func(key, image string) string {
				own := p[m.pinRelease()][image]
				switch {
				case key == "image" && followed[image]:
					return fmt.Sprintf("{{masterPin %q}}", p[spec.Master][image])
				case key == "image" && own != "":
					return fmt.Sprintf("{{pin %q}}", own)
				}
				return image
			})
		}
	}
}
