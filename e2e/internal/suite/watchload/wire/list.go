package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Page is what a list says of itself.
type Page struct {
	Version uint64
	// Continue is empty on the last page.
	Continue string
}

// ReadList calls visit for each item of a list as it arrives, holding one item at a time.
func ReadList(body io.Reader, visit func(Object)) (Page, error) {
	envelope := bufio.NewReader(body)
	if first, _ := envelope.Peek(1); len(first) > 0 && first[0] == jsonStart {
		return readJSONList(envelope, visit)
	}
	var buffer []byte
	if err := readMessage(envelope, uint64(len(magic)), &buffer); err != nil {
		return Page{}, err
	}
	if !bytes.Equal(buffer, magic) {
		return Page{}, errMalformed
	}
	for {
		number, size, err := readHeader(envelope)
		if err != nil {
			return Page{}, cutShort(err)
		}
		if number != envelopeRaw {
			if err := readMessage(envelope, size, &buffer); err != nil {
				return Page{}, err
			}
			continue
		}
		list := &io.LimitedReader{R: envelope, N: int64(size)}
		page, err := readItems(bufio.NewReader(list), visit)
		if err != nil {
			return Page{}, err
		}
		if list.N > 0 {
			return Page{}, io.ErrUnexpectedEOF
		}
		_, err = io.Copy(io.Discard, envelope)
		return page, err
	}
}

func readItems(list *bufio.Reader, visit func(Object)) (Page, error) {
	var page Page
	var message []byte
	for {
		number, size, err := readHeader(list)
		if errors.Is(err, io.EOF) {
			return page, nil
		}
		if err != nil {
			return Page{}, err
		}
		if err := readMessage(list, size, &message); err != nil {
			return Page{}, err
		}
		switch number {
		case listMetadata:
			page, err = decodePage(message)
			if err != nil {
				return Page{}, err
			}
		case listItems:
			object, err := decodeObject(message)
			if err != nil {
				return Page{}, err
			}
			visit(object)
		}
	}
}

func decodePage(metadata []byte) (Page, error) {
	version, err := field(metadata, listVersion)
	if err != nil {
		return Page{}, err
	}
	token, err := field(metadata, listContinue)
	if err != nil {
		return Page{}, err
	}
	number, err := ParseVersion(string(version))
	return Page{Version: number, Continue: string(token)}, err
}

// readHeader reads a field's number and length. Envelopes and lists have no field without a length.
func readHeader(from *bufio.Reader) (protowire.Number, uint64, error) {
	tag, err := binary.ReadUvarint(from)
	if err != nil {
		return 0, 0, err
	}
	size, err := binary.ReadUvarint(from)
	if err != nil {
		return 0, 0, cutShort(err)
	}
	number, kind := protowire.DecodeTag(tag)
	if kind != protowire.BytesType || size > math.MaxInt64 {
		return 0, 0, errMalformed
	}
	return number, size, nil
}
