# yaml-language-server: $schema=../schema/template.json
# How fast pods start on a full node, and what that costs the kubelet and the runtime.
# `prowgrid run JOB` tries the same tester flags on this machine, so keep them free of {shell: ...}.
use: [cluster, prowgrid]
job:
  annotations: {testgrid-in-cell-metric: startup_p99_ms}
kubetest2:
  setup:
    - go install {{.prowgridModule}}/cmd/kubetest2-tester-node-density@{{.prowgridVersion}}
  tester: node-density
  testerFlags: {pods-per-node: 100, rate: 5, timeout: 30m}
