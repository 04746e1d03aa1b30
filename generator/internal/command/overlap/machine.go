package overlap

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/prowgrid/prowgrid/generator/internal/check/cmdline"
	"github.com/prowgrid/prowgrid/generator/internal/expand/cost"
	"github.com/prowgrid/prowgrid/generator/internal/expand/job"
	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
	"github.com/prowgrid/prowgrid/internal/lists"
)

// machine is an entry of an image-config file, for GCE or for EC2.
type machine struct {
	Image           string   `json:"image"`
	Family          string   `json:"image_family"`
	Regex           string   `json:"image_regex"`
	Project         string   `json:"project"`
	Type            string   `json:"machine"`
	Metadata        string   `json:"metadata"`
	KernelArguments []string `json:"kernel_arguments"`
	Resources       struct {
		Accelerators []struct {
			Type  string `json:"type"`
			Count int    `json:"count"`
		} `json:"accelerators"`
	} `json:"resources"`

	AMI          string `json:"ami_id"`
	SSMPath      string `json:"ssm_path"`
	InstanceType string `json:"instance_type"`
	UserData     string `json:"user_data_file"`
	Profile      string `json:"instance_profile"`

	// dir goes before each path.
	dir string
}

// takeMachines lists the machines that a launch boots: those of its image-config file, and those of --images.
func (r *reader) takeMachines(l launch, c job.Checkout, cloud string, command *cmdline.Command) ([]machine, error) {
	dir := l.take("image-config-dir")
	file := l.take("image-config-file")
	images := l.take("images")
	project := l.take("image-project")
	metadata := l.take("instance-metadata")
	userData := l.take("user-data-file")
	machineType := l.take("instance-type")
	if cloud == "gce" {
		machineType = cmp.Or(machineType, cost.DefaultOnGCE)
	}

	var machines []machine
	if file != "" {
		var err error
		machines, err = r.readImageConfig(c, path.Join(dir, file))
		if err != nil {
			return nil, err
		}
	}
	if strings.Contains(images, "$") {
		images = imageLookedUp(command)
		if images == "" {
			return nil, errors.New("the job finds its image only as it runs")
		}
	}
	for image := range strings.SplitSeq(images, ",") {
		if image != "" {
			machines = append(machines, machine{Image: image, Project: project})
		}
	}
	if len(machines) == 0 {
		return nil, errors.New("the job names no image")
	}
	for i := range machines {
		m := &machines[i]
		m.dir = dir
		m.Type = cmp.Or(m.Type, m.InstanceType, machineType)
		m.UserData = cmp.Or(m.UserData, userData)
		m.Metadata += "," + metadata
	}
	return machines, nil
}

func (r *reader) readImageConfig(c job.Checkout, name string) ([]machine, error) {
	content, err := r.readFile(c, name)
	if err != nil {
		return nil, err
	}
	// Our parser refuses what is too large once its aliases are expanded, and finds the line of a fault.
	var problems diag.List
	tree.Parse(path.Base(name), content, &problems)
	if problems.Errors() > 0 {
		first := problems.Sorted()[0]
		return nil, fmt.Errorf("%s: %s", first.Pos, first.Message)
	}
	var config struct {
		Images map[string]machine `json:"images"`
	}
	if err := yaml.Unmarshal(content, &config); err != nil {
		return nil, fmt.Errorf("%s is not an image-config file: %w", path.Base(name), err)
	}
	var machines []machine
	for _, key := range slices.Sorted(maps.Keys(config.Images)) {
		machines = append(machines, config.Images[key])
	}
	return machines, nil
}

// imageLookedUp is the one SSM path or AMI name that a script asks aws for, or "".
func imageLookedUp(command *cmdline.Command) string {
	var found []string
	for _, word := range command.Words {
		name, byName := strings.CutPrefix(word.Text, "Name=name,Values=")
		if !word.Dynamic && (byName || strings.HasPrefix(name, "/aws/service/")) {
			found = lists.AppendNew(found, name)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// harmlessMetadata picks a mirror for Docker Hub, and keeps COS from updating itself.
var harmlessMetadata = []string{"", "registry-config-docker", "gci-update-strategy"}

var kernelInName = regexp.MustCompile(`kernel-(\d+\.\d+)`)

// onMachine is the job's work on one of its machines.
func (r *reader) onMachine(common *work, c job.Checkout, m machine) *work {
	w := common.clone()
	set := func(key, value string) {
		if value != "" {
			w.settings[key] = setting{shown: value, identity: value, ofMachine: true}
		}
	}
	image := cmp.Or(m.Image, m.AMI, m.SSMPath, m.Family)
	system := systemOf(image)
	// Upstream's pattern for leaving out the cgroup v1 images picks the OS that the family names.
	if m.Image == "" && m.Regex != "" && !strings.HasSuffix(m.Regex, "[^-cgroupsv1]$") {
		system = strings.TrimSpace(system + " matching " + m.Regex)
	}
	if system == "" {
		w.doubt("OS: unknown, since an entry of the image-config file names no image")
	}
	set(keyOS, system)
	set("image project", m.Project)
	set(keyMachine, m.Type)
	set("kernel arguments", strings.Join(m.KernelArguments, " "))
	set("instance profile", m.Profile)
	if len(m.Resources.Accelerators) > 0 {
		set("accelerators", fmt.Sprint(m.Resources.Accelerators))
	}
	if groups := kernelInName.FindStringSubmatch(image); groups != nil {
		w.noted["kernel"] = groups[1]
	}
	if m.UserData != "" {
		w.settings["boot file user-data"] = r.bootFile(c, path.Join(m.dir, m.UserData))
	}
	for item := range strings.SplitSeq(m.Metadata, ",") {
		key, file, isFile := strings.Cut(item, "<")
		key, value, _ := strings.Cut(key, "=")
		switch {
		case slices.Contains(harmlessMetadata, key):
		case isFile:
			w.settings["boot file "+key] = r.bootFile(c, path.Join(m.dir, file))
		default:
			set("metadata "+key, value)
		}
	}
	return w
}

// systems tells that an image and a family are one OS. A COS milestone or a GKE version is an OS: each has its own containerd.
var systems = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`^cos-(?:arm64-)?(\d+)-(?:lts|\d+-\d+-\d+)$`), "COS $1"},
	{regexp.MustCompile(`^(?:pipeline|ubuntu-gke-\d+)-1-(\d+)(?:-amd64|-arm64)?(?:-v\d+[a-z]?)?$`), "GKE's Ubuntu for 1.$1"},
	{regexp.MustCompile(`^fedora-coreos-(?:stable(?:-arm64)?|\d+-\d+-3-\d+-gcp-[\w-]+)$`), "Fedora CoreOS"},
	{regexp.MustCompile(`^ubuntu-(\d\d)(\d\d)-[a-z]+(?:-amd64|-arm64)?(?:-v\d+[a-z]?)?$`), "Ubuntu $1.$2"},
	{regexp.MustCompile(`^/aws/service/canonical/ubuntu/server/(\d\d\.\d\d)/.*$`), "Ubuntu $1"},
	{regexp.MustCompile(`^ubuntu/images/[\w-]+/ubuntu-[a-z]+-(\d\d\.\d\d)-\w+-server-.*$`), "Ubuntu $1"},
	{regexp.MustCompile(`^(?:/aws/service/ami-amazon-linux-latest/)?al2023-ami-(?:2023|kernel).*$`), "Amazon Linux 2023"},
}

// systemOf names an image's OS. An image that it does not know is an OS of its own.
func systemOf(image string) string {
	for _, system := range systems {
		if system.pattern.MatchString(image) {
			return system.pattern.ReplaceAllString(image, system.name)
		}
	}
	return image
}

var familyOfType = regexp.MustCompile(`^.+[-.]`)

// isLarger reports whether a machine type is a larger one of the same family. Tests skip themselves on a machine that is too small.
func isLarger(machineType, than string) bool {
	size, _ := cost.VCPUs(machineType)
	otherSize, known := cost.VCPUs(than)
	return known && size > otherSize && familyOfType.FindString(machineType) == familyOfType.FindString(than)
}
