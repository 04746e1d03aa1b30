package series

import (
	"math"
	"slices"
)

// The noise that a fit allows for. Most runs scatter normally about their level, on a logarithmic scale.
// One in fifty is a stray, up to strayRatio away, as when a VM shares its host with a busy neighbour.
const (
	strayRatio = 1.5
	// strayCost is -ln(1/50).
	strayCost = 3.9
	// wildCost caps what one run can cost, so that a single run never decides.
	wildCost = 20
	// leastNoise keeps a figure that repeats exactly from making any change look certain.
	leastNoise = 0.02
	// madToNoise turns a median absolute deviation into a standard deviation.
	madToNoise = 1.4826
)

// A fit is how well some shape explains the runs. Its cost is the negative log-likelihood.
type fit struct {
	cost, noise float64
	strays      int
}

func isStray(residual, noise float64) bool { return residual*residual > 2*strayCost*noise*noise }

func costOf(residuals []float64, noise float64) float64 {
	total := float64(len(residuals)) * math.Log(noise)
	for _, residual := range residuals {
		normal := residual * residual / (2 * noise * noise)
		beyond := max(0, math.Abs(residual)-math.Log(strayRatio)) / noise
		total += min(normal, strayCost+beyond*beyond/2, wildCost)
	}
	return total
}

// A shape fills in each run's level, from the runs that are counted.
type shape func(values []float64, counted []bool, levels []float64)

// fitShape tries the runs as they are, and again with the strays set aside, and keeps the cheaper.
// rough is a first guess at the levels that strays cannot move.
func fitShape(values, rough []float64, s shape) (best fit, levels []float64) {
	residuals := make([]float64, len(values))
	counted := make([]bool, len(values))
	refit := func(levels []float64) fit {
		s(values, counted, levels)
		squares, count := 0.0, 0
		for i, value := range values {
			residuals[i] = value - levels[i]
			if counted[i] {
				squares += residuals[i] * residuals[i]
				count++
			}
		}
		noise := max(leastNoise, math.Sqrt(squares/float64(max(1, count))))
		return fit{cost: costOf(residuals, noise), noise: noise, strays: len(values) - count}
	}

	for i, value := range values {
		counted[i] = true
		residuals[i] = math.Abs(value - rough[i])
	}
	noise := max(leastNoise, madToNoise*Median(residuals))
	levels = slices.Clone(rough)
	best = refit(levels)

	robust := slices.Clone(rough)
	for range 2 {
		for i, value := range values {
			counted[i] = !isStray(value-robust[i], noise)
		}
		next := refit(robust)
		noise = next.noise
		if next.cost < best.cost {
			best = next
			copy(levels, robust)
		}
	}
	return best, levels
}

// fitSteps gives one level to the runs before each cut, and one to the rest.
func fitSteps(values []float64, cuts ...int) (fit, []float64) {
	bounds := slices.Concat([]int{0}, cuts, []int{len(values)})
	rough := make([]float64, len(values))
	for i, from := range bounds[:len(bounds)-1] {
		fill(rough[from:bounds[i+1]], Median(values[from:bounds[i+1]]))
	}
	return fitShape(values, rough, func(values []float64, counted []bool, levels []float64) {
		for i, from := range bounds[:len(bounds)-1] {
			sum, count := 0.0, 0
			for run := from; run < bounds[i+1]; run++ {
				if counted[run] {
					sum += values[run]
					count++
				}
			}
			if count > 0 {
				fill(levels[from:bounds[i+1]], sum/float64(count))
			}
		}
	})
}

// fitLine fits a steady rise or fall, by least squares.
func fitLine(values []float64) (fit, []float64) {
	third := len(values) / 3
	first := Median(values[:third])
	slope := (Median(values[len(values)-third:]) - first) / float64(len(values)-third)
	rough := make([]float64, len(values))
	for i := range rough {
		rough[i] = first + slope*(float64(i)-float64(third-1)/2)
	}
	return fitShape(values, rough, func(values []float64, counted []bool, levels []float64) {
		var n, sumX, sumY, sumXX, sumXY float64
		for i, y := range values {
			if !counted[i] {
				continue
			}
			x := float64(i)
			n++
			sumX += x
			sumY += y
			sumXX += x * x
			sumXY += x * y
		}
		if n < 2 {
			return
		}
		slope := (n*sumXY - sumX*sumY) / (n*sumXX - sumX*sumX)
		for i := range levels {
			levels[i] = (sumY-slope*sumX)/n + slope*float64(i)
		}
	})
}

func fill(list []float64, value float64) {
	for i := range list {
		list[i] = value
	}
}

// Median needs at least one value.
func Median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[(len(sorted)-1)/2]/2 + sorted[len(sorted)/2]/2
}
