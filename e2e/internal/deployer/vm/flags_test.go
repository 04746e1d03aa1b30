//go:build linux

package vm

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
)

func TestInvalidFlags(t *testing.T) {
	const gce = "--cloud=gce --gcp-zone=z --image=i --machine-type=m "
	for flags, want := range map[string]string{
		gce:                                           "",
		"--host=me@box":                               "",
		"--cloud=azure":                               "use gce or ec2",
		"--cloud=gce --image=i":                       "needs a zone",
		"--cloud=ec2":                                 "needs an image",
		"--host=box":                                  "USER@ADDRESS",
		"--host=me@box --image=i":                     "is for --cloud, not --host",
		gce + "--host=me@box":                         "is not for --cloud=gce",
		gce + "--max-lifetime=0":                      "from 30 seconds",
		gce + "--arch=x86_64":                         "use amd64 or arm64",
		gce + "--ssh-user=a:b":                        "a user's name",
		gce + "--runtime=docker":                      "use containerd or crio",
		gce + "--runtime-version=2":                   "a whole version",
		gce + "--runtime-version=../../x":             "a whole version",
		gce + "--kubernetes-version=latest":           "or a marker",
		gce + "--user-data=/no/such/file":             "no such file",
		gce + "--boskos-location=boskos":              "must begin with http",
		"--runtime-version=2.4.2 --runtime-bin-dir=d": "pass one of them",
	} {
		s := newSettings()
		must(t, s.flags.Parse(strings.Fields(flags)))
		err := s.check(deployer.Run{Up: true})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

func TestParseHost(t *testing.T) {
	for text, want := range map[string]string{
		"me@box": "me box:22", "me@box:2222": "me box:2222", "me@corp@box": "me@corp box:22",
		"me@::1": "me [::1]:22", "me@[::1]": "me [::1]:22", "me@[::1]:2222": "me [::1]:2222",
		"box": "", "@box": "", "me@": "", "me@box:ssh": "", "me@box:0": "", "ssh://me@box": "", "me@box ": "",
	} {
		var got string
		if user, address, ok := parseHost(text); ok {
			got = user + " " + address
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTheNodeMustBeWhatWasAskedFor(t *testing.T) {
	for _, test := range []struct {
		nodes, runtime, version string
		ok                      bool
	}{
		{"amd64 containerd://2.4.2+unknown\n", "containerd", "v2.4.2", true},
		{" \namd64 containerd://1.6.20~ds1\n", "containerd", "1.6.20", true},
		{"amd64 cri-o://1.34.11\n", "crio", "", true},
		{"amd64 containerd://2.4.20\n", "containerd", "v2.4.2", false},
		{"amd64 containerd://2.4.2\n", "crio", "", false},
		{"arm64 containerd://2.4.2\n", "containerd", "", false},
		{"", "containerd", "", false},
	} {
		if err := matchNode(test.nodes, "amd64", test.runtime, test.version); (err == nil) != test.ok {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestAProgramMustBeForTheMachine(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	if _, err := checkProgram(self, runtime.GOARCH); err != nil {
		t.Error(err)
	}
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	if _, err := checkProgram(self, other); err == nil || !strings.Contains(err.Error(), "and the machine is "+other) {
		t.Errorf("got %v", err)
	}
	if _, err := checkProgram("flags_test.go", other); err == nil || !strings.Contains(err.Error(), "not a Linux program") {
		t.Errorf("got %v", err)
	}
}
