package unpack

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// These bound the memory that reading one conversation takes.
const (
	// MaxValueBytes is the size of the largest conversation.
	MaxValueBytes = 64 << 20
	maxMembers    = 2_000_000
	// maxDepth leaves room for a tree of 50,000 levels that nests through lists of children.
	maxDepth = 100_000
)

var (
	// ErrNotJSON says that a file does not start as a JSON array or object does.
	ErrNotJSON = errors.New("not JSON")
	// ErrCutOff says that a file ends inside a value.
	ErrCutOff = errors.New("cut off")
)

// Value is one element of a file's top-level array, or a top-level object. It has not been checked to be valid JSON.
type Value struct {
	JSON string
	// TooLarge says that JSON holds only the value's start.
	TooLarge bool
}

// Values splits JSON into values by following only its quotes and brackets. Unlike a decoder it can
// go on past a value that is damaged or too large, and never holds more than one.
type Values struct {
	in      *bufio.Reader
	buffer  []byte
	inArray bool
}

// NewValues reads UTF-8, or what a byte-order mark says.
func NewValues(r io.Reader) *Values {
	return &Values{in: bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 64<<10)}
}

// Next returns io.EOF after the last value. With ErrCutOff it returns as much as there was.
func (v *Values) Next() (Value, error) {
	for {
		b, err := v.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && v.inArray:
			return Value{}, ErrCutOff
		case err != nil:
			return Value{}, err
		case b == ' ', b == '\n', b == '\r', b == '\t', b == ',':
		case b == '[' && !v.inArray, b == ']' && v.inArray:
			v.inArray = !v.inArray
		case b == '{', v.inArray:
			_ = v.in.UnreadByte() // It cannot fail after a read.
			return v.value()
		default:
			return Value{}, ErrNotJSON
		}
	}
}

func (v *Values) value() (Value, error) {
	const keptOfLarge = 4 << 10
	var s scan
	v.buffer = v.buffer[:0]
	for large := false; ; {
		if _, err := v.in.Peek(1); errors.Is(err, io.EOF) {
			return Value{JSON: string(v.buffer[:min(len(v.buffer), keptOfLarge)])}, ErrCutOff
		} else if err != nil {
			return Value{}, err
		}
		chunk, _ := v.in.Peek(v.in.Buffered())
		n, ended := s.advance(chunk)
		if !large {
			v.buffer = append(v.buffer, chunk[:n]...)
			if large = len(v.buffer) > MaxValueBytes || s.members > maxMembers || s.deepest > maxDepth; large {
				v.buffer = v.buffer[:keptOfLarge]
			}
		}
		if _, err := v.in.Discard(n); err != nil || ended {
			return Value{JSON: string(v.buffer), TooLarge: large}, err
		}
	}
}

// scan is the state of following one value.
type scan struct {
	inString, escaped       bool
	depth, deepest, members int
}

// advance says how much of the chunk belongs to the value, and whether that ends it.
func (s *scan) advance(chunk []byte) (n int, ended bool) {
	for i, b := range chunk {
		switch {
		case s.escaped:
			s.escaped = false
		case b == '"':
			s.inString = !s.inString
		case s.inString:
			s.escaped = b == '\\'
		case b == '{', b == '[':
			s.depth++
			s.deepest = max(s.deepest, s.depth)
		case s.depth == 0 && (b == ',' || b == ']'):
			return i, true
		case b == '}', b == ']':
			if s.depth--; s.depth <= 0 {
				return i + 1, true
			}
		case b == ',':
			s.members++
		}
	}
	return len(chunk), false
}
