package ec2

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/cloud"
)

var amiID = regexp.MustCompile(`^ami-[0-9a-f]{8,17}$`)

// findImage takes an AMI's id, an SSM path that holds one, or an exact name with its owner.
func (r *Region) findImage(ctx context.Context, request cloud.Request) (types.Image, error) {
	// A pinned image outlives the day on which it is deprecated, and so hidden from a plain search.
	query := &ec2.DescribeImagesInput{IncludeDeprecated: new(true)}
	key := "image-id"
	value := request.Image
	switch {
	case amiID.MatchString(value):
	case strings.HasPrefix(value, "/"):
		reply, err := r.ssm.GetParameter(ctx, &ssm.GetParameterInput{Name: &request.Image})
		if err != nil {
			return types.Image{}, fmt.Errorf("--image=%s: %w", request.Image, r.explain(err))
		}
		if reply.Parameter == nil || !amiID.MatchString(aws.ToString(reply.Parameter.Value)) {
			return types.Image{}, fmt.Errorf("--image=%s: the parameter does not hold an AMI's id", request.Image)
		}
		value = *reply.Parameter.Value
	case request.ImageProject == "":
		return types.Image{}, fmt.Errorf("--image=%s is a name, under which anyone can publish: pass its owner as --image-project", value)
	default:
		key = "name"
		query.Owners = []string{request.ImageProject}
	}
	query.Filters = []types.Filter{{Name: &key, Values: []string{value}}}
	found, err := r.ec2.DescribeImages(ctx, query)
	if err != nil {
		return types.Image{}, fmt.Errorf("--image=%s: %w", request.Image, r.explain(err))
	}
	if len(found.Images) != 1 {
		return types.Image{}, fmt.Errorf("--image=%s: %s has %d AMIs with the %s %s, and one is needed",
			request.Image, r.Name, len(found.Images), key, value)
	}
	image := found.Images[0]
	if arch := strings.Replace(string(image.Architecture), "x86_64", "amd64", 1); arch != request.Arch {
		return types.Image{}, fmt.Errorf("--image=%s is for %s, and --arch is %s", request.Image, arch, request.Arch)
	}
	return image, nil
}
