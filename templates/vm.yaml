# yaml-language-server: $schema=../schema/template.json
# A cluster of one VM on the pinned image, with the pinned runtime. kubetest2-vm makes it, runs the tester there, and deletes it.
# A periodic deploys its branch's latest CI build. A presubmit builds its pull request.
# The grid spans `cri`, whose values are containerd and crio, and each release has a pin of that name.
use: [base, prowgrid]
vars:
  jobTimeout: 90m
  programs: [kubetest2-vm]              # what the job installs from prowgrid's module
  loadMachine: '{{fail (print "the template vm knows the clouds gce and ec2, and not " .cloud)}}'
job:
  decoration_config: {timeout: "{{.jobTimeout}}"}
kubetest2:
  setup:
    - CGO_ENABLED=0 go install{{range .programs}} {{$.prowgridModule}}/cmd/{{.}}@{{$.prowgridVersion}}{{end}}
  deployer: vm
  flags:
    up: true
    down: true
    cloud: "{{.cloud}}"
    arch: "{{.arch}}"
    image: "{{.image}}"                 # for an AMI that is pinned by name, add its owner as image-project
    machine-type: "{{.loadMachine}}"
    max-lifetime: '{{add .jobTimeout "30m"}}'     # the VM deletes itself then, should the pod be killed
    runtime: "{{.cri}}"
    runtime-version: "{{pin .cri}}"
rules:
  # Eight CPUs, since the control plane and the tester share the machine with the node.
  # On arm64 in GCE two, the only size that upstream's jobs are known to get in a Boskos project.
  - {where: {cloud: gce, arch: amd64}, vars: {loadMachine: n2d-standard-8}}
  - {where: {cloud: gce, arch: arm64}, vars: {loadMachine: t2a-standard-2}}
  - {where: {cloud: ec2, arch: amd64}, vars: {loadMachine: m6a.2xlarge}}
  - {where: {cloud: ec2, arch: arm64}, vars: {loadMachine: m6g.2xlarge}}
  - where: {cloud: gce}
    kubetest2:
      flags: {gcp-zone: "{{.zone}}", image-project: "{{.project}}"}

  - where: {kind: periodic}
    job:
      # It needs no checkout, whose commit TestGrid would show in place of the version under test.
      extra_refs: null
      labels: {prow.k8s.io/refs.org: kubernetes, prow.k8s.io/refs.repo: kubernetes}
    kubetest2:
      flags:
        kubernetes-version: 'https://dl.k8s.io/ci/latest{{if ne .release "master"}}-{{.release}}{{end}}.txt'
  - where: {kind: presubmit}
    vars: {cpu: 7, memory: 14Gi, jobTimeout: 2h}
    kubetest2:
      flags: {build: true}
