package podcheck

import (
	"math"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)

func (c *checker) podSecurity(spec *field.Path) {
	if c.spec.HostPID && orZero(c.spec.ShareProcessNamespace) {
		c.refuse(spec.Child("shareProcessNamespace"), "", "cannot stand beside hostPID")
	}
	if c.spec.HostUsers != nil && !*c.spec.HostUsers && (c.spec.HostPID || c.spec.HostIPC) {
		c.refuse(spec.Child("hostUsers"), "", "cannot be false beside hostPID or hostIPC")
	}
	security := orZero(c.spec.SecurityContext)
	at := spec.Child("securityContext")
	c.id(at.Child("runAsUser"), security.RunAsUser)
	c.id(at.Child("runAsGroup"), security.RunAsGroup)
	c.id(at.Child("fsGroup"), security.FSGroup)
	for i, group := range security.SupplementalGroups {
		c.id(at.Child("supplementalGroups").Index(i), &group)
	}
	oneOf(c, at.Child("fsGroupChangePolicy"), orZero(security.FSGroupChangePolicy), "Always", "OnRootMismatch")
	c.profiles(at, security.SeccompProfile, security.AppArmorProfile)
	names := map[string]bool{}
	for i, sysctl := range security.Sysctls {
		nameAt := at.Child("sysctls").Index(i).Child("name")
		if !sysctlName.MatchString(sysctl.Name) {
			c.refuse(nameAt, sysctl.Name, "cannot be %q: it is such as net.ipv4.ip_forward", sysctl.Name)
		}
		c.unique(nameAt, sysctl.Name, names)
	}
}

func (c *checker) containerSecurity(at *field.Path, security *corev1.SecurityContext) {
	if security == nil {
		return
	}
	c.id(at.Child("runAsUser"), security.RunAsUser)
	c.id(at.Child("runAsGroup"), security.RunAsGroup)
	c.profiles(at, security.SeccompProfile, security.AppArmorProfile)
	isAdmin := orZero(security.Privileged) || slices.Contains(orZero(security.Capabilities).Add, "CAP_SYS_ADMIN")
	if isAdmin && security.AllowPrivilegeEscalation != nil && !*security.AllowPrivilegeEscalation {
		c.refuse(at.Child("allowPrivilegeEscalation"), "", "cannot be false in a container that is privileged or has CAP_SYS_ADMIN")
	}
}

func (c *checker) id(at *field.Path, id *int64) { c.inRange(at, id, 0, math.MaxInt32) }

func (c *checker) profiles(at *field.Path, seccomp *corev1.SeccompProfile, appArmor *corev1.AppArmorProfile) {
	if seccomp != nil {
		c.profile(at.Child("seccompProfile"), string(seccomp.Type), seccomp.LocalhostProfile)
	}
	if appArmor != nil {
		c.profile(at.Child("appArmorProfile"), string(appArmor.Type), appArmor.LocalhostProfile)
	}
}

func (c *checker) profile(at *field.Path, kind string, file *string) {
	c.required(at.Child("type"), kind)
	oneOf(c, at.Child("type"), kind, "RuntimeDefault", "Unconfined", "Localhost")
	if (kind == "Localhost") != (file != nil) {
		c.refuse(at, "", "has localhostProfile with the type Localhost, and with no other")
	}
}
