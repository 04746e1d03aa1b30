# yaml-language-server: $schema=../schema/template.json
# A job in test-infra's kubekins image, with kubernetes/kubernetes checked out at the job's release.
vars:
  image: "{{pin .cloud .os .arch}}"     # the OS image, from matrix/pins/RELEASE.yaml
  cpu: 4
  memory: 6Gi
job:
  name: "{{.prefix}}-node-{{.grid}}-{{.os}}-{{.arch}}-{{.cloud}}-{{slug .release}}"
  decorate: true
  extra_refs:
    # The first ref is the working directory, and gives the commit that TestGrid shows.
    - {org: kubernetes, repo: kubernetes, base_ref: "{{.branch}}", path_alias: k8s.io/kubernetes}
  spec:
    containers:
      - image: '{{pin "kubekins"}}'
        command: [runner.sh]
        resources:
          requests: {cpu: "{{.cpu}}", memory: "{{.memory}}"}
          limits: {cpu: "{{.cpu}}", memory: "{{.memory}}"}
rules:
  - where: {kind: presubmit}
    job: {optional: true}
