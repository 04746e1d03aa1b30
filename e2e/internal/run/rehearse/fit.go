package rehearse

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/moby/sys/mountinfo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/prowgrid/prowgrid/e2e/internal/image"
	"github.com/prowgrid/prowgrid/e2e/internal/run/rehearse/standin"
	"github.com/prowgrid/prowgrid/internal/lists"
)

const utilitiesMount = "/prowgrid/prow"

// machineFolders are mounted, read-only, as the job's image. Homes and the rest of /etc, where credentials live, are not.
var machineFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs",
}

// fit changes the pod that Prow made into one that can run offline, and notes each difference.
func (s *offlineRunner) fit(j *jobRun, spec *corev1.PodSpec, work workFolder) error {
	j.dropPowers(spec)
	j.dropPlacement(spec)
	j.replaceReferences(spec)
	j.replaceVolumes(spec)
	if j.decorated() {
		setOutput(spec, hostPath(work.output()))
	}
	spec.NodeName = s.cluster.nodes[0]
	// The cluster has no DNS, and the pod nowhere to go.
	spec.DNSPolicy = corev1.DNSDefault
	spec.DNSConfig = nil
	spec.ImagePullSecrets = nil

	for _, container := range containers(spec) {
		container.ImagePullPolicy = corev1.PullNever
		container.Env = append(container.Env, noCloudLookups...)
		mount(spec, container, s.repos.dir, reposMount, readOnly)
		if isProws(container.Name) {
			s.fitUtility(spec, container)
			continue
		}
		if err := s.fitOwn(j, spec, container, work); err != nil {
			return err
		}
	}
	return nil
}

func (s *offlineRunner) fitUtility(spec *corev1.PodSpec, container *corev1.Container) {
	container.Image = image.MachineName
	container.Command = []string{path.Join(utilitiesMount, strings.TrimPrefix(container.Name, "place-"))}
	container.Resources = corev1.ResourceRequirements{}
	s.mountMachine(spec, container)
	mount(spec, container, s.utilities, utilitiesMount, readOnly)
}

func (s *offlineRunner) fitOwn(j *jobRun, spec *corev1.PodSpec, container *corev1.Container, work workFolder) error {
	if s.Image == "" {
		j.differs("this machine's programs stood in for the image %s", container.Image)
		s.mountMachine(spec, container)
	} else {
		j.differs("%s stood in for the image %s", s.jobImage.Name, container.Image)
	}
	if len(container.Command) == 0 && s.Image == "" {
		// Without the real image its entrypoint is unknown, so the arguments are all that can be shown.
		container.Command = []string{path.Join(standin.Dir, standin.ImageEntrypoint)}
	}
	container.Image = s.jobImage.Name
	j.shrinkRequests(container)
	setVariable(container, "PATH", standin.Dir+":"+standin.ProgramsDir+":"+cmp.Or(variable(container, "PATH"), s.jobImage.Path))
	if s.FullLoad {
		setVariable(container, standin.FullLoadVariable, "true")
	}

	mount(spec, container, s.path("stand-ins"), standin.Dir, readOnly)
	mount(spec, container, work.calls(), standin.CallsDir, writable)
	for _, name := range slices.Sorted(maps.Keys(s.programs)) {
		mount(spec, container, s.programs[name], path.Join(standin.ProgramsDir, name), readOnly)
	}
	if s.StandIns == "" {
		return nil
	}
	own, err := filepath.Abs(s.StandIns)
	mount(spec, container, own, standin.OwnDir, readOnly)
	return err
}

func (j *jobRun) dropPowers(spec *corev1.PodSpec) {
	if powers := powersOverNode(spec); len(powers) > 0 {
		j.differs("the pod was not given its powers over the node: %s", strings.Join(powers, ", "))
	}
	spec.HostNetwork = false
	spec.HostPID = false
	spec.HostIPC = false
	if spec.SecurityContext != nil {
		spec.SecurityContext.SeccompProfile = nil
	}
	for _, container := range containers(spec) {
		security := cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
		security.Privileged = nil
		security.ProcMount = nil
		security.SeccompProfile = nil
		// A device made in one of the pod's folders would be a real one to this program, which reads them.
		security.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"MKNOD"}}
		container.SecurityContext = security
	}
}

func (j *jobRun) dropPlacement(spec *corev1.PodSpec) {
	if len(spec.NodeSelector) > 0 || spec.Affinity != nil || spec.RuntimeClassName != nil || spec.PriorityClassName != "" {
		j.differs("the pod's choice of node, runtime class and priority was dropped")
	}
	spec.NodeSelector = nil
	spec.Affinity = nil
	spec.RuntimeClassName = nil
	spec.PriorityClassName = ""
	spec.Priority = nil
}

// shrinkRequests keeps limits, so that a job still overruns its memory here if it would in Prow.
func (j *jobRun) shrinkRequests(container *corev1.Container) {
	asked := container.Resources
	if len(asked.Requests)+len(asked.Limits) > 0 {
		j.differs("the pod's requests were dropped, to fit this machine")
	}
	nothing := resource.MustParse("0")
	container.Resources = corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceMemory: nothing}}
	if limit, ok := asked.Limits[corev1.ResourceMemory]; ok {
		container.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: limit}
	}
}

func (j *jobRun) replaceReferences(spec *corev1.PodSpec) {
	var names []string
	for _, needed := range references(spec) {
		names = lists.AppendNew(names, needed.String())
	}
	if len(names) > 0 {
		j.differs("empty stand-ins took the place of: %s", strings.Join(names, ", "))
	}
	spec.ServiceAccountName = ""
	spec.DeprecatedServiceAccount = ""
	spec.AutomountServiceAccountToken = new(false)
	for _, container := range containers(spec) {
		container.EnvFrom = nil
		for i, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && (from.SecretKeyRef != nil || from.ConfigMapKeyRef != nil) {
				container.Env[i] = corev1.EnvVar{Name: variable.Name, Value: "stand-in"}
			}
		}
	}
}

// replaceVolumes empties every volume that would come from the cluster or its node.
func (j *jobRun) replaceVolumes(spec *corev1.PodSpec) {
	for i, volume := range spec.Volumes {
		if volume.EmptyDir == nil && volume.DownwardAPI == nil {
			spec.Volumes[i].VolumeSource = emptyDir()
		}
	}
	for _, container := range containers(spec) {
		container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool {
			// No mount point can be made in these, which are read-only.
			blocked := slices.ContainsFunc(append([]string{"/sys"}, machineFolders...), func(folder string) bool {
				return strings.HasPrefix(path.Clean(m.MountPath)+"/", folder+"/")
			})
			if blocked {
				j.differs("nothing was mounted on %s", m.MountPath)
			}
			return blocked
		})
		for i := range container.VolumeMounts {
			container.VolumeMounts[i].MountPropagation = nil
		}
	}
}

// machineMounts are the machineFolders that exist, and the disks mounted inside them, which a read-only mount above would leave writable.
func machineMounts(folders []string) ([]string, error) {
	var paths []string
	for _, folder := range folders {
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil {
			continue
		}
		paths = append(paths, folder)
		inside, err := mountinfo.GetMounts(mountinfo.PrefixFilter(resolved))
		if err != nil {
			return nil, err
		}
		for _, disk := range inside {
			paths = append(paths, folder+strings.TrimPrefix(disk.Mountpoint, resolved))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (s *offlineRunner) mountMachine(spec *corev1.PodSpec, container *corev1.Container) {
	for _, path := range s.machine {
		mount(spec, container, path, path, readOnly)
	}
}

type access bool

const (
	readOnly access = true
	writable access = false
)

func hostPath(path string) corev1.VolumeSource {
	return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}}
}

// mount shows a file or folder of this machine in a container.
func mount(spec *corev1.PodSpec, container *corev1.Container, source, target string, mode access) {
	i := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil && v.HostPath.Path == source })
	if i < 0 {
		i = len(spec.Volumes)
		// A job that could guess the name could mount the volume again, writable.
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "prowgrid-" + uuid.NewString(), VolumeSource: hostPath(source)})
	}
	volumeMount := corev1.VolumeMount{Name: spec.Volumes[i].Name, MountPath: target, ReadOnly: bool(mode)}
	container.VolumeMounts = append(container.VolumeMounts, volumeMount)
}

func variable(container *corev1.Container, name string) (value string) {
	for _, v := range container.Env {
		if v.Name == name {
			value = v.Value
		}
	}
	return value
}

func setVariable(container *corev1.Container, name, value string) {
	container.Env = slices.DeleteFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name })
	container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
}
