//go:build linux

package vm

import (
	"bytes"
	"cmp"
	"context"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	goversion "go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/download"
	"github.com/prowgrid/prowgrid/internal/version"
)

const localProgram = "kubetest2-local"

// checkProgram refuses a program for another architecture, and gives the libraries that it needs.
func checkProgram(file, arch string) ([]library, error) {
	content, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	start := make([]byte, 2)
	if _, err := content.ReadAt(start, 0); err == nil && string(start) == "#!" {
		return nil, nil
	}
	program, err := elf.NewFile(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not a Linux program: %w", file, err)
	}
	built := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[program.Machine]
	if built != arch {
		return nil, fmt.Errorf("%s is for %s, and the machine is %s", file, cmp.Or(built, program.Machine.String()), arch)
	}
	return librariesOf(program)
}

// addOwnPrograms adds prowgrid's programs: those of --prowgrid-bin-dir, else installed ones that will do, else a new build.
func (d *vmDeployer) addOwnPrograms(ctx context.Context, p *payload, names ...string) error {
	programs := download.Programs{}
	var toBuild []string
	for _, name := range names {
		if d.prowgridDir != "" {
			programs[name] = filepath.Join(d.prowgridDir, name)
		} else if file, ok := installedProgram(name, p.arch); ok {
			programs[name] = file
		} else {
			toBuild = append(toBuild, name)
		}
	}
	if len(toBuild) > 0 {
		dir, err := d.buildOwnPrograms(ctx, p.arch, toBuild)
		if err != nil {
			return fmt.Errorf("building %s for the machine: %w\n"+
				"or put static programs for linux/%s in a folder, and pass it as --prowgrid-bin-dir",
				strings.Join(toBuild, " and "), err, p.arch)
		}
		for _, name := range toBuild {
			programs[name] = filepath.Join(dir, name)
		}
	}
	return p.addPrograms(ownFolder, programs)
}

// installedProgram finds one on PATH that is static, and for this architecture.
// kubetest2-local must also be of this release. A tester may be of any, since the user chose it.
func installedProgram(name, arch string) (file string, ok bool) {
	file, err := exec.LookPath(name)
	if err != nil {
		return "", false
	}
	if libraries, err := checkProgram(file, arch); err != nil || len(libraries) > 0 {
		return "", false
	}
	theirs, err := buildinfo.ReadFile(file)
	ours, known := debug.ReadBuildInfo()
	return file, err == nil && known && (name != localProgram || theirs.Main.Version == ours.Main.Version)
}

// buildOwnPrograms builds from the source of this very program, and gives the folder that it built into.
func (d *vmDeployer) buildOwnPrograms(ctx context.Context, arch string, names []string) (string, error) {
	build, known := debug.ReadBuildInfo()
	if !known {
		return "", errors.New("this program does not know its module")
	}
	source, err := ownSource(ctx, build.Main)
	if err != nil {
		return "", err
	}
	cache, err := parts.CacheDir()
	if err != nil {
		return "", err
	}
	// A folder for each source, in which Go leaves alone what is up to date.
	dir := filepath.Join(cache, "programs", shortHash(source)+"-"+arch)
	d.say("building %s for linux/%s; the first build takes minutes", strings.Join(names, " and "), arch)
	linkFlags := fmt.Sprintf("-ldflags=-s -w -X %s/internal/version.release=%s", build.Main.Path, version.String())
	argv := []string{"go", "build", "-C", source, "-buildvcs=false", linkFlags, "-o", dir + "/"}
	for _, name := range names {
		argv = append(argv, "./cmd/"+name)
	}
	env := append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch, "GOWORK=off")
	// The Go that built this program is new enough, and has compiled most of the packages already.
	if os.Getenv("GOTOOLCHAIN") == "" && goversion.IsValid(build.GoVersion) {
		env = append(env, "GOTOOLCHAIN="+build.GoVersion)
	}
	return dir, deployer.RunCommand(ctx, argv, env, d.stderr, d.stderr)
}

// ownSource is the folder that this program was built in, if it is still there. Otherwise it is the module, downloaded.
func ownSource(ctx context.Context, module debug.Module) (string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	root := strings.TrimSuffix(filepath.Dir(thisFile), "/e2e/internal/deployer/vm")
	if _, err := os.Stat(filepath.Join(root, "cmd", localProgram)); err == nil && filepath.IsAbs(root) {
		return root, nil
	}
	if _, released := download.ParseVersion(version.String()); !released {
		return "", fmt.Errorf("the source of this build, %s, is not here", root)
	}
	var stdout, stderr bytes.Buffer
	argv := []string{"go", "mod", "download", "-C", "/", "-json", module.Path + "@" + version.String()}
	runErr := deployer.RunCommand(ctx, argv, nil, &stdout, &stderr)
	var downloaded struct{ Dir, Error string }
	if err := json.Unmarshal(stdout.Bytes(), &downloaded); err != nil || runErr != nil {
		return "", fmt.Errorf("go mod download: %w: %s", cmp.Or(runErr, err), cmp.Or(downloaded.Error, stderr.String()))
	}
	return downloaded.Dir, nil
}
