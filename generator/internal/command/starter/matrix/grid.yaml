# yaml-language-server: $schema=../schema/spec.json
#
# A small grid to start from. Edit it, then:
#   prowgrid generate       checks the jobs, and writes them into jobs/
#   prowgrid list           shows the jobs, and why each other cell has none
#   prowgrid explain JOB    shows the line behind each field of a job
apiVersion: prowgrid/v1
policy: kubernetes                      # also check kubernetes/test-infra's rules; remove this for another Prow
dashboardGroup: sig-node-example        # TestGrid dashboards whose names start so are declared for you
pinAnnotations: true                    # each run records its images, so that `prowgrid report` can show when one changed

# A cell is one value of each axis. A value can bring templates (use), set vars for them, and say where it makes sense (only).
# The templates have rules for these clouds and architectures. To drop one, give each grid an exclude with the reason.
# For jobs of another kind altogether, start from `prowgrid init --plain`.
axes:
  cloud:
    gce: {use: [gce]}                   # templates/gce.yaml
    ec2: {use: [ec2]}
  # To add an OS, add it here, and its image to each file of matrix/pins/ as CLOUD/OS/ARCH.
  os:
    cos:
      only: {cloud: gce, arch: amd64}
      vars: {project: cos-cloud}
    fedora-coreos:
      only: {cloud: gce, arch: amd64}
      use: [crio]
      vars: {project: fedora-coreos-cloud}
    ubuntu2604:
      only: {cloud: ec2}
      use: [ami-by-path]
      vars: {bootFile: ubuntu2604.yaml}
  arch: [amd64, arm64]                  # short for values that have no settings
  release: [master, 1.37]               # picks the branch and the pins; `prowgrid release cut 1.38` adds one

# A grid gives jobs for its cells. Of two layers that set a field, the later wins:
# the grid's templates, the axis values, the grid, the kind of job, the grid's rules.
grids:
  conformance:
    use: [node-e2e]
    dashboards: [sig-node-example-conformance]
    kubetest2:                          # becomes the command line, quoted and checked
      testerFlags:
        focus-regex: '\[NodeConformance\]'
        skip-regex: '\[Flaky\]|\[Slow\]|\[Serial\]'
    periodic: {every: 8h}               # start times are spread for you, and kept in matrix/grid.lock
    presubmit:                          # started on request, with /test NAME
      repo: kubernetes/kubernetes
      where: {release: master, arch: amd64}
    rules:
      - where: {kind: periodic, release: "<master"}
        every: 24h

  # 100 pods on one node of a cluster. `prowgrid run ci-node-density-cos-amd64-gce-master` tries it on this machine.
  density:
    where: {os: cos, release: master}
    use: [node-density]
    dashboards: [sig-node-example-density]
    job:                                # any of Prow's own fields
      annotations: {description: "Pod start-up on {{.image}}"}
    periodic: {every: 24h}
