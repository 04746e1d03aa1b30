# yaml-language-server: $schema=../schema/template.json
# Node e2e on CRI-O, which an Ignition file installs on Fedora CoreOS.
vars:
  runtime: crio
  runtimeSocket: unix:///var/run/crio/crio.sock
  runtimeProgram: /usr/local/bin/crio
  runtimeUnit: crio
  runtimeCgroups: --runtime-cgroups=/system.slice/crio.service --kubelet-cgroups=/system.slice/kubelet.service
  userData: crio/crio.ign
  metadata: ["user-data<{{.bootDir}}/{{.userData}}"]
job:
  spec:
    containers:
      - env:
          - {name: KUBE_SSH_USER, value: core}
          - {name: IGNITION_INJECT_GCE_SSH_PUBLIC_KEY_FILE, value: "1"}
