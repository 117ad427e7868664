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
