package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/prowgrid/prowgrid/internal/document/shape"
)

// SSM is a parameter that always holds the id of the newest AMI.
type SSM struct {
	defaults
	Parameter shape.Text `json:"parameter" doc:"The parameter's path."`
	Region    shape.Text `json:"region" doc:"Such as us-east-1."`
}

// Key implements Kind.
func (SSM) Key() string { return "ssm" }

// Fields implements Kind.
func (s SSM) Fields() []Field {
	return []Field{
		{Key: "parameter", Text: s.Parameter, Required: true, IsFamily: true},
		{Key: "region", Text: s.Region, Required: true},
	}
}

// Following implements Kind.
func (s SSM) Following(parameter string) Kind {
	s.Parameter.Value = parameter
	return s
}

// Doubt implements Kind.
func (s SSM) Doubt(pin Pinned) Doubt {
	if strings.TrimPrefix(pin.Image, resolvePrefix) == s.Parameter.Value {
		return canMove("it is the parameter that its source follows", false)
	}
	return Doubt{}
}

func (s SSM) current(ctx context.Context, r region) (image types.Image, version int64, err error) {
	id, version, err := r.parameter(ctx, s.Parameter.Value)
	if err != nil {
		return image, 0, err
	}
	if id == "" {
		return image, 0, fmt.Errorf("the parameter %s %w: it does not exist in %s", s.Parameter.Value, ErrEmpty, r.Region)
	}
	found, err := r.images(ctx, "", "image-id", id)
	if err != nil {
		return image, 0, err
	}
	if len(found) == 0 {
		return image, 0, fmt.Errorf("the parameter %s %w: it names %s, which %s does not have", s.Parameter.Value, ErrEmpty, id, r.Region)
	}
	return found[0], version, nil
}

// Newest implements Kind. A path becomes Canonical's dated path if the parameter has /current/ in it,
// and otherwise PARAMETER:VERSION, which lasts until SSM has 100 newer versions.
func (s SSM) Newest(ctx context.Context, c *Client, pin Pinned) (string, error) {
	r, err := c.region(s.Region.Value)
	if err != nil {
		return "", err
	}
	image, version, err := s.current(ctx, r)
	if err != nil {
		return "", err
	}
	id, name := aws.ToString(image.ImageId), aws.ToString(image.Name)
	if err := amiStanding("the newest image, "+name+",", image); err != nil {
		return "", err
	}
	switch formOf(pin.Image) {
	case byID:
		return id, nil
	case byName:
		return name, nil
	}
	path := fmt.Sprintf("%s:%d", s.Parameter.Value, version)
	if strings.Contains(s.Parameter.Value, "/current/") {
		path, err = s.datedPath(ctx, r, id, name)
	}
	if strings.HasPrefix(pin.Image, resolvePrefix) {
		path = resolvePrefix + path
	}
	return path, err
}

// datedPath is where Canonical keeps a build for good: the end of the image's name stands in place of current.
func (s SSM) datedPath(ctx context.Context, r region, id, name string) (string, error) {
	serial := name[strings.LastIndex(name, "-")+1:]
	dated := strings.Replace(s.Parameter.Value, "/current/", "/"+serial+"/", 1)
	datedID, _, err := r.parameter(ctx, dated)
	if err == nil && datedID != id {
		err = fmt.Errorf("%s holds %s (%s), but %s does not: pin its id or name instead of a path", s.Parameter.Value, id, name, dated)
	}
	return dated, err
}

// Check implements Kind.
func (s SSM) Check(ctx context.Context, c *Client, pin Pinned) error {
	r, err := c.region(s.Region.Value)
	if err != nil {
		return err
	}
	if formOf(pin.Image) != byName {
		return r.check(ctx, pin.Image, "")
	}
	newest, _, err := s.current(ctx, r)
	if err != nil {
		return fmt.Errorf("cannot tell who publishes %s: %w", pin.Image, err)
	}
	return r.check(ctx, pin.Image, aws.ToString(newest.OwnerId))
}
