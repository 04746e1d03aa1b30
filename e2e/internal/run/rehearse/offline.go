package rehearse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/cluster/parts"
	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/e2e/internal/run/plan"
	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse/standin"
	"github.com/prowgrid/prowgrid/internal/contract"
	"github.com/prowgrid/prowgrid/internal/kubetest2"
)

var localDeployer = kubetest2.DeployerProgram(plan.Local)

// offlineRunner is the local cluster, whose pods have no route out.
type offlineRunner struct {
	Options
	scratch string
	repos   mirrors

	// programs are prowgrid's own, by name.
	programs map[string]string
	// machine are the paths of this machine that stand in for an image.
	machine []string
	// utilities is the folder of Prow's.
	utilities string
	// jobImage runs the job's own containers, and tarballs are what a new cluster must load.
	jobImage image.Summary
	tarballs []string

	cluster *localCluster
}

func (s *offlineRunner) check(ctx context.Context, _ []*jobRun) (err error) {
	if !parts.Privileged() {
		return errors.New("the local cluster's node needs root on Linux; to use a cluster of your own, such as kind, pass --kubeconfig")
	}
	if err := s.findPrograms(); err != nil {
		return err
	}
	if err := s.prepareImages(); err != nil {
		return err
	}
	if err := standin.Install(s.path("stand-ins"), s.StandIns, s.Real); err != nil {
		return err
	}
	if err := os.WriteFile(s.path(admissionFile), []byte(admissionConfig), 0o600); err != nil {
		return err
	}
	s.machine, err = machineMounts(machineFolders)
	if err != nil {
		return err
	}
	s.utilities, err = findUtilities(ctx, s.Progress)
	return err
}

func (s *offlineRunner) path(name string) string { return filepath.Join(s.scratch, name) }

// findPrograms passes over a missing tester, which matters only to the job that runs it.
func (s *offlineRunner) findPrograms() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	s.programs = map[string]string{"prowgrid": self}
	names := []string{localDeployer}
	for _, suite := range contract.Suites {
		names = append(names, contract.TesterProgram(suite))
	}
	for _, name := range names {
		if path, err := plan.FindProgram(name); err == nil {
			s.programs[name] = path
		}
	}
	if s.programs[localDeployer] == "" {
		return fmt.Errorf("%s is neither beside %s nor on PATH", localDeployer, self)
	}
	return nil
}

func (s *offlineRunner) prepareImages() (err error) {
	machine := s.path("machine.tar")
	if err := image.Machine(machine); err != nil {
		return err
	}
	s.tarballs = []string{machine}
	if s.Image != "" {
		s.tarballs = append(s.tarballs, s.Image)
	}
	s.jobImage, err = image.Summarize(s.tarballs[len(s.tarballs)-1])
	if err != nil {
		return fmt.Errorf("--image=%s: %w", s.Image, err)
	}
	return nil
}

func (s *offlineRunner) close() {
	if s.cluster != nil {
		s.cluster.stop()
		s.cluster = nil
	}
}

// useCluster keeps the cluster of the job before, if it has the same flags.
func (s *offlineRunner) useCluster(ctx context.Context, flags []string) (err error) {
	// These come last, so that they win.
	flags = slices.Concat(flags, confiningFlags(s.path(admissionFile)))
	for _, tarball := range s.tarballs {
		flags = append(flags, "--load-image="+tarball)
	}
	if s.cluster != nil && s.cluster.Alive() && slices.Equal(s.cluster.flags, flags) {
		return nil
	}
	s.close()
	s.say("starting the local cluster")
	s.cluster, err = startCluster(ctx, s.programs[localDeployer], flags, s.scratch)
	return err
}

func (s *offlineRunner) run(ctx context.Context, j *jobRun, pod *corev1.Pod) (end ending, err error) {
	load, err := s.planLoad(ctx, j)
	if err != nil {
		return ending{}, err
	}
	if err := s.useCluster(ctx, load.clusterFlags()); err != nil {
		return ending{}, err
	}
	work, err := newWorkFolder(s.scratch)
	if err != nil {
		return ending{}, err
	}
	defer os.RemoveAll(work.dir)
	if err := s.fit(j, &pod.Spec, work); err != nil {
		return ending{}, err
	}
	if load.wanted {
		// Whatever the job makes with its rights must not meet the next job.
		defer s.close()
		if err := s.admitTester(ctx, &pod.Spec, work, load); err != nil {
			return ending{}, err
		}
	}
	r := newPodRun(s.cluster.core, metav1.NamespaceDefault, j, pod, s.Log)
	end, err = r.run(ctx, nil)
	if ctx.Err() != nil {
		// The pod goes with its cluster, which is quicker than asking.
		s.close()
		return end, err
	}
	err = errors.Join(err, r.remove(ctx, 0), copyPlainFiles(work.output(), j.Folder), j.readCalls(work, load))
	if end.exitStatus == notFoundStatus && s.Image == "" {
		end.reason += "; if it lacked a program of its real image, pass --stand-ins or --image"
	}
	return end, err
}

// notFoundStatus is how a shell, and Prow's entrypoint, end when a program is missing.
const notFoundStatus = 127

func (j *jobRun) readCalls(work workFolder, load loadPlan) error {
	copied := filepath.Join(work.dir, "copied-calls")
	if err := copyPlainFiles(work.calls(), copied); err != nil {
		return err
	}
	calls, err := standin.ReadCalls(copied)
	for _, call := range calls {
		for _, note := range call.Notes {
			j.differs("%s", note)
		}
		switch call.Effect {
		case standin.Recorded:
			j.WouldRun = append(j.WouldRun, call.Command())
		case standin.RanTester:
			j.testerRan = true
		}
	}
	if j.testerRan {
		j.noteClusterFlags(calls, load)
	}
	return err
}
