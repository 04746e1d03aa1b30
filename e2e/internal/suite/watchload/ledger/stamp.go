package ledger

import (
	"bytes"
	"fmt"
	"strconv"
	"time"
)

// Annotation is the key under which an object carries the stamp of the write that last changed it.
const Annotation = "prowgrid/write"

// Stamp travels inside the object, so that nobody keeps a table of send times.
type Stamp struct {
	// Write numbers a run's writes. Write n goes to object n modulo the number of objects; the first round creates them.
	Write uint64
	// Sent is the time since the tester's origin, on its monotonic clock.
	Sent time.Duration
}

func (s Stamp) String() string {
	return fmt.Sprintf("%d@%d", s.Write, s.Sent.Nanoseconds())
}

// ParseStamp reads what String wrote.
func ParseStamp(text []byte) (stamp Stamp, ok bool) {
	write, sent, _ := bytes.Cut(text, []byte("@"))
	number, err := strconv.ParseUint(string(write), 10, 63)
	if err != nil {
		return Stamp{}, false
	}
	nanoseconds, err := strconv.ParseInt(string(sent), 10, 64)
	if err != nil {
		return Stamp{}, false
	}
	return Stamp{Write: number, Sent: time.Duration(nanoseconds)}, true
}
