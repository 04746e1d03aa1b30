//go:build linux

package vm

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/clustertest"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

const (
	controllersVariable = "PROWGRID_PROW_CONTROLLERS"
	// insideVariable is set once the test runs in the build cluster's network. It names that cluster's kubeconfig.
	insideVariable = "PROWGRID_CHAIN_KUBECONFIG"
	bucketAddress  = "127.0.0.1:8888"
)

var toTheBucket = []string{"STORAGE_EMULATOR_HOST=" + bucketAddress, "GCE_METADATA_HOST=127.0.0.1:9", "AWS_EC2_METADATA_DISABLED=true"}

// A spec becomes a job, which Prow's horologium starts, its plank makes a pod of, and its crier records in a bucket.
// The pod runs kubetest2-vm against a loopback cloud, whose VM runs real pods. Then report reads the bucket.
func TestWholeChain(t *testing.T) {
	if os.Getenv(controllersVariable) == "" {
		t.Skip("it builds Prow's controllers: run `make test-chain`")
	}
	vmtest.RequireNamespaces(t)
	if kubeconfig := os.Getenv(insideVariable); kubeconfig != "" {
		runChain(t, kubeconfig)
		return
	}
	// The test goes on inside the node's network, which has no route out. Prow's programs listen on every address,
	// and the job's pod must reach the bucket and the cloud on loopback.
	cluster := clustertest.Node(t, chainImages(t)...)
	state := filepath.Dir(cluster.Kubeconfig)
	content, err := os.ReadFile(filepath.Join(state, "record.json"))
	must(t, err)
	var record struct{ Supervisor struct{ PID int } }
	must(t, json.Unmarshal(content, &record))
	self, err := os.Executable()
	must(t, err)
	inside := exec.Command("nsenter", fmt.Sprintf("--net=/proc/%d/ns/net", record.Supervisor.PID), self, "-test.v", "-test.run=^TestWholeChain$")
	inside.Env = append(os.Environ(), insideVariable+"="+filepath.Join(state, "supervisor.conf"), "PATH="+cluster.Getenv("PATH"))
	output, err := inside.CombinedOutput()
	t.Logf("%s", output)
	must(t, err)
}

func chainImages(t *testing.T) (flags []string) {
	dir := t.TempDir()
	machine := filepath.Join(dir, "machine.tar")
	must(t, image.Machine(machine))
	flags = append(flags, "--load-image="+machine)
	for _, name := range []string{"initupload", "entrypoint", "sidecar"} {
		file := filepath.Join(dir, name+".tar")
		program := filepath.Join(clustertest.ProwUtilities(t), name)
		must(t, image.Recipe{Name: "localhost/prow/" + name + ":test", Program: program, Env: toTheBucket}.Write(file))
		flags = append(flags, "--load-image="+file)
	}
	return flags
}

const chainProwConfig = `prowjob_namespace: default
pod_namespace: default
plank:
  default_decoration_config_entries:
    - config:
        timeout: 10m
        utility_images:
          clonerefs: unused
          initupload: localhost/prow/initupload:test
          entrypoint: localhost/prow/entrypoint:test
          sidecar: localhost/prow/sidecar:test
        gcs_configuration: {bucket: results, path_strategy: explicit}
`

const chainSpec = `apiVersion: prowgrid/v1
prowConfig: prow.yaml
axes: {cloud: [gce]}
grids:
  density:
    job:
      name: "ci-chain-{{.cloud}}"
      decorate: true
      interval: 24h
      spec: %s
    kubetest2:
      deployer: vm
      flags: %s
      tester: node-density
      testerFlags: {pods-per-node: 2, rate: 1, hold: 0s, startup-limit: 0s}
    periodic: {}
`

func runChain(t *testing.T, kubeconfig string) {
	programs := filepath.Dir(clustertest.Prowgrid(t))
	kubernetesDir, _ := realPrograms(t)
	u := newUser(t).withOwnPrograms()
	u.publishContainerd()
	cloud := u.inCloud(onGCE, vmtest.InNamespaces, vmtest.Faults{})
	u.flags = append(u.flags, "--up=true", "--down=true", "--kubernetes-bin-dir="+kubernetesDir)
	u.write("image/kubetest2", "#!/bin/sh\ndeployer=$1\nshift\nexec \"kubetest2-$deployer\" \"$@\"\n")
	env := append(cloud.Env(), "PATH="+u.path("image")+":"+programs+":/usr/bin")
	pod := podOnThisMachine(env, "/usr", "/bin", "/lib", "/lib64", os.TempDir(), programs, kubernetesDir)
	u.write("project/prow.yaml", chainProwConfig)
	u.write("project/matrix/grid.yaml", fmt.Sprintf(chainSpec, asJSON(t, pod), asJSON(t, flagMap(u.flags))))
	prowgrid := filepath.Join(programs, "prowgrid")
	u.startCommand(prowgrid, "-C", u.path("project"), "generate").expect(0)

	controllers := os.Getenv(controllersVariable)
	kubectl := func(args ...string) {
		u.startCommand(append([]string{"kubectl", "--kubeconfig=" + kubeconfig}, args...)...).expect(0)
	}
	kubectl("apply", "--server-side", "-f", filepath.Join(controllers, "prowjob-crd.yaml"))
	// Waiting for a condition fails at once while the definition has none at all.
	kubectl("wait", "--for=jsonpath={.status.acceptedNames.kind}=ProwJob", "crd/prowjobs.prow.k8s.io")
	kubectl("wait", "--for=condition=Established", "crd/prowjobs.prow.k8s.io")
	u.startProw(controllers, kubeconfig)

	run := u.awaitRecordedRun("ci-chain-gce")
	for file, want := range map[string]string{
		"prowjob.json":                `"state": "success"`,
		"finished.json":               `"passed":true`,
		"build-log.txt":               "deleted the VM",
		"artifacts/node-density.json": "startup_p99_ms",
	} {
		if content, _ := os.ReadFile(filepath.Join(run, file)); !strings.Contains(string(content), want) {
			t.Errorf("%s lacks %q:\n%s", file, want, content)
		}
	}
	if left := cloud.Left(); len(cloud.Made()) != 1 || len(left) > 0 {
		t.Errorf("%d VMs were made, and these are left: %v", len(cloud.Made()), left)
	}
	u.env = append(u.env, toTheBucket...)
	t.Log(u.startCommand(prowgrid, "-C", u.path("project"), "report", "gs://results", "--out", u.path("report.html")).expect(0, "1 passing"))
}

// podOnThisMachine runs in the node's own network, with these folders of this machine.
func podOnThisMachine(env []string, folders ...string) corev1.PodSpec {
	pod := corev1.PodSpec{HostNetwork: true, DNSPolicy: corev1.DNSDefault}
	container := corev1.Container{Image: image.MachineName, Command: []string{"env"}}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
	}
	for i, folder := range folders {
		name := fmt.Sprint("folder-", i)
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: folder, ReadOnly: folder != os.TempDir()})
	}
	container.Name = "test"
	pod.Containers = []corev1.Container{container}
	return pod
}

func flagMap(flags []string) map[string]string {
	values := map[string]string{}
	for _, flag := range flags {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		values[name] = value
	}
	return values
}

func asJSON[T corev1.PodSpec | map[string]string](t *testing.T, value T) []byte {
	content, err := json.MarshalIndent(value, "        ", " ")
	must(t, err)
	return content
}

// startProw runs Prow's programs until the test ends, and shows their logs if it fails.
func (u *user) startProw(dir, kubeconfig string) {
	config := "--config-path=" + u.path("project", "prow.yaml")
	must(u.t, os.Mkdir(u.path("buckets"), 0o755))
	u.startService(filepath.Join(dir, "fakegcsserver"), config, "--emulator-storage-root="+u.path("buckets"), "--emulator-public-host="+bucketAddress)
	for i, argv := range [][]string{
		{"prow-controller-manager", "--dry-run=false"},
		{"crier", "--blob-storage-workers=1", "--kubernetes-blob-storage-workers=1"},
		{"horologium", "--dry-run=false"},
	} {
		u.startService(filepath.Join(dir, argv[0]), append(argv[1:],
			config, "--job-config-path="+u.path("project", "jobs", "prow"), "--kubeconfig="+kubeconfig,
			fmt.Sprint("--health-port=", 18000+i), fmt.Sprint("--metrics-port=", 18100+i), fmt.Sprint("--pprof-port=", 18200+i))...)
	}
}

func (u *user) startService(program string, args ...string) {
	name := filepath.Base(program)
	log, err := os.Create(u.path(name + ".log"))
	must(u.t, err)
	command := exec.Command(program, args...)
	command.Env = append([]string{"HOME=" + u.dir}, toTheBucket...)
	service, err := process.Start(name, command, log)
	must(u.t, err)
	u.t.Cleanup(func() {
		service.Kill()
		if u.t.Failed() {
			u.t.Log(service.Explain(errors.New(name)))
		}
		log.Close()
	})
}

// awaitRecordedRun gives the run's folder in the bucket, once crier has written how it ended.
func (u *user) awaitRecordedRun(job string) string {
	for giveUp := time.Now().Add(5 * time.Minute); time.Now().Before(giveUp); time.Sleep(time.Second) {
		records, err := filepath.Glob(u.path("buckets", "results", "logs", job, "*", "prowjob.json"))
		must(u.t, err)
		for _, record := range records {
			if content, _ := os.ReadFile(record); strings.Contains(string(content), "completionTime") {
				return filepath.Dir(record)
			}
		}
	}
	u.t.Fatal("crier recorded no finished run")
	return ""
}
