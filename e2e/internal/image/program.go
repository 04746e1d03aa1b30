package image

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Program writes an image that runs one Linux program, as a user other than root.
func Program(file, imageName, program string) error {
	return Recipe{Name: imageName, Program: program}.Write(file)
}

// A Recipe is an image as Program makes it, with more in it.
type Recipe struct {
	Name, Program string
	// Helpers are programs that go in /bin.
	Helpers []string
	// Env holds variables, as NAME=value.
	Env []string
}

// Write saves the image as a tarball.
func (r Recipe) Write(file string) error {
	arch, _, err := inspect(r.Program)
	if err != nil {
		return err
	}
	content := files{"/tmp": {mode: anyoneWrites, folder: true}}
	for _, helper := range r.Helpers {
		if err := content.addProgram("/bin/"+filepath.Base(helper), helper); err != nil {
			return err
		}
	}
	target := "/usr/local/bin/" + filepath.Base(r.Program)
	if err := content.addProgram(target, r.Program); err != nil {
		return err
	}
	env := append(content.env("/usr/local/bin:/bin"), r.Env...)
	return content.write(file, r.Name, arch, v1.Config{Entrypoint: []string{target}, Env: env, User: "65532:65532"})
}

func inspect(program string) (arch string, dynamic bool, err error) {
	binary, err := elf.Open(program)
	if err != nil {
		return "", false, fmt.Errorf("%s is not a Linux program: %w", program, err)
	}
	defer binary.Close()
	dynamic = slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	for arch, cpu := range instructionSets {
		if cpu.machine == binary.Machine {
			return arch, dynamic, nil
		}
	}
	return "", false, fmt.Errorf("%s is for %s, not amd64 or arm64", program, binary.Machine)
}

// addProgram copies a program to target, and the libraries that it loads to the paths that they have here.
func (f files) addProgram(target, program string) error {
	f[target] = entry{mode: 0o755, source: program}
	if _, dynamic, err := inspect(program); err != nil || !dynamic {
		return err
	}
	out, err := exec.Command("ldd", program).CombinedOutput()
	if err != nil {
		return fmt.Errorf("listing the libraries of %s: %w: %s", program, err, out)
	}
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, "not found") {
			return fmt.Errorf("%s needs a library that is missing: %s", program, strings.TrimSpace(line))
		}
		// "libc.so.6 => /lib/libc.so.6 (0x7f...)", or the loader alone.
		line, _, _ = strings.Cut(line, " (0x")
		for library := range strings.SplitSeq(strings.TrimSpace(line), " => ") {
			if filepath.IsAbs(library) {
				f[filepath.Clean(library)] = entry{mode: 0o755, source: library}
			}
		}
	}
	return nil
}

// env finds the programs and, since the image has no ld.so.cache, the libraries.
func (f files) env(path string) []string {
	var dirs []string
	for file := range f {
		if strings.Contains(filepath.Base(file), ".so.") {
			dirs = append(dirs, filepath.Dir(file))
		}
	}
	slices.Sort(dirs)
	return []string{"PATH=" + path, "LD_LIBRARY_PATH=" + strings.Join(slices.Compact(dirs), ":")}
}
