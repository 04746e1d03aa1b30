package podcheck

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// isExtended is true of a device such as nvidia.com/gpu.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func (c *checker) resources(at *field.Path, asked corev1.ResourceRequirements) {
	named := map[corev1.ResourceName]bool{}
	for name, limit := range asked.Limits {
		named[name] = true
		c.amount(at.Child("limits").Key(string(name)), name, limit)
	}
	for name, request := range asked.Requests {
		named[name] = true
		requestAt := at.Child("requests").Key(string(name))
		c.amount(requestAt, name, request)
		limit, isLimited := asked.Limits[name]
		switch {
		case (isExtended(name) || isHugePages(name)) && (!isLimited || request.Cmp(limit) != 0):
			c.refuse(requestAt, "", "needs a limit of the same amount")
		case isLimited && request.Cmp(limit) > 0:
			c.refuse(requestAt, "", "is %s, which is above the limit of %s", &request, &limit)
		}
	}
	for name := range named {
		if isHugePages(name) && !named[corev1.ResourceCPU] && !named[corev1.ResourceMemory] {
			c.refuse(at, "", "needs cpu or memory beside huge pages")
		}
	}
}

func (c *checker) amount(at *field.Path, name corev1.ResourceName, amount resource.Quantity) {
	c.valid(at, string(name), validation.IsQualifiedName)
	if !strings.Contains(string(name), "/") && !isHugePages(name) {
		oneOf(c, at, name, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage)
	}
	switch {
	case amount.Sign() < 0:
		c.refuse(at, "", "cannot be below zero")
	case isExtended(name) && amount.MilliValue()%1000 != 0:
		c.refuse(at, "", "must be a whole number")
	case isHugePages(name):
		page, err := resource.ParseQuantity(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
		if err != nil || page.Sign() <= 0 || page.Value() == 0 || amount.Value()%page.Value() != 0 {
			c.refuse(at, "", "must be a whole number of pages")
		}
	}
}
