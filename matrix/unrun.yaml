# yaml-language-server: $schema=../schema/spec.json
# The tests of the node suite that no periodic needs to run. The job ci-node-grid-tests fails for any other.
apiVersion: prowgrid/v1

unrun:
  - tests: "[Benchmark]"
    reason: they record figures and judge none, so SIG Node's jobs skip them
  - tests: "[Conformance]"
    reason: the cluster suite has them too, and its conformance jobs run them
  - tests: "[Feature:SCTPConnectivity]"
    reason: SIG Node runs them only with CRI-O, and there only those that are quick and need no gate

  # A release branch takes only fixes, so it runs fewer scenarios than master.
  - where: {release: "<master"}
    tests: ["[Flaky]", "[Alpha]", "[Feature:OffByDefault]"]
    reason: a release branch is not held to tests that flake, or to features that are off
  - where: {release: "<master"}
    tests:
      - "[Feature:CriProxy]"
      - "[Feature:DynamicResourceAllocation]"
      - "[Feature:Eviction]"
      - "[Feature:HugePages]"
      - "[Feature:InPlacePodVerticalScaling]"
      - "[Feature:KubeletCredentialProviders]"
      - "[Feature:LockContention]"
      - "[Feature:PodLevelResources]"
      - "[Feature:UserNamespaces"
    reason: each needs a scenario of its own, which runs only on master
  - where: {release: "<master"}
    tests: '\[Feature:.*\[Slow\]|\[Slow\].*\[Feature:'
    reason: a branch may run its features only with CRI-O, where the slow ones are skipped for time
