# yaml-language-server: $schema=../schema/spec.json
# Kubernetes' node e2e suite: the grids that spread the scenarios of scenarios.yaml over the axes of grid.yaml.
apiVersion: prowgrid/v1

# What these grids share. Node e2e needs a boot file of upstream's for each pair of OS and runtime.
x-node-e2e: &node-e2e
  over: [cloud, os, cri, arch, scenario, release]
  use: [sig-node-e2e]
  periodic: {}
  presubmit: {repo: kubernetes/kubernetes}
x-no-boot-files: &no-boot-files
  - where:
      - {cri: crio, os: [ubuntu2604, ubuntu-gke, al2023]}
      - {cri: containerd, os: fedora-coreos}
    reason: upstream's boot files install CRI-O on Fedora CoreOS, and containerd on the others

grids:
  # Conformance runs wherever it can.
  conformance:
    <<: *node-e2e
    where: {scenario: conformance}
    exclude: *no-boot-files

  # So do these scenarios on master, where the code changes.
  scenarios:
    <<: *node-e2e
    where:
      release: master
      scenario: [slow, serial, serial-slow, features, eviction, managers, hugepages, swap, swap-features, swap-serial,
                 cgroupv1, standalone, userns, credentials, lock]
    exclude: *no-boot-files

  # A release branch takes only fixes, so each scenario and each OS runs there, but not each scenario on each OS.
  branch-scenarios:
    <<: *node-e2e
    where: {release: "<master", scenario: [slow, unlabelled, serial, serial-slow, features, managers, swap, cgroupv1, standalone]}
    exclude: *no-boot-files
    cover: pairwise

  # Features behind a gate, special disks, and tests that are costly or not yet sorted. These run weekly, and on request.
  extras:
    <<: *node-e2e
    use: [sig-node-e2e, weekly]
    where:
      - {release: master, cri: crio, os: fedora-coreos,
         scenario: [imagefs, imagefs-gc, splitfs, splitfs-gc, evented-pleg, memory-qos, dra, dra-alpha, unlabelled, performance]}
      - {release: master, cri: containerd, os: [cos, ubuntu-gke], arch: amd64, scenario: [pod-level, flaky]}
      - {release: master, cri: containerd, os: ubuntu-gke, arch: amd64, scenario: evented-pleg}
      - {release: master, cri: containerd, os: cos, scenario: [serial-alpha, managers-alpha, resize-alpha]}

  # The grids above use the containerd of the OS image, or else the release's pin. These two try others, which their jobs' names call c8d.
  containerd-main:
    <<: *node-e2e
    use: [sig-node-e2e, other-containerd]
    axes:
      containerd:
        main: {use: [containerd-build]}
    where:
      - {release: master, arch: amd64, cri: containerd, os: [cos, ubuntu-gke], scenario: [conformance, features, alpha, alpha-slow]}
      - {release: master, os: cos, scenario: [standalone, standalone-alpha, cri-proxy, cri-proxy-alpha]}

  # On COS, each runs on the milestone that ships that version.
  containerd-versions:
    <<: *node-e2e
    use: [sig-node-e2e, other-containerd, weekly]
    where: {release: master, arch: amd64, cri: containerd, os: [cos, ubuntu-gke]}
    axes:
      containerd:
        "2.1":
          only: {scenario: [dra, dra-alpha]}
          reason: GKE's Ubuntu brings containerd 2.1 to the other scenarios
          use: [containerd-build]
          vars: {containerdBranch: release/2.1, containerdEnv: containerd-release-2.1/env}
          rules:
            - {where: {os: cos}, vars: {image: '{{pin .cloud "cos-125" .arch}}'}}
        "1.7":
          only: {os: cos, scenario: [conformance, features]}
          reason: the branch of containerd 1.7 gets the main scenarios, and no Ubuntu of its time is pinned
          use: [containerd-build]
          vars: {containerdBranch: release/1.7, containerdEnv: containerd-release-1.7/env, image: '{{pin .cloud "cos-117" .arch}}'}
          rules:
            - {where: {scenario: features}, vars: {skip: {$append: ["Feature:SupplementalGroupsPolicy"]}}}
        1.7-builtin:
          only: {os: cos, scenario: [conformance, slow, features, credentials, lock]}
          reason: these are the scenarios that SIG Node runs on the containerd 1.7 of COS 117
          vars: {image: '{{pin .cloud "cos-117" .arch}}'}

templates:
  sig-node-e2e:
    use: [node-e2e, tiers]
    vars: {focus: [], skip: []}
    job:
      name: "{{.prefix}}-node-{{.scenario}}-{{.os}}-{{.cri}}-{{.arch}}-{{.cloud}}-{{slug .release}}"
      annotations:
        description: "Node e2e, {{.scenario}}: {{.branch}} on {{.image}} with {{.cri}}"
    kubetest2:
      testerFlags:
        # The tags [A, B] become \[A\]|\[B\].
        focus-regex: '{{with .focus}}\[{{join `\]|\[` .}}\]{{end}}'
        skip-regex: '{{with .skip}}\[{{join `\]|\[` .}}\]{{end}}'
    rules:
      - {where: {cri: crio}, use: [crio]}
      # As in the jobs of SIG Node that these replace.
      - where:
          - {cloud: gce, cri: containerd, arch: amd64}
          - {cri: crio, scenario: [serial, dra, dra-alpha, swap, swap-features, swap-serial]}
        vars: {prepullImages: true}
      # So master's presubmits also serve the feature branches.
      - where: {kind: presubmit, release: master}
        job: {skip_branches: ['release-\d+\.\d+']}
      - {where: {os: ubuntu2604}, use: [ami-by-path]}
      - {where: {os: al2023}, use: [ami-by-name]}
      - where: {kind: periodic}
        dashboards: ["sig-node-grid-{{slug .release}}", "sig-node-grid-{{.os}}"]

  other-containerd:
    job:
      name: "{{.prefix}}-node-{{.scenario}}-{{.os}}-c8d-{{slug .containerd}}-{{.arch}}-{{.cloud}}-{{slug .release}}"
      annotations:
        description: "Node e2e, {{.scenario}}: {{.branch}} on {{.image}} with containerd {{.containerd}}"

  # The latest build of one of containerd's branches, which that branch's own boot files install.
  containerd-build:
    vars:
      containerdBranch: main
      containerdEnv: containerd-main/env
      containerdDir: /home/prow/go/src/github.com/containerd/containerd
      runtimeProgram: /home/containerd/usr/local/bin/containerd
      metadata:
        - user-data<{{.containerdDir}}/test/e2e_node/init.yaml
        - containerd-configure-sh<{{.containerdDir}}/cluster/gce/configure.sh
        - containerd-env<{{.bootDir}}/containerd/{{.containerdEnv}}
    job:
      extra_refs:
        - org: containerd
          repo: containerd
          base_ref: "{{.containerdBranch}}"
          path_alias: github.com/containerd/containerd
          auxiliary: true
    rules:
      - where: {os: cos}
        vars:
          metadata:
            $append:
              - containerd-extra-init-sh<{{.containerdDir}}/test/e2e_node/gci-init.sh
              - gci-update-strategy=update_disabled
