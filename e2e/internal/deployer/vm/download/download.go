// Package download fetches the programs of Kubernetes and of the runtimes from their projects' releases, and checks their checksums.
package download

import (
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prowgrid/prowgrid/e2e/internal/deployer/vm/retry"
	"github.com/prowgrid/prowgrid/e2e/internal/untar"
)

const (
	tries       = 4
	textTimeout = 30 * time.Second
	fileTimeout = 15 * time.Minute
	textLimit   = 1 << 20
)

// Programs maps each program's name to its file.
type Programs map[string]string

// A Fetcher downloads into a cache.
type Fetcher struct {
	Cache string
	// Mirror, if set, serves https://HOST/PATH as Mirror/HOST/PATH.
	Mirror string
	Say    func(format string, args ...any)
}

// A release is a file that a project publishes: a gzipped tar, or one program.
type release struct {
	url       string
	checksums string
	// members are the paths to take from the archive.
	members []string
	// program is the file's name once fetched, if it is no archive.
	program string
}

// fetch keeps each release in a folder named after its checksum. A program appears there only once the checksum has matched.
func (f Fetcher) fetch(ctx context.Context, r release) (Programs, error) {
	sum, err := f.checksum(ctx, r)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(f.Cache, sum)
	programs := r.programsIn(dir)
	if programs.missing() == nil {
		return programs, nil
	}
	if err := os.MkdirAll(f.Cache, 0o755); err != nil {
		return nil, err
	}
	partial, err := os.MkdirTemp(f.Cache, "partial-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(partial)
	f.Say("downloading %s", f.address(r.url))
	if err := f.get(ctx, r.url, fileTimeout, func(body io.Reader) error { return r.save(body, partial, sum) }); err != nil {
		return nil, err
	}
	if missing := r.programsIn(partial).missing(); missing != nil {
		return nil, fmt.Errorf("%s lacks %s", r.url, strings.Join(missing, ", "))
	}
	// File by file, so that runs which fetch the same release at once all succeed.
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for name, file := range programs {
		if err := os.Rename(filepath.Join(partial, name), file); err != nil {
			return nil, err
		}
	}
	return programs, nil
}

func (r release) programsIn(dir string) Programs {
	programs := Programs{}
	if r.program != "" {
		programs[r.program] = filepath.Join(dir, r.program)
	}
	for _, member := range r.members {
		programs[path.Base(member)] = filepath.Join(dir, path.Base(member))
	}
	return programs
}

func (p Programs) missing() []string {
	var names []string
	for name, file := range p {
		if _, err := os.Stat(file); err != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// save writes the release's programs to a folder, and fails unless the whole file has this checksum.
func (r release) save(body io.Reader, dir, want string) error {
	hash := sha256.New()
	body = io.TeeReader(body, hash)
	var saveErr error
	if r.program != "" {
		saveErr = writeProgram(filepath.Join(dir, r.program), body)
	} else {
		saveErr = r.extract(body, dir)
	}
	// A damaged archive is best reported by its checksum, so the rest is read in any case.
	if _, err := io.Copy(io.Discard, body); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("bad checksum: its SHA-256 is %s, and %s says %s", got, path.Base(r.checksums), want)
	}
	return retry.Final(saveErr)
}

func (r release) extract(body io.Reader, dir string) error {
	plain, err := gzip.NewReader(body)
	if err != nil {
		return err
	}
	return untar.Each(plain, func(name string, content io.Reader) error {
		if !slices.Contains(r.members, path.Clean(name)) {
			return nil
		}
		return writeProgram(filepath.Join(dir, path.Base(name)), content)
	})
}

func writeProgram(name string, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// checksumLine is a sum alone, as Kubernetes publishes it, or a line of sha256sum's.
var checksumLine = regexp.MustCompile(`^([0-9a-f]{64})(?:\s+\*?(\S+))?$`)

func (f Fetcher) checksum(ctx context.Context, r release) (string, error) {
	text, err := f.text(ctx, r.checksums)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(text) {
		match := checksumLine.FindStringSubmatch(strings.TrimSpace(line))
		if match != nil && (match[2] == "" || path.Base(match[2]) == path.Base(r.url)) {
			return match[1], nil
		}
	}
	return "", fmt.Errorf("%s holds no SHA-256 of %s", r.checksums, path.Base(r.url))
}

func (f Fetcher) text(ctx context.Context, url string) (string, error) {
	var text []byte
	err := f.get(ctx, url, textTimeout, func(body io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(body, textLimit))
		return err
	})
	return strings.TrimSpace(string(text)), err
}

func (f Fetcher) address(url string) string {
	rest, secure := strings.CutPrefix(url, "https://")
	if f.Mirror == "" || !secure {
		return url
	}
	return strings.TrimSuffix(f.Mirror, "/") + "/" + rest
}

// get tries a few times, since a transfer can break or be damaged.
func (f Fetcher) get(ctx context.Context, url string, timeout time.Duration, read func(io.Reader) error) error {
	url = f.address(url)
	tried := 0
	err := retry.For(ctx, tries*timeout, func() error {
		tried++
		err := getOnce(ctx, url, timeout, read)
		if tried == tries {
			return retry.Final(err)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("downloading %s: %w", url, err)
	}
	return nil
}

func getOnce(ctx context.Context, url string, timeout time.Duration, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return retry.Final(err)
	}
	// The checksum is of the file as stored, which the client would otherwise unzip if a server labels it so.
	request.Header.Set("Accept-Encoding", "identity")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusOK:
		return read(reply.Body)
	case http.StatusNotFound:
		return retry.Final(fmt.Errorf("%s: check that this version was published for this architecture", reply.Status))
	}
	return errors.New(reply.Status)
}
