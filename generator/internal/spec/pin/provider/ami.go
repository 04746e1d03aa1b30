package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// AMI is the images of one owner whose names match a wildcard pattern.
type AMI struct {
	defaults
	Name         shape.Text `json:"name" doc:"A name, in which * and ? are wildcards."`
	Owner        shape.Text `json:"owner" doc:"The owner's account id."`
	Region       shape.Text `json:"region" doc:"Such as us-east-1."`
	Architecture shape.Text `json:"architecture" doc:"x86_64 or arm64."`
}

// Key implements Kind.
func (AMI) Key() string { return "ami" }

// Fields implements Kind.
func (a AMI) Fields() []Field {
	return []Field{
		{Key: "name", Text: a.Name, Required: true, IsFamily: true},
		{Key: "owner", Text: a.Owner, Required: true},
		{Key: "region", Text: a.Region, Required: true},
		{Key: "architecture", Text: a.Architecture},
	}
}

// Following implements Kind.
func (a AMI) Following(name string) Kind {
	a.Name.Value = name
	return a
}

// Newest implements Kind.
func (a AMI) Newest(ctx context.Context, c *Client, pin Pinned) (string, error) {
	if formOf(pin.Image) == byParameter {
		return "", errors.New("the pin is an SSM path, which only an ssm source can give")
	}
	r, err := c.region(a.Region.Value)
	if err != nil {
		return "", err
	}
	architecture := strings.Replace(a.Architecture.Value, "amd64", "x86_64", 1)
	images, err := r.images(ctx, a.Owner.Value, "name", a.Name.Value, "architecture", architecture)
	if err != nil {
		return "", err
	}
	for _, image := range images {
		if amiStanding("", image) != nil {
			continue
		}
		if formOf(pin.Image) == byID {
			return aws.ToString(image.ImageId), nil
		}
		return aws.ToString(image.Name), nil
	}
	return "", fmt.Errorf("in %s, the owner %s %w named %s that is available and not deprecated",
		r.Region, a.Owner.Value, ErrEmpty, a.Name.Value)
}

// Check implements Kind.
func (a AMI) Check(ctx context.Context, c *Client, pin Pinned) error {
	r, err := c.region(a.Region.Value)
	if err != nil {
		return err
	}
	return r.check(ctx, pin.Image, a.Owner.Value)
}
