apiVersion: prowgrid/v1
prowConfig: prow.yaml

templates:
  base:
    job:
      name: "{{.grid}}"
      decorate: true
      spec:
        containers:
          - image: localhost/team/tools:1
            command: [bash, -c]
            resources: {requests: {memory: 100Mi}}
  daily:
    use: [base]
    every: 24h

grids:
  watch:
    over: []
    use: [daily]
    job: {spec: {containers: [{command: [runner.sh], resources: {requests: {cpu: 64}}}]}}
    kubetest2:
      deployer: vm
      flags: {up: true, down: true, host: me@lab}
      tester: watch-load
      testerFlags: {watchers: 10, objects: 5, rate: 1, duration: 3s}
    periodic: {}

  merged:
    over: []
    use: [base]
    job:
      skip_submodules: true
      spec: {containers: [{args: ['echo "$(<from-base) and $(<from-pull)"; echo kept >"$ARTIFACTS/kept.txt"']}]}
    presubmit: {repo: team/app}

  wrong-path:
    over: []
    use: [base]
    job: {spec: {containers: [{args: [./hack/renamed.sh]}]}}
    presubmit: {repo: team/app}

  overruns:
    over: []
    use: [daily]
    job:
      decoration_config: {timeout: 2s}
      spec: {containers: [{args: [sleep 600]}]}
    periodic: {}

  cloud:
    over: []
    axes: {zone: [east, west]}
    use: [daily]
    job:
      name: "cloud-{{.zone}}"
      labels: {preset-token: "true"}
      spec:
        containers:
          - securityContext: {privileged: true}
            args:
              - |
                set -e
                echo "$GREETING; token $TOKEN; home holds [$(ls -A ~)]"
                if touch /usr/written; then exit 1; fi
                gcloud compute instances create 'a name' --zone={{.zone}}
                our-tool
    periodic: {}

  privileged:
    over: []
    use: [daily]
    job: {spec: {containers: [{args: [echo ran], securityContext: {privileged: true}}]}}
    periodic: {}

  no-image:
    over: []
    use: [daily]
    job: {spec: {containers: [{args: [echo ran], image: "localhost/team/absent:1", imagePullPolicy: Never}]}}
    periodic: {}

  cleans-up:
    over: []
    use: [daily]
    job:
      decoration_config: {grace_period: 1h}
      spec:
        volumes: [{name: desk, hostPath: {path: /DESK}}]
        containers:
          - volumeMounts: [{name: desk, mountPath: /desk}]
            args:
              - |
                pause() { read -r -t "$1" <> <(:); }
                trap 'trap "" INT TERM; pause 5; echo done >/desk/cleaned; exit' INT TERM
                echo >/desk/started
                while :; do pause 0.2; done
    periodic: {}
