dashboards: ["sig-node-bench-{{.suite}}"]
vars: {boot: /home/prow/go/src/k8s.io/test-infra/jobs/e2e_node/containerd}
job:
  name: "{{.prefix}}-node-{{.suite}}-{{.os}}-{{.arch}}-{{slug .release}}"
  cluster: k8s-infra-prow-build
  decorate: true
  decoration_config: {timeout: "{{.timeout}}"}
  labels: {preset-service-account: "true", preset-k8s-ssh: "true"}
  annotations:
    description: "Node e2e {{.suite}} on {{.os}}, {{.arch}}, Kubernetes {{.release}}"
  extra_refs:
    - {org: kubernetes, repo: kubernetes, base_ref: "{{.branch}}", path_alias: k8s.io/kubernetes}
    - {org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra, auxiliary: true}
  spec:
    containers:
      - image: '{{pin "runner"}}'
        command: [runner.sh]
        resources:
          requests: {cpu: 4, memory: 6Gi}
          limits: {cpu: 4, memory: 6Gi}
kubetest2:
  deployer: noop
  tester: node
  testerFlags:
    repo-root: .
    timeout: 60m
    gcp-zone: us-central1-a
    image-project: made-up
    images: "{{pin .os .arch}}"
    instance-type: "{{.machine}}"
    instance-metadata: user-data<{{.boot}}/init.yaml,cni-template<{{.boot}}/cni.template,containerd-config<{{.boot}}/config.toml
    focus-regex: "{{.focus}}"
    skip-regex: '\[Flaky\]|\[Slow\]'
    test-args: --container-runtime-endpoint=unix:///run/containerd/containerd.sock --kubelet-flags="--cgroup-driver=systemd --cgroup-root=/"
