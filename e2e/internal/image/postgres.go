package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	postgresUID = 999
	// The data is not where the public image keeps it, so that a volume mounted there does not hide it.
	postgresData = "/var/lib/prowgrid/data"

	// postgresEntrypoint takes arguments as the public image does: options for the server, or another command.
	postgresEntrypoint = `#!/bin/sh
case "$1" in
postgres) shift ;;
'' | -*) ;;
*) exec "$@" ;;
esac
exec postgres -D ` + postgresData + ` "$@"
`
	postgresSettings = `listen_addresses = '*'
unix_socket_directories = '/var/run/postgresql'
timezone = 'GMT'
log_timezone = 'GMT'
jit = off
`
	postgresAccess = "local all all trust\nhost all all all trust\n"
)

// Small WAL segments, because each pod copies the one that it writes to.
var initdbArgs = []string{"--username=postgres", "--auth=trust", "--no-locale", "--encoding=UTF8", "--wal-segsize=1", "--no-sync"}

// Postgres gives the tarball of a PostgreSQL that trusts the user postgres, made of the programs in binDir.
// It is built into cacheDir once, and again when anything in it changes.
func Postgres(ctx context.Context, cacheDir, binDir string) (string, error) {
	content, err := postgresFiles(ctx, binDir)
	if err != nil {
		return "", err
	}
	config := v1.Config{
		Entrypoint:   []string{"/entrypoint"},
		Env:          content.env(binDir + ":/bin"),
		User:         fmt.Sprintf("%d:%[1]d", postgresUID),
		ExposedPorts: map[string]struct{}{"5432/tcp": {}},
		StopSignal:   "SIGINT", // SIGTERM would wait for every client to leave.
	}
	file := filepath.Join(cacheDir, "postgres-"+content.fingerprint(fmt.Sprint(config, initdbArgs, postgresSettings, postgresAccess))+".tar")
	if _, err := os.Stat(file); err == nil {
		return file, nil
	}
	scratch, err := os.MkdirTemp("", "prowgrid-initdb-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := initdb(ctx, binDir, scratch); err != nil {
		return "", err
	}
	if err := content.addTree(postgresData, scratch, postgresUID); err != nil {
		return "", err
	}
	content[postgresData+"/postgresql.auto.conf"] = entry{mode: 0o600, owner: postgresUID, content: []byte(postgresSettings)}
	content[postgresData+"/pg_hba.conf"] = entry{mode: 0o600, owner: postgresUID, content: []byte(postgresAccess)}
	if err := os.MkdirAll(cacheDir, 0o755); err != nil {
		return "", err
	}
	return file, content.write(file, PostgresName, runtime.GOARCH, config)
}

func postgresFiles(ctx context.Context, binDir string) (files, error) {
	content := files{
		"/entrypoint":         {mode: 0o755, content: []byte(postgresEntrypoint)},
		"/etc/passwd":         {mode: 0o644, content: fmt.Appendf(nil, "postgres:x:%d:%[1]d::/tmp:/bin/sh\n", postgresUID)},
		"/etc/group":          {mode: 0o644, content: fmt.Appendf(nil, "postgres:x:%d:\n", postgresUID)},
		"/tmp":                {mode: 0o1777, folder: true},
		"/var/run/postgresql": {mode: 0o1777, folder: true},
	}
	programs := []string{"/bin/sh", "/bin/sleep", binDir + "/postgres", binDir + "/psql", binDir + "/pg_isready"}
	for _, program := range programs {
		if err := content.addProgram(program, program); err != nil {
			return nil, err
		}
	}
	out, err := exec.CommandContext(ctx, binDir+"/pg_config", "--sharedir", "--pkglibdir").Output()
	if err != nil {
		return nil, fmt.Errorf("asking pg_config for PostgreSQL's folders: %w", err)
	}
	share, lib, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	content[lib+"/plpgsql.so"] = entry{mode: 0o755, source: lib + "/plpgsql.so"}
	return content, content.addTree(share+"/timezonesets", share+"/timezonesets", 0)
}

func initdb(ctx context.Context, binDir, dir string) error {
	cmd := exec.CommandContext(ctx, binDir+"/initdb", append([]string{"--pgdata=" + dir}, initdbArgs...)...)
	cmd.Dir = "/"
	cmd.Env = []string{"TZ=GMT"}
	if os.Geteuid() == 0 {
		const nobody = 65534 // initdb refuses root.
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return err
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	return nil
}

func (f files) addTree(target, source string, owner int) error {
	return fs.WalkDir(os.DirFS(source), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		e := entry{mode: int64(info.Mode().Perm()), owner: owner, folder: d.IsDir()}
		if !e.folder {
			e.source = filepath.Join(source, name)
		}
		f[filepath.Join(target, name)] = e
		return nil
	})
}

// fingerprint changes with the recipe or any of the files, without reading them.
func (f files) fingerprint(recipe string) string {
	sum := sha256.New()
	fmt.Fprintln(sum, recipe)
	for _, file := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintln(sum, file, f[file])
		if info, err := os.Stat(f[file].source); err == nil {
			fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}
