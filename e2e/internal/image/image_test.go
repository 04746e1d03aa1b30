//go:build linux

package image

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPauseWaitsForASignalAndExitsZero(t *testing.T) {
	for arch, emulator := range map[string]string{"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"} {
		t.Run(arch, func(t *testing.T) {
			program, err := pauseProgram(arch)
			check(t, err)
			argv := []string{filepath.Join(t.TempDir(), "pause")}
			check(t, os.WriteFile(argv[0], program, 0o755))
			if arch != runtime.GOARCH {
				if _, err := exec.LookPath(emulator); err != nil {
					t.Skipf("%s is not on PATH", emulator)
				}
				argv = []string{emulator, argv[0]}
			}
			check(t, exec.CommandContext(t.Context(), argv[0], append(argv[1:], "-v")...).Run())
			for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
				cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
				check(t, cmd.Start())
				reaches := func(file, want string) {
					t.Helper()
					for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
						got, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", cmd.Process.Pid, file))
						if strings.Contains(string(got), want) {
							return
						} else if time.Now().After(deadline) {
							t.Fatalf("no %q in %s: %s", want, file, got)
						}
					}
				}
				waiting := func() { reaches("syscall", fmt.Sprint(instructionSets[runtime.GOARCH].sigtimedwait, " 0x")) }
				waiting()
				// Being stopped interrupts the wait, as being frozen does.
				check(t, cmd.Process.Signal(syscall.SIGSTOP))
				reaches("status", "(stopped)")
				check(t, cmd.Process.Signal(syscall.SIGCONT))
				reaches("status", "(sleeping)")
				waiting()
				check(t, cmd.Process.Signal(signal))
				check(t, cmd.Wait())
			}
		})
	}
}

func TestProgramMakesAValidImage(t *testing.T) {
	file := filepath.Join(t.TempDir(), "image.tar")
	check(t, Program(file, "localhost/sleep:1", "/bin/sleep"))
	img, err := tarball.ImageFromPath(file, nil)
	check(t, err)
	check(t, validate.Image(img))
	config, err := img.ConfigFile()
	check(t, err)
	if config.Architecture != runtime.GOARCH || config.Config.User != "65532:65532" {
		t.Errorf("the config is %+v", config)
	}
	content := mutate.Extract(img)
	defer content.Close()
	var names string
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		names += " /" + header.Name
	}
	for _, want := range []string{config.Config.Entrypoint[0], "/libc.", "/ld-"} {
		if !strings.Contains(names, want) {
			t.Errorf("no %s among%s", want, names)
		}
	}
}

func TestProgramRefusesBadInputAndWritesNothing(t *testing.T) {
	dir := t.TempDir()
	for want, err := range map[string]error{
		"is not a Linux program": Program(filepath.Join(dir, "a.tar"), "localhost/a:1", "image.go"),
		"is not an image name":   Program(filepath.Join(dir, "b.tar"), "Two Words", "/bin/sleep"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestFingerprintFollowsTheFiles(t *testing.T) {
	source := filepath.Join(t.TempDir(), "postgres")
	check(t, os.WriteFile(source, []byte("15.1"), 0o644))
	content := files{"/postgres": {source: source}}
	first, again, otherRecipe := content.fingerprint("a"), content.fingerprint("a"), content.fingerprint("b")
	check(t, os.WriteFile(source, []byte("15.10"), 0o644))
	if upgraded := content.fingerprint("a"); first != again || first == otherRecipe || first == upgraded {
		t.Errorf("first %s, again %s, another recipe %s, upgraded %s", first, again, otherRecipe, upgraded)
	}
}
