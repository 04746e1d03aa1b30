// Package contract holds the names that the generator and the suites agree on.
// The two halves never import each other, so a name that both need lives here.
package contract

import (
	"regexp"
	"slices"
	"strings"
)

// The suites that prowgrid ships. Each is the NAME of a program kubetest2-tester-NAME.
const (
	NodeDensity = "node-density"
	WatchLoad   = "watch-load"
)

// Suites is the one list of them.
var Suites = []string{NodeDensity, WatchLoad}

// IsSuite reports whether a tester is one of prowgrid's own.
func IsSuite(tester string) bool { return slices.Contains(Suites, tester) }

// TesterProgram is the program that kubetest2 runs for --test=NAME.
func TesterProgram(tester string) string { return "kubetest2-tester-" + tester }

// ResultFile is the name of a suite's result in the artifacts.
func ResultFile(suite string) string { return suite + ".json" }

// JUnitFile is the name of a suite's JUnit file in the artifacts.
func JUnitFile(suite string) string { return "junit_" + suite + ".xml" }

// A job's annotations say where it stands in the matrix, and what it is pinned to:
//
//	prowgrid/os: cos
//	pin.prowgrid/gce.cos.amd64: cos-129-19506-299-116
const (
	AxisPrefix = "prowgrid/"
	PinPrefix  = "pin.prowgrid/"
	// CanaryAxis stands beside the axes in a canary's annotations and listings.
	CanaryAxis = "canary"
)

// StandInAnnotation marks a rehearsal that succeeded without doing the job's work. It holds the command that was not run.
const StandInAnnotation = "rehearsal.prowgrid/stand-in"

// longestAnnotationName is Kubernetes' limit for the part of a key after its prefix.
const longestAnnotationName = 63

var notInAnnotationName = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// PinAnnotation is the key that holds a pin's value. Kubernetes allows no second slash in a key, so slashes become dots.
func PinAnnotation(pin string) string {
	name := notInAnnotationName.ReplaceAllString(pin, ".")
	name = name[max(0, len(name)-longestAnnotationName):]
	return PinPrefix + strings.Trim(name, "._-")
}

// The variables through which a deployer supplies what a suite needs.
const (
	// NeedsFileVariable is set while a deployer probes a tester with --help. A suite writes its needs there.
	NeedsFileVariable = "PROWGRID_NEEDS_FILE"
	// ClusterFileVariable names a file in which the deployer describes the cluster.
	ClusterFileVariable = "PROWGRID_CLUSTER_FILE"

	// Shell commands that stop etcd and start it again.
	EtcdStopVariable  = "PROWGRID_ETCD_STOP"
	EtcdStartVariable = "PROWGRID_ETCD_START"

	// The names of images that the node can run.
	PauseImageVariable     = "PROWGRID_PAUSE_IMAGE"
	PostgresImageVariable  = "PROWGRID_POSTGRES_IMAGE"
	WatchLoadImageVariable = "PROWGRID_WATCH_LOAD_IMAGE"
)
