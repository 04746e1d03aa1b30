# yaml-language-server: $schema=../schema/spec.json
# prowgrid's own suites, on whole clusters. `prowgrid run JOB` tries any of these jobs on your machine.
apiVersion: prowgrid/v1

grids:
  density:
    over: [cloud, os, arch, release]
    axes:
      workload:
        pause:
          only: [{os: cos}, {os: ubuntu2604, release: master}]
          reason: clusters run on each deployer's own OS, and no job has tried an EC2 cluster on a release branch
        heavy: &one-os-a-cloud
          only: {os: [cos, ubuntu2604], arch: amd64, release: master}
          reason: the other OSes, arm64 and release branches are left to the pause workload
        heavy-4ns: *one-os-a-cloud
        configmap: *one-os-a-cloud
    use: [node-density, sig-node-load]
    kubetest2:
      testerFlags: {workload: "{{.workload}}"}
    periodic: {}
    presubmit: {repo: kubernetes/kubernetes, where: {workload: pause, arch: amd64, release: master}}
    rules:
      # Beside heavy, this shows whether pods use more CPU when they share a namespace.
      - where: {workload: heavy-4ns}
        kubetest2:
          testerFlags: {workload: heavy, namespaces: 4}

  watch:
    over: [cloud, os, arch, release]
    axes:
      workload:
        by-name: &once-a-cloud
          only: {os: [cos, ubuntu2604], arch: amd64, release: master}
          reason: watch jobs measure the API server, which the node's OS does not touch, and which changes on master
        by-label: *once-a-cloud
        cluster-wide: *once-a-cloud
        scoped: *once-a-cloud
        slow-watcher: *once-a-cloud
        list: *once-a-cloud
    use: [watch-load, sig-node-load]
    kubetest2:
      testerFlags: {scenario: "{{.workload}}"}
    periodic: {}
    presubmit: {repo: kubernetes/kubernetes, where: {workload: by-label}}

templates:
  sig-node-load:
    use: [tiers]
    job:
      name: "{{.prefix}}-node-{{.grid}}-{{.workload}}-{{.os}}-{{.arch}}-{{.cloud}}-{{slug .release}}"
      annotations:
        description: "Load, {{.grid}} {{.workload}}: {{.branch}} on {{.image}}"
    rules:
      - where: {kind: periodic}
        dashboards: ["sig-node-grid-{{.grid}}"]
