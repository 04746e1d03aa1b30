apiVersion: prowgrid/v1
dashboardGroup: team
output: {prow: jobs/prow, testgrid: jobs/testgrid, prefix: team-, command: make generate}
budgets:
  - {where: {kind: periodic}, runsPerWeek: 500, jobHoursPerWeek: 1000, jobsAtOnce: 10}
presets:
  - labels: {preset-team: "true"}
    env: [{name: TEAM, value: ours}]
flagTables:
  testers:
    ours: {flags: {image: string, size: int, tag: array, home: string}, required: [image]}
templates:
  quiet: {job: {max_concurrency: 1}}
axes:
  os:
    one: {vars: {size: 1}}
    two: {vars: {size: 2}, only: [{release: ">=1.10"}], reason: not built for older releases}
  arch: [amd64, arm64]
  release: {master: {branch: main}, "1.10": , 1.9: }
grids:
  suite:
    file: all
    use: [base, quiet]
    cover: pairwise
    require: [{os: one, arch: amd64, release: master}]
    exclude: [{where: {arch: arm64, release: 1.9}, reason: never ported}]
    periodic: {every: 8h}
    presubmit: {repo: example/repo, where: {release: master}}
    postsubmit: {repo: example/repo, where: {os: one}}
    rules: [{where: {kind: periodic, release: "<master"}, every: 7d}]
  single:
    file: all
    over: [os]
    where: {os: one}
    axes: {arch2: [own]}
    vars: {arch: amd64, release: any}
    use: base
    allow: {testgrid: its test group is declared by hand}
    periodic: {every: 36h}
