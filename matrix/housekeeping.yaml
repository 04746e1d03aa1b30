# yaml-language-server: $schema=../schema/spec.json
# The jobs that look after the grid.
apiVersion: prowgrid/v1

grids:
  verify:
    over: []
    file: housekeeping
    use: [housekeeping]
    vars:
      # The two clones let it check that the boot files which jobs name exist.
      command: >-
        verify --repo kubernetes/test-infra=/home/prow/go/src/k8s.io/test-infra
        --repo kubernetes-sigs/provider-aws-test-infra=/home/prow/go/src/sigs.k8s.io/provider-aws-test-infra
    presubmit:
      repo: "{{.specOrg}}/{{.specRepo}}"
      job:
        branches: ["^{{.specBranch}}$"]
        run_if_changed: "{{.specFiles}}"
        extra_refs:
          - {org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra, auxiliary: true}
          - org: kubernetes-sigs
            repo: provider-aws-test-infra
            base_ref: main
            path_alias: sigs.k8s.io/provider-aws-test-infra
            auxiliary: true
        annotations: {description: "Fails if the generated jobs are not what the spec gives, or name a file that is gone"}

  pin-check:
    over: []
    file: housekeeping
    use: [housekeeping]
    # A release keeps its images long after their vendors deprecate them, and they still boot.
    vars: {command: pin check --allow-deprecated}
    periodic:
      every: 24h
      job:
        # It asks both clouds: AWS as the pod's service account, Google with the preset's key.
        cluster: eks-prow-build-cluster
        labels: {preset-e2e-containerd-ec2: "true", preset-service-account: "true"}
        spec: {serviceAccountName: node-e2e-tests}
        annotations: {description: Fails if a pinned image is gone}

  report:
    over: []
    file: housekeeping
    use: [housekeeping]
    vars:
      command: >-
        report gs://kubernetes-ci-logs --job '^ci-node-.+-(amd64|arm64)-(gce|ec2)-' --runs 30
        --cache gs://kubernetes-ci-logs/logs/ci-node-grid-report-cache
        --check --junit "$ARTIFACTS/junit_regressions.xml" --out "$ARTIFACTS/report.html"
    periodic:
      every: 24h
      job:
        # The key with which Prow's own sidecar writes to that bucket.
        labels: {preset-service-account: "true"}
        annotations: {description: "Publishes the matrix as report.html, and fails if a job's figures have got worse"}

  tests:
    over: []
    file: housekeeping
    use: [housekeeping]
    vars:
      # A dry run lists the suite's tests, and needs no node. unrun.yaml names those that need not run.
      script: |-
        releases=$(prowgrid list -o json -C {{quote .specDir}} | jq -r '[.jobs[].axes.release | values] | unique[]')
        failed=
        for release in $releases; do
          branch=release-$release
          [[ $release != master ]] || branch=master
          list=$ARTIFACTS/tests-$release.json
          git clone --quiet --depth=1 --branch="$branch" https://github.com/kubernetes/kubernetes "/tmp/$branch" &&
            go -C "/tmp/$branch" test -vet=off ./test/e2e_node -args --ginkgo.dry-run --ginkgo.json-report="$list" &&
            prowgrid tests --check --from "$list" --where "release=$release" -C {{quote .specDir}} ||
            failed+=" $release"
        done
        [[ -z $failed ]] || { echo "Not every test is accounted for on:$failed" >&2; exit 1; }
    periodic:
      every: 24h
      job:
        decoration_config: {timeout: 2h}
        annotations: {description: "Lists each release's node suite, and fails if no periodic of that release runs one of its tests"}

templates:
  housekeeping:
    use: [prowgrid]
    vars:
      script: exec prowgrid {{.command}} -C {{quote .specDir}}
      # Where this spec lives, and how its jobs get prowgrid. docs/test-infra.md gives these for kubernetes/test-infra.
      specOrg: prowgrid
      specRepo: prowgrid
      specBranch: main
      specDir: .
      specFiles: ^(matrix|templates|jobs|generator)/
      install: ./cmd/prowgrid
    dashboards: [sig-node-grid-housekeeping]
    job:
      name: "{{.prefix}}-node-grid-{{.grid}}"
      cluster: k8s-infra-prow-build
      decorate: true
      decoration_config: {timeout: 45m}
      spec:
        containers:
          - image: '{{pin "kubekins"}}'
            command: [runner.sh]
            args:
              - bash
              - -c
              - |
                set -euo pipefail
                go install {{.install}}
                {{.script}}
            resources:
              requests: {cpu: 4, memory: 8Gi}
              limits: {cpu: 4, memory: 8Gi}
    rules:
      - where: {kind: periodic}
        job:
          extra_refs:
            - {org: "{{.specOrg}}", repo: "{{.specRepo}}", base_ref: "{{.specBranch}}"}
          annotations:
            testgrid-alert-email: sig-node-ci+testgrid@kubernetes.io
            testgrid-num-failures-to-alert: "1"
            testgrid-alert-stale-results-hours: "54"
