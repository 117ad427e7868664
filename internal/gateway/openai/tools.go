package openai

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// toolCalls joins fragments into calls, though providers omit, repeat or change their indexes and ids.
type toolCalls struct {
	calls   []*toolCall
	byIndex map[int64]*toolCall
	byID    map[string]*toolCall
	size    int
}

type toolCall struct {
	id, name  string
	arguments []byte
	joiner    joiner
}

// add takes one chunk's fragments, and reports whether they held anything.
// Past llm.MaxEventBytes in all it takes no more, and the calls count as cut short.
func (t *toolCalls) add(fragments gjson.Result) (added bool) {
	if t.size > llm.MaxEventBytes {
		return false
	}
	for _, fragment := range fragments.Array() {
		id, name, arguments := fragment.Get("id").Str, fragment.Get("function.name").Str, fragment.Get("function.arguments")
		if id == "" && name == "" && !llm.Present(arguments) {
			continue
		}
		added = true
		t.size += len(id) + len(name) + len(arguments.Raw)
		call := t.find(fragment.Get("index"), id, name, arguments.String())
		call.name = cmp.Or(call.name, name)
		if arguments.Type == gjson.String {
			call.arguments = append(call.arguments, call.joiner.join(arguments)...)
		} else if arguments.IsObject() {
			call.arguments = append(call.arguments, arguments.Raw...)
		}
	}
	return added
}

// find returns the call that a fragment belongs to, which may be a new one.
func (t *toolCalls) find(index gjson.Result, id, name, arguments string) *toolCall {
	if t.calls == nil {
		t.byIndex, t.byID = map[int64]*toolCall{}, map[string]*toolCall{}
	}
	var call *toolCall
	switch {
	case index.Type == gjson.Number && (name != "" || t.byIndex[index.Int()] != nil):
		call = t.byIndex[index.Int()]
	case t.byID[id] != nil:
		call = t.byID[id]
	case len(t.calls) > 0 && (index.Type != gjson.Number || id == ""):
		call = t.calls[len(t.calls)-1]
	}
	if call == nil || call.isFollowedBy(id, name, arguments) {
		call = &toolCall{}
		t.calls = append(t.calls, call)
	}
	if call.id == "" && id != "" && t.byID[id] == nil {
		call.id, t.byID[id] = id, call
	}
	if index.Type == gjson.Number {
		t.byIndex[index.Int()] = call
	}
	return call
}

// isFollowedBy reports whether a fragment starts the next call rather than continuing this one.
func (c *toolCall) isFollowedBy(id, name, arguments string) bool {
	switch {
	case name == "" || c.name == "":
		return false
	case name != c.name, id != "" && c.id != "" && id != c.id:
		return true
	}
	// With no new id to go by, only a second object after a whole one tells a new call from a repeated name.
	return len(arguments) > 0 && arguments[0] == '{' && bytes.HasSuffix(c.arguments, []byte("}")) && json.Valid(c.arguments)
}

// finish returns the calls, or false if any of them cannot be run.
func (t *toolCalls) finish() ([]llm.ToolCall, bool) {
	var calls []llm.ToolCall
	for _, call := range t.calls {
		arguments := bytes.TrimSpace(call.arguments)
		if len(arguments) == 0 {
			arguments = []byte("{}")
		}
		if call.name == "" || arguments[0] != '{' || !json.Valid(arguments) || t.size > llm.MaxEventBytes {
			return nil, false
		}
		calls = append(calls, llm.ToolCall{ID: cmp.Or(call.id, "call_"+rand.Text()), Name: call.name, Arguments: arguments})
	}
	return calls, true
}
