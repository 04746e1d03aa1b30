# yaml-language-server: $schema=../../schema/pins.json
# The exact images of this file's release. `source` is where `prowgrid pin update` looks for newer ones.
apiVersion: prowgrid/v1
pins:
  ec2/ubuntu2604/amd64:
    image: /aws/service/canonical/ubuntu/server/26.04/stable/20260722/amd64/hvm/ebs-gp3/ami-id
    source: {ssm: {parameter: /aws/service/canonical/ubuntu/server/26.04/stable/current/amd64/hvm/ebs-gp3/ami-id, region: us-east-1}}
  ec2/ubuntu2604/arm64:
    image: /aws/service/canonical/ubuntu/server/26.04/stable/20260722/arm64/hvm/ebs-gp3/ami-id
    source: {ssm: {parameter: /aws/service/canonical/ubuntu/server/26.04/stable/current/arm64/hvm/ebs-gp3/ami-id, region: us-east-1}}
  gce/cos/amd64:
    image: cos-129-19506-299-116
    source: {gce: {project: cos-cloud, family: cos-129-lts}}
  gce/fedora-coreos/amd64:
    image: fedora-coreos-44-20260707-3-1-gcp-x86-64
    source: {gce: {project: fedora-coreos-cloud, family: fedora-coreos-stable}}
  kubekins:
    image: gcr.io/k8s-staging-test-infra/kubekins-e2e:v20260810-7619858115-master
    source: {registry: {repository: gcr.io/k8s-staging-test-infra/kubekins-e2e, tag: '^v\d{8}-[0-9a-f]+-master$'}}
