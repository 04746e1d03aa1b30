//go:build linux

package vm

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// A library is one thing that a program needs of the machine in order to start: its loader, a shared library, or a version of one.
type library struct {
	loader, searchPath string
	name, version      string
}

func (l library) String() string {
	if l.name == "" {
		return l.loader
	}
	return strings.TrimSpace(l.name + " " + l.version)
}

// librariesOf gives none for a static program.
func librariesOf(program *elf.File) ([]library, error) {
	i := slices.IndexFunc(program.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
	if i < 0 {
		return nil, nil
	}
	interpreter, err := io.ReadAll(program.Progs[i].Open())
	// These need the table of sections, which a loader does not, and patchelf can leave damaged. Then only the loader is asked for.
	names, _ := program.ImportedLibraries()
	runPath, _ := program.DynString(elf.DT_RUNPATH)
	olderPath, _ := program.DynString(elf.DT_RPATH)
	versioned, _ := program.DynamicVersionNeeds()

	loader := strings.TrimRight(string(interpreter), "\x00")
	searchPath := strings.Join(append(runPath, olderPath...), ":")
	libraries := []library{{loader: loader}}
	for _, name := range names {
		libraries = append(libraries, library{loader, searchPath, name, ""})
	}
	for _, need := range versioned {
		for _, version := range need.Needs {
			if version.Flags&elf.VER_FLG_WEAK == 0 {
				libraries = append(libraries, library{loader, searchPath, need.Name, version.Dep})
			}
		}
	}
	// A program may name its loader as a library too.
	libraries = slices.DeleteFunc(libraries, func(l library) bool { return l.name == path.Base(loader) })
	return libraries, err
}

// librariesScript takes the four fields of each library, and prints a line for each: "lacks", or "-".
// The programs are not on the machine yet, so its loader is asked where it would find the library for cat.
// A library whose own libraries are missing is lacking too. Of a missing loader or library, the rest is not asked.
const librariesScript = `
cat=$(command -v cat)
lacks() {
	if [ -z "$3" ]; then [ ! -x "$1" ]; return; fi
	"$1" --list "$cat" 2>/dev/null | grep -q ' => ' || return 1
	listing=$(LD_LIBRARY_PATH=$2 LD_PRELOAD=$3 "$1" --list "$cat" 2>/dev/null) || listing=
	case $listing in
	*"=> not found"*) [ -z "$4" ]; return ;;
	*"$3 => /"*) file=${listing#*"$3 => "} ;;
	*) [ -z "$4" ]; return ;;
	esac
	[ -n "$4" ] && ! grep -qwF -e "$4" "${file%% (0x*}"
}
while [ $# -gt 0 ]; do
	if lacks "$@"; then echo lacks; else echo -; fi
	shift 4
done`

// missingLibraries changes nothing on the machine. It asks about each of the payload's libraries once.
func (d *vmDeployer) missingLibraries(ctx context.Context, p *payload) (lacks []string, err error) {
	neededBy := p.libraries
	if len(neededBy) == 0 {
		return nil, nil
	}
	p.libraries = map[library][]string{}
	libraries := slices.Collect(maps.Keys(neededBy))
	var args []string
	for _, l := range libraries {
		args = append(args, l.loader, l.searchPath, l.name, l.version)
	}
	output, err := d.ssh.Output(ctx, librariesScript, args...)
	answers := strings.Fields(output)
	if err == nil && len(answers) != len(libraries) {
		err = fmt.Errorf("it answered %q", output)
	}
	if err != nil {
		return nil, fmt.Errorf("looking for libraries on the machine: %w", err)
	}
	for i, l := range libraries {
		if answers[i] == "lacks" {
			programs := strings.Join(slices.Sorted(slices.Values(neededBy[l])), ", ")
			lacks = append(lacks, fmt.Sprintf("%s, for %s: install it, or use static builds", l, programs))
		}
	}
	slices.Sort(lacks)
	return lacks, nil
}
