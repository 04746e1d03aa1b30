package standin

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

const prowgrid = "prowgrid"

type behaviour func(argv []string) (response, error)

var behaviours = map[string]behaviour{
	// The wrappers of test-infra's, Istio's and cert-manager's images, which start Docker and then run their arguments.
	"runner.sh":  runArguments,
	"wrapper.sh": runArguments,
	"runner":     runArguments,
	"entrypoint": runArguments,

	kubetest2.Program:                  deploy,
	kubetest2.DeployerProgram("vm"):    deploy,
	kubetest2.DeployerProgram("local"): deploy,
	kubetest2.DeployerProgram("gce"):   deploy,
	kubetest2.DeployerProgram("ec2"):   deploy,
	kubetest2.DeployerProgram("noop"):  deploy,

	"go":     goCommand,
	"make":   makeCommand,
	"aws":    awsCommand,
	prowgrid: runReal,

	"az":            record,
	"curl":          record,
	"docker":        record,
	"gcloud":        record,
	"gsutil":        record,
	"kind":          record,
	"kops":          record,
	"kubetest":      record,
	"wget":          record,
	ImageEntrypoint: record,
}

func record([]string) (response, error) { return response{effect: Recorded}, nil }

func runArguments(argv []string) (response, error) {
	return response{effect: Helped, exec: argv[1:], notes: []string{argv[0] + " only ran its arguments"}}, nil
}

// awsCommand answers a look-up of an image with an id that no image has.
func awsCommand(argv []string) (response, error) {
	if slices.Contains(argv, "get-parameter") || slices.Contains(argv, "describe-images") {
		return response{effect: Recorded, output: "ami-stand-in\n"}, nil
	}
	return record(argv)
}

// goCommand supplies prowgrid's own programs, and answers what scripts ask before they build. All else needs modules, and so a network.
func goCommand(argv []string) (response, error) {
	verb, operands := goVerb(argv[1:])
	switch {
	case verb == "version":
		return response{effect: Helped, output: fmt.Sprintf("go version %s linux/%s\n", runtime.Version(), runtime.GOARCH)}, nil
	case verb == "env":
		known := map[string]string{"GOOS": "linux", "GOHOSTOS": "linux", "GOARCH": runtime.GOARCH, "GOHOSTARCH": runtime.GOARCH}
		var output strings.Builder
		for _, name := range operands {
			fmt.Fprintln(&output, cmp.Or(os.Getenv(name), known[name]))
		}
		return response{effect: Helped, output: output.String()}, nil
	case verb == "install" && len(operands) > 0 && !slices.ContainsFunc(operands, isNotSupplied):
		note := "`go install` built nothing: this machine's programs or stand-ins took the place of " + strings.Join(operands, ", ")
		return response{effect: Helped, notes: []string{note}}, nil
	}
	return record(argv)
}

// goVerb gives the go command's verb, and the words after it that are no flags.
func goVerb(args []string) (verb string, operands []string) {
	if len(args) > 1 && args[0] == "-C" {
		args = args[2:]
	}
	words := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

func isNotSupplied(goPackage string) bool {
	importPath, _, _ := strings.Cut(goPackage, "@")
	program := path.Base(importPath)
	return program != prowgrid && !kubetest2.IsProgram(program)
}

// makeCommand is the real make, but for a build of Kubernetes.
func makeCommand(argv []string) (response, error) {
	if slices.ContainsFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "WHAT=") }) {
		return record(argv)
	}
	return runReal(argv)
}

// networkCommands are those of prowgrid that ask a cloud or a registry, or start a cluster.
var networkCommands = []string{"ab", "sweep", "run", "rehearse", "pin check", "pin update"}

func needsNetwork(command string, argv []string) bool {
	isAddress := func(arg string) bool { return strings.Contains(arg, "://") && !strings.Contains(arg, "file://") }
	return slices.Contains(networkCommands, command) || command == "report" && slices.ContainsFunc(argv, isAddress)
}

// runReal runs the program that the stand-in hides.
func runReal(argv []string) (response, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		program, err := exec.LookPath(path.Join(dir, argv[0]))
		if err == nil && dir != Dir {
			return response{effect: Helped, exec: append([]string{program}, argv[1:]...)}, nil
		}
	}
	return response{}, fmt.Errorf("%s is not installed", argv[0])
}

func replaceProcess(argv, env []string) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	// Cmd.Environ keeps the last of a repeated name.
	return syscall.Exec(program, argv, (&exec.Cmd{Env: append(os.Environ(), env...)}).Environ())
}
