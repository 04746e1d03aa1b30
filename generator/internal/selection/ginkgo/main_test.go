package ginkgo

import (
	"errors"
	"flag"
)

func init() {
	// Set before the flags are parsed, so that -rapid.seed still picks another.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
}
