package llm

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readEvents(r io.Reader) (events []Event, err error) {
	reader := newEventReader(r)
	for {
		event, err := reader.next()
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
}

func TestEventFraming(t *testing.T) {
	two := []Event{{Data: "a"}, {Data: "b"}}
	for body, want := range map[string][]Event{
		"data: a\n\ndata: b\n\n":                      two,
		"data:a\r\n\r\ndata:b\r\n\r\n":                two,
		"data: a\r\rdata: b\r\r":                      two,
		":\n\ndata: a\n: x\nid: 1\n\n\n\ndata: b\n\n": two,
		"event: x\n\ndata:\n\ndata: a\n\n":            {{Data: "a"}},
		"data: a\r\ndata: b\r\n\r\n":                  {{Data: "a\nb"}},
		"event: x\ndata: a\n\ndata: b\n\n":            {{Name: "x", Data: "a"}, {Data: "b"}},
		"error: a\n\n":                                {{Name: "error", Data: "a"}},
		"event: error\n\n":                            {{Name: "error"}},
		"data: a\n\ndata: b":                          {{Data: "a"}, {Data: "b", Unterminated: true}},
		"data: a\r\n":                                 {{Data: "a", Unterminated: true}},
	} {
		for _, r := range []io.Reader{strings.NewReader(body), iotest.OneByteReader(strings.NewReader(body))} {
			if got, err := readEvents(r); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
				t.Errorf("%q gave %+v, %v; want %+v", body, got, err, want)
			}
		}
	}
}

// plainEvents reads a whole body in the simplest way.
func plainEvents(body string) (events []Event) {
	var event Event
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(body)) {
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		switch {
		case line == "\n":
			if event.Data = strings.TrimSpace(event.Data); event.Data != "" || event.Name == "error" {
				events = append(events, event)
			}
			event = Event{}
		case field == "event":
			event.Name = strings.TrimSpace(value)
		case field == "data", field == "error":
			event.Data += strings.TrimPrefix(value, " ") + "\n"
			if field == "error" {
				event.Name = field
			}
		}
	}
	if event.Data, event.Unterminated = strings.TrimSpace(event.Data), true; event.Data != "" {
		events = append(events, event)
	}
	return events
}

// FuzzEvents holds the reader to plainEvents, wherever the body is cut into reads.
func FuzzEvents(f *testing.F) {
	f.Add("event: x\r\ndata: a\r\ndata\r\n\r\n: b\rerror:c\r\rdata: d\n", []byte{8, 0, 2})
	f.Add("data: "+strings.Repeat("a", 5000)+"\r\n\r\nevent: error\n\n", []byte{})
	f.Fuzz(func(t *testing.T, body string, sizes []byte) {
		var reads []io.Reader
		rest := body
		for _, size := range sizes {
			n := min(len(rest), 1+int(size%16))
			reads, rest = append(reads, strings.NewReader(rest[:n])), rest[n:]
		}
		reads = append(reads, strings.NewReader(rest))
		for _, r := range []io.Reader{io.MultiReader(reads...), iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(body)))} {
			if got, err := readEvents(r); !slices.Equal(got, plainEvents(body)) || !errors.Is(err, io.EOF) {
				t.Errorf("got %+v, %v; want %+v", got, err, plainEvents(body))
			}
		}
	})
}

func TestEventSize(t *testing.T) {
	// Searching the line afresh after each byte would not finish.
	long := strings.Repeat("x", 2<<20)
	if got, _ := readEvents(iotest.OneByteReader(strings.NewReader("data: " + long + "\n\n"))); len(got) != 1 || got[0].Data != long {
		t.Error("a long line was not read whole")
	}
	for name, body := range map[string]string{
		"one line":   "data: " + strings.Repeat(long, 9) + "\n\n",
		"many lines": strings.Repeat("data: "+long+"\n", 9) + "\n",
	} {
		if got, err := readEvents(strings.NewReader(body)); len(got) != 0 || !errors.Is(err, bufio.ErrTooLong) {
			t.Errorf("%s past the limit gave %d events and %v", name, len(got), err)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	if _, valid := parseJSON(strings.Repeat("[", MaxEventBytes)); valid {
		t.Error("unclosed arrays passed as JSON")
	}
}
