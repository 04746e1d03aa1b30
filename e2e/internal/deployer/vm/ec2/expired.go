package ec2

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
)

// lifetimeTag holds a VM's --max-lifetime, for a later call to enforce if the VM hangs before it has set its own timer.
const lifetimeTag = "prowgrid-lifetime"

// tokenPrefix ties a VM's client token to its name. Somebody's copy of a VM has its tags, but never its token.
func tokenPrefix(name string) string { return name + "/" }

// Expired lists the VMs that kubetest2-vm made in the region, and that are past their lifetime by EC2's own clock.
func (r *Region) Expired(ctx context.Context) ([]string, error) {
	instances, now, err := r.describe(ctx, notDeleted, types.Filter{Name: new("tag:" + lifetimeTag), Values: []string{"*"}})
	var ids []string
	for _, instance := range instances {
		if end, ours := endOfLife(instance); ours && now.After(end) {
			ids = append(ids, aws.ToString(instance.InstanceId))
		}
	}
	return ids, err
}

func endOfLife(instance types.Instance) (end time.Time, ours bool) {
	tags := map[string]string{}
	for _, tag := range instance.Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	if !strings.HasPrefix(aws.ToString(instance.ClientToken), tokenPrefix(tags[cloud.NameLabel])) {
		return end, false
	}
	lifetime, err := time.ParseDuration(tags[lifetimeTag])
	if err != nil || instance.LaunchTime == nil {
		return end, false
	}
	return instance.LaunchTime.Add(lifetime), true
}
