# yaml-language-server: $schema=../../schema/pins.json
# The exact images, versions and commits of this file's release. `source` is where `prowgrid pin update` looks for newer ones.
apiVersion: prowgrid/v1
pins:
  containerd:
    version: v2.3.4
    source: {git: {repository: "https://github.com/containerd/containerd", series: "2"}}
  crio:
    version: v1.36.3
    source: {git: {repository: "https://github.com/cri-o/cri-o", series: release}}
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
  git/provider-aws-test-infra:
    commit: d4b7e697901a480895de8d2b0a83f4a887045038
    source: {git: {repository: "https://github.com/kubernetes-sigs/provider-aws-test-infra", branch: main}}
  git/test-infra:
    commit: 9cd5798cbb4f26d5665c6a8d0ebe9e23f95a99a6
    source: {git: {repository: "https://github.com/kubernetes/test-infra", branch: master}}
  kubekins:
    image: gcr.io/k8s-staging-test-infra/kubekins-e2e:v20260810-7619858115-1.37
    source: {registry: {repository: gcr.io/k8s-staging-test-infra/kubekins-e2e, tag: '^v\d{8}-[0-9a-f]+-1\.37$'}}
