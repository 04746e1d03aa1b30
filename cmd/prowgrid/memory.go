package main

import (
	"os"
	"runtime/debug"
)

// collectLessOften trades memory for time, since most of what Prow's loader allocates is garbage at once.
// The ceiling keeps the largest spec that the limits allow under 2 GB. A user's own settings win.
func collectLessOften() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(200)
		debug.SetMemoryLimit(1 << 30)
	}
}
