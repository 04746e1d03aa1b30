//go:build linux

package local

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/process"
	"github.com/prowgrid/prowgrid/e2e/internal/cluster/sandbox"
	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

const recordVersion = 1

// record is what a later call needs to use a cluster, or to remove all that it has made. It is saved before each thing is made.
type record struct {
	Version    int             `json:"version"`
	RunID      string          `json:"runID"`
	Home       string          `json:"home"`
	Deployer   process.ID      `json:"deployer"`
	Supervisor process.ID      `json:"supervisor"`
	Cgroups    sandbox.Cgroups `json:"cgroups"`
	Kubectl    string          `json:"kubectl"`
	Systemd    bool            `json:"systemd,omitempty"`

	dir cluster.Dir
}

func (r *record) hasNode() bool { return len(r.Cgroups) > 0 || r.Systemd }

// abandoned says that nobody will come back for the cluster: its deployer has gone, and had not left it up on purpose.
func (r *record) abandoned() bool {
	return !r.Deployer.Alive() && (!r.dir.Kept() || !r.Supervisor.Alive())
}

func (r *record) save() error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return result.WriteFile(r.dir.Path("record.json"), data)
}

// store is the folder of one user's clusters. It is not in the run folder, which may be published with the artifacts.
type store string

var clusterName = regexp.MustCompile(`^cluster-[0-9a-f]{12}$`)

func (s store) dirFor(home, runID string) cluster.Dir {
	return cluster.Dir(filepath.Join(string(s), fmt.Sprintf("cluster-%.6x", sha256.Sum256([]byte(home+"\x00"+runID)))))
}

// locked keeps deployers from seeing each other's half-made or half-removed clusters.
func (s store) locked(do func() error) error {
	lock := flock.New(filepath.Join(string(s), "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// create claims r's folder.
func (s store) create(r *record) error {
	return s.locked(func() error {
		if err := os.Mkdir(string(r.dir), 0o700); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("the cluster of run %q is already up: remove it with --down, or pass another --run-id", r.RunID)
		} else if err != nil {
			return err
		}
		if err := r.save(); err != nil {
			return errors.Join(err, os.RemoveAll(string(r.dir)))
		}
		return nil
	})
}

// list gives the clusters on record, and tells warn of those that it cannot read.
func (s store) list(warn func(error)) (records []*record, err error) {
	err = s.locked(func() error {
		entries, err := os.ReadDir(string(s))
		for _, entry := range entries {
			if !clusterName.MatchString(entry.Name()) {
				continue
			}
			dir := cluster.Dir(filepath.Join(string(s), entry.Name()))
			r := &record{dir: dir}
			data, err := os.ReadFile(dir.Path("record.json"))
			if err == nil {
				err = json.Unmarshal(data, r)
			}
			switch {
			case r.Version > recordVersion:
				warn(fmt.Errorf("%s has format %d, from a newer kubetest2-local: use that one to remove it", dir, r.Version))
			case err == nil || errors.Is(err, fs.ErrNotExist):
				// A folder with no record was left by a kill as it was made or removed, and reads as abandoned.
				records = append(records, r)
			default:
				warn(fmt.Errorf("cannot read the record in %s, so it is left alone: %w", dir, err))
			}
		}
		return err
	})
	return records, err
}

// remove ends r's processes, and with them its mounts and network, then deletes its cgroups and files.
func (s store) remove(ctx context.Context, r *record) error {
	if err := r.Supervisor.Stop(); err != nil {
		return err
	}
	return s.locked(func() error {
		// Another call may have removed the cluster meanwhile, and started a new one under the same name.
		var current record
		data, err := os.ReadFile(r.dir.Path("record.json"))
		if err == nil && json.Unmarshal(data, &current) == nil && current.Deployer != r.Deployer {
			return nil
		}
		if r.Systemd {
			if err := cluster.ClearMachine(ctx, r.dir); err != nil {
				return err
			}
		}
		if err := r.Cgroups.Remove(); err != nil {
			return err
		}
		return os.RemoveAll(string(r.dir))
	})
}
