package podcheck

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) containers(spec *field.Path) {
	names := map[string]bool{}
	hostPorts := map[string]bool{}
	for i := range c.spec.Containers {
		at := spec.Child("containers").Index(i)
		c.unique(at.Child("name"), c.spec.Containers[i].Name, names)
		c.container(at, &c.spec.Containers[i], hostPorts)
	}
	for i := range c.spec.InitContainers {
		at := spec.Child("initContainers").Index(i)
		c.unique(at.Child("name"), c.spec.InitContainers[i].Name, names)
		c.container(at, &c.spec.InitContainers[i], map[string]bool{})
	}
}

func (c *checker) container(at *field.Path, container *corev1.Container, hostPorts map[string]bool) {
	c.valid(at.Child("name"), container.Name, validation.IsDNS1123Label)
	c.required(at.Child("image"), container.Image)
	if strings.TrimSpace(container.Image) != container.Image {
		c.refuse(at.Child("image"), container.Image, "cannot start or end with a space or a line end")
	}
	oneOf(c, at.Child("imagePullPolicy"), container.ImagePullPolicy, "Always", "IfNotPresent", "Never")
	oneOf(c, at.Child("terminationMessagePolicy"), container.TerminationMessagePolicy, "File", "FallbackToLogsOnError")
	c.ports(at.Child("ports"), container.Ports, hostPorts)
	for i, variable := range container.Env {
		c.variable(at.Child("env").Index(i), variable)
	}
	for i, source := range container.EnvFrom {
		c.envFrom(at.Child("envFrom").Index(i), source)
	}
	c.mounts(at.Child("volumeMounts"), container)
	c.resources(at.Child("resources"), container.Resources)
	c.containerSecurity(at.Child("securityContext"), container.SecurityContext)
	c.probe(at.Child("readinessProbe"), container.ReadinessProbe, math.MaxInt32)
	c.probe(at.Child("livenessProbe"), container.LivenessProbe, 1)
	c.probe(at.Child("startupProbe"), container.StartupProbe, 1)
	c.hook(at.Child("lifecycle", "postStart"), orZero(container.Lifecycle).PostStart)
	c.hook(at.Child("lifecycle", "preStop"), orZero(container.Lifecycle).PreStop)
}

func (c *checker) ports(list *field.Path, ports []corev1.ContainerPort, hostPorts map[string]bool) {
	names := map[string]bool{}
	for i, port := range ports {
		at := list.Index(i)
		if port.Name != "" {
			c.valid(at.Child("name"), port.Name, validation.IsValidPortName)
			c.unique(at.Child("name"), port.Name, names)
		}
		c.inRange(at.Child("containerPort"), new(int64(port.ContainerPort)), 1, math.MaxUint16)
		c.inRange(at.Child("hostPort"), new(int64(port.HostPort)), 0, math.MaxUint16)
		oneOf(c, at.Child("protocol"), port.Protocol, "TCP", "UDP", "SCTP")
		if c.spec.HostNetwork && port.HostPort == 0 {
			port.HostPort = port.ContainerPort
		}
		if c.spec.HostNetwork && port.HostPort != port.ContainerPort {
			c.refuse(at.Child("hostPort"), "", "must equal containerPort, with hostNetwork")
		}
		if port.HostPort != 0 {
			protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
			c.unique(at.Child("hostPort"), fmt.Sprintf("%s:%d/%s", port.HostIP, port.HostPort, protocol), hostPorts)
		}
	}
}

var (
	fieldOfPod = regexp.MustCompile(`^(metadata\.(name|namespace|uid|(labels|annotations)\['.+'\])|` +
		`spec\.(nodeName|host|serviceAccountName)|status\.(host|pod)IPs?)$`)
	resourceOfContainer = regexp.MustCompile(`^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$`)
)

func (c *checker) variable(at *field.Path, variable corev1.EnvVar) {
	c.valid(at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName)
	from := variable.ValueFrom
	if from == nil {
		return
	}
	at = at.Child("valueFrom")
	sources := count(from.FieldRef != nil, from.ResourceFieldRef != nil, from.ConfigMapKeyRef != nil,
		from.SecretKeyRef != nil, from.FileKeyRef != nil)
	if variable.Value != "" {
		c.refuse(at, variable.Name, "cannot stand beside value; set the one that is inherited to null")
	} else if sources != 1 {
		c.refuse(at, variable.Name, "needs exactly one source")
	}
	if ref := from.FieldRef; ref != nil && !fieldOfPod.MatchString(ref.FieldPath) {
		c.refuse(at.Child("fieldRef", "fieldPath"), ref.FieldPath, "cannot be %q: no variable can read that field", ref.FieldPath)
	}
	if ref := from.ResourceFieldRef; ref != nil && !resourceOfContainer.MatchString(ref.Resource) {
		c.refuse(at.Child("resourceFieldRef", "resource"), ref.Resource, "cannot be %q: it is such as limits.cpu", ref.Resource)
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		c.valid(at.Child("configMapKeyRef", "name"), ref.Name, validation.IsDNS1123Subdomain)
		c.valid(at.Child("configMapKeyRef", "key"), ref.Key, validation.IsConfigMapKey)
	}
	if ref := from.SecretKeyRef; ref != nil {
		c.valid(at.Child("secretKeyRef", "name"), ref.Name, validation.IsDNS1123Subdomain)
		c.valid(at.Child("secretKeyRef", "key"), ref.Key, validation.IsConfigMapKey)
	}
}

func (c *checker) envFrom(at *field.Path, source corev1.EnvFromSource) {
	// The server lets these names end in a dash.
	isName := func(name string) []string { return apivalidation.NameIsDNSSubdomain(name, true) }
	c.optional(at.Child("prefix"), source.Prefix, validation.IsRelaxedEnvVarName)
	if count(source.ConfigMapRef != nil, source.SecretRef != nil) != 1 {
		c.refuse(at, "", "needs exactly one of configMapRef and secretRef")
	}
	if source.ConfigMapRef != nil {
		c.valid(at.Child("configMapRef", "name"), source.ConfigMapRef.Name, isName)
	}
	if source.SecretRef != nil {
		c.valid(at.Child("secretRef", "name"), source.SecretRef.Name, isName)
	}
}

func (c *checker) probe(at *field.Path, probe *corev1.Probe, mostSuccesses int64) {
	if probe == nil {
		return
	}
	c.action(at, probe.Exec, probe.HTTPGet, probe.TCPSocket, probe.GRPC != nil)
	if probe.GRPC != nil {
		c.port(at.Child("grpc", "port"), intstr.FromInt32(probe.GRPC.Port))
	}
	c.inRange(at.Child("successThreshold"), new(int64(probe.SuccessThreshold)), 0, mostSuccesses)
	if min(probe.InitialDelaySeconds, probe.TimeoutSeconds, probe.PeriodSeconds, probe.FailureThreshold) < 0 {
		c.refuse(at, "", "cannot hold a number below zero")
	}
}

func (c *checker) hook(at *field.Path, hook *corev1.LifecycleHandler) {
	if hook != nil {
		c.action(at, hook.Exec, hook.HTTPGet, hook.TCPSocket, hook.Sleep != nil)
	}
}

// action checks what a probe or a hook does. Each has a fourth kind of action of its own.
func (c *checker) action(at *field.Path, exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction, fourth bool) {
	if count(exec != nil, get != nil, socket != nil, fourth) != 1 {
		c.refuse(at, "", "needs exactly one action, such as exec or httpGet")
	}
	if exec != nil && len(exec.Command) == 0 {
		c.required(at.Child("exec", "command"), "")
	}
	if get != nil {
		c.port(at.Child("httpGet", "port"), get.Port)
		oneOf(c, at.Child("httpGet", "scheme"), get.Scheme, "HTTP", "HTTPS")
	}
	if socket != nil {
		c.port(at.Child("tcpSocket", "port"), socket.Port)
	}
}

func (c *checker) port(at *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.String {
		c.valid(at, port.StrVal, validation.IsValidPortName)
	} else {
		c.inRange(at, new(int64(port.IntVal)), 1, math.MaxUint16)
	}
}
