# yaml-language-server: $schema=../schema/spec.json
# The scenarios of node e2e: which tests run, and on what kind of machine. A grid of e2e.yaml must name each.
#
#   focus, skip     tags in the names of tests. A test runs if it has one of the first, and none of the second
#   userData        the boot file, in test-infra's jobs/e2e_node
#   crioVersion     a tag or a commit of CRI-O, in place of the release's pin. On EC2, containerdVersion does the same
#   suiteFlags      flags of e2e_node.test
#   suiteTimeout    when Ginkgo stops. With one-at-a-time the job gets an hour more; otherwise set the job's timeout too
#   only            where the scenario can run
apiVersion: prowgrid/v1

axes:
  scenario:
    # Conformance and features.

    conformance:
      vars: {focus: [NodeConformance], skip: [Flaky, Slow, Serial]}
      rules:
        # As SIG Node's jobs there have it.
        - {where: {cloud: ec2}, kubetest2: {testerFlags: {focus-regex: NodeConformance}}}

    slow:
      only: {cloud: gce, arch: amd64}
      reason: slow conformance runs once for each OS of GCE, since the script for EC2 takes no label filter
      vars: {suiteTimeout: 90m}
      job: {decoration_config: {timeout: 150m}}
      kubetest2: {testerFlags: {label-filter: "NodeConformance && Slow && !Flaky"}}

    features:
      only: {cloud: gce, arch: amd64}
      reason: the features that must be skipped are known only for GCE on amd64
      use: [feature-tests]
      rules:
        - {where: {cri: crio}, vars: {skip: {$append: [Slow]}}}

    unlabelled:
      only: {cri: crio}
      reason: SIG Node runs the tests that have no tag only with CRI-O
      use: [one-at-a-time]
      vars: {skip: [Flaky, NodeConformance, Conformance, Serial, "Feature:.+", Feature, "Legacy:.+", Benchmark], suiteTimeout: 5h}

    # Tests that need the machine to themselves.

    serial:
      use: [serial-tests]
      rules:
        - {where: {cloud: ec2}, vars: {skip: {$remove: ["Feature:NodeSwap"]}}}
        # Here the slow tests are left to serial-slow, for time.
        - where: {cloud: gce, arch: amd64}
          use: [without-managers]
          vars: {skip: {$append: [Slow]}}
        - {where: {cri: crio}, vars: {skip: {$append: [Disruptive]}}}

    serial-slow:
      only: {cloud: gce, arch: amd64}
      reason: elsewhere the serial job runs the slow tests too
      use: [serial-tests, without-managers]
      kubetest2: {testerFlags: {focus-regex: '\[Serial\].*\[Slow\]|\[Slow\].*\[Serial\]'}}
      rules:
        - where: {cri: crio}
          kubetest2: {testerFlags: {focus-regex: '\[Serial\].*\[(Slow|Disruptive)\]|\[(Slow|Disruptive)\].*\[Serial\]'}}

    flaky:
      use: [one-at-a-time]
      vars: {focus: [Flaky], skip: [Benchmark, "Feature:Eviction"], suiteTimeout: 4h}

    eviction:
      only: {os: [cos, fedora-coreos]}
      reason: eviction takes five hours, so it runs on one OS for each runtime
      use: [one-at-a-time]
      vars: {focus: ["Feature:Eviction"], suiteTimeout: 5h}
      rules:
        - {where: {os: cos}, vars: {userData: containerd/init-eviction.yaml}}

    # The CPU, memory and topology managers.
    managers:
      only: {cloud: gce, arch: amd64}
      reason: the managers need a large machine, which has been chosen only for GCE on amd64
      use: [manager-tests]
      vars: {skip: ["Feature:OffByDefault"]}

    pod-level:
      use: [one-at-a-time]
      vars: {focus: ["Feature:PodLevelResources"], suiteFlags: --runtime-config=api/all=true}
      kubetest2: {testerFlags: {instance-type: n2d-standard-32}}

    performance:
      use: [one-at-a-time]
      vars: {suiteTimeout: 1h}
      # The tests skip themselves on a smaller machine.
      kubetest2: {testerFlags: {focus-regex: Node Performance Testing, instance-type: e2-standard-16}}

    # Machines that boot in a special way.

    hugepages:
      only: {os: [ubuntu-gke, fedora-coreos], arch: amd64}
      reason: only GKE's Ubuntu and Fedora CoreOS have boot files that reserve huge pages, and only for amd64
      use: [one-at-a-time]
      vars: {focus: ["Feature:HugePages"], userData: containerd/ubuntu-init-hugepages-1G-allocation.yaml}
      rules:
        - {where: {cri: crio}, vars: {userData: crio/crio_hugepages.ign}}

    swap:
      <<: &where-swap-can-run
        only: {os: [ubuntu-gke, fedora-coreos], arch: amd64}
        reason: only GKE's Ubuntu and Fedora CoreOS have boot files that add swap, and only for amd64
      use: [with-swap, one-at-a-time]
      vars: {skip: [Flaky, Benchmark]}
      kubetest2: {testerFlags: {focus-regex: '\[Feature:NodeSwap\]|MemoryAllocatableEviction|PriorityMemoryEvictionOrdering'}}
      rules:
        - {where: {cri: crio}, vars: {suiteTimeout: 270m}}

    swap-features:
      <<: *where-swap-can-run
      use: [with-swap, feature-tests, with-conformance]

    swap-serial:
      <<: *where-swap-can-run
      use: [with-swap, one-at-a-time]
      vars:
        focus: [Serial]
        skip: [Flaky, Slow, Benchmark, "Feature:Eviction", "Feature:DynamicResourceAllocation", "Feature:HugePages",
               "Feature:PodLevelResources", "Feature:OffByDefault"]
        suiteTimeout: 270m

    # Every other scenario runs on cgroup v2.
    cgroupv1:
      only: {os: cos}
      reason: only COS has boot files that switch to cgroup v1
      use: [containerd-build, pinned-containerd]
      job:
        extra_refs: [{org: containerd, repo: containerd, base_sha: '{{pin "git/containerd"}}'}]
      floating:
        COS's mounter: the boot file downloads it from an address that has no version
      vars:
        containerdBootFile: "{{.containerdDir}}/test/e2e_node/init.yaml"
        focus: [NodeConformance]
        skip: [Flaky, Slow, Serial]
        image: '{{pin .cloud "cos-cgroupv1" .arch}}'    # its own pin, held on the milestone that those files are for
        containerdEnv: containerd-main/cgroupv1/env-cgroupv1
        kubeletFlags: --fail-cgroupv1=false

    userns:
      only: {cri: crio}
      reason: only CRI-O has a boot file for user namespaces
      use: [one-at-a-time]
      vars:
        focus: ["Feature:ProcMountType", "Feature:UserNamespacesSupport", "Feature:UserNamespacesHostNetworkSupport",
                "Feature:UserNamespacesPodSecurityStandards"]
        skip: [Flaky]
        userData: crio/crio_userns.ign
        suiteFlags: --feature-gates=UserNamespacesHostNetworkSupport=true --service-feature-gates=UserNamespacesHostNetworkSupport=true

    # CRI-O with its images and containers on a disk of their own (imagefs), or with only its images there (splitfs).
    imagefs:
      use: [feature-tests, with-conformance]
      vars: {userData: crio/crio_imagefs.ign}
    imagefs-gc:
      use: [one-at-a-time]
      vars: {userData: crio/crio_imagefs.ign, suiteTimeout: 5h}
      kubetest2: {testerFlags: {focus-regex: SeparateDisk}}
    splitfs:
      use: [feature-tests, with-conformance]
      vars: {userData: crio/crio_splitfs.ign}
    splitfs-gc:
      use: [one-at-a-time]
      vars: {userData: crio/crio_splitfs.ign, suiteTimeout: 5h}
      kubetest2: {testerFlags: {focus-regex: KubeletSeparateDiskGC}}

    # The kubelet, set up in a special way.

    # With no API server.
    standalone:
      only: {os: cos}
      reason: standalone mode is the kubelet's own affair, so one OS is enough
      vars: {focus: ["Feature:StandaloneMode"], skip: [Flaky, Serial, "Feature:OffByDefault"], suiteFlags: --standalone-mode=true}

    credentials:
      <<: &containerd-on-gce
        only: {cloud: gce, cri: containerd, arch: amd64}
        reason: SIG Node runs these tests only with containerd, on GCE and amd64
      use: [one-at-a-time]
      vars: {focus: ["Feature:KubeletCredentialProviders"], skip: [Flaky, Serial]}

    lock:
      <<: *containerd-on-gce
      use: [one-at-a-time]
      vars:
        focus: ["Feature:LockContention"]
        skip: [Flaky, Serial]
        kubeletFlags: --cgroup-driver=systemd --lock-file=/var/run/kubelet.lock --exit-on-lock-contention=true

    # With a proxy before the runtime, through which tests make it fail.
    cri-proxy:
      use: [one-at-a-time]
      vars: {focus: ["Feature:CriProxy"], skip: [Flaky, "Feature:OffByDefault"], suiteFlags: --cri-proxy-enabled=true}

    dra:
      use: [one-at-a-time]
      vars: {suiteTimeout: 1h}
      kubetest2: {testerFlags: {label-filter: "DRA && Feature: isSubsetOf { DynamicResourceAllocation } && !Flaky"}}

    # Features that are off by default.

    alpha:
      use: [alpha-tests]
      vars: {skip: {$append: [Slow]}}

    alpha-slow:
      use: [alpha-tests]
      vars: {suiteTimeout: 140m}
      job: {decoration_config: {timeout: 200m}}
      kubetest2: {testerFlags: {label-filter: Slow}}

    serial-alpha:
      use: [serial-tests, without-managers, every-gate]
      vars: {skip: {$remove: ["Feature:OffByDefault"]}}

    managers-alpha:
      use: [manager-tests, every-gate]
      vars: {focus: {$append: ["Feature:PodLevelResources"]}}

    # The other scenarios for features skip this one.
    resize-alpha:
      use: [one-at-a-time, every-gate]
      vars: {focus: ["Feature:InPlacePodVerticalScaling"], skip: [Flaky]}
      kubetest2: {testerFlags: {label-filter: null}}

    standalone-alpha:
      use: [one-at-a-time]
      vars:
        focus: ["Feature:StandaloneMode"]
        skip: [Flaky]
        suiteFlags: --standalone-mode=true --feature-gates=AllAlpha=true,AllBeta=true,EventedPLEG=false

    cri-proxy-alpha:
      use: [one-at-a-time]
      vars:
        focus: ["Feature:CriProxy"]
        skip: [Flaky]
        suiteFlags: >-
          --cri-proxy-enabled=true --runtime-config=api/alpha=true,api/beta=true
          --feature-gates=AllAlpha=true,AllBeta=true --service-feature-gates=AllAlpha=true,AllBeta=true

    dra-alpha:
      use: [one-at-a-time]
      vars:
        suiteTimeout: 1h
        gates: AllAlpha=true,AllBeta=true,EventedPLEG=false
        suiteFlags: --runtime-config=api/alpha=true,api/beta=true --feature-gates={{.gates}} --service-feature-gates={{.gates}}
      kubetest2: {testerFlags: {label-filter: "DRA && Feature: isSubsetOf { OffByDefault, DynamicResourceAllocation } && !Flaky"}}

    evented-pleg:
      use: [feature-tests, with-conformance]
      vars: {skip: {$remove: ["Feature:InPlacePodVerticalScaling"]}, suiteFlags: --feature-gates=EventedPLEG=true}
      rules:
        - {where: {cri: crio}, vars: {userData: crio/crio_eventedpleg.ign}}

    memory-qos:
      vars: {focus: [NodeConformance], skip: [Flaky, Slow, Serial], suiteFlags: --feature-gates=MemoryQoS=true}

# What several scenarios share.
templates:
  one-at-a-time:
    vars: {suiteTimeout: 3h}
    job: {decoration_config: {timeout: '{{add .suiteTimeout "1h"}}'}}
    kubetest2: {testerFlags: {parallelism: 1}}

  # Every feature that needs no set-up of its own.
  feature-tests:
    vars:
      focus: ["Feature:.+", Feature]
      skip: [Flaky, Serial, "Feature:InPlacePodVerticalScaling", "Feature:UserNamespacesSupport",
             "Feature:UserNamespacesPodSecurityStandards", "Feature:KubeletCredentialProviders",
             "Feature:LockContention", "Feature:SCTPConnectivity", Alpha]
    rules:
      - {where: {cri: crio}, vars: {skip: {$remove: ["Feature:LockContention", "Feature:SCTPConnectivity"]}}}

  with-conformance:
    vars: {focus: {$prepend: [NodeConformance]}, skip: {$append: [Slow]}, suiteTimeout: 3h}
    job: {decoration_config: {timeout: 4h}}

  alpha-tests:
    use: [feature-tests]
    vars:
      focus: [NodeConformance, "Feature:.+"]
      skip: {$remove: [Alpha]}
      kubeletFlags: --cgroup-driver=systemd --feature-gates=PodAndContainerStatsFromCRI=true
      suiteFlags: >-
        --feature-gates=AllAlpha=true,EventedPLEG=false,PodAndContainerStatsFromCRI=true,GenericWorkload=true
        --service-feature-gates=AllAlpha=true,AllBeta=true --runtime-config=api/all=true

  serial-tests:
    use: [one-at-a-time]
    vars:
      focus: [Serial]
      skip: [Flaky, Benchmark, "Feature:Eviction", "Feature:DynamicResourceAllocation", "Feature:NodeSwap", "Feature:HugePages",
             "Feature:PodLevelResources", "Feature:OffByDefault"]
      suiteTimeout: 4h
    rules:
      - {where: [{cloud: ec2}, {cri: crio}], kubetest2: {testerFlags: {instance-type: "{{.largeMachine}}"}}}
      - {where: {cri: crio}, vars: {skip: {$remove: ["Feature:PodLevelResources"]}, suiteTimeout: 5h, memory: 12Gi}}

  manager-tests:
    use: [one-at-a-time]
    vars: {focus: ["Feature:CPUManager", "Feature:MemoryManager", "Feature:TopologyManager"]}
    kubetest2: {testerFlags: {instance-type: n2d-standard-32}}
    rules:
      - {where: {cri: crio}, kubetest2: {testerFlags: {instance-type: "{{.largeMachine}}"}}}

  # Keeps a scenario to the tests that need a gate, and turns the gates on.
  every-gate:
    vars:
      suiteFlags: >-
        --feature-gates=AllAlpha=true,AllBeta=true,EventedPLEG=false
        --service-feature-gates=AllAlpha=true,AllBeta=true --runtime-config=api/all=true
    kubetest2: {testerFlags: {label-filter: "Feature: containsAny OffByDefault && !Flaky"}}

  without-managers:
    vars: {skip: {$append: ["Feature:CPUManager", "Feature:MemoryManager", "Feature:TopologyManager"]}}

  with-swap:
    vars:
      kubeletFlags: --fail-swap-on=false --cgroup-driver=systemd
      userData: crio/crio_swap1g.ign
    rules:
      - where: {cri: containerd}
        vars:
          userData: swap/ubuntu-swap-1G-allocation.yaml
          metadata: {$remove: ["registry-config-docker<{{.bootDir}}/containerd/hosts-docker.toml"]}
