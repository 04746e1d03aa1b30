# yaml-language-server: $schema=../schema/template.json
# A cluster of one control plane and one worker, both on the pinned image, made for the run and then deleted.
# A periodic deploys its branch's latest CI build. A presubmit builds its pull request.
use: [base]
vars:
  ec2DeployerVersion: d4b7e697901a      # a commit of kubernetes-sigs/provider-aws-test-infra
floating:
  runtime containerd: upstream's deployers install the one that they choose; the template vm takes the pinned one
job:
  decoration_config: {timeout: 90m}
kubetest2:
  # The rules below replace this.
  deployer: '{{fail (print "the template cluster knows the clouds gce and ec2, and not " .cloud)}}'
  flags: {up: true, down: true, num-nodes: 1}
rules:
  - where: {cloud: gce}
    vars: {memory: 14Gi}
    kubetest2:
      deployer: gce
      flags:
        legacy-mode: true               # use the checkout's cluster/kube-up.sh, which expects COS
        gcp-zone: "{{.zone}}"
        master-size: "{{.largeMachine}}"
        node-size: "{{.largeMachine}}"
        env:
          - KUBE_GCE_MASTER_IMAGE={{.image}}
          - KUBE_GCE_MASTER_PROJECT={{.project}}
          - KUBE_GCE_NODE_IMAGE={{.image}}
          - KUBE_GCE_NODE_PROJECT={{.project}}
          - MAX_PODS_PER_NODE=150       # kube-up's add-ons would leave fewer than 100 of the usual 110
    rules:
      - where: {kind: periodic}
        kubetest2:
          flags:
            kubernetes-version: 'https://dl.k8s.io/ci/latest{{if ne .release "master"}}-{{.release}}{{end}}.txt'
      - where: {kind: presubmit}
        use: [cluster-from-source]

  # The worker takes 110 pods, of which kube-proxy, Cilium and CoreDNS use at most 6.
  - where: {cloud: ec2}
    kubetest2:
      deployer: ec2
      setup:
        - go install sigs.k8s.io/provider-aws-test-infra/kubetest2-ec2@{{.ec2DeployerVersion}}
      flags:
        image: {shell: $AMI}
        worker-image: {shell: $AMI}
        user-data-file: ubuntu2604.yaml # built into the deployer
        worker-user-data-file: ubuntu2604.yaml
        instance-type: "{{.largeMachine}}"
        worker-instance-type: "{{.largeMachine}}"
        stage: provider-aws-test-infra  # the S3 bucket for a build
    rules:
      # The fast CI build is of master, for amd64. Any other job builds its own.
      - where: {kind: periodic, release: master, arch: amd64}
        kubetest2:
          setup:
            - VERSION=$(curl --fail --silent --show-error --location --retry 5 https://dl.k8s.io/ci/fast/latest-fast.txt)
          flags:
            stage: https://dl.k8s.io/ci/fast
            version: {shell: $VERSION}
      - {where: {kind: presubmit}, use: [cluster-from-source]}
      - {where: {arch: arm64}, use: [cluster-from-source]}
      - {where: {release: "<master"}, use: [cluster-from-source]}
