# yaml-language-server: $schema=../schema/template.json
# Whether every watch event arrives, how late, and what that costs the API server.
# `prowgrid run JOB` tries the same tester flags on this machine, so keep them free of {shell: ...}.
use: [cluster, prowgrid]
job:
  annotations: {testgrid-in-cell-metric: apiserver_cpu_seconds}
kubetest2:
  setup:
    - go install {{.prowgridModule}}/cmd/kubetest2-tester-watch-load@{{.prowgridVersion}}
  tester: watch-load
  testerFlags: {duration: 1m, timeout: 15m}
