# yaml-language-server: $schema=../schema/template.json
# Docker inside the job's pod, for builds that Kubernetes does in a container.
floating:
  preset preset-dind-enabled: it mounts folders of the build cluster's nodes, which must follow that cluster
job:
  labels: {preset-dind-enabled: "true"}
  spec:
    containers:
      - securityContext: {privileged: true}
