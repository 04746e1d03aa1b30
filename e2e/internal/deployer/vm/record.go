//go:build linux

package vm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer"
	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/boskos"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/internal/shellword"
)

const recordVersion = 1

// A record is what a later call needs to use a machine, or to remove all that was made. It is saved before each thing is made.
type record struct {
	Version  int        `json:"version"`
	RunID    string     `json:"runID"`
	Home     string     `json:"home"`
	Deployer process.ID `json:"deployer"`
	// Name is unique. It names the VM, and the folder on the machine.
	Name string `json:"name"`
	// Choice holds the flags that chose the machine.
	Choice map[string]string `json:"choice"`

	Lease *boskos.Lease `json:"lease,omitempty"`
	VM    *cloudVM      `json:"vm,omitempty"`
	Login login         `json:"login"`

	Arch    string `json:"arch,omitempty"`
	Systemd bool   `json:"systemd,omitempty"`
	// HasFolder is true from just before the first change to the machine.
	HasFolder bool `json:"hasFolder,omitempty"`
	// Cluster is set from just before a cluster is started until it has been removed.
	Cluster *farCluster `json:"cluster,omitempty"`

	dir string
}

type cloudVM struct {
	Cloud   string `json:"cloud"`
	Project string `json:"project,omitempty"`
	// Place is the zone or the region.
	Place string    `json:"place"`
	Asked time.Time `json:"asked"`
	// Unconfirmed is true from just before the request is sent until its outcome is known.
	Unconfirmed bool      `json:"unconfirmed,omitempty"`
	ID          string    `json:"id,omitempty"`
	Expires     time.Time `json:"expires"`
}

type login struct {
	Address    string `json:"address,omitempty"`
	User       string `json:"user,omitempty"`
	KeyFile    string `json:"keyFile,omitempty"`
	KnownHosts string `json:"knownHosts,omitempty"`
	// HostKey is the one that a VM booted with.
	HostKey string `json:"hostKey,omitempty"`
	Sudo    bool   `json:"sudo,omitempty"`
}

type farCluster struct {
	// Kubeconfig is a far path, set once the cluster is up.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// Images are the variables that name the node's images, as NAME=value.
	Images []string `json:"images,omitempty"`
	// Kubectl is a near path, if the near machine can run the cluster's own.
	Kubectl string `json:"kubectl,omitempty"`
}

// far is a path inside the run's folder on the machine. /var/lib is writable, and on disk, on every OS.
func (r *record) far(names ...string) string {
	return path.Join(append([]string{"/var/lib", r.Name}, names...)...)
}

func (r *record) near(name string) string { return filepath.Join(r.dir, name) }

func (r *record) save() error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return result.WriteFile(r.near("record.json"), data)
}

// downCommand removes what the record holds.
func (r *record) downCommand() string {
	return shellword.Join([]string{"kubetest2-vm", "--down", "--run-id=" + r.RunID, "--rundir=" + r.Home})
}

// store is the folder of one user's records and keys.
type store string

func (s store) dirFor(run deployer.Run) string {
	return filepath.Join(string(s), fmt.Sprintf("machine-%.6x", sha256.Sum256([]byte(run.Home+"\x00"+run.ID))))
}

// create puts a new machine on record. It fails if the run has one.
func (s store) create(run deployer.Run, choice map[string]string) (*record, error) {
	id := uuid.New()
	r := &record{
		Version: recordVersion, RunID: run.ID, Home: run.Home, Deployer: process.Identify(os.Getpid()),
		Name: fmt.Sprintf("prowgrid-%x", id[:6]), Choice: choice,
	}
	// The folder gets its name with the record already in it, so that a kill cannot leave one without.
	var err error
	r.dir, err = os.MkdirTemp(string(s), "new-machine-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.dir)
	if err := r.save(); err != nil {
		return nil, err
	}
	if err := os.Rename(r.dir, s.dirFor(run)); err != nil {
		return nil, fmt.Errorf("another call has just begun run %q: %w", run.ID, err)
	}
	r.dir = s.dirFor(run)
	return r, nil
}

// readRecord gives nil if the folder does not exist.
func readRecord(dir string) (*record, error) {
	r := &record{dir: dir}
	data, err := os.ReadFile(r.near("record.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, r)
	}
	if r.Version > recordVersion {
		return nil, fmt.Errorf("%s has format %d, from a newer kubetest2-vm: use that one", dir, r.Version)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the record in %s: %w", dir, err)
	}
	return r, nil
}

// find gives the machine that a call without --up means, or nil.
// Without --run-id each call has a new ID, so it is the one that was left from the same --rundir.
func (s store) find(run deployer.Run, warn func(error)) (*record, error) {
	if r, err := readRecord(s.dirFor(run)); r != nil || err != nil {
		return r, err
	}
	entries, err := os.ReadDir(string(s))
	if err != nil {
		return nil, err
	}
	var matches []*record
	var commands []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "machine-") {
			continue
		}
		r, err := readRecord(filepath.Join(string(s), entry.Name()))
		if err != nil {
			warn(err)
		}
		if r == nil || r.Deployer.Alive() {
			continue
		}
		if run.IDGiven && r.RunID == run.ID || !run.IDGiven && r.Home == run.Home {
			matches = append(matches, r)
			commands = append(commands, r.downCommand())
		}
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("%d machines could be meant; choose one, as in:\n  %s", len(matches), strings.Join(commands, "\n  "))
}

// checkChoice refuses flags that mean another machine than the one on record.
func (r *record) checkChoice(choice map[string]string) error {
	for flag, value := range choice {
		if was, given := r.Choice[flag]; was != value && (given || flag == "host" || flag == "cloud") {
			return fmt.Errorf("--%s=%s: run %q has another machine; remove that with `%s`", flag, value, r.RunID, r.downCommand())
		}
	}
	return nil
}
