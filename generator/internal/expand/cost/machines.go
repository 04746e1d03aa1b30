package cost

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

// The machine types that the node suite's runners take if they are told none.
const (
	DefaultOnGCE = "e2-standard-2"
	defaultOnEC2 = "t3a.medium"
)

// addMachines counts the machines that a container's command makes.
func (s *size) addMachines(container []string) {
	for _, step := range kubetest2.Steps(container) {
		if command, ok := kubetest2.Read(step, nil); ok {
			s.addOfDeployer(&command.Deployer)
			s.addOfTester(&command.Tester)
			continue
		}
		for _, word := range step {
			if program := path.Base(word.Text); slices.Contains(makersOfMachines, program) {
				s.unknown = append(s.unknown, "the machines of "+program)
				break
			}
		}
	}
}

// makersOfMachines are older ways to make machines, whose sizes stand in files that the job clones.
var makersOfMachines = []string{"kubetest", "kubernetes_e2e.py", "test-e2e-node.sh", "test-e2e-node"}

func valueOf(call *kubetest2.Call, flag, fallback string) string {
	if given := call.Flag(flag); given != nil && given.Value.Text != "" {
		return given.Value.Text
	}
	return fallback
}

func (s *size) addOfDeployer(deployer *kubetest2.Call) {
	if up, _ := strconv.ParseBool(valueOf(deployer, "up", "false")); !up && !deployer.Open {
		return
	}
	switch name := deployer.Name.Text; name {
	case "noop", "local", "kind":
	case "vm":
		// On a host of the user's own it makes none.
		if deployer.Flag("host") == nil {
			s.add("1", valueOf(deployer, "machine-type", "the vm deployer's machine"))
		}
	case "gce":
		s.add("1", valueOf(deployer, "master-size", "the gce deployer's default master-size"))
		s.add(valueOf(deployer, "num-nodes", "3"), valueOf(deployer, "node-size", "the gce deployer's default node-size"))
	case "ec2":
		const deployersDefault = "r5d.xlarge"
		s.add("1", valueOf(deployer, "instance-type", deployersDefault))
		s.add(valueOf(deployer, "num-nodes", "2"), valueOf(deployer, "worker-instance-type", deployersDefault))
	default:
		s.unknown = append(s.unknown, "the machines of the "+name+" deployer")
	}
}

// addOfTester knows that the node tester boots a machine for each image.
func (s *size) addOfTester(tester *kubetest2.Call) {
	if tester.Name.Text != "node" {
		return
	}
	if file := valueOf(tester, "image-config-file", ""); file != "" {
		s.unknown = append(s.unknown, "the machines in "+path.Base(file))
		if valueOf(tester, "images", "") == "" {
			return
		}
	}
	fallback := DefaultOnGCE
	if valueOf(tester, "provider", "gce") != "gce" {
		fallback = defaultOnEC2
	}
	images := 1
	if listed := tester.Flag("images"); listed != nil && !listed.Value.Dynamic {
		images += strings.Count(listed.Value.Text, ",")
	}
	s.add(strconv.Itoa(images), valueOf(tester, "instance-type", fallback))
}

func (s *size) add(count, machineType string) {
	machines, err := strconv.Atoi(count)
	vcpus, known := VCPUs(machineType)
	switch {
	case err != nil:
		s.unknown = append(s.unknown, count+" machines of "+machineType)
	case !known:
		s.unknown = append(s.unknown, machineType)
	default:
		s.vcpus += float64(machines * vcpus)
	}
}

var (
	// A name of GCE's holds its vCPUs, but for those that count GPUs, such as a2-highgpu-1g.
	gceType = regexp.MustCompile(`^(?:[a-z]\d[a-z]?-(?:standard|highmem|highcpu|megamem|ultramem|hypermem)|(?:[a-z]\d[a-z]?-)?custom)-(\d+)(?:-[a-z\d]+)*$`)
	ec2Type = regexp.MustCompile(`^([a-z]+\d[a-z\d-]*)\.(?:(\d+)xlarge|([a-z]+))$`)

	gceSharedCore = map[string]int{"e2-micro": 2, "e2-small": 2, "e2-medium": 2, "f1-micro": 1, "g1-small": 1}
)

// VCPUs reads a machine type's size from its name: 32 of n2d-standard-32, and 8 of m6a.2xlarge.
func VCPUs(machineType string) (vcpus int, known bool) {
	if groups := gceType.FindStringSubmatch(machineType); groups != nil {
		vcpus, _ = strconv.Atoi(groups[1])
	} else if groups := ec2Type.FindStringSubmatch(machineType); groups != nil {
		vcpus = sizeOnEC2(groups[1], groups[2], groups[3])
	} else {
		vcpus = gceSharedCore[machineType]
	}
	return vcpus, vcpus > 0
}

// sizeOnEC2 gives 0 for a size that it cannot tell, such as metal.
func sizeOnEC2(family, xlarges, word string) int {
	const perXlarge = 4
	isBurstable := slices.Contains([]string{"t3", "t3a", "t4g"}, family)
	switch count, _ := strconv.Atoi(xlarges); {
	case count > 0:
		return count * perXlarge
	case word == "xlarge":
		return perXlarge
	case word == "large", isBurstable && slices.Contains([]string{"nano", "micro", "small", "medium"}, word):
		return 2
	}
	return 0
}
