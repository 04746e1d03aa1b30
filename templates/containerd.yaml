# yaml-language-server: $schema=../schema/template.json
# Node e2e on containerd. On GCE these boot files configure the containerd that the image brings; they install none.
# On EC2, pinned-containerd installs it.
vars:
  runtime: containerd
  runtimeSocket: unix:///run/containerd/containerd.sock
  runtimeProgram: /usr/bin/containerd
  runtimeUnit: containerd*
  runtimeCgroups: --runtime-cgroups=/system.slice/containerd.service
  userData: containerd/init.yaml
  metadata:
    - user-data<{{.bootDir}}/{{.userData}}
    - cni-template<{{.bootDir}}/containerd/cni.template
    - containerd-config<{{.bootDir}}/containerd/config.toml
    - registry-config-docker<{{.bootDir}}/containerd/hosts-docker.toml
rules:
  - where: {arch: arm64}
    vars:
      userData: arm/init.yaml
      metadata:
        - user-data<{{.bootDir}}/{{.userData}}
        - cni-template<{{.bootDir}}/containerd/cni.template
        - containerd-config<{{.bootDir}}/containerd/config.toml
    rules:
      - where: {cloud: gce}
        floating:
          OS packages: the boot file installs a few from the vendor's mirror, which keeps only the newest
        kubetest2:
          # It would upgrade every package, and containerd among them.
          setup: ["sed -i '/^package_upgrade:/d' {{.bootDir}}/{{quote .userData}}"]
