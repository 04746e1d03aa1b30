// Package version names the build, for --version and for result files.
package version

import "runtime/debug"

// release is set by the linker in `make dist`.
var release string

// String is the release, else the version or commit that the go command recorded, else "devel".
func String() string {
	if release != "" {
		return release
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return unknown
	}
	return recorded(info)
}

// unknown is all that can be said of a build with -buildvcs=false, or outside git.
const unknown = "devel"

func recorded(info *debug.BuildInfo) string {
	if info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	commit := unknown
	suffix := ""
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = setting.Value[:min(len(setting.Value), 12)]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			suffix = "+dirty"
		}
	}
	return commit + suffix
}
