//go:build linux

package vm

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
)

// bootedAndLooked ends the output of a VM that booted and let the deployer in: it is then found to have no runtime.
const bootedAndLooked = "pass --runtime-version to download them"

func userOfOS(t *testing.T, cloudName string, imitation vmtest.Imitation) (*user, *vmtest.Cloud) {
	t.Parallel()
	vmtest.RequireNamespaces(t)
	u := newUser(t).withStubs()
	u.flags = append(u.flags, "--up", "--down", "--kubernetes-bin-dir="+u.path("stubs"))
	return u, u.inCloud(cloudName, imitation.Boot, vmtest.Faults{})
}

func TestFedoraCoreOSGetsItsKeyAndStopsUpdating(t *testing.T) {
	u, gce := userOfOS(t, onGCE, vmtest.Updaters)
	u.start("--image=fedora-coreos-1", "--ssh-user=core", "--boot-timeout=1m").expect(1, bootedAndLooked)
	for _, unit := range []string{"zincati.service", "rpm-ostreed.service"} {
		if console := u.artifact(consoleLog); !strings.Contains(console, "systemctl stop "+unit) {
			t.Errorf("%s was not stopped:\n%s", unit, console)
		}
	}
	u.leavesNothing(gce)
}

func TestEC2IsAskedForAPublicAddress(t *testing.T) {
	u, ec2 := userOfOS(t, onEC2, vmtest.Plain)
	u.start("--security-group=sg-1").expect(1, bootedAndLooked)
	if group := ec2.Made()[0].SecurityGroup; group != "sg-1" {
		t.Errorf("the VM's security group is %q", group)
	}
	u.leavesNothing(ec2)
}

func TestAnEndlessCloudInitIsPassedOver(t *testing.T) {
	u, gce := userOfOS(t, onGCE, vmtest.EndlessCloudInit)
	u.start("--boot-timeout=30s").expect(1, "warning: cloud-init had not finished after 15s", bootedAndLooked)
	u.leavesNothing(gce)
}

func TestAnEndlessCloudInitFailsAVMWithUserData(t *testing.T) {
	u, gce := userOfOS(t, onGCE, vmtest.EndlessCloudInit)
	u.start("--boot-timeout=30s", "--user-data="+u.write("own", "#cloud-config\n")).expect(1, "--user-data may not have been applied")
	u.leavesNothing(gce)
}

func TestTheNextCallDeletesOurVMsThatArePastTheirLifetime(t *testing.T) {
	t.Parallel()
	for _, next := range [][]string{{"--down"}, {"--up", "--down", giveUpOnBoot}} {
		t.Run(next[0], func(t *testing.T) {
			u, ec2 := stubUser(t, onEC2, vmtest.Faults{})
			for i, lifetime := range []string{"1h", "3h"} {
				call := u.start("--up", "--max-lifetime="+lifetime)
				call.await("a VM", func() bool { return len(ec2.Made()) > i })
				call.signal(syscall.SIGKILL)
				call.expect(killed)
			}
			past, within := ec2.Made()[0], ec2.Made()[1]
			ec2.AddStranger("i-copy-with-our-tags", maps.Clone(past.Labels))
			ec2.AddStranger("i-of-unknown-lifetime", map[string]string{cloud.NameLabel: "prowgrid-000000000000"})
			ec2.AddStranger("i-of-another-team", nil)
			ec2.Age(2 * time.Hour)

			// The next call is on another computer, with no record of them.
			u.env = append(u.env, "PROWGRID_STATE_DIR="+u.path("other-state"))
			call := u.start(next...)
			<-call.ended
			want := []string{"the VM " + within.ID, "the VM i-copy-with-our-tags", "the VM i-of-unknown-lifetime", "the VM i-of-another-team"}
			if left := ec2.Left(); !slices.Equal(left, want) || !strings.Contains(call.output(), past.ID+" is past its --max-lifetime") {
				t.Errorf("left %q, want %q:\n%s", left, want, call.output())
			}
		})
	}
}
