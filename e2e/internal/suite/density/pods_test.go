package density

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
)

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func TestTimesComeFromTheTestersClock(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.kubelet = func(pod *corev1.Pod) {
		time.Sleep(30 * time.Millisecond)
		f.start(pod)
	}
	o := f.run(t, "--pods-per-node=10")
	o.passes()
	o.has("pods_measured", 10)
	for _, pod := range o.Pods {
		if *pod.ScheduledMs <= 0 || *pod.StartedMs < max(30, *pod.ScheduledMs) || math.Mod(*pod.StartedMs, 1000) == 0 {
			t.Errorf("%s was scheduled at %v ms and started at %v ms", pod.Name, *pod.ScheduledMs, *pod.StartedMs)
		}
	}
}

func TestCreatesWaitForNeitherRepliesNorALimiter(t *testing.T) {
	t.Parallel()
	const pods = 100
	f := newFakeAPI("a")
	// No create is answered until all have arrived, so a tester that waited for one would time out.
	var arrived sync.WaitGroup
	arrived.Add(pods)
	f.admit = func(pod *corev1.Pod) *apierrors.StatusError {
		if !isPrePull(pod) {
			arrived.Done()
			arrived.Wait()
		}
		return nil
	}
	o := f.run(t, "--pods-per-node=100", "--rate=50")
	o.passes()
	if rate := o.value("achieved_rate"); rate > 50 {
		t.Errorf("achieved_rate is %v, above the 50 asked for", rate)
	}
}

func TestARateShortfallFails(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	var oneAtATime sync.Mutex
	f.admit = func(*corev1.Pod) *apierrors.StatusError {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		time.Sleep(200 * time.Millisecond)
		return nil
	}
	o := f.run(t, "--pods-per-node=12", "--rate=50")
	o.fails(rateCase, "achieved_rate is", "50 a second were asked for")
	o.has("pods_measured", 12)
}

func TestPercentilesPoolTheNodes(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("quick", "slow")
	f.kubelet = func(pod *corev1.Pod) {
		if pod.Spec.NodeName == "slow" {
			time.Sleep(300 * time.Millisecond)
		}
		f.start(pod)
	}
	o := f.run(t, "--pods-per-node=5", "--startup-limit=250ms")
	var samples []float64
	for _, pod := range o.Pods {
		samples = append(samples, *pod.StartedMs)
	}
	slices.Sort(samples)
	o.has("startup_p50_ms", samples[4])
	o.has("startup_p99_ms", samples[9])
	o.fails(startupCase, "above the limit of 250")
	if !o.Finished {
		t.Error("a run that only broke a limit should count as finished")
	}
}

func TestAPodThatMissesTheTimeoutIsNamed(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.kubelet = func(pod *corev1.Pod) {
		if pod.Name == "pause-7" {
			f.setState(pod, waiting("ContainerCreating", ""))
			return
		}
		f.start(pod)
	}
	o := f.run(t, "--pods-per-node=20", "--timeout=15s")
	o.fails(podsCase, "19 of 20", "pause-7: ContainerCreating")
	o.fails(result.EndCase, "timed out after 15s", "pause-7")
	o.has("pods_measured", 19)
	o.lacks("startup_p99_ms", "only 19 of 20")
	if f.namespacesLeft() != 0 {
		t.Error("a namespace outlived the timeout")
	}
}

func TestATimeoutDuringTheCreatesLeavesNoNamespace(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	o := f.run(t, "--pods-per-node=50", "--rate=5", "--namespaces=3", "--timeout=2s")
	o.fails(result.EndCase, "timed out after 2s")
	if left := f.namespacesLeft(); left != 0 || o.Finished {
		t.Errorf("%d namespaces are left, and finished is %v", left, o.Finished)
	}
}

func TestPodsThatCannotRunFailWithTheirReason(t *testing.T) {
	t.Parallel()
	exited := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 3, Reason: "Error", Message: "no config"}}
	for name, c := range map[string]struct {
		kubelet func(*fakeAPI, *corev1.Pod)
		timeout string
		says    string
	}{
		"no such image": {func(f *fakeAPI, p *corev1.Pod) { f.setState(p, waiting("ErrImagePull", "not found")) }, "15s",
			"ErrImagePull: not found"},
		"bad name": {func(f *fakeAPI, p *corev1.Pod) { f.setState(p, waiting("InvalidImageName", "no capitals")) }, "2m",
			"InvalidImageName: no capitals"},
		"exits at once": {func(f *fakeAPI, p *corev1.Pod) { f.setState(p, exited) }, "2m", "exited with status 3: Error: no config"},
		"rejected": {func(f *fakeAPI, p *corev1.Pod) {
			p.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfpods", Message: "no room"}
			f.publish(watch.Modified, p)
		}, "2m", "OutOfpods: no room"},
		"deleted": {func(f *fakeAPI, p *corev1.Pod) { f.publish(watch.Deleted, p) }, "2m", "something else deleted it"},
	} {
		for _, prePullWorks := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, pre-pull works: %v", name, prePullWorks), func(t *testing.T) {
				t.Parallel()
				f := newFakeAPI("a")
				f.kubelet = func(pod *corev1.Pod) {
					if prePullWorks && isPrePull(pod) {
						f.start(pod)
					} else {
						c.kubelet(f, pod)
					}
				}
				o := f.run(t, "--pods-per-node=3", "--timeout="+c.timeout)
				o.fails(result.EndCase, c.says)
				if c.timeout == "2m" && strings.Contains(o.output, "timed out") {
					t.Errorf("it waited for a pod that was lost:\n%s", o.output)
				}
				o.has("pods_measured", 0)
				o.lacks("startup_p50_ms", "only 0 of 3")
			})
		}
	}
}

func TestAContainerThatRunsForAMomentFailsEvenWithNoHold(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.kubelet = func(pod *corev1.Pod) {
		f.start(pod)
		if !isPrePull(pod) {
			time.Sleep(100 * time.Millisecond)
			f.setState(pod, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})
		}
	}
	o := f.run(t, "--pods-per-node=1", "--hold=0")
	o.fails(result.EndCase, "exited with status 0")
	o.lacks("startup_p99_ms", "only 0 of 1")
}

func TestAnErrorThatLastsEndsTheRun(t *testing.T) {
	t.Parallel()
	tracker := newTracker(corev1.DefaultSchedulerName)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"},
		Spec: corev1.PodSpec{NodeName: "a", Containers: make([]corev1.Container, 1)}}
	tracker.sending(nameOf(pod), measured)
	now := time.Now()
	show := func(reason string, after time.Duration) {
		now = now.Add(after)
		tracker.failStuck(now)
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: waiting(reason, "")}}
		tracker.observe(pod, now)
	}
	show("ErrImagePull", 0)
	show("ContainerCreating", stuckAfter/2)
	show("ErrImagePull", 10*stuckAfter)
	show("ImagePullBackOff", stuckAfter/2)
	if tracker.failure != nil {
		t.Fatalf("gave up on a slow pull, or on an error that passed: %v", tracker.failure)
	}
	show("ImagePullBackOff", stuckAfter)
	if tracker.failure == nil || !strings.Contains(tracker.failure.Error(), "ImagePullBackOff") {
		t.Errorf("the failure is %v", tracker.failure)
	}
}

func TestASchedulerThatNeverAnswersEndsTheRun(t *testing.T) {
	t.Parallel()
	tracker := newTracker("misspelt")
	tracker.sending(nameOf(&corev1.Pod{}), measured)
	tracker.failStuck(time.Now().Add(2 * stuckAfter))
	if tracker.failure == nil || !strings.Contains(tracker.failure.Error(), "--scheduler-name") {
		t.Errorf("the failure is %v", tracker.failure)
	}
}

func TestARefusedCreateFailsAtOnce(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.admit = func(pod *corev1.Pod) *apierrors.StatusError {
		if isPrePull(pod) {
			return nil
		}
		return apierrors.NewForbidden(corev1.Resource("pods"), pod.Name, errors.New("exceeded quota: tiny"))
	}
	o := f.run(t, "--rate=0.01")
	o.fails(result.EndCase, "exceeded quota: tiny")
	if len(o.Pods) != 1 || strings.Contains(o.output, "timed out") {
		t.Errorf("it went on after the refusal:\n%s", o.output)
	}
}

func TestTimingStartsAfterTheImageHasRunOnEveryNode(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a", "b", "slow")
	var pulled, early atomic.Int32
	f.kubelet = func(pod *corev1.Pod) {
		switch {
		case isPrePull(pod) && pod.Spec.NodeName == "slow":
			f.setState(pod, waiting("ContainerCreating", ""))
			time.Sleep(500 * time.Millisecond)
			fallthrough
		case isPrePull(pod):
			pulled.Add(1)
		case pulled.Load() < 3:
			early.Add(1)
		}
		f.start(pod)
	}
	f.run(t, "--pods-per-node=2").passes()
	if early.Load() > 0 || pulled.Load() != 3 {
		t.Errorf("%d nodes pulled, and %d pods came before that", pulled.Load(), early.Load())
	}
}

func TestAWatchThatClosesIsResumed(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	var next atomic.Int32
	f.watch = func(_ int, w http.ResponseWriter, from int) bool {
		if from != int(next.Load()) {
			t.Errorf("resumed from version %d, not %d", from, next.Load())
		}
		if event, ok := f.eventAfter(from, nil); ok {
			next.Add(1)
			reply(w, event)
		}
		return true
	}
	o := f.run(t, "--pods-per-node=3")
	f.publish(watch.Bookmark, &corev1.Pod{}) // lets the last watch go
	o.passes()
	if len(o.Warnings) != 1 {
		t.Errorf("warnings: %q", o.Warnings)
	}
}

func TestAnExpiredWatchRelists(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	f.watch = func(_ int, w http.ResponseWriter, _ int) bool {
		reply(w, struct {
			Type   watch.EventType `json:"type"`
			Object metav1.Status   `json:"object"`
		}{watch.Error, statusOfError(apierrors.NewResourceExpired("too old"))})
		return true
	}
	o := f.run(t, "--pods-per-node=3")
	o.passes()
	o.has("pods_measured", 3)
}

func TestAWatchThatAlwaysClosesDoesNotSpin(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a")
	var watches atomic.Int32
	f.watch = func(int, http.ResponseWriter, int) bool { return watches.Add(1) > 0 }
	f.run(t, "--timeout=3s").fails(result.EndCase, "timed out")
	if n := watches.Load(); n > 8 {
		t.Errorf("%d watches in 3 s", n)
	}
}

func TestALoadThatDoesNotFitIsRefusedWithTheNumbers(t *testing.T) {
	t.Parallel()
	for args, says := range map[string]string{
		"--pods-per-node=245":                     "a has room for 98: it allows 110 pods and runs 12",
		"--pods-per-node=99":                      "a has room for 98",
		"--pods-per-node=30 --cpu-request=100m":   "a has room for 28: it has 4 of cpu, its pods ask for 1200m",
		"--workload=burst --pods=209":             "209 pods do not fit, as there is room for 208",
		"--pods-per-node=1 --namespaces=3":        "2 pods can fill 2",
		"--pods-per-node=1 --node-selector=os=os": "a lacks the labels os=os",
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			f := newFakeAPI("a", "b")
			requests := corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("100m")}}
			f.existing = slices.Repeat([]corev1.Pod{{Spec: corev1.PodSpec{NodeName: "a",
				Containers: []corev1.Container{{Resources: requests}}}}}, 12)
			f.run(t, strings.Fields(args)...).fails(result.EndCase, says)
			if len(f.created) > 0 {
				t.Error("a pod was made")
			}
		})
	}
}

func TestOnlyWorkersGetPodsAndThoseThereDoNotCount(t *testing.T) {
	t.Parallel()
	f := newFakeAPI("a", "b", "control-plane", "cordoned", "down", "fake")
	f.nodes[2].Spec.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
	f.nodes[3].Spec.Unschedulable = true
	f.nodes[4].Status.Conditions = nil
	f.nodes[5].Labels = map[string]string{fakeNodeLabel: "true"}
	f.existing = slices.Repeat([]corev1.Pod{{Spec: corev1.PodSpec{NodeName: "a"}}}, 106)
	o := f.run(t, "--pods-per-node=4", "--namespaces=2")
	o.passes()
	got := map[string]int{}
	for _, pod := range o.Pods {
		got[pod.Node+" "+pod.Namespace[len(pod.Namespace)-1:]]++
	}
	if diff := cmp.Diff(map[string]int{"a 0": 2, "a 1": 2, "b 0": 2, "b 1": 2}, got); diff != "" {
		t.Errorf("pods by node and namespace:\n%s", diff)
	}
	if diff := cmp.Diff([]string{"left out: down is not ready"}, o.Warnings); diff != "" {
		t.Error(diff)
	}
}
