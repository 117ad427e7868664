package openai

import (
	"bytes"
	"cmp"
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
	// early is a signature that came ahead of the first call.
	early string
}

type toolCall struct {
	id, name  string
	arguments []byte
	joiner    llm.Joiner
	signature string
}

// add takes one chunk's fragments, and reports whether they held anything.
// Past llm.MaxEventBytes in all it takes no more, and the calls count as cut short.
func (t *toolCalls) add(fragments gjson.Result) (added bool) {
	if t.size > llm.MaxEventBytes {
		return false
	}
	for _, fragment := range fragments.Array() {
		id, name, arguments := fragment.Get("id").Str, fragment.Get("function.name").Str, fragment.Get("function.arguments")
		signature := fragment.Get("extra_content.google.thought_signature").Str
		if id == "" && name == "" && !llm.Present(arguments) {
			t.sign(signature)
			continue
		}
		added = true
		t.size += len(id) + len(name) + len(arguments.Raw) + len(signature)
		call := t.find(fragment.Get("index"), id, name, arguments.String())
		call.name, call.signature, t.early = cmp.Or(call.name, name), cmp.Or(signature, call.signature, t.early), ""
		if arguments.Type == gjson.String {
			call.arguments = append(call.arguments, call.joiner.Join(arguments)...)
		} else if arguments.IsObject() {
			call.arguments = append(call.arguments, arguments.Raw...)
		}
	}
	return added
}

// sign takes a signature of Gemini's that came apart from its call. Of calls made together, it signs the first.
func (t *toolCalls) sign(signature string) {
	if len(t.calls) == 0 {
		t.early = cmp.Or(signature, t.early)
	} else {
		t.calls[0].signature = cmp.Or(t.calls[0].signature, signature)
	}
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

// finish returns the calls and their signatures by id, or false if any of them cannot be run.
func (t *toolCalls) finish() (calls []llm.ToolCall, signatures map[string]string, whole bool) {
	signatures = map[string]string{}
	for _, pieces := range t.calls {
		call, valid := llm.NewToolCall(pieces.id, pieces.name, pieces.arguments)
		if !valid || t.size > llm.MaxEventBytes {
			return nil, nil, false
		}
		if calls = append(calls, call); pieces.signature != "" {
			signatures[call.ID] = pieces.signature
		}
	}
	return calls, signatures, true
}
