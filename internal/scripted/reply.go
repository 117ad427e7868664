package scripted

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Reply is the answer to one chat request: a plain HTTP answer when Status is set, else a stream of Steps.
type Reply struct {
	Status int
	Header http.Header
	Body   string
	Steps  []Step
}

// Stream plays steps in order. Unless one of them ended the stream, the finish reason "stop" or "tool_calls"
// (if none was sent) and [DONE] follow. Usage is sent only by a Usage step.
func Stream(steps ...Step) Reply { return Reply{Steps: steps} }

// Say streams text a word at a time, and reports 10 input tokens and an output token for each word.
func Say(text string) Reply {
	var steps []Step
	for word := range strings.SplitAfterSeq(text, " ") {
		steps = append(steps, Text(word))
	}
	return Stream(append(steps, Finish("stop"), Usage(10, len(steps)))...)
}

// Fail answers with an HTTP status and an error body in the shape of the API that was asked.
func Fail(status int, code, message string) Reply {
	return Reply{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: errorJSON(code, message)}
}

// WithHeader returns the reply with one more header, such as Retry-After.
func (reply Reply) WithHeader(name, value string) Reply {
	header := http.Header{}
	maps.Copy(header, reply.Header)
	header.Set(name, value)
	reply.Header = header
	return reply
}

func (reply Reply) serve(w http.ResponseWriter, r *http.Request, model string) {
	if reply.Status != 0 {
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.Status)
		if failure := gjson.Get(reply.Body, "error"); r.URL.Path == messagesPath && failure.Get("code").Exists() {
			reply.Body = messagesError(failure.Get("code").Str, failure.Get("message").Str)
		}
		_, _ = io.WriteString(w, reply.Body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	maps.Copy(w.Header(), reply.Header)
	s := &stream{w: w, gone: r.Context().Done(), model: quote(model)}
	if s.format = (completions{s}); r.URL.Path == messagesPath {
		s.format = &messages{stream: s}
	}
	s.format.begin()
	for _, step := range reply.Steps {
		if step(s); s.ended {
			return
		}
	}
	if !s.finished && s.calls > 0 {
		Finish("tool_calls")(s)
	} else if !s.finished {
		Finish("stop")(s)
	}
	s.format.end()
}

func errorJSON(code, message string) string {
	return fmt.Sprintf(`{"error":{"message":%s,"code":%s}}`, quote(message), quote(code))
}
