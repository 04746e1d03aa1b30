//go:build linux

package vm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/boskos"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/ec2"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/gce"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/retry"
)

const (
	// renewPeriod allows many missed renewals before Boskos takes a project back, after 30 minutes.
	renewPeriod = time.Minute
	// appearPatience is how long a VM whose request was not confirmed may take to show in the cloud's lists.
	appearPatience = time.Minute
	// expiredPatience keeps other runs' VMs from taking this run's time.
	expiredPatience = time.Minute
)

func (d *vmDeployer) cloudArch() string { return cmp.Or(d.arch, "amd64") }

// shortHash is a valid label in every cloud, and a valid file name, whatever the text holds.
func shortHash(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// openCloud connects to the VM's cloud, and fills in a region that was left to the SDK.
func (d *vmDeployer) openCloud(ctx context.Context, vm *cloudVM) error {
	if d.provider != nil {
		return nil
	}
	if vm.Cloud == onGCE {
		zone, err := gce.Open(ctx, vm.Project, vm.Place)
		if err == nil {
			d.provider = zone
		}
		return err
	}
	region, err := ec2.Open(ctx, vm.Place)
	if err != nil {
		return err
	}
	region.SecurityGroup = d.securityGroup
	vm.Place = region.Name
	d.provider = region
	return nil
}

func (d *vmDeployer) createVM(ctx context.Context) error {
	r := d.machine
	request, err := d.newRequest()
	if err != nil {
		return err
	}
	vm := &cloudVM{Cloud: d.cloud, Project: d.project, Place: cmp.Or(d.zone, d.region)}
	if d.cloud == onGCE && d.project == "" {
		if err := d.leaseProject(ctx); err != nil {
			return err
		}
		vm.Project = r.Lease.Project
	}
	if err := cmp.Or(context.Cause(ctx), d.openCloud(ctx, vm)); err != nil {
		return err
	}
	d.deleteExpired(ctx)
	vm.Asked = time.Now()
	vm.Expires = vm.Asked.Add(d.lifetime)
	vm.Unconfirmed = true
	r.VM = vm
	if err := r.save(); err != nil {
		r.VM = nil
		return err
	}
	d.say("asking for the VM %s in %s; it deletes itself after %s", r.Name, vm.Place, d.lifetime)
	vm.ID, err = d.provider.Create(ctx, request)
	vm.Unconfirmed = errors.Is(err, cloud.ErrUnconfirmed)
	return errors.Join(err, r.save())
}

func (d *vmDeployer) newRequest() (cloud.Request, error) {
	r := d.machine
	r.Login = login{User: d.sshUser, KeyFile: r.near("key")}
	publicKey, err := remote.NewKey(r.Login.KeyFile)
	var userData []byte
	if err == nil && d.userDataFile != "" {
		userData, err = os.ReadFile(d.userDataFile)
	}
	return cloud.Request{
		Name: r.Name, Run: shortHash(r.RunID), Token: uuid.NewString(),
		Image: d.image, ImageProject: d.imageProject, Arch: d.cloudArch(),
		MachineType: d.machineType, DiskType: d.diskType, DiskGB: d.diskGB, Lifetime: d.lifetime,
		User: d.sshUser, PublicKey: publicKey, UserData: userData,
	}, err
}

func (d *vmDeployer) leaseProject(ctx context.Context) error {
	r := d.machine
	owner := cmp.Or(os.Getenv("JOB_NAME"), "kubetest2-vm") + "-" + r.Name
	var err error
	r.Lease, err = boskos.Acquire(ctx, d.boskos, owner, d.boskosType, d.boskosTimeout)
	if err != nil {
		return err
	}
	d.say("leased the project %s", r.Lease.Project)
	d.keepLease()
	return r.save()
}

// keepLease renews the lease, if there is one, now and for as long as this call runs.
func (d *vmDeployer) keepLease() {
	lease := d.machine.Lease
	if lease == nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	d.stopRenewing = stop
	go func() {
		for {
			err := lease.Renew(ctx)
			switch {
			case ctx.Err() != nil:
				return
			case errors.Is(err, boskos.ErrLost):
				d.leaseLost.Store(&err)
				return
			}
			d.warn(err)
			time.Sleep(renewPeriod)
		}
	}()
}

// deleteVMAndLease returns the project even if the VM could not be deleted, since the pool's janitor then deletes it.
func (d *vmDeployer) deleteVMAndLease(ctx context.Context) error {
	r := d.machine
	deleteErr := d.deleteVM(ctx)
	if r.Lease == nil {
		return deleteErr
	}
	d.stopRenewing()
	// A deletion that took all of Down's time must not cost the lease too.
	if err := r.Lease.Release(context.WithoutCancel(ctx)); err != nil {
		return errors.Join(deleteErr, err)
	}
	d.say("returned the project %s", r.Lease.Project)
	r.Lease = nil
	if deleteErr != nil {
		d.warn(r.save())
	}
	return deleteErr
}

func (d *vmDeployer) deleteVM(ctx context.Context) error {
	vm := d.machine.VM
	if vm == nil {
		return nil
	}
	ids, err := d.idsToDelete(ctx, vm)
	if err == nil {
		err = d.deleteAll(ctx, ids)
	}
	if errors.Is(err, cloud.ErrUnknownVM) && time.Now().After(vm.Expires) {
		d.say("the VM %s has outlived --max-lifetime, and the cloud no longer knows it", d.machine.Name)
		return nil
	}
	if err != nil {
		return fmt.Errorf("the VM %s in %s may still exist, until about %s: %w",
			d.machine.Name, vm.Place, vm.Expires.UTC().Format(time.RFC3339), err)
	}
	return nil
}

// idsToDelete looks for the VM by its label if its id was never learnt.
func (d *vmDeployer) idsToDelete(ctx context.Context, vm *cloudVM) ([]string, error) {
	if err := d.openCloud(ctx, vm); err != nil {
		return nil, err
	}
	if vm.ID != "" {
		return []string{vm.ID}, nil
	}
	var patience time.Duration
	if vm.Unconfirmed && time.Now().Before(vm.Expires) {
		patience = appearPatience
		d.say("the request for the VM was not confirmed; looking for it for up to %s", patience)
	}
	var ids []string
	notYet := errors.New("not listed yet")
	err := retry.For(ctx, patience, func() (err error) {
		ids, err = d.provider.Find(ctx, cloud.NameLabel, d.machine.Name)
		if err == nil && len(ids) == 0 {
			return notYet
		}
		return err
	})
	// A cloud that refused the request may refuse the look too, as for want of rights. Then nothing was made.
	if errors.Is(err, notYet) || !vm.Unconfirmed {
		return ids, nil
	}
	return ids, err
}

func (d *vmDeployer) deleteAll(ctx context.Context, ids []string) error {
	var problems []error
	for _, id := range ids {
		err := d.provider.Delete(ctx, id)
		if err == nil {
			d.say("deleted the VM %s", id)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// deleteExpired removes other runs' VMs that hung before they could set their timer. Only EC2 needs it: GCE enforces a lifetime.
// A failure is a warning, since this run does not depend on it.
func (d *vmDeployer) deleteExpired(ctx context.Context) {
	region, isEC2 := d.provider.(*ec2.Region)
	if !isEC2 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, expiredPatience)
	defer cancel()
	ids, err := region.Expired(ctx)
	for _, id := range ids {
		d.say("the VM %s is past its --max-lifetime", id)
	}
	if err := errors.Join(err, d.deleteAll(ctx, ids)); err != nil {
		d.warn(fmt.Errorf("VMs that are past their --max-lifetime may be left in %s: %w", region.Name, err))
	}
}

// deleteUnrecorded finds a run's VM from anywhere, as after its Prow pod was killed.
func (d *vmDeployer) deleteUnrecorded(ctx context.Context) error {
	d.say("no machine is on record for this run")
	// In a shared account, an ID that is a word, such as "test", could be somebody else's too.
	idIsUnique := uuid.Validate(d.run.ID) == nil
	placeKnown := d.cloud == onEC2 || d.cloud == onGCE && d.project != "" && d.zone != ""
	if !placeKnown {
		return nil
	}
	vm := &cloudVM{Cloud: d.cloud, Project: d.project, Place: cmp.Or(d.zone, d.region)}
	if err := d.openCloud(ctx, vm); err != nil || !idIsUnique {
		return err
	}
	ids, err := d.provider.Find(ctx, cloud.RunLabel, shortHash(d.run.ID))
	if err == nil && len(ids) == 0 {
		d.say("%s has no VM of it", vm.Place)
	}
	return errors.Join(err, d.deleteAll(ctx, ids))
}
