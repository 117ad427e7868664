package llm

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
)

// Output passes on what a driver has read, and judges at the end whether that was a whole answer.
type Output struct {
	Endpoint Endpoint
	Emit     func(Delta)

	started    bool
	hasText    bool // more than white space
	ended      bool
	incomplete string
}

// Send emits whichever of the two is not empty.
func (o *Output) Send(reasoning, text string) {
	if reasoning != "" {
		o.started = true
		o.Emit(Delta{Reasoning: reasoning})
	}
	if text != "" {
		o.started, o.hasText = true, o.hasText || strings.TrimSpace(text) != ""
		o.Emit(Delta{Text: text})
	}
}

// Advance emits progress that has no text, such as a piece of a tool call.
func (o *Output) Advance() {
	o.started = true
	o.Emit(Delta{})
}

// Finish notes that the provider ended the answer, with the reason that it gave, if any.
func (o *Output) Finish(reason string) {
	o.ended, o.incomplete = true, cmp.Or(o.incomplete, o.whyIncomplete(reason))
}

const atCap = "The answer reached the limit on its length."

// whyIncomplete knows the reasons that mean a whole answer; one never seen before must not pass for them.
// Proxies hand on their upstream's reasons, so those of both formats are known to both.
func (o *Output) whyIncomplete(reason string) string {
	switch strings.ToLower(reason) {
	case "", "stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use", "eos", "eos_token", "complete":
		return ""
	case "length", "max_tokens", "model_length":
		return atCap
	case "model_context_window_exceeded":
		return "The answer filled the model's context window."
	case "content_filter":
		return "The provider's content filter stopped the answer."
	case "refusal":
		return "The provider's safeguards stopped the answer."
	case "pause_turn":
		return "The provider paused the answer before its end."
	case "insufficient_system_resource":
		return "The provider ran out of capacity part-way through."
	}
	return fmt.Sprintf("The provider ended the answer early, giving the reason %q.", o.Endpoint.Quote(reason))
}

// Judge says how the answer ended, given its tool calls and how reading it ended. Only a whole answer keeps its calls.
func (o *Output) Judge(calls []ToolCall, callsWhole bool, err error) (result Result, _ error) {
	switch {
	case err != nil:
		return result, err
	case !o.ended && !o.started:
		return result, CutEarly()
	case !o.ended:
		result.Incomplete = "The connection to the provider ended before the answer did."
	case o.incomplete != "":
		result.Incomplete, result.AtCap = o.incomplete, o.incomplete == atCap
	case !callsWhole:
		result.Incomplete = "The model's tool call was cut short or malformed."
	case !o.hasText && len(calls) == 0:
		result.Incomplete = "The model finished without giving an answer."
	default:
		result.ToolCalls = calls
	}
	return result, nil
}

// Garbled is the failure of an event that is not JSON. Skipping it could leave a hole in an answer that looks whole.
func Garbled() *Error {
	return &Error{Code: CodeProviderError, Retryable: true, Message: "The provider sent a piece of the answer that is not valid JSON."}
}

// NewToolCall completes a call that may lack an id or arguments, and reports whether it can be run.
func NewToolCall(id, name string, arguments []byte) (_ ToolCall, valid bool) {
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 {
		arguments = []byte("{}")
	}
	return ToolCall{ID: cmp.Or(id, "call_"+rand.Text()), Name: name, Arguments: arguments}, name != "" && arguments[0] == '{' && json.Valid(arguments)
}

// NewReplay keeps a driver's data. It is nil if that cannot be written as JSON.
func NewReplay(data any) *Replay {
	encoded, err := json.Marshal(data)
	if err != nil {
		return nil
	}
	return &Replay{Data: encoded}
}
