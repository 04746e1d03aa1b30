package density

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/density/workload"
)

// A kubelet gives a container seven variables for a Service with one unnamed port.
// For one with named ports it gives three, and five for each port.
const (
	variablesOfOnePort = 7
	variablesOfService = 3
	variablesOfPort    = 5
	// mostPorts keeps a Service well below the largest object that etcd stores.
	mostPorts = 5000
)

// portsFor gives the sizes of a few Services that add as many variables as n one-port Services would.
func portsFor(n int) (sizes []int, variables int) {
	for wanted := n * variablesOfOnePort; variables < wanted; {
		ports := (wanted - variables - variablesOfService + variablesOfPort - 1) / variablesOfPort
		ports = min(max(ports, 1), mostPorts)
		sizes = append(sizes, ports)
		variables += variablesOfService + ports*variablesOfPort
	}
	return sizes, variables
}

// createLinks stands in for --services Services. Thousands of real ones would use up the cluster's addresses, and load its proxies.
func (r *run) createLinks(ctx context.Context) error {
	if r.Services == 0 {
		return nil
	}
	share := func(i int) int { return (r.Services + r.namespaces - 1 - i) / r.namespaces }
	_, variables := portsFor(share(0))
	if !r.serviceLinks {
		variables = 0
	}
	r.Session.Record(func(out *result.Result) {
		out.SetFigures(result.Measured("service_link_variables", "", result.Neither, float64(variables)))
	})
	return workload.InParallel(ctx, r.namespaces, func(ctx context.Context, i int) error {
		sizes, _ := portsFor(share(i))
		for n, ports := range sizes {
			service := &corev1.Service{ObjectMeta: r.Meta(r.namespaceNames[i], fmt.Sprintf("links-%d", n))}
			service.Labels["service.kubernetes.io/service-proxy-name"] = "none"
			for port := int32(1); port <= int32(ports); port++ {
				service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: fmt.Sprintf("p%d", port), Port: port})
			}
			if err := r.Create(ctx, "services", service); err != nil {
				return err
			}
		}
		return nil
	})
}
