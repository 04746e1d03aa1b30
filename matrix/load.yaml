# yaml-language-server: $schema=../schema/spec.json
# prowgrid's own suites, each on a cluster of one VM. `prowgrid run JOB` tries any of these jobs on your machine.
apiVersion: prowgrid/v1

grids:
  density:
    over: [cloud, os, cri, arch, release]
    where: {release: master}
    axes:
      workload:
        pause:
          kubetest2: {testerFlags: {hold: 1m}}                # CPU figures are gated only over a minute
        heavy:
          <<: &one-os-a-cloud
            only: {os: [cos, ubuntu2604], cri: containerd, arch: amd64}
            reason: the other OSes, CRI-O and arm64 are left to the pause workload
          kubetest2: {testerFlags: {startup-limit: 20s}}      # ours: none is published
        heavy-4ns:
          <<: *one-os-a-cloud
          kubetest2: {testerFlags: {workload: heavy, namespaces: 4, startup-limit: 20s}}

        # Do pods use more CPU when they share a namespace? Each Service there adds variables to every probe.
        links-1ns:
          <<: &both-runtimes
            only: {os: ubuntu2604, arch: amd64}
            reason: one machine is enough to set the two runtimes side by side
            use: [service-links]
          kubetest2: {testerFlags: {namespaces: 1}}
        links-4ns:
          <<: *both-runtimes
          kubetest2: {testerFlags: {namespaces: 4, limit: pod_cpu_millicores=25}}

        # Does the kubelet read ConfigMaps at every sync? Only the Cache strategy can, and only a TTL tells that from expiry.
        configmap:
          <<: *one-os-a-cloud
          kubetest2:
            flags: {node-ttl: 600, kubelet-setting: configMapAndSecretChangeDetectionStrategy=Cache}

        # Is a burst of pods packed onto few nodes?
        burst:
          only: {os: ubuntu2604, cri: containerd, arch: amd64}
          reason: the burst is scheduled onto fake nodes, so the machine does not matter
          job: {annotations: {testgrid-in-cell-metric: scheduling_p99_ms}}
          kubetest2:
            flags:
              control-plane-only: true
              runtime: null
              runtime-version: null
              fake-nodes: 10
              scheduler-setting: >-
                profiles=[{schedulerName: default-scheduler,
                plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}]}},
                pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]
            testerFlags: {pods: 32, pods-per-node: null, rate: null, cpu-request: 1, expect-packed: true}
    use: [sig-node-density]
    periodic: {}
    presubmit:
      repo: kubernetes/kubernetes
      where: {workload: pause, arch: amd64}
      use: [vm-against-base]

  # On release branches, each OS meets each runtime and each release, but not in every combination.
  branch-density:
    over: [cloud, os, cri, arch, release]
    where: {release: "<master"}
    axes:
      workload: [pause]
    cover: pairwise
    use: [sig-node-density]
    periodic: {}

  # How many pods does a node take, on each runtime? `report --check` follows the answer, pods_per_node_limit.
  capacity:
    over: [cloud, os, cri, arch, release]
    where: {release: master, os: ubuntu2604, arch: amd64}
    axes:
      workload: [capacity]
    use: [vm-pod-capacity, sig-node-load, weekly]
    vars: {suite: density}
    periodic: {}

  watch:
    over: [cloud, os, cri, arch, release]
    axes:
      workload:
        by-name: &once-a-cloud
          only: {os: [cos, ubuntu2604], cri: containerd, arch: amd64, release: master}
          reason: watch jobs measure the API server, which the node's OS and runtime do not touch, and which changes on master
        by-label: *once-a-cloud
        cluster-wide: *once-a-cloud
        scoped: *once-a-cloud
        slow-watcher: *once-a-cloud
        list: *once-a-cloud

        # Is a controller woken by ConfigMaps that are none of its business?
        client:
          <<: &once
            only: {os: ubuntu2604, cri: containerd, arch: amd64, release: master}
            reason: this job checks behaviour and not speed, so one machine is enough
          kubetest2:
            testerFlags: {client-command: kubetest2-tester-watch-load controller, limit: client_events_unrelated=0}

        # When etcd goes away, is a write lost, and do clients obey Retry-After? The low limits make the server send it.
        outage:
          <<: *once
          kubetest2:
            flags: {apiserver-flag: [max-requests-inflight=40, max-mutating-requests-inflight=20]}
            testerFlags: {as: prowgrid-load, grant: true}
    use: [vm-watch-load, sig-node-load]
    vars: {suite: watch}
    kubetest2:
      testerFlags: {scenario: "{{.workload}}"}
    periodic:
      job: {tags: ["perfDashPrefix: {{.name}}", "perfDashJobType: watchLoad"]}
    presubmit:
      repo: kubernetes/kubernetes
      where: {workload: by-label}
      use: [vm-against-base]

templates:
  sig-node-load:
    use: [tiers]
    job:
      # Only CRI-O is named: a job with no runtime in its name has containerd.
      name: '{{.prefix}}-node-{{.suite}}-{{.workload}}-{{.os}}{{if eq .cri "crio"}}-crio{{end}}-{{.arch}}-{{.cloud}}-{{slug .release}}'
      annotations:
        description: "Load, {{.suite}} {{.workload}}: {{.branch}} on {{.image}}"
    rules:
      - {where: {os: fedora-coreos}, kubetest2: {flags: {ssh-user: core}}}
      - where: {os: al2023}
        kubetest2: {flags: {image-project: "{{.owner}}"}}
        floating:
          OS packages: the deployer installs iptables, which the image lacks, from the vendor's mirror
      - where: {kind: periodic}
        dashboards: ["sig-node-grid-{{.suite}}"]

  sig-node-density:
    use: [vm-node-density, sig-node-load]
    vars: {suite: density}
    kubetest2:
      testerFlags: {workload: "{{.workload}}"}
    rules:
      - where: {kind: periodic}
        job: {tags: ["perfDashPrefix: {{.name}}", "perfDashJobType: throughput"]}

  service-links:
    job: {annotations: {testgrid-in-cell-metric: pod_cpu_millicores}}
    kubetest2:
      testerFlags: {workload: pause, services: 3000, probe-period: 10s, pods-per-node: 8, hold: 1m}
