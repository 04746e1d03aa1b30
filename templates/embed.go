// Package templates holds the stock templates, so that `prowgrid init` can write them.
package templates

import "embed"

// Files are the YAML files of this folder.
//
//go:embed *.yaml
var Files embed.FS
