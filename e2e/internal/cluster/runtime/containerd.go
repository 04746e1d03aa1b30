package runtime

import (
	"fmt"
	"path/filepath"

	"github.com/prowgrid/prowgrid/e2e/internal/image"
)

type containerd struct{}

func (containerd) Programs() []Program {
	return []Program{
		{Role: "containerd", Names: []string{"containerd"}, Debian: "containerd"},
		{Role: "shim", Names: []string{"containerd-shim-runc-v2"}, Debian: "containerd"},
		{Role: OCI, Names: []string{"runc"}, Debian: "runc"},
	}
}

func (containerd) Socket() string { return "/run/containerd/containerd.sock" }

// containerd 2 migrates a version 2 file as it starts, so one serves 1.6 and later.
// An AppArmor profile would be loaded into the host's kernel, and the opt plugin would write to the host's /opt.
const containerdConfig = `version = 2
root = %q
state = %q
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = %q
  restrict_oom_score_adj = %t
  disable_apparmor = true
  netns_mounts_under_state_dir = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = %q
  conf_dir = %q
[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = %q
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  runtime_path = %q
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  BinaryName = %q
  SystemdCgroup = %t
`

func (containerd) Configure(n Node) (args, env []string, err error) {
	// On a machine that is in use, the pods of a test must not be the last that the kernel kills.
	restrictOOMScore := !n.Systemd || !n.MayLowerOOMScore
	config := fmt.Sprintf(containerdConfig,
		n.DataDir, n.RunDir, n.PauseImage, restrictOOMScore,
		n.CNIPluginDir, n.CNIConfigDir,
		n.path("registries"),
		n.Programs["shim"], n.Programs[OCI], n.Systemd)
	return []string{"--config=" + n.path("containerd.toml")}, nil, n.write("containerd.toml", config)
}

const containerdMirror = `[host.%q]
  capabilities = ["pull", "resolve"]
  override_path = true
`

// Mirror writes a file that containerd reads at each pull.
func (containerd) Mirror(n Node, registry string) error {
	address := "http://" + n.MirrorAddress + "/v2/" + image.MirrorFolder(registry)
	return n.write(filepath.Join("registries", registry, "hosts.toml"), fmt.Sprintf(containerdMirror, address))
}
