package observe

import (
	"slices"

	"github.com/prowgrid/prowgrid/e2e/internal/results/result"
	"github.com/prowgrid/prowgrid/e2e/internal/suite/measure"
)

const (
	criMetric = "kubelet_runtime_operations_duration_seconds_sum"
	criLabel  = "operation_type"
)

// criFigures has a figure for each CRI operation that took any time during the load.
func criFigures(kubelets []*usage) []result.Figure {
	var operations []string
	for _, kubelet := range kubelets {
		if kubelet.last != nil {
			operations = append(operations, kubelet.last.LabelValues(criMetric, criLabel)...)
		}
	}
	slices.Sort(operations)
	var figures []result.Figure
	for _, operation := range slices.Compact(operations) {
		seconds, err := meanOf(kubelets, func(u *usage) (float64, error) {
			return u.increase(criMetric, measure.Labels{criLabel: operation})
		})
		if err != nil || seconds > 0 {
			figures = append(figures, result.MeasuredUnless(err, result.CRIFigure(operation), "s", result.Higher, seconds))
		}
	}
	return figures
}

// meanOf is over all the servers, or an error: those that answered need not be like the rest.
func meanOf(servers []*usage, value func(*usage) (float64, error)) (float64, error) {
	var sum float64
	for _, u := range servers {
		v, err := value(u)
		if err != nil {
			return 0, err
		}
		sum += v
	}
	return sum / float64(len(servers)), nil
}
