# yaml-language-server: $schema=../schema/template.json
# The cluster runs what the job builds from its checkout.
use: [docker]
vars: {cpu: 7, memory: 14Gi}
job:
  decoration_config: {timeout: 2h}
kubetest2:
  flags: {build: true, target-build-arch: "linux/{{.arch}}"}
