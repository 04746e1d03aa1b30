package parts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Setup installs what is missing: Kubernetes from conda-forge into the user's cache, and a node's programs from Debian's packages.
type Setup struct {
	Versions []string
	// ContainerdVersion, if set, is built from its Go module.
	ContainerdVersion string
	// Runtime is that of the real node, or empty for the control plane alone.
	Runtime    string
	Privileged bool // as Privileged says; without it no node can run, so its programs are skipped
	DryRun     bool
	Log        io.Writer
}

// task is one thing to install.
type task struct {
	what string
	do   func(context.Context) error
}

// Run says all that it will install, then installs it. What it can do, it does even if something else fails.
func (s Setup) Run(ctx context.Context) error {
	var tasks []task
	var problems []error
	for _, version := range s.Versions {
		more, err := s.planKubernetes(version)
		tasks = append(tasks, more...)
		problems = append(problems, err)
	}
	if s.ContainerdVersion != "" {
		more, err := s.planContainerd()
		tasks = append(tasks, more...)
		problems = append(problems, err)
	}
	if s.Runtime != "" {
		tasks = append(tasks, s.planSystem()...)
	}
	for _, t := range tasks {
		fmt.Fprintf(s.Log, "setup: will install %s\n", t.what)
	}
	if !s.DryRun {
		for _, t := range tasks {
			problems = append(problems, t.do(ctx))
		}
	}
	err := errors.Join(problems...)
	if len(tasks) == 0 && err == nil {
		fmt.Fprintln(s.Log, "setup: nothing to install")
	}
	return err
}

func (s Setup) planKubernetes(version string) ([]task, error) {
	prefix, err := installDir(version)
	if err != nil || installed(prefix) {
		return nil, err
	}
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if conda, err := exec.LookPath(name); err == nil {
			return []task{{
				what: fmt.Sprintf("Kubernetes %s (conda-forge's kubernetes-server and kubernetes-client) in %s, with %s", version, prefix, name),
				do:   func(ctx context.Context) error { return s.installKubernetes(ctx, conda, version, prefix) },
			}}, nil
		}
	}
	return nil, fmt.Errorf(`cannot install Kubernetes %s: it comes from conda-forge, and none of micromamba, mamba and conda is on PATH.
Do one of these:
  - install micromamba, a single program (https://mamba.readthedocs.io), and run this again
  - put the programs of a release (https://kubernetes.io/releases/download/) in %s: %s
  - pass --kubernetes-bin-dir=DIR to each run`, version, filepath.Join(prefix, "bin"), strings.Join(KubernetesPrograms(true), ", "))
}

func installed(prefix string) bool {
	return len(missingFrom(filepath.Join(prefix, "bin"), KubernetesPrograms(true))) == 0
}

// installKubernetes fills a folder beside prefix and renames it, so that an interrupted install never looks complete.
func (s Setup) installKubernetes(ctx context.Context, conda, version, prefix string) error {
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return err
	}
	lock := flock.New(prefix + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	if installed(prefix) {
		return nil
	}
	partial := prefix + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	err := s.run(ctx, conda, "create", "--yes", "--quiet", "--prefix", partial, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+version, "kubernetes-client="+version)
	if err != nil {
		return fmt.Errorf("%w; `%s search -c conda-forge kubernetes-server` lists the releases on offer", err, filepath.Base(conda))
	}
	if !installed(partial) {
		return fmt.Errorf("conda-forge's Kubernetes %s lacks some of %s", version, strings.Join(KubernetesPrograms(true), ", "))
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	return os.Rename(partial, prefix)
}

func (s Setup) planSystem() []task {
	if !s.Privileged {
		fmt.Fprintln(s.Log, "setup: skipping", s.Runtime, "and the rest of a real node, which needs root; the control plane runs without")
		return nil
	}
	set := Set{Programs: map[string]string{}}
	lacking, _ := set.findSystem(s.Runtime, "") // Only a folder can be wrong.
	if _, err := PostgresDir(); err != nil {
		lacking = append(lacking, missingPart{"PostgreSQL", "postgresql"})
	}
	var missing, packages []string
	for _, part := range lacking {
		if part.debian == "" {
			fmt.Fprintf(s.Log, "setup: skipping %s, which Debian does not have: %s\n", part.name, supplyRuntime)
			continue
		}
		missing = append(missing, part.name)
		packages = append(packages, part.debian)
	}
	packages = slices.Compact(packages)
	if len(missing) == 0 {
		return nil
	}
	if _, err := exec.LookPath("apt-get"); err != nil {
		fmt.Fprintf(s.Log, "setup: skipping %s, as there is no apt-get: install them with this system's package manager\n",
			strings.Join(missing, ", "))
		return nil
	}
	return []task{{
		what: "the system packages " + strings.Join(packages, ", ") + ", with apt-get, which may also start their services",
		do: func(ctx context.Context) error {
			// One unreachable source fails the update, and need not stop the install.
			updateErr := s.run(ctx, "apt-get", "update", "-qq")
			// Debian's containerd conflicts with Docker's own packages, which --no-remove keeps.
			install := []string{"install", "-y", "-qq", "--no-install-recommends", "--no-remove", "-o", "DPkg::Lock::Timeout=300"}
			if err := s.run(ctx, "apt-get", append(install, packages...)...); err != nil {
				return errors.Join(updateErr, err)
			}
			return nil
		},
	}}
}

func (s Setup) run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	cmd.Stdout, cmd.Stderr = s.Log, s.Log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}
