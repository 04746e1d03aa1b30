package rehearse

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	prowapi "sigs.k8s.io/prow/pkg/apis/prowjobs/v1"
	"sigs.k8s.io/prow/pkg/pod-utils/decorate"
)

const (
	pollPeriod = 200 * time.Millisecond
	// startPatience is Prow's usual limit for a pod to be scheduled. Large images take minutes to pull, too.
	startPatience = 15 * time.Minute
	// stuckPatience is for a pod whose events already say why it cannot start.
	stuckPatience = 30 * time.Second
	// uploadPatience is how long the sidecar may go on after the job. It waits for ever for a container that was killed.
	uploadPatience = 2 * time.Minute
	// silencePatience is how long the API may not answer. An outage job stops etcd on purpose.
	silencePatience = 5 * time.Minute
	// keptLogLines bounds what is fetched of each container for a build log of last resort.
	keptLogLines = 10_000
)

// sidecarName is the container in which Prow uploads the results.
const sidecarName = "sidecar"

func isProws(container string) bool { return decorate.PodUtilsContainerNames().Has(container) }

// A podRun is one job's pod in a cluster.
type podRun struct {
	core      typedcore.CoreV1Interface
	namespace string
	pod       *corev1.Pod
	log       io.Writer
	// own are the containers of the job itself, and timeout is when Prow's entrypoint ends them.
	own     []string
	timeout time.Duration

	// neverMade is true if the request for the pod certainly made none.
	neverMade bool

	following sync.WaitGroup
	followed  []string
}

func newPodRun(core typedcore.CoreV1Interface, namespace string, j *jobRun, pod *corev1.Pod, log io.Writer) *podRun {
	r := &podRun{core: core, namespace: namespace, pod: pod, log: log}
	for _, container := range pod.Spec.Containers {
		if !isProws(container.Name) && container.Name != collectorName {
			r.own = append(r.own, container.Name)
		}
	}
	if decoration := j.ProwJob.Spec.DecorationConfig; decoration != nil {
		r.timeout = decoration.Timeout.Get()
	}
	return r
}

func (r *podRun) pods() typedcore.PodInterface { return r.core.Pods(r.namespace) }

// run creates the pod and follows it to its end. onStatus, if set, sees each state on the way.
func (r *podRun) run(ctx context.Context, onStatus func(*corev1.Pod) error) (ending, error) {
	if _, err := r.pods().Create(ctx, r.pod, metav1.CreateOptions{}); err != nil {
		r.neverMade = apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || utilnet.IsConnectionRefused(err)
		return ending{state: prowapi.ErrorState, reason: "Pod can not be created: " + err.Error()}, nil
	}
	logs, stopLogs := context.WithCancel(ctx)
	defer r.following.Wait()
	// A log ends with its container. One that has not by then belongs to a pod that is stuck.
	defer func() { time.AfterFunc(5*time.Second, stopLogs) }()

	var end ending
	created := time.Now()
	answered := created
	err := wait.PollUntilContextCancel(ctx, pollPeriod, true, func(ctx context.Context) (bool, error) {
		pod, err := r.pods().Get(ctx, r.pod.Name, metav1.GetOptions{})
		if err != nil {
			if apierrors.IsNotFound(err) || time.Since(answered) > silencePatience {
				return false, err
			}
			return false, nil
		}
		answered = time.Now()
		r.followLogs(logs, pod)
		if onStatus != nil {
			if err := onStatus(pod); err != nil {
				return false, err
			}
		}
		end = r.judge(ctx, pod, time.Since(created))
		return end.state != "", nil
	})
	if err == nil {
		end.log = r.keptLogs(ctx)
	}
	return end, err
}

// ownGrace is the seconds that Prow gives the job to delete what it has made, such as a cloud's machines.
func (r *podRun) ownGrace() int64 {
	if grace := r.pod.Spec.TerminationGracePeriodSeconds; grace != nil {
		return *grace
	}
	return corev1.DefaultTerminationGracePeriodSeconds
}

// remove deletes the pod, even after an interrupt, and waits until it has gone.
func (r *podRun) remove(ctx context.Context, grace int64) error {
	if r.neverMade {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Duration(grace)*time.Second+time.Minute)
	defer cancel()
	err := wait.PollUntilContextCancel(ctx, pollPeriod, true, func(ctx context.Context) (bool, error) {
		return apierrors.IsNotFound(r.pods().Delete(ctx, r.pod.Name, *metav1.NewDeleteOptions(grace))), nil
	})
	if err != nil {
		return fmt.Errorf("the pod has not gone: remove it with kubectl delete pod --namespace=%s %s", r.namespace, r.pod.Name)
	}
	return nil
}
