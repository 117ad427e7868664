package app

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Event is one server-sent event.
type Event struct{ ID, Name, Data string }

// JSON picks a value out of the data by a gjson path.
func (e Event) JSON(path string) gjson.Result { return gjson.Get(e.Data, path) }

// Type is the data's "type" field.
func (e Event) Type() string { return e.JSON("type").String() }

// Events is a run of events, oldest first.
type Events []Event

// Types lists each event's type.
func (events Events) Types() []string {
	types := make([]string, len(events))
	for i, event := range events {
		types[i] = event.Type()
	}
	return types
}

// Join concatenates one field of every event of a type. Join("chunk", "text") is a reply's
// text, and Join("meta", "outcome") its outcome.
func (events Events) Join(eventType, path string) string {
	var joined strings.Builder
	for _, event := range events {
		if event.Type() == eventType {
			joined.WriteString(event.JSON(path).String())
		}
	}
	return joined.String()
}

// Stream is an open event stream. It closes when the test ends.
type Stream struct {
	Header http.Header
	// Seen is every event read so far.
	Seen Events
	// Close hangs up.
	Close func()

	t     testing.TB
	lines *bufio.Reader
}

// Chat posts a body to /v1/chat and reads the whole turn.
func (c *Client) Chat(body any) Events {
	c.t.Helper()
	return c.Stream(http.MethodPost, "/v1/chat", body).ToEnd()
}

// Stream makes a request that has to answer 200 with an event stream, and returns once the headers are in.
func (c *Client) Stream(method, path string, body any) *Stream {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.t.Context())
	c.t.Cleanup(cancel)
	response := c.send(ctx, method, path, body) //nolint:bodyclose // Cancelling the context closes it.
	if kind := response.Header.Get("Content-Type"); response.StatusCode != http.StatusOK || !strings.HasPrefix(kind, "text/event-stream") {
		text, _ := io.ReadAll(response.Body)
		c.t.Fatalf("%s %s: status %d, %s: %s", method, path, response.StatusCode, kind, text)
	}
	return &Stream{Header: response.Header, Close: cancel, t: c.t, lines: bufio.NewReader(response.Body)}
}

// Until reads up to the next event of a type, and returns that event.
func (s *Stream) Until(eventType string) Event {
	s.t.Helper()
	return s.UntilFunc(func(e Event) bool { return e.Type() == eventType })
}

// UntilFunc reads up to the next event that matches, and returns that event.
func (s *Stream) UntilFunc(match func(Event) bool) Event {
	s.t.Helper()
	if !s.read(match) {
		s.t.Fatalf("the stream ended without the awaited event, after %q", s.Seen)
	}
	return s.Seen[len(s.Seen)-1]
}

// ToEnd reads until the stream ends or breaks, and returns Seen.
func (s *Stream) ToEnd() Events {
	s.t.Helper()
	s.read(func(Event) bool { return false })
	return s.Seen
}

// read reports whether an event matched before the stream ended.
func (s *Stream) read(match func(Event) bool) (matched bool) {
	s.t.Helper()
	timeout := time.AfterFunc(patience, s.Close)
	for !matched {
		event, ok := s.next()
		if !ok {
			break
		}
		s.Seen = append(s.Seen, event)
		matched = match(event)
	}
	if !timeout.Stop() {
		s.t.Fatalf("still waiting on the stream after %s, having seen %q", patience, s.Seen)
	}
	return matched
}

// next parses the stream itself, so that no fault of the product's own reader can hide one of its writer's.
func (s *Stream) next() (event Event, ok bool) {
	s.t.Helper()
	var data []string
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil {
			return Event{}, false
		}
		if strings.Contains(line, "\r") {
			s.t.Errorf("the stream holds a raw CR, which a browser takes for a line's end: %q", line)
		}
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case field == "id":
			event.ID = value
		case field == "event":
			event.Name = value
		case field == "data":
			data = append(data, value)
		case line == "\n" && data == nil:
			event = Event{}
		case line == "\n":
			event.Data = strings.Join(data, "\n")
			return event, true
		}
	}
}
