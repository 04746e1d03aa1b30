package provider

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

// resolvePrefix is how EC2 itself takes a parameter in place of an id.
const resolvePrefix = "resolve:ssm:"

var (
	amiID = regexp.MustCompile(`^ami-[0-9a-f]{8,17}$`)
	// PATH:VERSION never changes its value, but SSM keeps only the last 100 versions of a parameter.
	parameterVersion = regexp.MustCompile(`^(` + resolvePrefix + `)?/.*:\d+$`)
)

func formOf(image string) form {
	switch {
	case amiID.MatchString(image):
		return byID
	case strings.HasPrefix(image, "/"), strings.HasPrefix(image, resolvePrefix+"/"):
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
	cfg.Region = cmp.Or(name, cfg.Region)
	if err == nil && cfg.Region == "" {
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
	cause, refused := errors.AsType[smithy.APIError](err)
	if refused && slices.Contains([]string{"ParameterNotFound", "ParameterVersionNotFound"}, cause.ErrorCode()) {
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
	client := ec2.NewFromConfig(r.Config)
	for {
		page, err := client.DescribeImages(ctx, query)
		if err != nil {
			return nil, r.failure("EC2", err)
		}
		images = append(images, page.Images...)
		query.NextToken = page.NextToken
		if aws.ToString(page.NextToken) == "" {
			break
		}
	}
	slices.SortFunc(images, func(a, b types.Image) int {
		byDate := compareTimes(aws.ToString(b.CreationDate), aws.ToString(a.CreationDate))
		return cmp.Or(byDate, cmp.Compare(aws.ToString(b.Name), aws.ToString(a.Name)))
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
		id, _, err := r.parameter(ctx, strings.TrimPrefix(image, resolvePrefix))
		if err != nil {
			return err
		}
		if id == "" && parameterVersion.MatchString(image) {
			return fmt.Errorf("%s %w: %s has no such version, and SSM keeps only a parameter's last 100", image, ErrGone, r.Region)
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
