# yaml-language-server: $schema=../schema/template.json
# The most pods that one VM starts within Kubernetes' published 5 s, found by `prowgrid sweep`. Its result has the figure pods_per_node_limit.
use: [vm-node-density]
vars:
  jobTimeout: 4h                        # about 15 runs, of up to 500 pods at 5 a second
  programs: {$append: [prowgrid]}
job:
  annotations: {testgrid-in-cell-metric: pods_per_node_limit}
kubetest2:
  wrapper:
    - prowgrid
    - sweep
    - --vary=pods-per-node=50..500
    - --find=limit
    - {shell: --out=$ARTIFACTS}
    - {shell: --result-dir=$ARTIFACTS}
    - --
  flags: {kubelet-setting: maxPods=510}   # the default, 110, would be the answer
  testerFlags: {startup-limit: 5s, hold: 0s}
