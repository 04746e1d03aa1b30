package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// form is how a pin names an AMI.
type form int

const (
	byName form = iota
	byID
	byParameter
)

var amiID = regexp.MustCompile(`^ami-[0-9a-f]{8,17}$`)

func formOf(image string) form {
	switch {
	case amiID.MatchString(image):
		return byID
	case strings.HasPrefix(image, "/"):
		return byParameter
	}
	return byName
}

func awsConfig(ctx context.Context) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}))
	if err == nil {
		_, err = cfg.Credentials.Retrieve(ctx)
	}
	if err != nil {
		return cfg, fmt.Errorf("no AWS credentials: run `aws configure`, or set AWS_PROFILE (%s)", oneLine(err.Error()))
	}
	return cfg, nil
}

// A region is AWS as seen from one of its regions.
type region struct{ aws.Config }

func (c *Client) region(name string) (region, error) {
	cfg, err := c.aws()
	if cfg.Region = cmp.Or(name, cfg.Region); err == nil && cfg.Region == "" {
		err = errors.New("no AWS region: give the pin a source with one, or set AWS_REGION")
	}
	return region{cfg}, err
}

func (r region) failure(service string, err error) error {
	provider := service + " in " + r.Region
	reply, replied := errors.AsType[*smithyhttp.ResponseError](err)
	cause, refused := errors.AsType[smithy.APIError](err)
	if !replied || !refused {
		return noReply(provider, err)
	}
	// AWS says most things with a 400.
	status := reply.HTTPStatusCode()
	switch cause.ErrorCode() {
	case "AccessDeniedException":
		status = http.StatusForbidden
	case "ThrottlingException", "RequestLimitExceeded":
		status = http.StatusTooManyRequests
	case "UnrecognizedClientException", "ExpiredTokenException":
		status = http.StatusUnauthorized
	}
	return refusal(provider, status, fmt.Sprintf("%d %s: %s", reply.HTTPStatusCode(), cause.ErrorCode(), cause.ErrorMessage()))
}

// parameter reads the AMI id that a parameter holds. The id is "" if there is no such parameter.
func (r region) parameter(ctx context.Context, name string) (id string, version int64, err error) {
	reply, err := ssm.NewFromConfig(r.Config).GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if cause, ok := errors.AsType[smithy.APIError](err); ok && slices.Contains([]string{"ParameterNotFound", "ParameterVersionNotFound"}, cause.ErrorCode()) {
		return "", 0, nil
	}
	if err != nil {
		return "", 0, r.failure("SSM", err)
	}
	if reply.Parameter == nil || !amiID.MatchString(aws.ToString(reply.Parameter.Value)) {
		return "", 0, fmt.Errorf("the parameter %s does not hold an AMI id", name)
	}
	return *reply.Parameter.Value, reply.Parameter.Version, nil
}

// images lists what matches the filters, given as names and values in turn, newest first.
func (r region) images(ctx context.Context, owner string, filters ...string) ([]types.Image, error) {
	query := &ec2.DescribeImagesInput{IncludeDeprecated: aws.Bool(true), MaxResults: aws.Int32(1000)}
	if owner != "" {
		query.Owners = []string{owner}
	}
	for filter := range slices.Chunk(filters, 2) {
		if filter[1] != "" {
			query.Filters = append(query.Filters, types.Filter{Name: &filter[0], Values: filter[1:]})
		}
	}
	var images []types.Image
	// The SDK's paginator takes the client as an interface, which would link in every call that EC2 has.
	for client := ec2.NewFromConfig(r.Config); ; {
		page, err := client.DescribeImages(ctx, query)
		if err != nil {
			return nil, r.failure("EC2", err)
		}
		images = append(images, page.Images...)
		if query.NextToken = page.NextToken; aws.ToString(page.NextToken) == "" {
			break
		}
	}
	slices.SortFunc(images, func(a, b types.Image) int {
		return cmp.Or(compareTimes(aws.ToString(b.CreationDate), aws.ToString(a.CreationDate)), cmp.Compare(aws.ToString(b.Name), aws.ToString(a.Name)))
	})
	return images, nil
}

// check asks about an image in any form. Anyone can publish under any name, so a name needs its owner.
func (r region) check(ctx context.Context, image, owner string) error {
	key, value := "image-id", image
	switch formOf(image) {
	case byName:
		key = "name"
	case byParameter:
		id, _, err := r.parameter(ctx, image)
		if err != nil {
			return err
		}
		if id == "" {
			return fmt.Errorf("%s %w: %s has no such parameter", image, ErrGone, r.Region)
		}
		value = id
	}
	found, err := r.images(ctx, owner, key, value)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("%s %w: %s has no AMI with the %s %s", image, ErrGone, r.Region, key, value)
	}
	return amiStanding(image, found[0])
}

func amiStanding(name string, image types.Image) error {
	if image.State != types.ImageStateAvailable {
		return fmt.Errorf("%s %w: its state is %s", name, ErrGone, image.State)
	}
	// Public images carry the date in advance.
	if since, err := time.Parse(time.RFC3339, aws.ToString(image.DeprecationTime)); err == nil && since.Before(time.Now()) {
		return fmt.Errorf("%s %w, since %s", name, ErrDeprecated, since.Format(time.DateOnly))
	}
	return nil
}

// AMI is the images of one owner whose names match a wildcard pattern.
type AMI struct{ Name, Owner, Region, Architecture string }

// Newest implements Source.
func (a AMI) Newest(ctx context.Context, c *Client, like string) (string, error) {
	if formOf(like) == byParameter {
		return "", errors.New("the pin is an SSM path, which only an ssm source can give")
	}
	r, err := c.region(a.Region)
	if err != nil {
		return "", err
	}
	images, err := r.images(ctx, a.Owner, "name", a.Name, "architecture", strings.Replace(a.Architecture, "amd64", "x86_64", 1))
	if err != nil {
		return "", err
	}
	for _, image := range images {
		if amiStanding("", image) != nil {
			continue
		}
		if formOf(like) == byID {
			return aws.ToString(image.ImageId), nil
		}
		return aws.ToString(image.Name), nil
	}
	return "", fmt.Errorf("in %s, the owner %s %w named %s that is available and not deprecated", r.Region, a.Owner, ErrEmpty, a.Name)
}

// Check implements Source.
func (a AMI) Check(ctx context.Context, c *Client, image string) error {
	r, err := c.region(a.Region)
	if err != nil {
		return err
	}
	return r.check(ctx, image, a.Owner)
}

// SSM is a parameter that always holds the id of the newest AMI.
type SSM struct{ Parameter, Region string }

func (s SSM) current(ctx context.Context, r region) (image types.Image, version int64, err error) {
	id, version, err := r.parameter(ctx, s.Parameter)
	if err != nil {
		return image, 0, err
	}
	if id == "" {
		return image, 0, fmt.Errorf("the parameter %s %w: it does not exist in %s", s.Parameter, ErrEmpty, r.Region)
	}
	found, err := r.images(ctx, "", "image-id", id)
	if err != nil {
		return image, 0, err
	}
	if len(found) == 0 {
		return image, 0, fmt.Errorf("the parameter %s %w: it names %s, which %s does not have", s.Parameter, ErrEmpty, id, r.Region)
	}
	return found[0], version, nil
}

// Newest implements Source. A path becomes Canonical's dated path if the parameter has /current/ in it,
// and otherwise PARAMETER:VERSION, which SSM also resolves to one value for good.
func (s SSM) Newest(ctx context.Context, c *Client, like string) (string, error) {
	r, err := c.region(s.Region)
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
	switch {
	case formOf(like) == byID:
		return id, nil
	case formOf(like) == byName:
		return name, nil
	case !strings.Contains(s.Parameter, "/current/"):
		return fmt.Sprintf("%s:%d", s.Parameter, version), nil
	}
	serial := name[strings.LastIndex(name, "-")+1:]
	dated := strings.Replace(s.Parameter, "/current/", "/"+serial+"/", 1)
	datedID, _, err := r.parameter(ctx, dated)
	if err == nil && datedID != id {
		err = fmt.Errorf("%s holds %s (%s), but %s does not: pin its id or name instead of a path", s.Parameter, id, name, dated)
	}
	return dated, err
}

// Check implements Source.
func (s SSM) Check(ctx context.Context, c *Client, image string) error {
	r, err := c.region(s.Region)
	if err != nil {
		return err
	}
	if formOf(image) != byName {
		return r.check(ctx, image, "")
	}
	newest, _, err := s.current(ctx, r)
	if err != nil {
		return fmt.Errorf("cannot tell who publishes %s: %w", image, err)
	}
	return r.check(ctx, image, aws.ToString(newest.OwnerId))
}
