# yaml-language-server: $schema=../schema/template.json
# Where a job that makes machines on EC2 runs, and with which credentials. The preset sets the region, us-east-1.
# An OS there uses ami-by-path or ami-by-name.
vars:
  machine: m6a.large
  largeMachine: m6a.xlarge
floating:
  preset preset-e2e-containerd-ec2: it names the region and user of the build cluster's account, which must follow that account
job:
  cluster: eks-prow-build-cluster
  labels: {preset-e2e-containerd-ec2: "true"}
  spec: {serviceAccountName: node-e2e-tests}
rules:
  - where: {arch: arm64}
    vars:
      machine: m6g.large
      largeMachine: m6g.xlarge
