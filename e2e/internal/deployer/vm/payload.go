//go:build linux

package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	cri "github.com/prowgrid/prowgrid/e2e/internal/cluster/runtime"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/download"
	"github.com/prowgrid/prowgrid/internal/contract"
)

// The folders of programs, inside the run's folder on the machine.
const (
	ownFolder        = "bin"
	kubernetesFolder = "kubernetes"
	runtimeFolder    = "runtime"
)

// A payload is the files to copy to a machine.
type payload struct {
	arch string
	// files maps a path inside the run's folder on the machine to a near file.
	files map[string]string
	// libraries are those that the machine has yet to be asked for, each with the programs that need it.
	libraries map[library][]string
}

func newPayload(arch string) *payload {
	return &payload{arch: arch, files: map[string]string{}, libraries: map[library][]string{}}
}

// addPrograms refuses any that is not for the machine's architecture.
func (p *payload) addPrograms(folder string, programs download.Programs) error {
	var problems []error
	for name, file := range programs {
		p.files[path.Join(folder, name)] = file
		libraries, err := checkProgram(file, p.arch)
		problems = append(problems, err)
		for _, needed := range libraries {
			p.libraries[needed] = append(p.libraries[needed], name)
		}
	}
	slices.SortFunc(problems, func(a, b error) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return errors.Join(problems...)
}

// addInput adds a file that a flag names, and gives its path inside the run's folder.
func (p *payload) addInput(file string) string {
	farPath := path.Join("inputs", absolute(file))
	p.files[farPath] = file
	return farPath
}

// gather downloads, builds or finds every program that the cluster needs. It does not touch the machine.
func (d *vmDeployer) gather(ctx context.Context, arch string) (*payload, error) {
	cache, err := parts.CacheDir()
	if err != nil {
		return nil, err
	}
	fetcher := download.Fetcher{Cache: filepath.Join(cache, "downloads"), Mirror: d.mirror, Say: d.say}
	p := newPayload(arch)
	programs, err := d.kubernetesPrograms(ctx, fetcher, arch)
	if err != nil {
		return nil, err
	}
	if err := p.addPrograms(kubernetesFolder, programs); err != nil {
		return nil, err
	}
	programs, err = d.runtimePrograms(ctx, fetcher, arch)
	if err != nil {
		return nil, err
	}
	if err := p.addPrograms(runtimeFolder, programs); err != nil {
		return nil, err
	}
	return p, d.addOwnPrograms(ctx, p, append(d.testersToCopy(), localProgram)...)
}

// testersToCopy names the suite that this call runs, and the one that an image is to be made of.
func (d *vmDeployer) testersToCopy() []string {
	var names []string
	if d.run.Needs != nil {
		names = append(names, contract.TesterProgram(d.run.Tester))
	}
	if d.cluster.WatchLoadImage {
		names = append(names, contract.TesterProgram(contract.WatchLoad))
	}
	return slices.Compact(names)
}

func (d *vmDeployer) kubernetesPrograms(ctx context.Context, fetcher download.Fetcher, arch string) (download.Programs, error) {
	node := !d.cluster.ControlPlaneOnly
	names := parts.KubernetesPrograms(node)
	if d.kubernetesDir != "" {
		programs := programsIn(d.kubernetesDir, names)
		if missing := slices.DeleteFunc(names, func(name string) bool { return programs[name] != "" }); len(missing) > 0 {
			return nil, fmt.Errorf("--kubernetes-bin-dir: %s not found in %s", strings.Join(missing, ", "), d.kubernetesDir)
		}
		return programs, nil
	}
	// With no version asked for, the set that `kubetest2-local setup` installed saves a download.
	if !d.flags.Changed("kubernetes-version") && arch == runtime.GOARCH {
		if set, err := parts.Find(parts.Need{Version: parts.DefaultVersion}); err == nil {
			if programs := programsIn(filepath.Dir(set.Programs["kubectl"]), names); len(programs) == len(names) {
				return programs, nil
			}
		}
	}
	programs, version, err := fetcher.Kubernetes(ctx, d.kubernetesVersion, arch, names)
	if err == nil {
		d.say("using Kubernetes %s", version)
	}
	return programs, err
}

func (d *vmDeployer) runtimePrograms(ctx context.Context, fetcher download.Fetcher, arch string) (download.Programs, error) {
	if d.cluster.ControlPlaneOnly {
		return nil, nil
	}
	if d.runtimeVersion != "" {
		version, _ := download.ParseVersion(d.runtimeVersion) // The flags were checked.
		return fetcher.Runtime(ctx, d.cluster.Runtime, version, arch, parts.CNIPlugins)
	}
	programs := d.programsInRuntimeDir()
	if daemon := d.runtimeNeeds()[0][0]; d.runtimeDir != "" && programs[daemon] == "" {
		return nil, fmt.Errorf("--runtime-bin-dir=%s holds no program named %s, which --runtime=%s needs", d.runtimeDir, daemon, d.cluster.Runtime)
	}
	return programs, nil
}

// runtimeNeeds lists the runtime's programs and the network plugins. Of each inner list, any one will do.
func (d *vmDeployer) runtimeNeeds() [][]string {
	var needs [][]string
	for _, program := range cri.ByName[d.cluster.Runtime].Programs() {
		needs = append(needs, program.Names)
	}
	for _, plugin := range parts.CNIPlugins {
		needs = append(needs, []string{plugin})
	}
	return needs
}

func (d *vmDeployer) runtimeProgramNames() []string { return slices.Concat(d.runtimeNeeds()...) }

func (d *vmDeployer) programsInRuntimeDir() download.Programs {
	if d.runtimeDir == "" {
		return nil
	}
	return programsIn(d.runtimeDir, d.runtimeProgramNames())
}

// programsIn gives those of the named programs that the folder has.
func programsIn(dir string, names []string) download.Programs {
	programs := download.Programs{}
	for _, name := range names {
		if file, err := exec.LookPath(absolute(filepath.Join(dir, name))); err == nil {
			programs[name] = file
		}
	}
	return programs
}

// Build makes static programs for the machine with Kubernetes' own Makefile, and has Up copy them.
func (d *vmDeployer) Build(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(d.repoRoot, "cmd", "kube-apiserver")); err != nil {
		return fmt.Errorf("--repo-root=%s is not a checkout of Kubernetes: %w", d.repoRoot, err)
	}
	arch, err := d.archToBuild(ctx)
	if err != nil {
		return err
	}
	argv := []string{
		"make", "--directory=" + d.repoRoot, "all",
		"WHAT=cmd/" + strings.Join(parts.KubernetesPrograms(!d.cluster.ControlPlaneOnly), " cmd/"),
		"KUBE_BUILD_PLATFORMS=linux/" + arch,
		// The others are static already. With no C to compile, any architecture builds without Docker.
		"KUBE_STATIC_OVERRIDES=kubelet",
	}
	if err := deployer.RunCommand(ctx, argv, nil, d.stderr, d.stderr); err != nil {
		return fmt.Errorf("make all in %s: %w", d.repoRoot, err)
	}
	d.kubernetesDir = filepath.Join(d.repoRoot, "_output", "local", "bin", "linux", arch)
	d.say("built Kubernetes in %s", d.kubernetesDir)
	return nil
}

func (d *vmDeployer) archToBuild(ctx context.Context) (string, error) {
	if d.arch != "" {
		return d.arch, nil
	}
	if kept, err := readRecord(d.store.dirFor(d.run)); err == nil && kept != nil && kept.Arch != "" {
		return kept.Arch, nil
	}
	if d.host == "" {
		return d.cloudArch(), nil
	}
	_, client, err := d.logInToHost(ctx)
	if err != nil {
		return "", err
	}
	defer client.Close()
	found, err := readFacts(ctx, client)
	return cmp.Or(found.arch(), d.cloudArch()), err
}
