// Package version names the build, for --version and for result files.
package version

import "runtime/debug"

// release is set by the linker in `make dist`.
var release string

// String is the release, else the module version that `go install` recorded, else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
