# The flags of the programs that prowgrid knows, in the format of a spec's flagTables.
# Upstream's are those of kubetest2 bebdb64 and provider-aws-test-infra d4b7e697.

x-klog: &klog
  v: int
  vmodule: string
  add_dir_header: bool
  alsologtostderr: bool
  log_backtrace_at: string
  log_dir: string
  log_file: string
  log_file_max_size: int
  logtostderr: bool
  one_output: bool
  skip_headers: bool
  skip_log_headers: bool
  stderrthreshold: string

x-kubetest2-of-2023: &kubetest2-of-2023
  help: bool
  build: bool
  up: bool
  down: bool
  test: string
  skip-test-junit-report: bool
  run-id: string
  artifacts: string
  rundir: string
  rundir-in-artifacts: bool

x-kubetest2: &kubetest2
  <<: *kubetest2-of-2023
  pre-test-cmd: list
  post-test-cmd: list

x-ginkgo-suite: &ginkgo-suite
  help: bool
  provider: string
  focus-regex: regex
  skip-regex: regex
  label-filter: string
  test-args: string
  test-package-url: string
  test-package-version: string
  test-package-dir: string
  test-package-marker: string
  use-built-binaries: bool
  use-binaries-from-path: bool
  timeout: duration

x-own-tester: &own-tester
  help: bool
  version: bool
  timeout: duration
  cleanup-timeout: duration
  kubeconfig: string
  context: string
  artifacts: string
  all-figures: bool
  metric: array
  as: string
  gate: array
  grant: bool
  limit: array
  namespace: string
  print-role: bool
  profile: array

deployers:
  # What a deployer that a spec describes starts from.
  "*":
    flags: *kubetest2
    expands: &hooks [pre-test-cmd, post-test-cmd]

  noop:
    flags:
      <<: [*kubetest2, *klog]
      kubeconfig: string
    expands: *hooks

  gce:
    flags:
      <<: [*kubetest2, *klog]
      boskos-acquire-timeout-seconds: int
      boskos-heartbeat-interval-seconds: int
      boskos-location: string
      boskos-resource-type: string
      cloud-provider: string
      create-custom-network: bool
      enable-cache-mutation-detector: bool
      enable-compute-api: bool
      enable-pod-security-policy: bool
      env: list
      feature-gates: string
      gcp-project: string
      gcp-zone: string
      image-location: string
      ingress-gce-image: string
      kubernetes-version: string
      legacy-mode: bool
      master-size: string
      node-accelerators: string
      node-scopes: string
      node-service-account: string
      node-size: string
      num-nodes: int
      overwrite-logs-dir: bool
      repo-root: string
      runtime-config: string
      stage: string
      strategy: string
      target-build-arch: string
      update-latest: bool
    expands: *hooks

  ec2:
    flags:
      <<: [*kubetest2-of-2023, *klog]
      cluster-id: string
      device-plugin-nvidia: bool
      dra-nvidia: bool
      ec2-instance-connect: bool
      external-cloud-provider: bool
      external-cloud-provider-image: string
      external-load-balancer: bool
      feature-gates: string
      image: string
      instance-profile: string
      instance-type: string
      ip-family: string
      kubeadm-init-file: string
      kubeadm-join-file: string
      kubeconfig: string
      num-nodes: int
      region: string
      repo-root: string
      role-name: string
      runtime-config: string
      ssh-env: string
      ssh-key: string
      ssh-options: string
      ssh-user: string
      stage: string
      target-build-arch: string
      user-data-file: string
      version: string
      worker-image: string
      worker-instance-type: string
      worker-user-data-file: string
    rules:
      - {when: {up: "*"}, needs: [stage]}

  local:
    flags:
      <<: *kubetest2
      apiserver-flag: array
      apiserver-port: int
      compaction-interval: duration
      control-plane-only: bool
      controller-manager-flag: array
      fake-node-cpu: string
      fake-node-memory: string
      fake-nodes: int
      kubelet-config: string
      kubelet-flag: array
      kubelet-setting: array
      kubernetes-bin-dir: string
      kubernetes-version: string
      load-image: array
      node-ttl: int
      nodes: int
      postgres-image: bool
      repo-root: string
      runtime: string
      runtime-bin-dir: string
      runtime-version: string
      scheduler-config: string
      scheduler-flag: array
      scheduler-setting: array
      systemd: bool
      up-timeout: duration
      watch-cache: bool
      watch-load-image: bool
    expands: *hooks
    rules:
      - {when: {control-plane-only: "*"}, ignores: [kubelet-config, kubelet-flag, load-image, postgres-image, watch-load-image]}
      - {when: {kubernetes-bin-dir: "*"}, ignores: [kubernetes-version]}

  vm:
    flags:
      <<: *kubetest2
      apiserver-flag: array
      arch: string
      boot-timeout: duration
      boskos-acquire-timeout: duration
      boskos-location: string
      boskos-resource-type: string
      cloud: string
      compaction-interval: duration
      control-plane-only: bool
      controller-manager-flag: array
      disk-gb: int
      disk-type: string
      download-mirror: string
      fake-node-cpu: string
      fake-node-memory: string
      fake-nodes: int
      gcp-project: string
      gcp-zone: string
      host: string
      image: string
      image-project: string
      keep-machine: bool
      kubelet-config: string
      kubelet-flag: array
      kubelet-setting: array
      kubernetes-bin-dir: string
      kubernetes-version: string
      load-image: array
      machine-type: string
      max-lifetime: duration
      node-ttl: int
      nodes: int
      postgres-image: bool
      prowgrid-bin-dir: string
      reconnect-timeout: duration
      region: string
      repo-root: string
      runtime: string
      runtime-bin-dir: string
      runtime-version: string
      scheduler-config: string
      scheduler-flag: array
      scheduler-setting: array
      security-group: string
      ssh-key: string
      ssh-known-hosts: string
      ssh-port: int
      ssh-user: string
      up-timeout: duration
      user-data: string
      watch-cache: bool
      watch-load-image: bool
    values:
      arch: [amd64, arm64]
      cloud: [gce, ec2]
    expands: *hooks
    rules:
      - {when: {up: "*", cloud: "*"}, needs: [image, machine-type]}
      - {when: {up: "*", cloud: gce}, needs: [gcp-zone]}
      - {when: {cloud: gce}, ignores: [region, security-group]}
      - {when: {cloud: ec2}, ignores: [gcp-project, gcp-zone, boskos-location, boskos-resource-type, boskos-acquire-timeout]}
      - {when: {cloud: "*"}, ignores: [host, ssh-key, ssh-known-hosts]}
      - {when: {build: "*"}, ignores: [kubernetes-version, kubernetes-bin-dir]}
      - {when: {kubernetes-bin-dir: "*"}, ignores: [kubernetes-version]}
      - {when: {runtime-bin-dir: "*"}, ignores: [runtime-version]}

testers:
  node:
    flags:
      <<: [*ginkgo-suite, *klog]
      boskos-acquire-timeout-seconds: int
      boskos-heartbeat-interval-seconds: int
      boskos-location: string
      build-binaries: bool
      delete-instances: bool
      gcp-project: string
      gcp-project-type: string
      gcp-zone: string
      image-config-dir: string
      image-config-file: string
      image-project: string
      images: string
      instance-metadata: string
      instance-type: string
      node-env: string
      parallelism: int
      repo-root: string
      runtime-config: string
      target-build-arch: string
      use-binaries-from-package: bool
      use-dockerized-build: bool
      user-data-file: string
    defaults: {provider: gce, timeout: 0s, skip-regex: '\[Flaky\]|\[Slow\]|\[Serial\]'}
    oneOf:
      - [repo-root, use-built-binaries, use-binaries-from-path, use-binaries-from-package]
    rules:
      - {when: {build-binaries: "*"}, needs: [repo-root]}
      - {when: {provider: gce}, needs: [gcp-zone]}
      # The script of provider-aws-test-infra, which runs the suite on EC2, reads none of these.
      - when: {provider: [ec2, aws], repo-root: "*"}
        unless: {build-binaries: "*"}
        ignores: [label-filter, instance-metadata, node-env]

  ginkgo:
    flags:
      <<: *ginkgo-suite
      env: list
      ginkgo-args: string
      parallel: int
    defaults: {timeout: 24h}
    rules:
      - {when: {use-built-binaries: "*"}, ignores: [use-binaries-from-path]}

  node-density:
    flags:
      <<: *own-tester
      churn-cycles: int
      configmap-gets-limit: float
      configmaps-per-pod: int
      cpu-request: string
      expect-packed: bool
      hold: duration
      image: string
      iterations: int
      manifest: array
      memory-request: string
      namespaces: int
      node-selector: string
      pod-template: string
      pods: int
      pods-per-node: int
      probe-period: duration
      query-interval: duration
      rate: float
      scheduler-name: string
      scheduling-limit: duration
      service-links: bool
      services: int
      set: array
      startup-limit: duration
      workload: string
    values:
      workload: [pause, heavy, configmap, burst, manifest, template]
    defaults: {workload: pause, timeout: 30m}
    rules:
      - {unless: {workload: burst}, ignores: [pods, expect-packed]}
      - {unless: {workload: heavy}, ignores: [query-interval]}
      - {unless: {workload: configmap}, ignores: [configmaps-per-pod, configmap-gets-limit]}
      - {when: {pods: "*"}, ignores: [pods-per-node]}
      - {when: {workload: template}, needs: [pod-template]}
      - {when: {workload: manifest}, needs: [manifest]}
      - {when: {manifest: "*"}, ignores: [pods-per-node, cpu-request, memory-request, probe-period]}
      - {unless: {manifest: "*"}, ignores: [iterations, set]}
      - {when: {grant: "*"}, needs: [as]}

  watch-load:
    flags:
      <<: *own-tester
      allow-large: bool
      client-command: string
      client-timeout: duration
      connections: int
      delivery-limit: duration
      drain: duration
      duration: duration
      etcd-start-command: string
      etcd-stop-command: string
      list-rate: float
      manifest: array
      object-size: int
      objects: int
      outage-duration: duration
      page-size: int
      rate: float
      recovery-timeout: duration
      request-timeout: duration
      resource: string
      retry-early: bool
      scenario: string
      set: array
      slow-watchers: int
      unrelated-namespace: string
      unrelated-objects: int
      unrelated-rate: float
      watchers: int
      worker-image: string
      worker-timeout: duration
      workers: int
    values:
      scenario: [by-name, by-label, cluster-wide, scoped, slow-watcher, list, outage, client]
    defaults: {scenario: by-name, timeout: 15m}
    expands: [etcd-stop-command, etcd-start-command, client-command]
    rules:
      - {when: {scenario: [cluster-wide, scoped]}, ignores: [connections, workers]}
      - {unless: {scenario: [cluster-wide, scoped, client]}, ignores: [unrelated-objects, unrelated-rate, unrelated-namespace]}
      - {unless: {scenario: client}, ignores: [client-command, client-timeout]}
      - {when: {scenario: client}, needs: [client-command]}
      - {when: {grant: "*"}, needs: [as]}
      - {unless: {scenario: slow-watcher}, ignores: [slow-watchers]}
      - {unless: {scenario: list}, ignores: [list-rate, page-size]}
      - {unless: {scenario: outage}, ignores: [etcd-stop-command, etcd-start-command, outage-duration, recovery-timeout, retry-early]}
      - {when: {worker-image: "*"}, needs: [workers]}
      - {when: {etcd-stop-command: "*"}, needs: [etcd-start-command]}
      - {when: {etcd-start-command: "*"}, needs: [etcd-stop-command]}
