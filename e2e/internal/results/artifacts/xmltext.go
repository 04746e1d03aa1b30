package artifacts

import (
	"bufio"
	"encoding/xml"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

var (
	declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([\w-]+)`)
	reference        = regexp.MustCompile(`^&#(?:x([0-9a-fA-F]{1,8})|([0-9]{1,8}));`)
	// colourCode is a terminal's colour, once its escape byte has been replaced.
	colourCode = regexp.MustCompile(`\x{FFFD}\[[0-9;]*m`)
)

const (
	longestDeclaration = 200
	longestReference   = len("&#x0010FFFF;")
)

// newXMLDecoder replaces what XML forbids with U+FFFD. Tests copy their logs into JUnit, escape bytes and all,
// and Go's decoder would stop at the first of them.
func newXMLDecoder(r io.Reader) *xml.Decoder {
	buffered := bufio.NewReader(r)
	encoding := unicode.UTF8
	head, _ := buffered.Peek(longestDeclaration)
	if match := declaredEncoding.FindSubmatch(head); match != nil {
		if declared, err := htmlindex.Get(string(match[1])); err == nil {
			encoding = declared
		}
	}
	text := transform.Chain(unicode.BOMOverride(encoding.NewDecoder()), runes.Map(legalRune), legalReferences{})
	decoder := xml.NewDecoder(transform.NewReader(buffered, text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

func legalRune(r rune) rune {
	isControl := r < ' ' && r != '\t' && r != '\n' && r != '\r'
	if isControl || r == 0xFFFE || r == 0xFFFF || !utf8.ValidRune(r) {
		return utf8.RuneError
	}
	return r
}

// legalReferences replaces a reference to a forbidden character, such as &#x1b;.
type legalReferences struct{ transform.NopResetter }

func (legalReferences) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		piece, length := src[read:read+1], 1
		if src[read] == '&' {
			if !atEOF && len(src)-read < longestReference {
				return written, read, transform.ErrShortSrc
			}
			if forbidden := forbiddenReference(src[read:min(len(src), read+longestReference)]); forbidden > 0 {
				piece = []byte(string(utf8.RuneError))
				length = forbidden
			}
		}
		if written+len(piece) > len(dst) {
			return written, read, transform.ErrShortDst
		}
		written += copy(dst[written:], piece)
		read += length
	}
	return written, read, nil
}

// forbiddenReference gives the length of the one that text starts with, or 0.
func forbiddenReference(text []byte) int {
	match := reference.FindSubmatch(text)
	if match == nil {
		return 0
	}
	code, err := strconv.ParseInt(string(match[2]), 10, 32)
	if len(match[1]) > 0 {
		code, err = strconv.ParseInt(string(match[1]), 16, 32)
	}
	if err == nil && legalRune(rune(code)) == rune(code) {
		return 0
	}
	return len(match[0])
}
