# yaml-language-server: $schema=../schema/template.json
# Where a job that makes machines on Compute Engine runs, and with which credentials.
# An OS there sets the var `project`: the one that publishes its images.
vars:
  zone: us-central1-b
  machine: e2-standard-2
  largeMachine: e2-standard-4
floating:
  preset preset-service-account: it brings the build cluster's credentials, which must follow that cluster
  preset preset-k8s-ssh: it brings the build cluster's credentials, which must follow that cluster
job:
  cluster: k8s-infra-prow-build
  labels: {preset-service-account: "true", preset-k8s-ssh: "true"}
rules:
  - where: {arch: arm64}
    vars:
      zone: us-central1-a
      machine: t2a-standard-2
      largeMachine: t2a-standard-4
