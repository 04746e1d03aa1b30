package podcheck

import (
	"sync"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Every pod of a grid has much the same names and labels, and these rules are regular expressions.
var (
	isDNSLabel      = remembered(validation.IsDNS1123Label)
	isDNSSubdomain  = remembered(validation.IsDNS1123Subdomain)
	isQualifiedName = remembered(validation.IsQualifiedName)
	isLabelValue    = remembered(validation.IsValidLabelValue)
)

// remembered applies a rule once to each value that passes it.
func remembered(rule func(string) []string) func(string) []string {
	var passed sync.Map
	return func(value string) []string {
		if _, known := passed.Load(value); known {
			return nil
		}
		reasons := rule(value)
		if len(reasons) == 0 {
			passed.Store(value, true)
		}
		return reasons
	}
}

func (c *checker) labels(at *field.Path, labels map[string]string) {
	for key, value := range labels {
		if len(isQualifiedName(key))+len(isLabelValue(value)) > 0 {
			c.adopt(metavalidation.ValidateLabels(labels, at))
			return
		}
	}
}

func (c *checker) annotations(at *field.Path, annotations map[string]string) {
	passes := apivalidation.ValidateAnnotationsSize(annotations) == nil
	for key := range annotations {
		passes = passes && len(isQualifiedName(key)) == 0
	}
	if !passes {
		c.adopt(apivalidation.ValidateAnnotations(annotations, at))
	}
}
