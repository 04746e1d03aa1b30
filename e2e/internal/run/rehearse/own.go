package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/prowgrid/prowgrid/internal/lists"
)

// ownRunner is the user's own cluster. Jobs have their real images there, and no stand-ins.
type ownRunner struct {
	Options
	repos mirrors

	config *rest.Config
	core   *typedcore.CoreV1Client
}

func (s *ownRunner) close() {}

func (s *ownRunner) connect() (err error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: s.Kubeconfig}, nil)
	s.config, err = loader.ClientConfig()
	if err != nil {
		return fmt.Errorf("--kubeconfig: %w", err)
	}
	usual, _, err := loader.Namespace()
	if err != nil {
		return fmt.Errorf("--kubeconfig: %w", err)
	}
	s.Namespace = cmp.Or(s.Namespace, usual)
	s.core, err = newClient(s.config)
	return err
}

func newClient(config *rest.Config) (*typedcore.CoreV1Client, error) {
	config.QPS = 50
	return typedcore.NewForConfig(config)
}

func (s *ownRunner) check(ctx context.Context, runs []*jobRun) error {
	if err := s.connect(); err != nil {
		return err
	}
	var problems, privileged []string
	for _, j := range runs {
		if j.decorated() && !j.HasUtilityImages {
			problems = lists.AppendNew(problems, "the images of Prow's utilities are not known: name Prow's config.yaml in the spec's prowConfig")
			continue
		}
		pod, err := j.pod()
		if err != nil {
			return fmt.Errorf("Prow cannot make the pod of %s: %w", j.Name, err) //nolint:staticcheck // Prow is a name.
		}
		for _, needed := range references(&pod.Spec) {
			lack, err := s.lacks(ctx, needed)
			if err != nil {
				return err
			}
			if lack != "" {
				problems = lists.AppendNew(problems, fmt.Sprintf("the namespace %s has no %s", s.Namespace, lack))
			}
		}
		if powers := powersOverNode(&pod.Spec); len(powers) > 0 {
			privileged = append(privileged, fmt.Sprintf("%s (%s)", j.Name, strings.Join(powers, ", ")))
		}
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "\n"))
	}
	question := fmt.Sprintf("These pods would have the run of a node of %s:\n  %s\nRun them?", s.config.Host, strings.Join(privileged, "\n  "))
	if len(privileged) > 0 && !s.AllowPrivileged(question) {
		return fmt.Errorf("nothing was run: pass --allow-privileged to run %s", strings.Join(privileged, ", "))
	}
	return nil
}

// lacks names what the cluster lacks of a reference, or is empty.
func (s *ownRunner) lacks(ctx context.Context, needed reference) (string, error) {
	var get metav1.GetOptions
	var err error
	hasKey := true
	switch needed.kind {
	case secretKind:
		var secret *corev1.Secret
		secret, err = s.core.Secrets(s.Namespace).Get(ctx, needed.name, get)
		if err == nil && needed.key != "" {
			_, hasKey = secret.Data[needed.key]
		}
	case configMapKind:
		_, err = s.core.ConfigMaps(s.Namespace).Get(ctx, needed.name, get)
	case accountKind:
		_, err = s.core.ServiceAccounts(s.Namespace).Get(ctx, needed.name, get)
	case claimKind:
		_, err = s.core.PersistentVolumeClaims(s.Namespace).Get(ctx, needed.name, get)
	}
	switch {
	case apierrors.IsNotFound(err):
		return needed.String(), nil
	case apierrors.IsForbidden(err):
		// A user may run pods and not read secrets. The pod's events will tell.
		s.say("cannot check for the %s: %v", needed, err)
		return "", nil
	case !hasKey:
		return fmt.Sprintf("key %s in the %s", needed.key, needed), nil
	}
	return "", err
}

func powersOverNode(spec *corev1.PodSpec) (powers []string) {
	for _, container := range containers(spec) {
		security := container.SecurityContext
		if security != nil && security.Privileged != nil && *security.Privileged {
			powers = lists.AppendNew(powers, "privileged")
		}
		if security != nil && security.Capabilities != nil && len(security.Capabilities.Add) > 0 {
			powers = lists.AppendNew(powers, "added capabilities")
		}
	}
	for _, volume := range spec.Volumes {
		if volume.HostPath != nil {
			powers = append(powers, "the node's "+volume.HostPath.Path)
		}
	}
	if spec.HostNetwork || spec.HostPID || spec.HostIPC {
		powers = append(powers, "the node's namespaces")
	}
	return powers
}

func (s *ownRunner) run(ctx context.Context, j *jobRun, pod *corev1.Pod) (end ending, err error) {
	if j.decorated() {
		s.addCopiers(j, &pod.Spec)
		j.differs("results were copied to this machine, and not uploaded to Prow's bucket")
	}
	r := newPodRun(s.core, s.Namespace, j, pod, s.Log)
	defer func() {
		grace := int64(1)
		if ctx.Err() != nil {
			grace = r.ownGrace()
			s.say("waiting for the job to clean up, for up to %d s", grace)
		}
		err = errors.Join(err, r.remove(ctx, grace))
	}()

	sent := false
	var last *corev1.Pod
	end, err = r.run(ctx, func(pod *corev1.Pod) error {
		last = pod
		if state, _ := stateOf(pod, receiverName); state.Running == nil || sent {
			return nil
		}
		sent = true
		return s.sendRepos(ctx, j, pod)
	})
	if err != nil || last == nil {
		return end, err
	}
	if state, _ := stateOf(last, collectorName); state.Running != nil {
		return end, s.fetchOutput(ctx, j, pod)
	}
	if j.decorated() && !slices.ContainsFunc(last.Status.InitContainerStatuses, unfinished) {
		j.differs("the artifacts were not copied: the container that holds them did not start")
	}
	return end, nil
}

func unfinished(status corev1.ContainerStatus) bool {
	return status.State.Terminated == nil || status.State.Terminated.ExitCode != 0
}
