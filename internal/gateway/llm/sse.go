package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/tidwall/gjson"
)

// MaxEventBytes bounds one event, or one whole JSON answer.
const MaxEventBytes = 16 << 20

// Event is one server-sent event, or the whole body from a server that does not stream.
type Event struct {
	Name string
	Data string
	// Whole marks a body that was one JSON document.
	Whole bool
	// Unterminated marks data that ran up to the end of the body, and so may be cut short.
	Unterminated bool
}

// JSON parses the event's data, and reports whether it is valid.
func (e Event) JSON() (gjson.Result, bool) { return parseJSON(e.Data) }

func parseJSON(text string) (gjson.Result, bool) {
	// gjson validates much faster but recurses without limit, which only a long text can make fatal.
	if len(text) <= 16<<10 {
		return gjson.Parse(text), gjson.Valid(text)
	}
	return gjson.Parse(text), json.Valid([]byte(text))
}

// eventReader reads server-sent events. It costs one allocation an event.
type eventReader struct {
	lines *bufio.Scanner
	data  []byte
	// searched is how much of an unfinished line is known to hold no line end, which keeps long lines linear.
	searched int
	afterCR  bool
}

func newEventReader(r io.Reader) *eventReader {
	reader := &eventReader{lines: bufio.NewScanner(r)}
	reader.lines.Buffer(nil, MaxEventBytes)
	reader.lines.Split(reader.splitLine)
	return reader
}

// next returns the next event that has data. Its error is io.EOF at a clean end,
// bufio.ErrTooLong past MaxEventBytes, or else the body's own.
func (r *eventReader) next() (Event, error) {
	var name string
	r.data = r.data[:0]
	for r.lines.Scan() {
		line := r.lines.Bytes()
		if len(line) == 0 {
			if event := r.event(name); event.Data != "" || name == "error" {
				return event, nil
			}
			name, r.data = "", r.data[:0]
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "event":
			name = string(bytes.TrimSpace(value))
		case "error": // Not standard, but it is how older llama.cpp reports a failure.
			name = "error"
			fallthrough
		case "data":
			if len(r.data)+len(value) > MaxEventBytes {
				return Event{}, bufio.ErrTooLong
			}
			r.data = append(append(r.data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		}
	}
	// Servers often leave the blank line off their last event, which may be the one that names an error.
	if event := r.event(name); event.Data != "" {
		event.Unterminated = true
		return event, nil
	}
	if err := r.lines.Err(); err != nil {
		return Event{}, err
	}
	return Event{}, io.EOF
}

func (r *eventReader) event(name string) Event {
	return Event{Name: name, Data: string(bytes.TrimSpace(r.data))}
}

// splitLine ends a line at LF, CR or CRLF, without waiting to see what follows a CR.
func (r *eventReader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && len(data) > 0 {
		r.afterCR = false
		if data[0] == '\n' {
			start = 1
		}
	}
	from := max(start, r.searched)
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		end := from + i
		r.searched, r.afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
	if atEOF && len(data) > start {
		r.searched = 0
		return len(data), data[start:], nil
	}
	r.searched = len(data) - start
	return start, nil, nil
}
