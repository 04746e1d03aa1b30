package measure

import (
	"errors"
	"time"
)

// Why two readings of a counter give no figure.
var (
	ErrRestarted = errors.New("the process restarted between two readings")
	ErrStale     = errors.New("no newer reading was served")
)

// Reading is a counter's value at one moment.
type Reading struct {
	Value float64
	// At is the source's own timestamp, if it gives one: the kubelet serves readings that are seconds old.
	At time.Time
	// Started is when the counter last began from zero.
	Started time.Time
}

// Increase is how much the counter grew. A restart shows as a new start time, or as a fall.
func Increase(first, last Reading) (float64, error) {
	switch {
	case !last.Started.Equal(first.Started), last.Value < first.Value:
		return 0, ErrRestarted
	case !last.At.After(first.At):
		return 0, ErrStale
	}
	return last.Value - first.Value, nil
}

// Rate is the counter's growth a second, by the readings' own timestamps.
func Rate(first, last Reading) (float64, error) {
	increase, err := Increase(first, last)
	if err != nil {
		return 0, err
	}
	return increase / last.At.Sub(first.At).Seconds(), nil
}
