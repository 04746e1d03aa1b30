# yaml-language-server: $schema=../schema/template.json
# For a presubmit that uses vm: it builds the base and the pull request, runs them in turn on one VM, and fails only on `worse`.
vars:
  jobTimeout: 4h                        # two builds, and up to 30 runs
  programs: {$append: [prowgrid]}
  builtDir: _output/local/bin/linux/{{.arch}}
kubetest2:
  setup:
    - git worktree add --detach /tmp/base "$PULL_BASE_SHA"
    - >-
      for tree in /tmp/base .; do
      make -C "$tree" all KUBE_BUILD_PLATFORMS=linux/{{.arch}} KUBE_STATIC_OVERRIDES=kubelet
      WHAT='cmd/kube-apiserver cmd/kube-controller-manager cmd/kube-scheduler cmd/kubectl cmd/kubelet cmd/kube-proxy';
      done
  wrapper:
    - prowgrid
    - ab
    - --a=--kubernetes-bin-dir=/tmp/base/{{.builtDir}}
    - --b=--kubernetes-bin-dir={{.builtDir}}
    - {shell: --out=$ARTIFACTS}
    - {shell: --junit=$ARTIFACTS/junit_ab.xml}
    - --
  flags: {build: null}
