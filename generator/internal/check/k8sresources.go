package check

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/prowgrid/prowgrid/internal/document/diag"
)

const k8sResources = "k8s-resources"

var largestPod = []struct{ resource, most string }{{"cpu", "7"}, {"memory", "27Gi"}}

func startK8sResources(*project) func(*subject) {
	compare := memo(func(texts [2]string) int {
		// What is no quantity has been refused as the job was made.
		a, _ := resource.ParseQuantity(texts[0])
		b, _ := resource.ParseQuantity(texts[1])
		return a.Cmp(b)
	})
	return func(s *subject) {
		// The work of such a job is done by Cloud Build.
		if s.Cluster() == trustedCluster && s.ServiceAccount().String() == "gcb-builder" {
			return
		}
		for _, c := range s.containers {
			for _, largest := range largestPod {
				name := largest.resource
				request := c.Requests().Get(name)
				limit := c.Limits().Get(name)
				switch {
				case request == nil || limit == nil || compare([2]string{limit.Text, "0"}) == 0:
					nearest := cmp.Or(limit, request, c.Resources(), c.Node)
					s.report(nil, diag.Error(nearest.Pos, k8sResources, "test-infra wants a request and a limit above zero for %s", name).
						Hintf("set resources.requests.%s and resources.limits.%[1]s to one amount", name))
				case compare([2]string{limit.Text, request.Text}) != 0:
					s.report(limit, request.Cite(diag.Error(limit.Pos, k8sResources,
						"the limit of %s for %s differs from the request of %s", limit.Text, name, request.Text).
						Notef(request.Pos, "the request is set here").Hintf("test-infra wants them equal")))
				case compare([2]string{limit.Text, largest.most}) > 0:
					s.report(limit, diag.Error(limit.Pos, k8sResources,
						"%s: %s is more than test-infra's nodes have to give", name, limit.Text).
						Hintf("ask for %s at most", largest.most))
				}
			}
		}
	}
}
