# yaml-language-server: $schema=../schema/spec.json
#
# `go test` on some Go versions and branches. Put in your own repository, then:
#   prowgrid generate       checks the jobs, and writes them into jobs/
#   prowgrid list           shows the jobs
#   prowgrid explain JOB    shows the line behind each field of a job
apiVersion: prowgrid/v1
pinAnnotations: true                    # once you pin images, each run records them

# A cell is one value of each axis.
axes:
  go: [1.27, 1.26]
  release: [main, 1.0]                  # the branches main and release-1.0; `prowgrid release cut 1.1` adds one

# A grid gives a job of each kind for each of its cells.
grids:
  test:
    vars: {repo: my-org/my-repo}
    job:                                # Prow's own fields
      name: "{{.prefix}}-{{.grid}}-go{{slug .go}}-{{slug .release}}"
      decorate: true
      decoration_config: {timeout: 30m}
      spec:
        containers:
          - image: "golang:{{.go}}"
            command: [go, test, ./...]
            resources:
              requests: {cpu: 2, memory: 4Gi}
    presubmit:                          # on each pull request to the release's branch
      repo: "{{.repo}}"
      job: {always_run: true}
    periodic:                           # clones the release's branch; start times are spread for you
      repo: "{{.repo}}"
      every: 24h
