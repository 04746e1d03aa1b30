// Package wire reads the few fields that watch-load needs from the API server's replies and skips the rest.
// Decoding whole objects would cost the tester about as much as sending them costs the server.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/prowgrid/prowgrid/e2e/internal/suite/watchload/ledger"
)

// Field numbers, from the generated.proto files of k8s.io/api and k8s.io/apimachinery.
const (
	eventType       protowire.Number = 1
	eventObject     protowire.Number = 2
	extensionRaw    protowire.Number = 1
	envelopeRaw     protowire.Number = 2
	objectMetadata  protowire.Number = 1
	metaVersion     protowire.Number = 6
	metaAnnotations protowire.Number = 12
	entryKey        protowire.Number = 1
	entryValue      protowire.Number = 2
	listMetadata    protowire.Number = 1
	listItems       protowire.Number = 2
	listVersion     protowire.Number = 2
	listContinue    protowire.Number = 3
)

// maxMessage is well above the largest object that etcd stores by default, 1.5 MiB.
const maxMessage = 16 << 20

var (
	magic        = []byte("k8s\x00")
	errMalformed = errors.New("the reply is not Kubernetes protobuf")
)

// Object is what watch-load reads of an object.
type Object struct {
	Version uint64
	Stamp   ledger.Stamp
	// Stamped is false for an object that the writer did not make.
	Stamped bool
	// EndsInitialEvents marks the bookmark that closes a streamed list.
	EndsInitialEvents bool
}

// State is the object as a ledger holds it.
func (o Object) State() ledger.State {
	return ledger.State{Write: o.Stamp.Write, Version: o.Version}
}

// ParseVersion reads a resource version as the number that it is with etcd.
func ParseVersion(text string) (uint64, error) {
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("resource versions must be numbers for their order to be checked: %w", err)
	}
	return version, nil
}

func decodeObject(message []byte) (Object, error) {
	metadata, err := field(message, objectMetadata)
	if err != nil {
		return Object{}, err
	}
	var object Object
	for len(metadata) > 0 {
		var number protowire.Number
		var value []byte
		number, value, metadata, err = nextField(metadata)
		if err != nil {
			return Object{}, err
		}
		switch number {
		case metaVersion:
			object.Version, err = ParseVersion(string(value))
		case metaAnnotations:
			err = object.readAnnotation(value)
		}
		if err != nil {
			return Object{}, err
		}
	}
	return object, nil
}

func (o *Object) readAnnotation(entry []byte) error {
	key, err := field(entry, entryKey)
	if err != nil {
		return err
	}
	value, err := field(entry, entryValue)
	switch string(key) {
	case ledger.Annotation:
		o.Stamp, o.Stamped = ledger.ParseStamp(value)
	case "k8s.io/initial-events-end":
		o.EndsInitialEvents = true
	}
	return err
}

// unwrap takes an object out of the envelope that names its kind.
func unwrap(envelope []byte) ([]byte, error) {
	message, ok := bytes.CutPrefix(envelope, magic)
	if !ok {
		return nil, errMalformed
	}
	return field(message, envelopeRaw)
}

// field returns the first field of a message with the wanted number, or nil.
func field(message []byte, wanted protowire.Number) ([]byte, error) {
	for len(message) > 0 {
		number, value, rest, err := nextField(message)
		if err != nil || number == wanted {
			return value, err
		}
		message = rest
	}
	return nil, nil
}

// nextField splits off a message's first field. Only strings, bytes and messages have a value.
func nextField(message []byte) (number protowire.Number, value, rest []byte, err error) {
	number, kind, size := protowire.ConsumeTag(message)
	if size < 0 {
		return 0, nil, nil, errMalformed
	}
	message = message[size:]
	if kind == protowire.BytesType {
		value, size = protowire.ConsumeBytes(message)
	} else {
		size = protowire.ConsumeFieldValue(number, kind, message)
	}
	if size < 0 {
		return 0, nil, nil, errMalformed
	}
	return number, value, message[size:], nil
}
