//go:build linux

package vm

import (
	"bytes"
	"context"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/vmtest"
)

// stubUser asks for VMs that never boot. All that can go wrong between a cloud and the deployer does so before a boot.
func stubUser(t *testing.T, name string, faults vmtest.Faults) (*user, *vmtest.Cloud) {
	t.Parallel()
	u := newUser(t).withStubs()
	u.flags = append(u.flags, "--kubernetes-bin-dir="+u.path("stubs"))
	return u, u.inCloud(name, vmtest.NeverBoots, faults)
}

func inEachCloud(t *testing.T, faults vmtest.Faults, test func(*testing.T, *user, *vmtest.Cloud)) {
	for _, name := range []string{onGCE, onEC2} {
		t.Run(name, func(t *testing.T) {
			u, cloud := stubUser(t, name, faults)
			test(t, u, cloud)
		})
	}
}

func (c *call) awaitVM(cloud *vmtest.Cloud) {
	c.t.Helper()
	c.await("a VM", func() bool { return len(cloud.Made()) > 0 })
}

// giveUpOnBoot is for tests that need only the request for the VM.
const giveUpOnBoot = "--boot-timeout=1ms"

func TestAVMThatNeverAnswersLeavesItsConsoleAndIsDeleted(t *testing.T) {
	t.Parallel()
	inEachCloud(t, vmtest.Faults{Flaky: true, BusyPool: 2}, func(t *testing.T, u *user, cloud *vmtest.Cloud) {
		// With no --down, it is Up that must clean up.
		u.start("--up", "--boot-timeout=2s").expect(1, "not ready within --boot-timeout=2s", "see serial-console.log", "deleted the VM")
		if got := u.artifact(consoleLog); got != vmtest.HungConsole {
			t.Errorf("the console is %q", got)
		}
		u.leavesNothing(cloud)
	})
}

func TestNoQuotaAndNoCapacityAreNamed(t *testing.T) {
	t.Parallel()
	for cause, faults := range map[string]vmtest.Faults{"no quota": {NoQuota: true}, "no capacity": {NoCapacity: true}} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			inEachCloud(t, faults, func(t *testing.T, u *user, cloud *vmtest.Cloud) {
				output := u.start("--up", "--down").expect(1, cause)
				if strings.Contains(output, "not confirmed") || !strings.Contains(u.artifact("junit_runner.xml"), cause) {
					t.Errorf("the refusal is certain, and belongs in the report:\n%s", output)
				}
				u.leavesNothing(cloud)
			})
		})
	}
}

func TestALostReplyMakesNoSecondVM(t *testing.T) {
	t.Parallel()
	inEachCloud(t, vmtest.Faults{LostReplies: 1}, func(t *testing.T, u *user, cloud *vmtest.Cloud) {
		u.start("--up", "--down", giveUpOnBoot).expect(1, "--boot-timeout")
		if made := cloud.Made(); len(made) != 1 {
			t.Errorf("made %d VMs", len(made))
		}
		u.leavesNothing(cloud)
	})
}

func TestAVMWhoseIDIsNeverLearntIsFoundByItsLabel(t *testing.T) {
	u, cloud := stubUser(t, onEC2, vmtest.Faults{LostReplies: 100, UnlistedFor: 4})
	u.start("--up", "--down").expect(1, "not confirmed", "deleted the VM i-")
	u.leavesNothing(cloud)
}

func TestASignalLeavesNothing(t *testing.T) {
	t.Parallel()
	moments := map[string]vmtest.Faults{"before the reply": {NeverReply: true, UnlistedFor: 3}, "during the boot": {}}
	for moment, faults := range moments {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			inEachCloud(t, faults, func(t *testing.T, u *user, cloud *vmtest.Cloud) {
				call := u.start("--up", "--down")
				call.awaitVM(cloud)
				call.signal(syscall.SIGTERM)
				call.signal(syscall.SIGINT)
				call.expect(1, "deleted the VM")
				u.leavesNothing(cloud)
			})
		})
	}
}

func TestAfterSIGKILLTheVMHasALifetimeAndDownFindsIt(t *testing.T) {
	t.Parallel()
	inEachCloud(t, vmtest.Faults{NeverReply: true}, func(t *testing.T, u *user, cloud *vmtest.Cloud) {
		call := u.start("--up", "--down", "--max-lifetime=45m", "--run-id=mine")
		call.awaitVM(cloud)
		call.signal(syscall.SIGKILL)
		call.expect(killed)

		vm := cloud.Made()[0]
		powersOff := vm.DeletedOnPowerOff && bytes.Contains(vm.Guest.UserData, []byte("--on-boot=2700s"))
		if vm.Lifetime != 45*time.Minute && !powersOff {
			t.Errorf("the VM would live for ever: %+v", vm)
		}
		u.start("--up", "--run-id=mine").expect(1, "did not finish", "kubetest2-vm --down --run-id=mine")
		// The record knows the cloud, so --down needs no flag.
		u.flags = nil
		u.start("--down").expect(0, "deleted the VM")
		u.leavesNothing(cloud)
	})
}

func TestDownFindsAVMFromAnotherMachineByAUUIDAlone(t *testing.T) {
	t.Parallel()
	for id, found := range map[string]bool{uuid.NewString(): true, "test": false} {
		inEachCloud(t, vmtest.Faults{}, func(t *testing.T, u *user, cloud *vmtest.Cloud) {
			if strings.Contains(strings.Join(u.flags, " "), "--cloud=gce") {
				u.flags = append(u.flags, "--gcp-project="+vmtest.OwnProject)
			}
			call := u.start("--up", "--run-id="+id)
			call.awaitVM(cloud)
			call.signal(syscall.SIGKILL)
			call.expect(killed)

			u.env = append(u.env, "PROWGRID_STATE_DIR="+u.path("other-state"))
			u.start("--down", "--run-id="+uuid.NewString()).expect(0, "has no VM of it")
			u.start("--down", "--run-id="+id).expect(0)
			if left := cloud.Left(); (len(left) == 0) != found {
				t.Errorf("--run-id=%s left %v", id, left)
			}
		})
	}
}

func TestARefusedDeletionFailsAndCanBeTriedAgain(t *testing.T) {
	t.Parallel()
	inEachCloud(t, vmtest.Faults{RefuseDelete: true}, func(t *testing.T, u *user, cloud *vmtest.Cloud) {
		u.start("--up", "--down", giveUpOnBoot).expect(1, "may still exist, until about", "try again with: kubetest2-vm --down")
		if left := cloud.Left(); len(left) != 1 || !strings.HasPrefix(left[0], "the VM") {
			t.Errorf("only the VM should be left, and not %v", left)
		}
		cloud.SetFaults(vmtest.Faults{})
		u.start("--down").expect(0, "deleted the VM")
		u.leavesNothing(cloud)
	})
}

// otherAccount is a cloud that has never heard of the VM.
type otherAccount struct{ cloud.Provider }

func (otherAccount) Delete(context.Context, string) error { return cloud.ErrUnknownVM }

func TestAVMThatTheCloudDoesNotKnowIsGoneOnlyAfterItsLifetime(t *testing.T) {
	for left, gone := range map[time.Duration]bool{time.Hour: false, -time.Hour: true} {
		vm := &cloudVM{ID: "i-1", Expires: time.Now().Add(left)}
		d := &vmDeployer{stderr: io.Discard, provider: otherAccount{}, machine: &record{VM: vm}}
		if err := d.deleteVM(t.Context()); (err == nil) != gone {
			t.Errorf("with %s left: %v", left, err)
		}
	}
}

func TestAnEmptyPoolIsNamed(t *testing.T) {
	u, cloud := stubUser(t, onGCE, vmtest.Faults{BusyPool: 1 << 20})
	u.start("--up", "--down", "--boskos-acquire-timeout=300ms").expect(1, "none came free within --boskos-acquire-timeout=300ms")
	u.leavesNothing(cloud)
}

func TestALeaseIsRenewedAndOneThatWasReapedIsNoError(t *testing.T) {
	u, cloud := stubUser(t, onGCE, vmtest.Faults{})
	call := u.start("--up")
	call.awaitVM(cloud)
	call.await("a renewal", func() bool { return cloud.Renewals() > 0 })
	call.signal(syscall.SIGKILL)
	call.expect(killed)
	cloud.Reap()
	u.start("--down").expect(0, "deleted the VM")
	u.leavesNothing(cloud)
}

func TestAnAMIByIDNameOrPath(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		flags   []string
		refusal string
	}{
		"id":           {flags: []string{"--image=" + testAMI}},
		"name":         {flags: []string{"--image=" + testAMIName, "--image-project=" + testOwner}},
		"path":         {flags: []string{"--image=" + testSSMPath}},
		"no owner":     {[]string{"--image=" + testAMIName}, "pass its owner as --image-project"},
		"unknown name": {[]string{"--image=nothing", "--image-project=" + testOwner}, "has 0 AMIs with the name nothing"},
		"unknown path": {[]string{"--image=/aws/nothing"}, "ParameterNotFound"},
		"other arch":   {[]string{"--arch=arm64"}, "is for amd64, and --arch is arm64"},
	} {
		t.Run(name, func(t *testing.T) {
			u, cloud := stubUser(t, onEC2, vmtest.Faults{})
			u.start(append(test.flags, "--up", "--down", giveUpOnBoot)...).expect(1, test.refusal)
			made := cloud.Made()
			if test.refusal == "" && (len(made) != 1 || made[0].Image != testAMI) || test.refusal != "" && len(made) > 0 {
				t.Errorf("made %+v", made)
			}
			u.leavesNothing(cloud)
		})
	}
}

func TestAnUnknownImageOnGCEReturnsTheLease(t *testing.T) {
	u, cloud := stubUser(t, onGCE, vmtest.Faults{})
	u.start("--up", "--image=linux-2").expect(1, "projects/os-cloud/global/images/linux-2", "returned the project")
	u.leavesNothing(cloud)
}

func TestUserDataGoesBesideTheKey(t *testing.T) {
	u, cloud := stubUser(t, onEC2, vmtest.Faults{})
	const own = "#cloud-config\nruncmd: [swapon -a]\n"
	u.start("--up", "--user-data="+u.write("large", own+strings.Repeat("#", 16<<10))).expect(1, "EC2 takes 16384")
	u.start("--up", "--user-data="+u.write("ignition", "{}")).expect(1, "it must be for cloud-init")
	u.start("--up", giveUpOnBoot, "--user-data="+u.write("own", own)).expect(1, "--boot-timeout")
	if made := cloud.Made(); len(made) != 1 || !bytes.Contains(made[0].Guest.UserData, []byte(own)) || made[0].Guest.PublicKey == "" {
		t.Errorf("made %+v", made)
	}
	u.leavesNothing(cloud)
}

func TestBadDownloadsCostNoVM(t *testing.T) {
	t.Parallel()
	u := newUser(t).withStubs()
	cloud := u.inCloud(onGCE, vmtest.NeverBoots, vmtest.Faults{})
	archive := u.mirror.AddKubernetes("https://dl.k8s.io/release", "v1.34.3", "amd64", u.path("stubs"))
	u.start("--up", "--kubernetes-version=1.34.3", "--runtime-version=2.4.2").expect(1, "containerd-static-2.4.2-linux-amd64", "404")
	u.start("--up", "--kubernetes-version=1.34.3", "--arch=arm64").expect(1, "published for this architecture")
	u.write("only-runc/runc", "#!/bin/sh\n")
	u.start("--up", "--kubernetes-version=1.34.3", "--runtime-bin-dir=only-runc").expect(1, "holds no program named containerd")
	u.mirror.AddText(archive+".sha256", strings.Repeat("a", 64))
	u.start("--up", "--kubernetes-version=1.34.3").expect(1, "bad checksum", strings.Repeat("a", 64))
	u.mirror.AddText("https://dl.k8s.io/ci/latest.txt", "<html>Sign in</html>")
	u.start("--up", "--kubernetes-version=https://dl.k8s.io/ci/latest.txt").expect(1, `"<html>Sign in</html>" is not a version`)
	if len(cloud.Made()) > 0 || cloud.Renewals() > 0 {
		t.Error("it asked for a project or a VM")
	}
	u.leavesNothing(cloud)
}

func TestBuildMakesStaticProgramsForTheMachineBeforeAnyVM(t *testing.T) {
	t.Parallel()
	u := newUser(t).withStubs()
	cloud := u.inCloud(onGCE, vmtest.NeverBoots, vmtest.Faults{})
	u.write("k8s/cmd/kube-apiserver/main.go", "")
	u.write("bin/make", `#!/bin/sh
echo "$@"
mkdir -p k8s/_output/local/bin/linux && cp -r stubs k8s/_output/local/bin/linux/arm64
`)
	u.start("--build", "--up", "--repo-root=k8s", "--arch=arm64", giveUpOnBoot).
		expect(1, "cmd/kubelet cmd/kube-proxy KUBE_BUILD_PLATFORMS=linux/arm64 KUBE_STATIC_OVERRIDES=kubelet", "--boot-timeout")
	u.write("bin/make", "#!/bin/sh\nexit 2\n")
	u.start("--build", "--up", "--down", "--repo-root=k8s").expect(1, "make all in k8s")
	if made := cloud.Made(); len(made) != 1 {
		t.Errorf("made %d VMs", len(made))
	}
	u.leavesNothing(cloud)
}
