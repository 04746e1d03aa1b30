apiVersion: prowgrid/v1
prowConfig: prow.yaml

templates:
  base:
    every: 24h
    job:
      name: "{{.grid}}"
      decorate: true
      spec:
        containers:
          - image: localhost/team/tools:1
            command: [bash, -ec]
            resources: {requests: {memory: 100Mi}}
            env: [{name: KEPT, value: /KEPT}]

grids:
  comment:
    over: []
    use: [base]
    job:
      spec:
        containers:
          - args:
              - |
                # not a load job: see kubetest2 local --test=watch-load
                echo "nor is this: kubetest2 local --test=watch-load"
                echo "kubeconfig: [$PROWGRID_REHEARSAL_KUBECONFIG]"
                test ! -e /prowgrid/kubeconfig
                test ! -e /var/run/secrets/kubernetes.io
                prowgrid -C /nowhere pin check
                prowgrid --directory /nowhere report --out=page.html gs://bucket/logs
                prowgrid -C pin --version
    periodic: {}

  load:
    over: []
    use: [base]
    job:
      spec:
        hostPID: true
        volumes: [{name: kept, hostPath: {path: /KEPT}}]
        containers:
          - volumeMounts: [{name: kept, mountPath: /kept}]
            securityContext: {privileged: true}
            args:
              - |
                LIMIT=50
                kubetest2 local --up --down --compaction-interval=1m \
                  --apiserver-flag=max-requests-inflight=$LIMIT \
                  --apiserver-flag=authorization-mode=AlwaysAllow \
                  --apiserver-flag=audit-log-path=/KEPT/audit.log \
                  --test=watch-load -- --scenario=outage --as=system:admin --grant
                try-the-host
    periodic: {}
