# yaml-language-server: $schema=../schema/template.json
# Whether every watch event arrives, how late, and what that costs the API server: on one VM of any OS.
use: [vm]
vars:
  programs: {$append: [kubetest2-tester-watch-load]}
job:
  annotations: {testgrid-in-cell-metric: apiserver_cpu_seconds}
kubetest2:
  tester: watch-load
  testerFlags: {duration: 1m, timeout: 15m}
