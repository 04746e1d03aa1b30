package trials

import "github.com/prowgrid/prowgrid/e2e/internal/results/profiles"

// A Sweep is every figure against one flag, and the answer of a search.
type Sweep struct {
	// Flag has no dashes. For one that takes KEY=VALUE it may end in the key, as in kubelet-setting=maxPods.
	Flag string `json:"flag"`
	// Headlines name the figures that the job gates, and those that passed a limit.
	Headlines []string `json:"headlines"`
	// Steps are the values that were tried, in the order of Record.Sides.
	Steps []Step `json:"steps"`
	// Answer is nil, and Reason says why, if there is none in the range or the runs cannot tell.
	Answer *Answer `json:"answer"`
	Reason string  `json:"reason,omitempty"`
	// Conclusive is false if the runs cannot tell.
	Conclusive bool `json:"conclusive"`
}

// A Step is what one value measured.
type Step struct {
	Value string `json:"value"`
	// Runs counts those that finished and are believed, and Passed those of them that failed no check.
	Runs   int `json:"runs"`
	Passed int `json:"passed"`
	// Figures are medians of Runs, by name.
	Figures map[string]float64 `json:"figures"`
	// LeftOut counts the other runs, by how they ended.
	LeftOut map[Status]int `json:"leftOut,omitempty"`
}

// An Answer has one of its parts, as --find asked.
type Answer struct {
	*Limit
	*Change
}

// A Limit lies between two neighbouring values.
type Limit struct {
	Holds  string `json:"holds"`
	Breaks string `json:"breaks"`
	// Check is the case that fails at Breaks, or "refused". Failure is in the program's own words.
	Check   string `json:"check"`
	Failure string `json:"failure"`
	// Refused is true if Breaks was never tried, so that the limit is a setting's and not the machine's.
	Refused bool `json:"refused"`
}

// A Change is where a list of values turns worse.
type Change struct {
	LastGood string `json:"lastGood"`
	FirstBad string `json:"firstBad"`
	// Untold are the values between the two that did not start or were unclear. Any of them may be the first bad one.
	Untold []string `json:"untold"`
	// Why are the functions that grew. Record.Comparison has the other causes.
	Why []profiles.Cause `json:"why"`
}
