apiVersion: prowgrid/v1
pins:
  one:
    image: made-up-one-v20260101
    source: {gce: {project: example, family: made-up-one, filter: "^made", exclude: "beta$"}}
  two:
    image: made-up-two-20260101
    source: {ami: {name: "made-up-two-*", owner: "000000000000", region: us-east-1, architecture: x86_64}}
    reason: set by hand
  three:
    image: /made/up/20260101/ami-id
    source: {ssm: {parameter: /made/up/current/ami-id, region: us-east-1}}
  runner:
    image: example.test/runner:v20260101-abcdef-1.10
    source: {registry: {repository: example.test/runner, tag: "-1.10$"}}
