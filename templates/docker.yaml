# yaml-language-server: $schema=../schema/template.json
# Docker inside the job's pod, for builds that Kubernetes does in a container.
job:
  labels: {preset-dind-enabled: "true"}
  spec:
    containers:
      - securityContext: {privileged: true}
