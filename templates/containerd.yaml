# yaml-language-server: $schema=../schema/template.json
# Node e2e on containerd. On GCE these boot files configure the containerd that the image brings; they install none.
vars:
  runtime: containerd
  runtimeSocket: unix:///run/containerd/containerd.sock
  runtimeProgram: /usr/bin/containerd
  runtimeUnit: containerd*
  runtimeCgroups: --runtime-cgroups=/system.slice/containerd.service
  metadata:
    - user-data<{{.bootDir}}/containerd/init.yaml
    - cni-template<{{.bootDir}}/containerd/cni.template
    - containerd-config<{{.bootDir}}/containerd/config.toml
    - registry-config-docker<{{.bootDir}}/containerd/hosts-docker.toml
rules:
  - where: {arch: arm64}
    vars:
      metadata:
        - user-data<{{.bootDir}}/arm/init.yaml
        - cni-template<{{.bootDir}}/containerd/cni.template
        - containerd-config<{{.bootDir}}/containerd/config.toml
