# The grid of `make demo`: both suites, cut down to seconds. It never goes to Prow.
apiVersion: prowgrid/v1

axes:
  load:
    pods:
      kubetest2:
        tester: node-density
        # A limit below the usual 5s, so that the page has a real failure to show.
        testerFlags: {workload: pause, pods-per-node: 30, startup-limit: 4s, hold: 0s}
    watches:
      kubetest2:
        tester: watch-load
        testerFlags: {scenario: by-name, watchers: 2000, objects: 200, duration: 2s, namespace: default, profile: apiserver}
    informers:
      kubetest2:
        tester: watch-load
        testerFlags: {scenario: scoped, duration: 2s}
  rate: [5, 50]

grids:
  demo:
    exclude:
      - {where: {load: [watches, informers], rate: 5}, reason: too few writes to measure}
    kubetest2:
      deployer: local
      testerFlags: {rate: "{{.rate}}", timeout: 2m}
    job:
      name: "demo-{{.load}}-{{.rate}}"
      spec: {containers: [{image: unused}]}
    periodic: {every: 24h}
