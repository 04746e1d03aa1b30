package podcheck

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (c *checker) scheduling(spec *field.Path) {
	c.adopt(metavalidation.ValidateLabels(c.spec.NodeSelector, spec.Child("nodeSelector")))
	oneOf(c, spec.Child("preemptionPolicy"), orZero(c.spec.PreemptionPolicy), "PreemptLowerPriority", "Never")
	for i, toleration := range c.spec.Tolerations {
		c.toleration(spec.Child("tolerations").Index(i), toleration)
	}
	for i, spread := range c.spec.TopologySpreadConstraints {
		at := spec.Child("topologySpreadConstraints").Index(i)
		c.inRange(at.Child("maxSkew"), new(int64(spread.MaxSkew)), 1, math.MaxInt32)
		c.required(at.Child("topologyKey"), spread.TopologyKey)
		c.required(at.Child("whenUnsatisfiable"), string(spread.WhenUnsatisfiable))
		oneOf(c, at.Child("whenUnsatisfiable"), spread.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway")
		c.selector(at.Child("labelSelector"), spread.LabelSelector)
	}
	affinity := orZero(c.spec.Affinity)
	c.nodeAffinity(spec.Child("affinity", "nodeAffinity"), orZero(affinity.NodeAffinity))
	c.podAffinity(spec.Child("affinity", "podAffinity"), orZero(affinity.PodAffinity))
	c.podAffinity(spec.Child("affinity", "podAntiAffinity"), corev1.PodAffinity(orZero(affinity.PodAntiAffinity)))
}

func (c *checker) toleration(at *field.Path, toleration corev1.Toleration) {
	c.optional(at.Child("key"), toleration.Key, validation.IsQualifiedName)
	c.optional(at.Child("value"), toleration.Value, validation.IsValidLabelValue)
	oneOf(c, at.Child("operator"), toleration.Operator, "Equal", "Exists")
	oneOf(c, at.Child("effect"), toleration.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	exists := toleration.Operator == corev1.TolerationOpExists
	switch {
	case exists && toleration.Value != "":
		c.refuse(at.Child("value"), toleration.Value, "cannot stand beside the operator Exists")
	case !exists && toleration.Key == "":
		c.refuse(at, "", "needs a key, or the operator Exists")
	case toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute:
		c.refuse(at.Child("tolerationSeconds"), "", "needs the effect NoExecute")
	}
}

func (c *checker) nodeAffinity(at *field.Path, affinity corev1.NodeAffinity) {
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms := at.Child(requiredTerms, "nodeSelectorTerms")
		if len(required.NodeSelectorTerms) == 0 {
			c.required(terms, "")
		}
		for i, term := range required.NodeSelectorTerms {
			c.nodeTerm(terms.Index(i), term)
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		c.weight(at.Child(preferredTerms).Index(i), term.Weight)
		c.nodeTerm(at.Child(preferredTerms).Index(i).Child("preference"), term.Preference)
	}
}

func (c *checker) nodeTerm(term *field.Path, written corev1.NodeSelectorTerm) {
	for i, match := range written.MatchExpressions {
		at := term.Child("matchExpressions").Index(i)
		c.valid(at.Child("key"), match.Key, validation.IsQualifiedName)
		c.required(at.Child("operator"), string(match.Operator))
		oneOf(c, at.Child("operator"), match.Operator, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
		fits := true
		switch match.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			fits = len(match.Values) > 0
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			fits = len(match.Values) == 0
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			fits = len(match.Values) == 1
		}
		if !fits {
			c.refuse(at.Child("values"), "", "cannot be %d long with the operator %s", len(match.Values), match.Operator)
		}
	}
}

func (c *checker) podAffinity(at *field.Path, affinity corev1.PodAffinity) {
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		c.podTerm(at.Child(requiredTerms).Index(i), term)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		c.weight(at.Child(preferredTerms).Index(i), term.Weight)
		c.podTerm(at.Child(preferredTerms).Index(i).Child("podAffinityTerm"), term.PodAffinityTerm)
	}
}

func (c *checker) podTerm(at *field.Path, term corev1.PodAffinityTerm) {
	c.valid(at.Child("topologyKey"), term.TopologyKey, validation.IsQualifiedName)
	c.selector(at.Child("labelSelector"), term.LabelSelector)
}

func (c *checker) weight(term *field.Path, weight int32) {
	c.inRange(term.Child("weight"), new(int64(weight)), 1, 100)
}

func (c *checker) selector(at *field.Path, selector *metav1.LabelSelector) {
	c.adopt(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, at))
}
