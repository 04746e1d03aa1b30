// Package podcheck refuses the pods that an API server would. Kubernetes' own validation is not published as a library,
// so these are its rules for the fields that jobs use. A test holds them to a real server.
package podcheck

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Check names these problems. A job can waive it, since a newer Kubernetes may accept more.
const Check = "pod"

// A Refusal is one reason for which a pod cannot be created.
type Refusal struct {
	// Path is such as spec.containers[0].resources.requests[memory].
	Path string
	// Value is the text at fault, if there is one.
	Value  string
	Reason string
}

type checker struct {
	spec     *corev1.PodSpec
	refusals []Refusal
}

// Refusals lists why an API server would refuse to create the pod, before any admission plugin.
func Refusals(pod *corev1.Pod) []Refusal {
	c := &checker{spec: &pod.Spec}
	c.adopt(metavalidation.ValidateLabels(pod.Labels, field.NewPath("labels")))
	c.adopt(apivalidation.ValidateAnnotations(pod.Annotations, field.NewPath("annotations")))
	spec := field.NewPath("spec")
	c.volumes(spec.Child("volumes"))
	c.containers(spec)
	c.names(spec)
	c.network(spec)
	c.scheduling(spec)
	c.podSecurity(spec)
	c.inRange(spec.Child("activeDeadlineSeconds"), pod.Spec.ActiveDeadlineSeconds, 1, math.MaxInt32)
	if len(pod.Spec.EphemeralContainers) > 0 {
		c.refuse(spec.Child("ephemeralContainers"), "", "cannot be set on a new pod")
	}
	if pod.Spec.OS != nil {
		c.required(spec.Child("os", "name"), string(pod.Spec.OS.Name))
		oneOf(c, spec.Child("os", "name"), pod.Spec.OS.Name, "linux", "windows")
	}
	return c.refusals
}

func (c *checker) names(spec *field.Path) {
	c.optional(spec.Child("serviceAccountName"), c.spec.ServiceAccountName, validation.IsDNS1123Subdomain)
	c.optional(spec.Child("priorityClassName"), c.spec.PriorityClassName, validation.IsDNS1123Subdomain)
	c.optional(spec.Child("nodeName"), c.spec.NodeName, validation.IsDNS1123Subdomain)
	c.optional(spec.Child("hostname"), c.spec.Hostname, validation.IsDNS1123Label)
	c.optional(spec.Child("subdomain"), c.spec.Subdomain, validation.IsDNS1123Label)
	if c.spec.RuntimeClassName != nil {
		c.valid(spec.Child("runtimeClassName"), *c.spec.RuntimeClassName, validation.IsDNS1123Subdomain)
	}
}

func (c *checker) network(spec *field.Path) {
	const mostNameservers, mostSearches = 3, 32
	oneOf(c, spec.Child("dnsPolicy"), c.spec.DNSPolicy, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	dns := orZero(c.spec.DNSConfig)
	if c.spec.DNSPolicy == corev1.DNSNone && len(dns.Nameservers) == 0 {
		c.refuse(spec.Child("dnsPolicy"), "None", "needs dnsConfig.nameservers")
	}
	if len(dns.Nameservers) > mostNameservers || len(dns.Searches) > mostSearches {
		c.refuse(spec.Child("dnsConfig"), "", "may have %d nameservers and %d searches at most", mostNameservers, mostSearches)
	}
	for i, address := range dns.Nameservers {
		c.adopt(validation.IsValidIPForLegacyField(spec.Child("dnsConfig", "nameservers").Index(i), address, false, nil))
	}
	for i, option := range dns.Options {
		c.required(spec.Child("dnsConfig", "options").Index(i).Child("name"), option.Name)
	}
	for i, alias := range c.spec.HostAliases {
		at := spec.Child("hostAliases").Index(i)
		c.adopt(validation.IsValidIPForLegacyField(at.Child("ip"), alias.IP, false, nil))
		for k, name := range alias.Hostnames {
			c.valid(at.Child("hostnames").Index(k), name, validation.IsDNS1123Subdomain)
		}
	}
}

func (c *checker) refuse(at *field.Path, value, format string, args ...any) {
	c.refusals = append(c.refusals, Refusal{at.String(), value, fmt.Sprintf(format, args...)})
}

// adopt takes over what one of apimachinery's own validators has found.
func (c *checker) adopt(errs field.ErrorList) {
	for _, err := range errs {
		value, _ := err.BadValue.(string)
		c.refusals = append(c.refusals, Refusal{err.Field, value, "is refused: " + err.ErrorBody()})
	}
}

// valid applies a rule such as validation.IsDNS1123Label.
func (c *checker) valid(at *field.Path, value string, rule func(string) []string) {
	if value == "" {
		c.required(at, value)
	} else if reasons := rule(value); len(reasons) > 0 {
		c.refuse(at, value, "cannot be %q: %s", value, reasons[0])
	}
}

func (c *checker) optional(at *field.Path, value string, rule func(string) []string) {
	if value != "" {
		c.valid(at, value, rule)
	}
}

func (c *checker) required(at *field.Path, value string) {
	if value == "" {
		c.refuse(at, "", "is needed")
	}
}

func (c *checker) inRange(at *field.Path, value *int64, least, most int64) {
	if value != nil && (*value < least || *value > most) {
		c.refuse(at, fmt.Sprint(*value), "must be from %d to %d", least, most)
	}
}

// unique refuses a value that seen holds already, and adds it.
func (c *checker) unique(at *field.Path, value string, seen map[string]bool) {
	if seen[value] {
		c.refuse(at, value, "cannot be %q, which the pod has already", value)
	}
	seen[value] = true
}

// oneOf lets an empty value pass, since the server gives it a default.
func oneOf[T ~string](c *checker, at *field.Path, value T, choices ...T) {
	if value != "" && !slices.Contains(choices, value) {
		c.refuse(at, string(value), "cannot be %q: it is one of %q", value, choices)
	}
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func count(conditions ...bool) (n int) {
	for _, condition := range conditions {
		if condition {
			n++
		}
	}
	return n
}
