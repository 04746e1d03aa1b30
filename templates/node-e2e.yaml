# yaml-language-server: $schema=../schema/template.json
# Kubernetes' node e2e suite, built from the checkout and run on one machine. A grid adds focus-regex and skip-regex.
# The runtime is containerd unless a later layer uses crio.
use: [base, containerd]
vars:
  bootDir: /home/prow/go/src/k8s.io/test-infra/jobs/e2e_node
  kubeletFlags: --cgroup-driver=systemd
  suiteFlags: ""                        # more flags for e2e_node.test
  suiteTimeout: 65m                     # Ginkgo then stops, and writes its results
  prepullImages: false                  # as the suite's scripts have it
  ownSuiteFlags: --ginkgo.timeout={{.suiteTimeout}}{{if .prepullImages}} --prepull-images=true{{end}}
job:
  decoration_config: {timeout: 2h}      # the suite's timeout, and time to build, boot and collect logs
kubetest2:
  deployer: noop
  tester: node
  testerFlags:
    repo-root: .                        # the working directory's Makefile picks the cloud
    # The rules below replace this.
    images: '{{fail (print "the template node-e2e knows the clouds gce and ec2, and not " .cloud)}}'
    instance-type: "{{.machine}}"
    timeout: '{{add .suiteTimeout "10m"}}'      # the runner then kills Ginkgo, and its results are lost
rules:
  - where: {cloud: gce}
    job:
      extra_refs:
        - org: kubernetes
          repo: test-infra
          base_ref: master
          base_sha: '{{pin "git/test-infra"}}'
          path_alias: k8s.io/test-infra
          auxiliary: true
    kubetest2:
      testerFlags:
        gcp-zone: "{{.zone}}"
        image-project: "{{.project}}"
        images: "{{.image}}"
        instance-metadata: "{{range $i, $item := .metadata}}{{if $i}},{{end}}{{$item}}{{end}}"
        parallelism: 8
        # A shell on the machine reads this again, so the quotes are part of the value.
        test-args: >-
          {{.ownSuiteFlags}} {{with .suiteFlags}}{{.}} {{end}}--container-runtime-endpoint={{.runtimeSocket}}
          --container-runtime-process-name={{.runtimeProgram}}
          --container-runtime-pid-file=
          --kubelet-flags="{{.kubeletFlags}} --cgroups-per-qos=true --cgroup-root=/ {{.runtimeCgroups}}"
          --extra-log="{\"name\": \"{{.runtime}}.log\", \"journalctl\": [\"-u\", \"{{.runtimeUnit}}\"]}"

  # An OS on EC2 sets the var `bootFile`: one in this repository's config/.
  - where: {cloud: ec2}
    use: [pinned-containerd]
    vars:
      cpu: 7
      memory: 10Gi
      containerdBootFile: config/{{.bootFile}}
      envAddress: /test-infra/{{pin "git/test-infra"}}/
      scriptAddress: /provider-aws-test-infra/{{pin "git/provider-aws-test-infra"}}/
    floating:
      OS packages: the boot file installs a few from the vendor's mirror, which keeps only the newest
    job:
      extra_refs:
        - org: kubernetes-sigs
          repo: provider-aws-test-infra
          base_ref: main
          base_sha: '{{pin "git/provider-aws-test-infra"}}'
          path_alias: sigs.k8s.io/provider-aws-test-infra
          workdir: true
          auxiliary: true
    kubetest2:
      setup:
        # The machine fetches a script and its settings by address, from the main branches.
        - |
          sed -i {{quote .containerdBootFile}} \
            -e 's|/test-infra/master/|{{.envAddress}}|' \
            -e 's|/provider-aws-test-infra/main/|{{.scriptAddress}}|'
          grep -q {{.envAddress}} {{quote .containerdBootFile}} &&
            grep -q {{.scriptAddress}} {{quote .containerdBootFile}} ||
            { echo "The boot file fetches from addresses that this job cannot pin" >&2; exit 1; }
      testerFlags:
        provider: ec2
        images: {shell: $AMI}
        user-data-file: config/{{.bootFile}}
        parallelism: 4                  # that repository's own default, which the tester's 8 would override
        test-args: '{{.ownSuiteFlags}} {{with .suiteFlags}}{{.}} {{end}}--kubelet-flags="{{.kubeletFlags}}"'
    rules:
      # That repository's module needs master's Go, and its script would force the branch's own on it.
      - where: {release: "<master"}
        kubetest2: {setup: [export GOTOOLCHAIN=local+auto]}

  - where: {arch: arm64}                # the job's pod is amd64, so it cross-builds
    use: [docker]
    kubetest2:
      testerFlags: {use-dockerized-build: true, target-build-arch: linux/arm64}
