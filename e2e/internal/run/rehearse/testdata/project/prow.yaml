plank:
  default_decoration_config_entries:
    - config:
        utility_images:
          clonerefs: localhost/prow/clonerefs:test
          initupload: localhost/prow/initupload:test
          entrypoint: localhost/prow/entrypoint:test
          sidecar: localhost/prow/sidecar:test
        gcs_configuration: {bucket: results, path_strategy: explicit}
        grace_period: 1s
presets:
  - labels: {preset-token: "true"}
    env:
      - {name: GREETING, value: from a preset}
      - name: TOKEN
        valueFrom: {secretKeyRef: {name: cloud-token, key: token}}
