//go:build linux

package vm

import (
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/clusterflags"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/download"
)

const (
	onGCE = "gce"
	onEC2 = "ec2"

	// Compute Engine's own limits.
	shortestLifetime = 30 * time.Second
	longestLifetime  = 120 * 24 * time.Hour
	largestDiskGB    = 65536
)

// The flags that belong to one kind of machine.
var (
	hostFlags  = []string{"host", "ssh-key", "ssh-known-hosts"}
	gceFlags   = []string{"gcp-project", "gcp-zone", "boskos-location", "boskos-resource-type", "boskos-acquire-timeout"}
	ec2Flags   = []string{"region", "security-group"}
	cloudFlags = []string{
		"image", "image-project", "machine-type", "disk-gb", "disk-type", "user-data",
		"ssh-user", "ssh-port", "max-lifetime", "boot-timeout",
	}
)

// settings are the deployer's own flags, as typed.
type settings struct {
	flags   *pflag.FlagSet
	cluster *clusterflags.Flags

	host, sshKey, knownHosts string

	cloud, image, imageProject, machineType string
	diskType, userDataFile, sshUser         string
	diskGB, sshPort                         int
	lifetime, bootTimeout                   time.Duration

	project, zone, boskos, boskosType string
	boskosTimeout                     time.Duration
	region, securityGroup             string

	arch             string
	keepMachine      bool
	reconnectTimeout time.Duration

	kubernetesVersion, kubernetesDir, repoRoot string
	runtimeVersion, runtimeDir                 string
	prowgridDir, mirror                        string
}

func newSettings() *settings {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SortFlags = false
	s := &settings{flags: f}
	f.StringVar(&s.host, "host", "", "use the machine at `USER@ADDRESS[:PORT]`; the user is root, or has sudo without a password")
	f.StringVar(&s.sshKey, "ssh-key", "", "the private key `FILE` for --host (default: ssh-agent's keys, and those in ~/.ssh)")
	f.StringVar(&s.knownHosts, "ssh-known-hosts", "", "the `FILE` that holds the key of --host (default ~/.ssh/known_hosts)")

	f.StringVar(&s.cloud, "cloud", "", "make a VM in the cloud of this `NAME`: gce, ec2 (or pass --host)")
	f.StringVar(&s.image, "image", "", "the VM's `IMAGE`: a name, or on EC2 also an AMI's id or an SSM path")
	f.StringVar(&s.imageProject, "image-project", "", "the `OWNER` of an image's name: a project on GCE, an account on EC2")
	f.StringVar(&s.machineType, "machine-type", "", "the VM's `TYPE`, such as e2-standard-8 or m6g.2xlarge")
	f.IntVar(&s.diskGB, "disk-gb", 50, "the `SIZE` of the VM's disk")
	f.StringVar(&s.diskType, "disk-type", "", "the `TYPE` of the VM's disk (default: pd-ssd on GCE, gp3 on EC2)")
	f.StringVar(&s.userDataFile, "user-data", "", "a `FILE` for the VM's cloud-init or, on GCE, Ignition; none is needed")
	f.StringVar(&s.sshUser, "ssh-user", "prow", "the `USER` that is given a new key on the VM; core on Fedora CoreOS")
	f.IntVar(&s.sshPort, "ssh-port", 22, "the `PORT` of the VM's sshd")
	f.DurationVar(&s.lifetime, "max-lifetime", 3*time.Hour, "when the VM deletes itself, even if the deployer was killed")
	f.DurationVar(&s.bootTimeout, "boot-timeout", 10*time.Minute, "how long the VM may take to boot and answer SSH")
	f.StringVar(&s.project, "gcp-project", "", "the `PROJECT` to make the VM in (default: one leased from Boskos)")
	f.StringVar(&s.zone, "gcp-zone", "", "the `ZONE` to make the VM in")
	f.StringVar(&s.boskos, "boskos-location", "http://boskos.test-pods.svc.cluster.local.", "the `URL` of Boskos")
	f.StringVar(&s.boskosType, "boskos-resource-type", "gce-project", "the `TYPE` of project to lease")
	f.DurationVar(&s.boskosTimeout, "boskos-acquire-timeout", 5*time.Minute, "how long to wait for a free project")
	f.StringVar(&s.region, "region", "", "the AWS `REGION` to make the VM in (default $AWS_REGION)")
	f.StringVar(&s.securityGroup, "security-group", "", "the `ID` of an EC2 security group that admits SSH (default: the default group)")

	f.StringVar(&s.arch, "arch", "", "the machine's `ARCHITECTURE`: amd64, arm64 (default: that of --host, or amd64 in a cloud)")
	f.BoolVar(&s.keepMachine, "keep-machine", false, "have --down remove only the cluster, so that a later --up reuses the machine")
	f.DurationVar(&s.reconnectTimeout, "reconnect-timeout", 2*time.Minute, "how long a dropped connection may stay down")

	f.StringVar(&s.kubernetesVersion, "kubernetes-version", parts.DefaultVersion, "the `VERSION` to download, or the URL of a marker")
	f.StringVar(&s.kubernetesDir, "kubernetes-bin-dir", "", "copy the Kubernetes programs in `DIR` instead")
	f.StringVar(&s.repoRoot, "repo-root", ".", "the Kubernetes checkout, `DIR`, that --build builds and --up then copies")
	f.StringVar(&s.runtimeVersion, "runtime-version", "", "the `VERSION` of --runtime to download (default: use the machine's own)")
	f.StringVar(&s.runtimeDir, "runtime-bin-dir", "", "copy the runtime's programs in `DIR` instead")
	f.StringVar(&s.prowgridDir, "prowgrid-bin-dir", "", "copy kubetest2-local and the tester from `DIR` (default: build them)")
	f.StringVar(&s.mirror, "download-mirror", "", "download https://HOST/PATH from this `URL`, followed by /HOST/PATH")
	s.cluster = clusterflags.Add(f)
	return s
}

var userName = regexp.MustCompile(`^[a-z_][a-z0-9_-]*$`)

// check reports all the problems of the flags at once.
func (s *settings) check(run deployer.Run) error {
	_, err := s.cluster.Check()
	problems := []error{err}
	require := func(ok bool, flag, rule string) {
		if !ok {
			problems = append(problems, fmt.Errorf("--%s=%s: %s", flag, s.flags.Lookup(flag).Value, rule))
		}
	}
	refuse := func(rule string, flags ...string) {
		for _, flag := range flags {
			require(!s.flags.Changed(flag), flag, rule)
		}
	}

	require(slices.Contains([]string{"", onGCE, onEC2}, s.cloud), "cloud", "use gce or ec2")
	require(slices.Contains([]string{"", "amd64", "arm64"}, s.arch), "arch", "use amd64 or arm64")
	require(s.diskGB > 0 && s.diskGB <= largestDiskGB, "disk-gb", fmt.Sprintf("must be from 1 to %d", largestDiskGB))
	require(validPort(s.sshPort), "ssh-port", "must be from 1 to 65535")
	require(userName.MatchString(s.sshUser), "ssh-user", "must be a user's name, such as prow or core")
	require(s.lifetime >= shortestLifetime && s.lifetime <= longestLifetime, "max-lifetime", "must be from 30 seconds to 120 days")
	require(s.bootTimeout > 0, "boot-timeout", "must be above 0")
	require(s.boskosTimeout > 0, "boskos-acquire-timeout", "must be above 0")
	require(s.reconnectTimeout > 0, "reconnect-timeout", "must be above 0")
	require(download.IsURL(s.boskos), "boskos-location", "must begin with http:// or https://")
	require(s.mirror == "" || download.IsURL(s.mirror), "download-mirror", "must begin with http:// or https://")
	_, isVersion := download.ParseVersion(s.kubernetesVersion)
	require(isVersion || download.IsURL(s.kubernetesVersion), "kubernetes-version",
		"must be a whole version, such as "+parts.DefaultVersion+", or a marker, such as https://dl.k8s.io/ci/latest.txt")
	_, isVersion = download.ParseVersion(s.runtimeVersion)
	require(isVersion || s.runtimeVersion == "", "runtime-version", "must be a whole version, such as v2.4.2")
	if s.userDataFile != "" {
		info, err := os.Stat(s.userDataFile)
		require(err == nil && !info.IsDir(), "user-data", "there is no such file")
	}

	switch {
	case s.cloud == onGCE:
		refuse("is not for --cloud=gce", slices.Concat(hostFlags, ec2Flags)...)
		require(s.zone != "" || !run.Up, "gcp-zone", "a VM on GCE needs a zone, such as us-central1-b")
	case s.cloud == onEC2:
		refuse("is not for --cloud=ec2", slices.Concat(hostFlags, gceFlags)...)
	case s.host != "":
		refuse("is for --cloud, not --host", slices.Concat(cloudFlags, gceFlags, ec2Flags)...)
		_, _, ok := parseHost(s.host)
		require(ok, "host", "write it as USER@ADDRESS or USER@ADDRESS:PORT")
	}
	if s.cloud != "" && run.Up {
		require(s.cluster.Nodes <= 1, "nodes", "a cloud's VM is itself the one node; for several, use --host")
		require(s.image != "", "image", "a VM needs an image")
		require(s.machineType != "", "machine-type", "a VM needs a machine type")
	}
	if run.Build {
		refuse("--build runs what it builds; pass one of them", "kubernetes-version", "kubernetes-bin-dir")
	} else if s.kubernetesDir != "" {
		refuse("--kubernetes-bin-dir also chooses the programs; pass one of them", "kubernetes-version")
	}
	require(s.runtimeDir == "" || s.runtimeVersion == "", "runtime-version",
		"--runtime-bin-dir also chooses the programs; pass one of them")
	return errors.Join(problems...)
}

func validPort(port int) bool { return port >= 1 && port <= 65535 }

// parseHost turns me@box into "me" and "box:22". An IPv6 address with a port goes in brackets.
func parseHost(text string) (user, address string, ok bool) {
	at := strings.LastIndex(text, "@")
	if at <= 0 || strings.ContainsAny(text, " \t\r\n/") {
		return "", "", false
	}
	user = text[:at]
	name, port, err := net.SplitHostPort(text[at+1:])
	if err != nil {
		name = strings.Trim(text[at+1:], "[]")
		port = "22"
	}
	number, err := strconv.Atoi(port)
	return user, net.JoinHostPort(name, port), name != "" && err == nil && validPort(number)
}

// machineChoice gives the flags that were set and say which machine is meant.
func (s *settings) machineChoice() map[string]string {
	choice := map[string]string{}
	for _, name := range []string{"host", "cloud", "image", "image-project", "machine-type", "gcp-project", "gcp-zone", "region"} {
		if s.flags.Changed(name) {
			choice[name] = s.flags.Lookup(name).Value.String()
		}
	}
	return choice
}
