# 100 jobs for each value of the os axis, which the benchmark adds with its made-up pins.
apiVersion: prowgrid/v1
policy: kubernetes
dashboardGroup: sig-node-bench
axes:
  suite:
    conformance: {vars: {focus: '\[NodeConformance\]', every: 8h, timeout: 90m}}
    serial: {vars: {focus: '\[Serial\]', every: 24h, timeout: 5h}}
    features: {vars: {focus: '\[Feature:.+\]', every: 12h, timeout: 2h}}
    eviction: {vars: {focus: Eviction, every: 24h, timeout: 4h}}
    cpu: {vars: {focus: CPUManager, every: 24h, timeout: 2h}}
    memory: {vars: {focus: MemoryManager, every: 24h, timeout: 2h}}
    topology: {vars: {focus: TopologyManager, every: 7d, timeout: 2h}}
    hugepages: {vars: {focus: HugePages, every: 7d, timeout: 2h}}
    devices: {vars: {focus: DevicePlugin, every: 7d, timeout: 3h}}
  arch:
    amd64: {vars: {machine: e2-standard-2}}
    arm64:
      vars: {machine: t2a-standard-2}
      job:
        labels: {preset-dind-enabled: "true"}
        spec: {containers: [{securityContext: {privileged: true}}]}
      kubetest2: {testerFlags: {use-dockerized-build: true, target-build-arch: linux/arm64}}
  release: [master, 1.37, 1.36, 1.35, 1.34]
grids:
  node:
    use: node
    periodic: {every: "{{.every}}"}
    presubmit: {repo: kubernetes/kubernetes, where: {suite: conformance}, job: {optional: true}}
    rules:
      - {where: {release: "<1.36"}, every: 7d}
