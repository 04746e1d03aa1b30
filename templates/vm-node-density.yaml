# yaml-language-server: $schema=../schema/template.json
# How fast pods start on a full node, and what that costs the kubelet and the runtime: on one VM of any OS.
use: [vm]
vars:
  programs: {$append: [kubetest2-tester-node-density]}
job:
  annotations: {testgrid-in-cell-metric: startup_p99_ms}
kubetest2:
  tester: node-density
  testerFlags: {pods-per-node: 100, rate: 5, timeout: 30m}
