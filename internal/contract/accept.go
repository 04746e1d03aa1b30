package contract

// An Acceptance is an accept entry of the spec. It makes a figure's level, from one run on, the gate's new normal.
type Acceptance struct {
	Job, Figure string
	// Since is a run's number, or a date.
	Since, Reason string
}
