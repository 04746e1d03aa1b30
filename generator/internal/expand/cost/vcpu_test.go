package cost

import (
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/internal/document/diag"
	"github.com/prowgrid/prowgrid/internal/document/tree"
)

func TestAMachineTypesNameGivesItsSize(t *testing.T) {
	for name, want := range map[string]int{
		"n2d-standard-32": 32, "t2a-standard-2": 2, "c3-highcpu-8-lssd": 8, "e2-custom-6-8192": 6, "custom-4-5120": 4, "e2-medium": 2,
		"m6a.large": 2, "m6g.xlarge": 4, "c7i-flex.12xlarge": 48, "t3a.medium": 2,
		"a2-highgpu-1g": 0, "m6a.metal": 0, "m7i.metal-24xl": 0, "$TYPE": 0, "": 0,
	} {
		if got, known := VCPUs(name); got != want || known != (want > 0) {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}

func TestAJobCountsItsPodAndItsMachines(t *testing.T) {
	for _, c := range []struct {
		command  string
		machines float64
		unknown  string
	}{
		{"make test", 0, ""},
		{"kubetest2 noop --test=node -- --images=a,b --instance-type=n2d-standard-32", 64, ""},
		{"kubetest2 noop --test=node -- --images=$AMI --provider=ec2", 2, ""},
		{"kubetest2 noop --test=node -- --instance-type=odd-1", 0, "odd-1"},
		{"kubetest2 noop --test=node -- --image-config-file=a/b.yaml", 0, "the machines in b.yaml"},
		{"kubetest2 vm --up --cloud=ec2 --machine-type=m6a.2xlarge", 8, ""},
		{"kubetest2 vm --up --host=a", 0, ""},
		{"kubetest2 gce --up --master-size=e2-standard-4 --node-size=e2-standard-8", 28, ""},
		{"kubetest2 ec2 --up --num-nodes=$N", 4, "$N machines of r5d.xlarge"},
		{"kubetest2 kops --up", 0, "the machines of the kops deployer"},
		{"runner.sh kubetest --up", 0, "the machines of kubetest"},
	} {
		text := "spec: {containers: [{resources: {limits: {cpu: 1500m}}, args: [bash, -c, '" + c.command + "']}]}"
		var got Compute
		got.Add(tree.Parse("job.yaml", []byte(text), &diag.List{}), 10)
		if got.PodVCPUHours != 15 || got.VCPUHours != 15+10*c.machines || strings.Join(got.Unknown, ";") != c.unknown {
			t.Errorf("%s: got %+v", c.command, got)
		}
	}
}
