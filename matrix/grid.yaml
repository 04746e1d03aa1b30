# yaml-language-server: $schema=../schema/spec.json
# The SIG Node grid: its settings, and the axes that say where a test runs. docs/grid.md explains the whole.
apiVersion: prowgrid/v1
policy: kubernetes
dashboardGroup: sig-node-grid
output: {command: make generate}

budgets:
  - runsPerWeek: 882

axes:
  cloud:
    gce: {use: [gce]}
    ec2: {use: [ec2]}

  # Each OS has a pin CLOUD/OS/ARCH in matrix/pins/ for every release that it runs on.
  os:
    ubuntu2604:
      only: {cloud: ec2, cri: containerd}
      reason: stock Ubuntu has boot files only for containerd on EC2
      use: [ami-by-path]
      vars: {bootFile: ubuntu2604.yaml}
    fedora-coreos:
      only: {cloud: gce, cri: crio, arch: amd64}
      reason: Fedora CoreOS has boot files only for CRI-O on GCE, on amd64
      vars: {project: fedora-coreos-cloud}
    cos:
      only: {cloud: gce, cri: containerd, arch: amd64}
      reason: COS is a GCE image with containerd built in, and no job has tried it on arm64
      vars: {project: cos-cloud}
    ubuntu-gke:
      only: {cloud: gce, cri: containerd}
      reason: GKE's Ubuntu is a GCE image with containerd built in
      vars: {project: ubuntu-os-gke-cloud}
    al2023:
      only: {cloud: ec2, cri: containerd}
      reason: Amazon Linux has boot files only for containerd on EC2
      use: [ami-by-name]
      vars: {owner: "137112412989", bootFile: al2023-6.1.yaml}

  cri:
    containerd: {use: [containerd]}
    crio: {use: [crio]}

  arch: [amd64, arm64]

  # `prowgrid release cut` and `prowgrid release retire` edit this list.
  release: [master, 1.37, 1.36, 1.35, 1.34]

templates:
  # How often each test runs. Of the rules that match a periodic, the last wins.
  tiers:
    rules:
      - where: {kind: periodic}
        every: 7d
        job:
          annotations:
            testgrid-alert-email: sig-node-ci+testgrid@kubernetes.io
            testgrid-days-of-results: "60"      # the usual 15 would show two runs of a weekly job
        rules:
          - {where: {release: master}, every: 24h}
          # The baseline: conformance on the OSes that belong to no cloud vendor.
          - where: {scenario: conformance, os: [ubuntu2604, fedora-coreos]}
            every: 8h
            rules:
              - {where: {release: master}, every: 4h}
      - where: {kind: presubmit}
        dashboards: [sig-node-grid-presubmits]
