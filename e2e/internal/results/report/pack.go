package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"slices"
)

// pack compresses a job's detail. While that is over budget, fewer runs keep their messages and pods.
// The last settled run always keeps its own. In the end, figures that are not headlines lose a digit.
func (d detail) pack(budget int) ([]byte, error) {
	last := len(d.Runs) - 1
	for last > 0 && !slices.Contains([]string{"passed", "failed", "setup"}, d.Runs[last].Outcome) {
		last--
	}
	for keep := last; ; keep /= 6 {
		d.strip(last - keep)
		packed, err := compressed(d)
		if err != nil || len(packed) <= budget {
			return packed, err
		}
		if keep <= 0 {
			break
		}
	}
	for _, figure := range d.Figures {
		for _, value := range figure.Values {
			if value != nil && !figure.Headline {
				*value = withDigits(*value, 3)
			}
		}
	}
	return compressed(d)
}

func (d detail) strip(runs int) {
	for i := range runs {
		d.Runs[i].Failures = nil
		d.Runs[i].Measured = measuredView{}
		d.Runs[i].Warnings = nil
	}
}

func compressed[Data detail | testerRunView | ranTable](data Data) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zipper).Encode(data), zipper.Close())
	return packed.Bytes(), err
}
