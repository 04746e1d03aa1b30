// Package ec2 makes VMs in Amazon EC2.
package ec2

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/retry"
)

const (
	callTimeout    = time.Minute
	callAttempts   = 6
	deletePatience = 2 * time.Minute

	// EC2 says this of an instance that is gone, and also of one that is too new for every server to know.
	unknownInstance = "InvalidInstanceID.NotFound"
	capacityCode    = "InsufficientInstanceCapacity"
)

// A Region is one region of one account.
type Region struct {
	Name string
	// SecurityGroup is the id of a group that admits SSH. Without one, the default group must.
	SecurityGroup string

	ec2 *ec2.Client
	ssm *ssm.Client
}

// Open uses the SDK's default credentials and, if name is empty, its region.
func Open(ctx context.Context, name string) (*Region, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(name),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(callTimeout)),
	)
	if err == nil {
		_, err = settings.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("no AWS credentials: set AWS_PROFILE, or run `aws configure` (%w)", err)
	}
	if settings.Region == "" {
		return nil, errors.New("no AWS region: pass --region, or set AWS_REGION")
	}
	settings.RetryMaxAttempts = cmp.Or(settings.RetryMaxAttempts, callAttempts)
	return &Region{Name: settings.Region, ec2: ec2.NewFromConfig(settings), ssm: ssm.NewFromConfig(settings)}, nil
}

// Create implements cloud.Provider.
func (r *Region) Create(ctx context.Context, request cloud.Request) (string, error) {
	script, err := userData(request)
	if err != nil {
		return "", err
	}
	image, err := r.findImage(ctx, request)
	if err != nil {
		return "", err
	}
	tags := []types.Tag{
		{Key: new("Name"), Value: &request.Name},
		{Key: new(cloud.NameLabel), Value: &request.Name},
		{Key: new(cloud.RunLabel), Value: &request.Run},
		{Key: new(lifetimeTag), Value: new(request.Lifetime.String())},
	}
	card := types.InstanceNetworkInterfaceSpecification{
		DeviceIndex:              aws.Int32(0),
		AssociatePublicIpAddress: new(true),
		DeleteOnTermination:      new(true),
	}
	if r.SecurityGroup != "" {
		card.Groups = []string{r.SecurityGroup}
	}
	input := &ec2.RunInstancesInput{
		ClientToken:  new(tokenPrefix(request.Name) + request.Token),
		ImageId:      image.ImageId,
		InstanceType: types.InstanceType(request.MachineType),
		MinCount:     aws.Int32(1),
		MaxCount:     aws.Int32(1),
		UserData:     new(base64.StdEncoding.EncodeToString(script)),
		BlockDeviceMappings: []types.BlockDeviceMapping{{
			DeviceName: image.RootDeviceName,
			Ebs: &types.EbsBlockDevice{
				VolumeSize:          new(int32(request.DiskGB)),
				VolumeType:          types.VolumeType(cmp.Or(request.DiskType, "gp3")),
				DeleteOnTermination: new(true),
			},
		}},
		NetworkInterfaces: []types.InstanceNetworkInterfaceSpecification{card},
		TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeInstance, Tags: tags}},
		// The user data powers the VM off at the end of its lifetime.
		InstanceInitiatedShutdownBehavior: types.ShutdownBehaviorTerminate,
	}
	reservation, err := r.ec2.RunInstances(ctx, input)
	switch {
	case refused(err):
		return "", r.explain(err)
	case err != nil:
		return "", fmt.Errorf("%w: %w", cloud.ErrUnconfirmed, r.explain(err))
	case len(reservation.Instances) == 0:
		return "", fmt.Errorf("%w: EC2's reply names no instance", cloud.ErrUnconfirmed)
	}
	return aws.ToString(reservation.Instances[0].InstanceId), nil
}

// Address implements cloud.Provider.
func (r *Region) Address(ctx context.Context, id string) (string, error) {
	instances, _, err := r.describe(ctx, types.Filter{Name: new("instance-id"), Values: []string{id}})
	if err != nil || len(instances) == 0 || instances[0].State == nil {
		return "", err
	}
	instance := instances[0]
	switch instance.State.Name {
	case types.InstanceStateNamePending:
		return "", nil
	case types.InstanceStateNameRunning:
		if instance.PublicIpAddress == nil {
			return "", fmt.Errorf("the VM %s has no public address, though it asked for one", id)
		}
		return *instance.PublicIpAddress, nil
	}
	why := "EC2 gives no reason"
	if instance.StateReason != nil {
		why = aws.ToString(instance.StateReason.Message)
	}
	return "", fmt.Errorf("the VM %s is %s: %s", id, instance.State.Name, why)
}

var notDeleted = types.Filter{Name: new("instance-state-name"), Values: []string{"pending", "running", "stopping", "stopped"}}

// Find implements cloud.Provider.
func (r *Region) Find(ctx context.Context, label, value string) ([]string, error) {
	instances, _, err := r.describe(ctx, notDeleted, types.Filter{Name: new("tag:" + label), Values: []string{value}})
	var ids []string
	for _, instance := range instances {
		ids = append(ids, aws.ToString(instance.InstanceId))
	}
	return ids, err
}

// describe also gives the time by EC2's clock.
// It pages by hand: the SDK's paginator takes the client as an interface, which links in every call that EC2 has.
func (r *Region) describe(ctx context.Context, filters ...types.Filter) (instances []types.Instance, now time.Time, err error) {
	query := &ec2.DescribeInstancesInput{Filters: filters}
	for {
		page, err := r.ec2.DescribeInstances(ctx, query)
		if err != nil {
			return nil, now, r.explain(err)
		}
		for _, reservation := range page.Reservations {
			instances = append(instances, reservation.Instances...)
		}
		if aws.ToString(page.NextToken) == "" {
			now, _ = awsmiddleware.GetServerTime(page.ResultMetadata) // Without it, no VM is past its lifetime.
			return instances, now, nil
		}
		query.NextToken = page.NextToken
	}
}

// Console implements cloud.Provider.
func (r *Region) Console(ctx context.Context, id string) ([]byte, error) {
	console, err := r.ec2.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &id, Latest: new(true)})
	if codeOf(err) == "UnsupportedOperation" { // Only Nitro machines have the latest output.
		console, err = r.ec2.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &id})
	}
	if err != nil {
		return nil, r.explain(err)
	}
	return base64.StdEncoding.DecodeString(aws.ToString(console.Output))
}

// Delete implements cloud.Provider. It does not wait: termination cannot be undone, and is not charged for.
func (r *Region) Delete(ctx context.Context, id string) error {
	err := retry.For(ctx, deletePatience, func() error {
		_, err := r.ec2.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{id}})
		if refused(err) && codeOf(err) != unknownInstance {
			return retry.Final(err)
		}
		return err
	})
	switch {
	case err == nil:
		return nil
	case codeOf(err) == unknownInstance:
		return fmt.Errorf("%w: use the AWS_PROFILE or the keys that made %s", cloud.ErrUnknownVM, id)
	}
	return r.explain(err)
}

func codeOf(err error) string {
	if reply, replied := errors.AsType[smithy.APIError](err); replied {
		return reply.ErrorCode()
	}
	return ""
}

// refused is true of a reply which says that nothing was done. Want of capacity comes as a server's error.
func refused(err error) bool {
	reply, replied := errors.AsType[*awshttp.ResponseError](err)
	return replied && (reply.HTTPStatusCode()/100 == 4 || codeOf(err) == capacityCode)
}

func (r *Region) explain(err error) error {
	reply, replied := errors.AsType[smithy.APIError](err)
	if !replied {
		return fmt.Errorf("asking AWS in %s: %w", r.Name, err)
	}
	cause := "refused"
	switch reply.ErrorCode() {
	case "VcpuLimitExceeded", "InstanceLimitExceeded", "VolumeLimitExceeded":
		cause = "no quota: free some, ask for more, or choose a smaller --machine-type or --disk-gb"
	case capacityCode:
		cause = "no capacity: try later, or choose another --region or --machine-type"
	}
	return fmt.Errorf("%s (AWS in %s said %s: %s)", cause, r.Name, reply.ErrorCode(), reply.ErrorMessage())
}
