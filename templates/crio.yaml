# yaml-language-server: $schema=../schema/template.json
# Node e2e on CRI-O, which an Ignition file installs on Fedora CoreOS.
vars:
  runtime: crio
  crioVersion: '{{pin "crio"}}'         # a tag, or the commit of a build
  runtimeSocket: unix:///var/run/crio/crio.sock
  runtimeProgram: /usr/local/bin/crio
  runtimeUnit: crio
  runtimeCgroups: --runtime-cgroups=/system.slice/crio.service --kubelet-cgroups=/system.slice/kubelet.service
  userData: crio/crio.ign
  metadata: ["user-data<{{.bootDir}}/{{.userData}}"]
floating:
  OS packages: the boot file installs a few from the vendor's mirror, which keeps only the newest
kubetest2:
  setup:
    # CRIO_COMMIT is the file's own setting, in a data URL.
    - |
      grep -q CRIO_COMMIT%3D {{.bootDir}}/{{quote .userData}} || { echo "The boot file does not set CRIO_COMMIT" >&2; exit 1; }
      sed -i 's/CRIO_COMMIT%3D[^%]*/CRIO_COMMIT%3D{{urlquery .crioVersion}}/' {{.bootDir}}/{{quote .userData}}
job:
  spec:
    containers:
      - env:
          - {name: KUBE_SSH_USER, value: core}
          - {name: IGNITION_INJECT_GCE_SSH_PUBLIC_KEY_FILE, value: "1"}
