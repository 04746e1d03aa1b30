//go:build linux

package vm

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/remote"
)

// copiesAtOnce hides the round trips of a distant machine, and stays under sshd's ten sessions a connection.
const copiesAtOnce = 4

// After a drop the input just ends, so only a file of the right size gets its name.
const uploadScript = `
cat >"$1.$$"
if [ "$(wc -c <"$1.$$")" -ne "$2" ]; then rm "$1.$$"; echo "the copy was cut short" >&2; exit 1; fi
chmod 755 "$1.$$"
mv "$1.$$" "$1"`

// linkScript takes pairs of a stored file and a path for it.
const linkScript = `
while [ $# -gt 0 ]; do
	mkdir -p "${2%/*}"
	[ "$1" -ef "$2" ] || ln -f "$1" "$2"
	shift 2
done`

// copyPayload stores each file on the machine under its checksum and links to it, so that nothing is copied twice.
func (d *vmDeployer) copyPayload(ctx context.Context, p *payload) error {
	r := d.machine
	if lacks, err := d.missingLibraries(ctx, p); err != nil || len(lacks) > 0 {
		return errors.Join(d.refuse(lacks), err)
	}
	started := time.Now()
	listing, err := d.ssh.Output(ctx, `ls "$1"`, r.far("files"))
	if err != nil {
		return fmt.Errorf("listing the run's files on the machine: %w", err)
	}
	stored := strings.Fields(listing)
	farPaths := slices.Sorted(maps.Keys(p.files))
	links := make([][]string, len(farPaths))
	sent := make([]int64, len(farPaths))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	for i, farPath := range farPaths {
		group.Go(func() error {
			sum, size, err := d.upload(groupCtx, p.files[farPath], stored)
			if err != nil {
				return fmt.Errorf("copying %s: %w", p.files[farPath], err)
			}
			links[i] = []string{r.far("files", sum), r.far(farPath)}
			sent[i] = size
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if _, err := d.ssh.Output(ctx, linkScript, slices.Concat(links...)...); err != nil {
		return fmt.Errorf("placing the copied files: %w", err)
	}
	var total int64
	for _, size := range sent {
		total += size
	}
	if total > 0 {
		d.say("copied %.1f MB in %.1f s", float64(total)/1e6, time.Since(started).Seconds())
	}
	return nil
}

// upload copies a file unless its checksum is among those stored, and says how many bytes it sent.
func (d *vmDeployer) upload(ctx context.Context, name string, stored []string) (sum string, sent int64, err error) {
	file, err := os.Open(name)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	sum = hex.EncodeToString(hash.Sum(nil))
	if err != nil || slices.Contains(stored, sum) {
		return sum, 0, err
	}
	return sum, size, d.ssh.Run(ctx, remote.Command{
		Script: uploadScript,
		Args:   []string{d.machine.far("files", sum), strconv.FormatInt(size, 10)},
		Stdin:  func() io.Reader { return io.NewSectionReader(file, 0, size) },
	})
}
