package runtime

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

type crio struct{}

// Programs prefers crun, as CRI-O does. Its release archives prefix the helpers' names.
func (crio) Programs() []Program {
	return []Program{
		{Role: "crio", Names: []string{"crio"}},
		{Role: "pinns", Names: []string{"pinns"}},
		{Role: "conmon", Names: []string{"crio-conmon", "conmon"}, Debian: "conmon"},
		{Role: OCI, Names: []string{"crio-crun", "crun", "crio-runc", "runc"}, Debian: "runc"},
	}
}

func (crio) Socket() string { return "/var/run/crio/crio.sock" }

// The empty lists and folders replace defaults in the host's /etc, /opt and /usr, some of which CRI-O would create.
const crioConfig = `[crio]
root = %[1]q
runroot = %[2]q
storage_driver = "overlay"
clean_shutdown_file = ""
[crio.runtime]
cgroup_manager = %[3]q
default_runtime = "oci"
pinns_path = %[4]q
namespaces_dir = %[5]q
hooks_dir = []
cdi_spec_dirs = []
decryption_keys_path = %[6]q
irqbalance_config_restore_file = "disable"
apparmor_profile = "unconfined"
selinux = false
drop_infra_ctr = true
[crio.runtime.runtimes.oci]
runtime_path = %[7]q
runtime_root = %[8]q
monitor_path = %[9]q
monitor_cgroup = "pod"
[crio.image]
pause_image = %[10]q
pause_command = "/pause"
signature_policy = %[11]q
signature_policy_dir = %[6]q
namespaced_auth_dir = %[6]q
auto_reload_registries = true
[crio.network]
network_dir = %[12]q
plugin_dirs = [%[13]q]
[crio.nri]
enable_nri = false
`

const crioStorage = `[storage]
driver = "overlay"
graphroot = %q
runroot = %q
`

func (crio) Configure(n Node) (args, env []string, err error) {
	oci := n.Programs[OCI]
	if !n.MayLowerOOMScore {
		oci, err = wrapOCIRuntime(n)
		if err != nil {
			return nil, nil, err
		}
	}
	runRoot := filepath.Join(n.RunDir, "storage")
	empty := n.path("empty")
	config := fmt.Sprintf(crioConfig,
		n.DataDir, runRoot,
		n.CgroupDriver(), n.Programs["pinns"], n.RunDir, empty,
		oci, filepath.Join(n.RunDir, "oci"), n.Programs["conmon"],
		n.PauseImage, n.path("policy.json"),
		n.CNIConfigDir, n.CNIPluginDir)
	err = errors.Join(
		os.MkdirAll(empty, 0o700),
		os.MkdirAll(n.path("registries"), 0o700),
		n.write("crio.conf", config),
		n.write("storage.conf", fmt.Sprintf(crioStorage, n.DataDir, runRoot)),
		n.write("policy.json", `{"default": [{"type": "insecureAcceptAnything"}]}`),
		n.write("registries.conf", `unqualified-search-registries = ["docker.io"]`),
	)
	args = []string{
		"--config=" + n.path("crio.conf"),
		"--config-dir=" + empty,
		"--registries-conf=" + n.path("registries.conf"),
		"--registries-conf-dir=" + n.path("registries"),
	}
	return args, []string{"CONTAINERS_STORAGE_CONF=" + n.path("storage.conf")}, err
}

// CRI-O has no setting like containerd's restrict_oom_score_adj, so a Guaranteed pod would fail to start.
// This script asks for less: it sets a negative score to 0 in the container's bundle.
const ociWrapper = `#!/bin/sh
previous=
for arg; do
	if [ "$previous" = --bundle ]; then
		sed -i -E 's/"oomScoreAdj": ?-[0-9]+/"oomScoreAdj": 0/' "$arg/config.json" || exit
	fi
	previous=$arg
done
exec %s "$@"
`

func wrapOCIRuntime(n Node) (string, error) {
	name := filepath.Base(n.Programs[OCI])
	err := errors.Join(
		n.write(name, fmt.Sprintf(ociWrapper, shellword.Quote(n.Programs[OCI]))),
		os.Chmod(n.path(name), 0o700),
	)
	return n.path(name), err
}

const crioMirror = `[[registry]]
location = %q
[[registry.mirror]]
location = %q
insecure = true
`

// Mirror writes a file that CRI-O notices within a moment.
func (crio) Mirror(n Node, registry string) error {
	folder := image.MirrorFolder(registry)
	return n.write(filepath.Join("registries", folder+".conf"), fmt.Sprintf(crioMirror, registry, n.MirrorAddress+"/"+folder))
}
