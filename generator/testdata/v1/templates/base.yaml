dashboards: ["team-{{.os}}"]
job:
  name: "{{.prefix}}-{{.grid}}-{{.os}}-{{.arch}}-{{slug .release}}"
  decorate: true
  labels: {preset-team: "true"}
  extra_refs: [{org: example, repo: repo, base_ref: "{{.branch}}", path_alias: example.test/repo}]
  spec: {containers: [{image: '{{pin "runner"}}', command: [runner.sh]}]}
kubetest2:
  deployer: noop
  setup: ["echo {{quote .grid}}"]
  tester: ours
  testerFlags: {image: "{{pin .os}}", size: "{{.size}}", tag: ["{{.arch}}", b], home: {shell: $HOME}}
  testerArgs: [last]
