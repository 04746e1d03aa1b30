# yaml-language-server: $schema=../schema/spec.json
# Kubernetes' node e2e suite: six scenarios, and the grids that spread them over the axes of grid.yaml.
apiVersion: prowgrid/v1

grids:
  # Conformance runs wherever it can.
  conformance:
    over: [cloud, os, cri, arch, scenario, release]
    where: {scenario: conformance}
    use: [sig-node-e2e]
    periodic: {}
    presubmit: {repo: kubernetes/kubernetes, where: {release: master}}

  # So do the other scenarios on master, where the code changes.
  scenarios:
    over: [cloud, os, cri, arch, scenario, release]
    where: {scenario: [serial, features, cgroupv1, swap, standalone], release: master}
    use: [sig-node-e2e]
    periodic: {}
    presubmit: {repo: kubernetes/kubernetes}

  # A release branch takes only fixes, so each scenario and each OS runs there, but not each scenario on each OS.
  branch-scenarios:
    over: [cloud, os, cri, arch, scenario, release]
    where: {scenario: [serial, features, cgroupv1, swap, standalone], release: "<master"}
    cover: pairwise
    use: [sig-node-e2e]
    periodic: {}

templates:
  sig-node-e2e:
    use: [node-e2e, tiers]
    job:
      name: "{{.prefix}}-node-{{.scenario}}-{{.os}}-{{.cri}}-{{.arch}}-{{.cloud}}-{{slug .release}}"
      annotations:
        description: "Node e2e, {{.scenario}}: {{.branch}} on {{.image}} with {{.cri}}"
    rules:
      - where: {kind: periodic}
        dashboards: ["sig-node-grid-{{slug .release}}", "sig-node-grid-{{.os}}"]

axes:
  # All but cgroupv1 run on cgroup v2.
  scenario:
    conformance:
      kubetest2:
        testerFlags:
          focus-regex: '\[NodeConformance\]'
          skip-regex: '\[Flaky\]|\[Slow\]|\[Serial\]'

    serial:
      job: {decoration_config: {timeout: 5h}}
      kubetest2:
        testerFlags:
          focus-regex: '\[Serial\]'
          skip-regex: '\[Flaky\]|\[Benchmark\]|\[Feature:Eviction\]|\[Feature:DynamicResourceAllocation\]|\[Feature:NodeSwap\]|\[Feature:HugePages\]|\[Feature:PodLevelResources\]|\[Feature:OffByDefault\]'
          parallelism: 1
          timeout: 4h
      rules:
        - where: {cloud: ec2}
          kubetest2: {testerFlags: {instance-type: "{{.largeMachine}}"}}
        - where: {cri: crio}
          vars: {memory: 12Gi}
          job: {decoration_config: {timeout: 6h}}
          kubetest2:
            testerFlags:
              skip-regex: '\[Flaky\]|\[Slow\]|\[Disruptive\]|\[Benchmark\]|\[Feature:Eviction\]|\[Feature:CPUManager\]|\[Feature:MemoryManager\]|\[Feature:TopologyManager\]|\[Feature:NodeSwap\]|\[Feature:DynamicResourceAllocation\]|\[Feature:HugePages\]|\[Feature:OffByDefault\]'
              instance-type: "{{.largeMachine}}"
              timeout: 5h

    features:
      only: {cloud: gce, arch: amd64}
      reason: the features that must be skipped are known only for GCE on amd64
      kubetest2:
        testerFlags:
          focus-regex: '\[Feature:.+\]|\[Feature\]'
          skip-regex: '\[Flaky\]|\[Serial\]|\[Feature:InPlacePodVerticalScaling\]|\[Feature:UserNamespacesSupport\]|\[Feature:UserNamespacesPodSecurityStandards\]|\[Feature:KubeletCredentialProviders\]|\[Feature:LockContention\]|\[Feature:SCTPConnectivity\]|\[Alpha\]'
      rules:
        - where: {cri: crio}
          kubetest2:
            testerFlags:
              skip-regex: '\[Flaky\]|\[Slow\]|\[Serial\]|\[Feature:InPlacePodVerticalScaling\]|\[Feature:UserNamespacesSupport\]|\[Feature:UserNamespacesPodSecurityStandards\]|\[Feature:KubeletCredentialProviders\]|\[Alpha\]'

    # Conformance on a host booted into cgroup v1, with a build of containerd's main branch.
    cgroupv1:
      only: {os: cos}
      reason: only COS has boot files that switch to cgroup v1
      vars:
        image: '{{pin .cloud "cos-cgroupv1" .arch}}'    # its own pin, held on the milestone that those files are for
        containerdDir: /home/prow/go/src/github.com/containerd/containerd
        metadata:
          - user-data<{{.containerdDir}}/test/e2e_node/init.yaml
          - containerd-configure-sh<{{.containerdDir}}/cluster/gce/configure.sh
          - containerd-extra-init-sh<{{.containerdDir}}/test/e2e_node/gci-init.sh
          - containerd-env<{{.bootDir}}/containerd/containerd-main/cgroupv1/env-cgroupv1
          - gci-update-strategy=update_disabled
        runtimeProgram: /home/containerd/usr/local/bin/containerd
        kubeletFlags: --fail-cgroupv1=false
      job:
        extra_refs:
          - {org: containerd, repo: containerd, base_ref: main, path_alias: github.com/containerd/containerd, auxiliary: true}
      kubetest2:
        testerFlags:
          focus-regex: '\[NodeConformance\]'
          skip-regex: '\[Flaky\]|\[Slow\]|\[Serial\]'

    swap:
      only: {os: [ubuntu-gke, fedora-coreos], arch: amd64}
      reason: only GKE's Ubuntu and Fedora CoreOS have boot files that add swap, and only for amd64
      vars: {kubeletFlags: --fail-swap-on=false --cgroup-driver=systemd}
      job: {decoration_config: {timeout: 4h}}
      kubetest2:
        testerFlags:
          focus-regex: '\[Feature:NodeSwap\]|MemoryAllocatableEviction|PriorityMemoryEvictionOrdering'
          skip-regex: '\[Flaky\]|\[Benchmark\]'
          parallelism: 1
          timeout: 3h
      rules:
        - where: {cri: containerd}
          vars:
            metadata:
              - user-data<{{.bootDir}}/swap/ubuntu-swap-1G-allocation.yaml
              - cni-template<{{.bootDir}}/containerd/cni.template
              - containerd-config<{{.bootDir}}/containerd/config.toml
        - where: {cri: crio}
          vars: {metadata: ["user-data<{{.bootDir}}/crio/crio_swap1g.ign"]}
          job: {decoration_config: {timeout: 330m}}
          kubetest2: {testerFlags: {timeout: 270m}}

    # The kubelet with no API server.
    standalone:
      only: {os: cos}
      reason: standalone mode is the kubelet's own affair, so one OS is enough
      vars: {suiteFlags: --standalone-mode=true}
      kubetest2:
        testerFlags:
          focus-regex: '\[Feature:StandaloneMode\]'
          skip-regex: '\[Flaky\]|\[Serial\]|\[Feature:OffByDefault\]'
