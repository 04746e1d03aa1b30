package worker

import (
	"math"
	"time"
)

// clockRounds is how many exchanges go into one reading of the workers' clocks. The quickest in each direction counts.
const clockRounds = 10

// offset bounds how far a worker's clock is ahead of the tester's. It assumes only that no message arrives before it is sent.
type offset struct {
	least, most time.Duration
}

func unknownOffset() offset {
	return offset{least: math.MinInt64, most: math.MaxInt64}
}

// narrow takes in an exchange whose order was sent, and whose answer arrived, at those times on the tester's clock.
func (o *offset) narrow(sent time.Duration, answer report, arrived time.Duration) {
	o.most = min(o.most, answer.Received-sent)
	o.least = max(o.least, answer.Sent-arrived)
}

func (o offset) estimate() time.Duration {
	return o.least + (o.most-o.least)/2
}

// errorOf is the most by which a guess at the offset can be wrong.
func (o offset) errorOf(guess time.Duration) time.Duration {
	return max(guess-o.least, o.most-guess)
}
