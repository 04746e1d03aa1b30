package image

import (
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Machine writes an image with no programs: a pod mounts this machine's /usr into it, which takes no time to pack or unpack.
func Machine(file string) error {
	content := files{
		"/etc/passwd": {mode: 0o644, content: []byte("root:x:0:0::/root:/bin/sh\n")},
		"/etc/group":  {mode: 0o644, content: []byte("root:x:0:\n")},
		// A job may run as another user than the one who owns the mounted repositories.
		"/etc/gitconfig": {mode: 0o644, content: []byte("[safe]\n\tdirectory = *\n")},
		"/root":          {mode: 0o700, folder: true},
		"/tmp":           {mode: anyoneWrites, folder: true},
		"/var/tmp":       {mode: anyoneWrites, folder: true},
	}
	return content.write(file, MachineName, runtime.GOARCH, v1.Config{Env: []string{"PATH=" + usualPath + ":/usr/local/go/bin"}})
}
