package rehearse

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/prowgrid/prowgrid/e2e/internal/untar"
)

// On the user's own cluster no folder of this machine can be mounted. Two more containers carry files, as kubectl cp does.
// They run clonerefs' image, the one of Prow's that has sh and tar.
const (
	receiverName  = "prowgrid-receive-repos"
	collectorName = "prowgrid-hold-results"

	// outputVolume is the volume that Prow's utilities write to.
	outputVolume = "output"
	reposVolume  = "prowgrid-repos"
	// reposSent appears when every repository has arrived.
	reposSent = reposMount + "/.sent"
)

func emptyDir() corev1.VolumeSource {
	return corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
}

func setOutput(spec *corev1.PodSpec, source corev1.VolumeSource) {
	for i := range spec.Volumes {
		if spec.Volumes[i].Name == outputVolume {
			spec.Volumes[i].VolumeSource = source
		}
	}
}

// noCloudLookups is for Prow's utilities, which look for Google's credentials even when they write to a folder.
var noCloudLookups = []corev1.EnvVar{
	{Name: "STORAGE_EMULATOR_HOST", Value: "127.0.0.1:9"},
	{Name: "GCE_METADATA_HOST", Value: "127.0.0.1:9"},
	{Name: "AWS_EC2_METADATA_DISABLED", Value: "true"},
}

// copierCommand ends at SIGTERM, which a container's first process would ignore, so that it does not use up the pod's grace.
func copierCommand(script string) []string {
	return []string{"sh", "-c", "trap exit TERM; " + script + " & wait"}
}

func (s *ownRunner) addCopiers(j *jobRun, spec *corev1.PodSpec) {
	for _, container := range containers(spec) {
		if isProws(container.Name) {
			container.Env = append(container.Env, noCloudLookups...)
		}
	}
	image := j.ProwJob.Spec.DecorationConfig.UtilityImages.CloneRefs
	if len(j.checkouts) > 0 {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: reposVolume, VolumeSource: emptyDir()})
		awaitRepos := "until [ -e " + reposSent + " ]; do sleep 1; done"
		receiver := corev1.Container{Name: receiverName, Image: image, Command: copierCommand(awaitRepos)}
		spec.InitContainers = slices.Insert(spec.InitContainers, 0, receiver)
		for _, container := range containers(spec) {
			container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: reposVolume, MountPath: reposMount})
		}
	}
	spec.Containers = append(spec.Containers, corev1.Container{
		Name:  collectorName,
		Image: image,
		// If this program is killed, the pod still ends, a day later.
		Command:      copierCommand("sleep 86400"),
		VolumeMounts: []corev1.VolumeMount{{Name: outputVolume, MountPath: outputPlaceholder}},
	})
}

func (s *ownRunner) sendRepos(ctx context.Context, j *jobRun, pod *corev1.Pod) error {
	for _, c := range j.checkouts {
		s.say("copying %s into the pod", c.repo)
		archive, packer := io.Pipe()
		go func() {
			files := tar.NewWriter(packer)
			packer.CloseWithError(errors.Join(files.AddFS(os.DirFS(filepath.Join(s.repos.dir, c.repo))), files.Close()))
		}()
		err := s.exec(ctx, pod, receiverName, archive, io.Discard, "sh", "-c", `mkdir -p "$0" && tar -xo -C "$0"`, reposMount+"/"+c.repo)
		archive.Close()
		if err != nil {
			return fmt.Errorf("copying %s into the pod: %w", c.repo, err)
		}
	}
	// A moment later, so that the container does not end under this command.
	return s.exec(ctx, pod, receiverName, nil, io.Discard, "sh", "-c", `(sleep 1; : >"$0") >/dev/null 2>&1 &`, reposSent)
}

func (s *ownRunner) fetchOutput(ctx context.Context, j *jobRun, pod *corev1.Pod) error {
	archive, packer := io.Pipe()
	defer archive.Close()
	go func() {
		packer.CloseWithError(s.exec(ctx, pod, collectorName, nil, packer, "tar", "-c", "-C", outputPlaceholder, "."))
	}()
	if err := untar.Files(archive, j.Folder); err != nil {
		return fmt.Errorf("copying the results out of the pod: %w", err)
	}
	return nil
}

func (s *ownRunner) exec(ctx context.Context, pod *corev1.Pod, container string, stdin io.Reader, stdout io.Writer, argv ...string) error {
	options := &corev1.PodExecOptions{Container: container, Command: argv, Stdin: stdin != nil, Stdout: true, Stderr: true}
	address := s.core.RESTClient().Post().Namespace(s.Namespace).Resource("pods").Name(pod.Name).
		SubResource("exec").VersionedParams(options, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(s.config, http.MethodPost, address)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: &stderr}); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
