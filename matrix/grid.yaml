# yaml-language-server: $schema=../schema/spec.json
# The SIG Node grid: its settings, and the axes that say where a test runs. docs/grid.md explains the whole.
apiVersion: prowgrid/v1
policy: kubernetes
dashboardGroup: sig-node-grid
output: {command: make generate}
pinAnnotations: true
frozenReleases: true

budgets:
  - runsPerWeek: 1300

axes:
  cloud:
    gce: {use: [gce]}
    ec2: {use: [ec2]}

  # Each OS has a pin CLOUD/OS/ARCH in matrix/pins/ for every release that it runs on.
  os:
    ubuntu2604:
      only: {cloud: ec2}
      reason: stock Ubuntu is pinned only on EC2
      vars: {bootFile: ubuntu2604.yaml}
    fedora-coreos:
      only: {cloud: gce, arch: amd64}
      reason: Fedora CoreOS is pinned only on GCE, for amd64
      vars: {project: fedora-coreos-cloud}
    cos:
      only: {cloud: gce, cri: containerd, arch: amd64}
      reason: COS is a GCE image that is built around containerd, and no job has tried it on arm64
      vars: {project: cos-cloud}
    ubuntu-gke:
      only: {cloud: gce}
      reason: GKE's Ubuntu is a GCE image
      vars: {project: ubuntu-os-gke-cloud}
    al2023:
      only: {cloud: ec2}
      reason: Amazon Linux is an EC2 image
      vars: {owner: "137112412989", bootFile: al2023-6.1.yaml}

  # A job installs the version that the release pins under this name. Node e2e on GCE takes the image's own containerd.
  cri: [containerd, crio]

  arch: [amd64, arm64]

  # `prowgrid release cut` and `prowgrid release retire` edit this list.
  release: [master, 1.37, 1.36, 1.35, 1.34]

templates:
  # How often each test runs. Of the rules that match a periodic, the last wins.
  tiers:
    rules:
      - where: {kind: periodic}
        every: 24h
        vars: {failuresToAlert: 2, staleHours: 54}
        job:
          annotations:
            testgrid-alert-email: sig-node-ci+testgrid@kubernetes.io
            testgrid-num-failures-to-alert: "{{.failuresToAlert}}"
            testgrid-alert-stale-results-hours: "{{.staleHours}}"
            testgrid-days-of-results: "60"      # the usual 15 would show two runs of a weekly job
        rules:
          - {where: {release: "<master"}, use: [weekly]}
          # The baseline: conformance on the OSes that belong to no cloud vendor.
          - where: {scenario: conformance, os: [ubuntu2604, fedora-coreos]}
            every: 8h
            vars: {failuresToAlert: 3, staleHours: 24}
            rules:
              - {where: {release: master}, every: 4h}
          # Rules that make a job block a release go here.
      - where: {kind: presubmit}
        dashboards: [sig-node-grid-presubmits]

  # For release branches. A grid of costly or unsorted tests uses it too, after tiers.
  weekly:
    every: 7d
    vars: {failuresToAlert: 1, staleHours: 192}

  # What test-infra asks of a periodic that blocks a release. Used from `tiers`, its dashboard comes first, and so gets the alerts.
  release-blocking:
    every: 3h
    vars: {failuresToAlert: 3, staleHours: 12}
    dashboards: ["sig-release-{{.release}}-blocking"]
