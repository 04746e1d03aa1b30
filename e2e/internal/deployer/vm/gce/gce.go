// Package gce makes VMs in Compute Engine.
package gce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/retry"
)

const operationPatience = 10 * time.Minute

// limits are how long one request may take, and for how long it is repeated.
type limits struct{ each, all time.Duration }

var (
	callLimits = limits{each: 25 * time.Second, all: time.Minute}
	// A wait on an operation may be held open for two minutes.
	waitLimits = limits{each: 150 * time.Second, all: 4 * time.Minute}
)

// A Zone is one zone of one project.
type Zone struct {
	api           *compute.Service
	project, name string
	calls         limits
}

// Open uses Google's default credentials, or gcloud's variables for a token and an endpoint.
func Open(ctx context.Context, project, zone string) (*Zone, error) {
	options := []option.ClientOption{option.WithScopes(compute.ComputeScope)}
	if token := os.Getenv("CLOUDSDK_AUTH_ACCESS_TOKEN"); token != "" {
		options = append(options, option.WithTokenSource(oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})))
	}
	if endpoint := os.Getenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"); endpoint != "" {
		options = append(options, option.WithEndpoint(endpoint))
	}
	// Tokens are refreshed under this context, and the VM must still be deleted after a signal has ended it.
	api, err := compute.NewService(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, fmt.Errorf("no Google Cloud credentials: set GOOGLE_APPLICATION_CREDENTIALS, "+
			"or run `gcloud auth application-default login` (%w)", err)
	}
	return &Zone{api: api, project: project, name: zone, calls: callLimits}, nil
}

// Create implements cloud.Provider. A VM's id is its name.
func (z *Zone) Create(ctx context.Context, request cloud.Request) (string, error) {
	insert := z.api.Instances.Insert(z.project, z.name, z.describe(request)).RequestId(request.Token)
	operation, err := call(ctx, z.calls, insert.Context)
	if refused(err) {
		return "", explain(err)
	}
	if err == nil {
		operation, err = z.await(ctx, operation)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", cloud.ErrUnconfirmed, explain(err))
	}
	if err := failureOf(operation); err != nil {
		return "", err
	}
	return request.Name, nil
}

func (z *Zone) describe(request cloud.Request) *compute.Instance {
	image := request.Image
	if !strings.Contains(image, "/") {
		image = fmt.Sprintf("projects/%s/global/images/%s", cmp.Or(request.ImageProject, z.project), image)
	}
	metadata := []*compute.MetadataItems{
		{Key: "ssh-keys", Value: new(request.User + ":" + request.PublicKey)},
		// With OS Login, which a project may turn on for all its VMs, keys in metadata are ignored.
		{Key: "enable-oslogin", Value: new("FALSE")},
		// One malformed key of the project's, as Boskos's projects have, stops Fedora CoreOS from installing any. It reads only lower case.
		{Key: "block-project-ssh-keys", Value: new("true")},
		{Key: "cos-update-strategy", Value: new("update_disabled")},
	}
	if len(request.UserData) > 0 {
		metadata = append(metadata, &compute.MetadataItems{Key: "user-data", Value: new(string(request.UserData))})
	}
	return &compute.Instance{
		Name:        request.Name,
		MachineType: fmt.Sprintf("zones/%s/machineTypes/%s", z.name, request.MachineType),
		Labels:      map[string]string{cloud.NameLabel: request.Name, cloud.RunLabel: request.Run},
		Metadata:    &compute.Metadata{Items: metadata},
		Disks: []*compute.AttachedDisk{{
			Boot:       true,
			AutoDelete: true,
			InitializeParams: &compute.AttachedDiskInitializeParams{
				SourceImage: image,
				DiskSizeGb:  int64(request.DiskGB),
				DiskType:    fmt.Sprintf("zones/%s/diskTypes/%s", z.name, cmp.Or(request.DiskType, "pd-ssd")),
			},
		}},
		NetworkInterfaces: []*compute.NetworkInterface{{
			Network:       "global/networks/default",
			AccessConfigs: []*compute.AccessConfig{{Type: "ONE_TO_ONE_NAT", Name: "External NAT"}},
		}},
		Scheduling: &compute.Scheduling{
			MaxRunDuration:            &compute.Duration{Seconds: int64(request.Lifetime.Seconds())},
			InstanceTerminationAction: "DELETE",
		},
	}
}

// Address implements cloud.Provider.
func (z *Zone) Address(ctx context.Context, id string) (string, error) {
	instance, err := call(ctx, z.calls, z.api.Instances.Get(z.project, z.name, id).Context)
	if err != nil {
		return "", explain(err)
	}
	switch instance.Status {
	case "PENDING", "PROVISIONING", "STAGING":
		return "", nil
	case "RUNNING":
		for _, card := range instance.NetworkInterfaces {
			for _, access := range card.AccessConfigs {
				return access.NatIP, nil
			}
		}
		return "", fmt.Errorf("the VM %s has no external address", id)
	}
	return "", fmt.Errorf("the VM %s is %s", id, strings.TrimSpace(instance.Status+" "+instance.StatusMessage))
}

// Find implements cloud.Provider.
func (z *Zone) Find(ctx context.Context, label, value string) ([]string, error) {
	list := z.api.Instances.List(z.project, z.name).Filter(fmt.Sprintf("labels.%s = %q", label, value))
	var ids []string
	for {
		page, err := call(ctx, z.calls, list.Context)
		if err != nil {
			return nil, explain(err)
		}
		for _, instance := range page.Items {
			ids = append(ids, instance.Name)
		}
		if page.NextPageToken == "" {
			return ids, nil
		}
		list.PageToken(page.NextPageToken)
	}
}

// Console implements cloud.Provider.
func (z *Zone) Console(ctx context.Context, id string) ([]byte, error) {
	output, err := call(ctx, z.calls, z.api.Instances.GetSerialPortOutput(z.project, z.name, id).Port(1).Context)
	if err != nil {
		return nil, explain(err)
	}
	return []byte(output.Contents), nil
}

// Delete implements cloud.Provider.
func (z *Zone) Delete(ctx context.Context, id string) error {
	return retry.For(ctx, operationPatience, func() error {
		operation, err := call(ctx, z.calls, z.api.Instances.Delete(z.project, z.name, id).Context)
		reply, _ := errors.AsType[*googleapi.Error](err)
		switch {
		case reply != nil && reply.Code == http.StatusNotFound:
			return nil
		case reason(reply) == "resourceNotReady": // It is still being made.
			return explain(err)
		case refused(err):
			return retry.Final(explain(err))
		case err != nil:
			return explain(err)
		}
		operation, err = z.await(ctx, operation)
		if err != nil {
			return retry.Final(explain(err))
		}
		return failureOf(operation)
	})
}

// await gives the operation once it is done. The API's own wait may return sooner.
func (z *Zone) await(ctx context.Context, operation *compute.Operation) (*compute.Operation, error) {
	name := operation.Name
	err := retry.For(ctx, operationPatience, func() (err error) {
		operation, err = call(ctx, waitLimits, z.api.ZoneOperations.Wait(z.project, z.name, name).Context)
		if err == nil && operation.Status != "DONE" {
			return fmt.Errorf("the operation %s is still %s after %s", name, operation.Status, operationPatience)
		}
		return retry.Final(err)
	})
	return operation, err
}

type apiCall[Reply any] interface {
	Do(...googleapi.CallOption) (*Reply, error)
}

// call repeats a request until it is answered or refused, since this SDK does not.
func call[Reply any, Call apiCall[Reply]](
	ctx context.Context, within limits, withContext func(context.Context) Call,
) (reply *Reply, err error) {
	err = retry.For(ctx, within.all, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, within.each)
		defer cancel()
		reply, err = withContext(ctx).Do()
		if refused(err) {
			return retry.Final(err)
		}
		return err
	})
	return reply, err
}
