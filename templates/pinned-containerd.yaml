# yaml-language-server: $schema=../schema/template.json
# For a machine of node e2e that boots with containerd's configure.sh. Left alone, that script installs the day's build of a branch,
# and it can fetch no release. But it takes a containerd that is preloaded, so this preloads one.
# The user of this template sets the var `containerdBootFile`: the cloud-config that runs the script.
vars:
  containerdVersion: '{{pin "containerd"}}'     # a tag, such as v2.1.9
kubetest2:
  setup:
    # runc and the network plugins are those that the tag names, as in the day's build.
    - |
      grep -q '^write_files:' {{quote .containerdBootFile}} || { echo "The boot file has no write_files to add to" >&2; exit 1; }
      sed -i '/^write_files:/r /dev/stdin' {{quote .containerdBootFile}} <<'EOF'
        - path: /etc/systemd/system/containerd-installation.service.d/preload.conf
          content: |
            [Service]
            ExecStartPre=/bin/bash /etc/preload-containerd.sh
        - path: /etc/preload-containerd.sh
          content: |
            set -euxo pipefail
            tag={{quote .containerdVersion}} arch={{quote .arch}}
            get() { curl --fail --silent --show-error --location --retry 5 "https://$1"; }
            source=raw.githubusercontent.com/containerd/containerd/$tag
            runc=$(get "$source/script/setup/runc-version")
            cni=$(get "$source/go.mod" | awk '$1 == "github.com/containernetworking/plugins" { print $2 }')
            cd /home/containerd
            mkdir -p usr/local/sbin opt/cni/bin opt/containerd/cluster/gce ../kubernetes
            get "github.com/containerd/containerd/releases/download/$tag/containerd-static-${tag#v}-linux-$arch.tar.gz" | tar -xz -C usr/local
            get "github.com/containernetworking/plugins/releases/download/$cni/cni-plugins-linux-$arch-$cni.tgz" | tar -xz -C opt/cni/bin
            get "github.com/opencontainers/runc/releases/download/$runc/runc.$arch" >usr/local/sbin/runc
            chmod 755 usr/local/sbin/runc
            {{- if eq .cloud "ec2"}}
            cp usr/local/sbin/runc /bin/runc
            {{- end}}
            get "$source/contrib/gce/cni.template" >opt/containerd/cluster/gce/cni.template
            echo "cri-containerd-cni-${tag#v}.linux-$arch.tar.gz," >>../kubernetes/preload_info
            # Ask for no build, as outside a test.
            grep -q 'CONTAINERD_TEST.*!=' configure.sh
            sed -i '/CONTAINERD_TEST.*!=/c if true; then' configure.sh
      EOF
