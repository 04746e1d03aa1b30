package rehearse

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// followLogs starts to stream each of the job's containers as it starts.
func (r *podRun) followLogs(ctx context.Context, pod *corev1.Pod) {
	for _, name := range r.own {
		state, _ := stateOf(pod, name)
		if state.Running == nil && state.Terminated == nil || slices.Contains(r.followed, name) {
			continue
		}
		r.followed = append(r.followed, name)
		r.following.Go(func() {
			if err := r.copyLog(ctx, r.log, corev1.PodLogOptions{Container: name, Follow: true}); err != nil && ctx.Err() == nil {
				fmt.Fprintf(r.log, "rehearse: lost the log of %s, which the build log still has: %v\n", name, err)
			}
		})
	}
}

func (r *podRun) copyLog(ctx context.Context, to io.Writer, options corev1.PodLogOptions) error {
	stream, err := r.pods().GetLogs(r.pod.Name, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	_, err = io.Copy(to, stream)
	return err
}

// logEnd gives a container's last lines, or why there are none.
func (r *podRun) logEnd(ctx context.Context, container string) string {
	var log strings.Builder
	if err := r.copyLog(ctx, &log, corev1.PodLogOptions{Container: container, TailLines: new(int64(5))}); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(log.String())
}

func (r *podRun) keptLogs(ctx context.Context) []byte {
	var log bytes.Buffer
	for _, container := range slices.Concat(r.pod.Spec.InitContainers, r.pod.Spec.Containers) {
		// A container that never started has no log, and the reason is in the ending.
		_ = r.copyLog(ctx, &log, corev1.PodLogOptions{Container: container.Name, TailLines: new(int64(keptLogLines))})
	}
	return log.Bytes()
}
