# yaml-language-server: $schema=../../schema/pins.json
apiVersion: prowgrid/v1
pins:
  containerd:
    version: v2.2.7
    source: {git: {repository: "https://github.com/containerd/containerd", series: "2.2"}}
  crio:
    version: v1.35.6
    source: {git: {repository: "https://github.com/cri-o/cri-o", series: release}}
  ec2/al2023/amd64:
    image: al2023-ami-2023.12.20260803.3-kernel-6.12-x86_64
    source: {ami: {name: "al2023-ami-2023.*-kernel-6.12-x86_64", owner: "137112412989", region: us-east-1}}
  ec2/al2023/arm64:
    image: al2023-ami-2023.12.20260803.3-kernel-6.12-arm64
    source: {ami: {name: "al2023-ami-2023.*-kernel-6.12-arm64", owner: "137112412989", region: us-east-1}}
  ec2/ubuntu2604/amd64:
    image: /aws/service/canonical/ubuntu/server/26.04/stable/20260722/amd64/hvm/ebs-gp3/ami-id
    source: {ssm: {parameter: /aws/service/canonical/ubuntu/server/26.04/stable/current/amd64/hvm/ebs-gp3/ami-id, region: us-east-1}}
  ec2/ubuntu2604/arm64:
    image: /aws/service/canonical/ubuntu/server/26.04/stable/20260722/arm64/hvm/ebs-gp3/ami-id
    source: {ssm: {parameter: /aws/service/canonical/ubuntu/server/26.04/stable/current/arm64/hvm/ebs-gp3/ami-id, region: us-east-1}}
  gce/cos/amd64:
    image: cos-125-19216-532-62
    source: {gce: {project: cos-cloud, family: cos-125-lts}}
  gce/cos-cgroupv1/amd64:
    image: cos-121-18867-528-43
    source: {gce: {project: cos-cloud, family: cos-121-lts}}
  gce/fedora-coreos/amd64:
    image: fedora-coreos-44-20260707-3-1-gcp-x86-64
    source: {gce: {project: fedora-coreos-cloud, family: fedora-coreos-stable}}
  gce/ubuntu-gke/amd64:
    image: ubuntu-gke-2404-1-34-amd64-v20260130
    source: {gce: {project: ubuntu-os-gke-cloud, family: pipeline-1-34-amd64, exclude: -cgroupsv1$}}
  gce/ubuntu-gke/arm64:
    image: ubuntu-gke-2404-1-34-arm64-v20260805
    source: {gce: {project: ubuntu-os-gke-cloud, family: pipeline-1-34-arm64, exclude: -cgroupsv1$}}
  # The commits that this release was cut with are not known. These are master's, from when the grid first pinned any.
  git/containerd:
    commit: 301026e58c619e63d09c0ec411012e54c0124b03
    source: {git: {repository: "https://github.com/containerd/containerd", branch: main}}
  git/provider-aws-test-infra:
    commit: d4b7e697901a480895de8d2b0a83f4a887045038
    source: {git: {repository: "https://github.com/kubernetes-sigs/provider-aws-test-infra", branch: main}}
  git/test-infra:
    commit: 9cd5798cbb4f26d5665c6a8d0ebe9e23f95a99a6
    source: {git: {repository: "https://github.com/kubernetes/test-infra", branch: master}}
  kubekins:
    image: gcr.io/k8s-staging-test-infra/kubekins-e2e:v20260810-7619858115-1.35
    source: {registry: {repository: gcr.io/k8s-staging-test-infra/kubekins-e2e, tag: '^v\d{8}-[0-9a-f]+-1\.35$'}}
