package anthropic

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// answer folds one stream's events into deltas and a result.
type answer struct {
	llm.Output
	askedToThink bool

	text      llm.Joiner
	textBytes int
	// blocks are those that are not text, in order. open finds them by index.
	blocks []*incoming
	open   map[int64]*incoming
	calls  int
	// size counts what the blocks hold. Past llm.MaxEventBytes they take no more, and calls count as cut short.
	size int

	usage llm.Usage
	// counted says that the output was counted: the usage at the start of a stream holds only the input.
	counted bool
}

// incoming is a block that is being read.
type incoming struct {
	start gjson.Result
	kind  string
	// place says what came before it.
	place thought
	// body is its thinking, or its call's arguments.
	body, signature []byte
	joiner          llm.Joiner
}

func (a *answer) consume(event llm.Event) (llm.Progress, error) {
	data, valid := event.JSON()
	kind := data.Get("type").Str
	switch {
	case event.Name == "error", valid && (kind == "error" || kind == "" && llm.Present(data.Get("error"))):
		return llm.Idle, a.Endpoint.Reported(event.Data)
	case !valid && (event.Unterminated || !bearsOnAnswer(event.Name) || event.Data == "[DONE]"):
		return llm.Idle, nil
	case !valid:
		return llm.Idle, llm.Garbled()
	case event.Whole:
		return a.readMessage(data)
	case kind == "":
		kind = event.Name
	}
	switch kind {
	case "message_start":
		a.keepUsage(data.Get("message.usage"), false)
	case "content_block_start":
		return a.startBlock(data.Get("index").Int(), data.Get("content_block")), nil
	case "content_block_delta":
		return a.extend(data.Get("index").Int(), data.Get("delta")), nil
	case "message_delta":
		a.keepUsage(data.Get("usage"), true)
		if reason := data.Get("delta.stop_reason").Str; reason != "" {
			a.Finish(reason)
			return llm.Finished, nil
		}
	case "message_stop":
		a.Finish("")
		return llm.Done, nil
	}
	return llm.Idle, nil
}

func bearsOnAnswer(event string) bool {
	return event == "" || event == "content_block_start" || event == "content_block_delta" || event == "message_delta"
}

// readMessage takes the whole answer of a server that does not stream.
func (a *answer) readMessage(message gjson.Result) (llm.Progress, error) {
	if !message.Get("content").IsArray() {
		return llm.Idle, llm.NotAnAPI()
	}
	for i, block := range message.Get("content").Array() {
		a.startBlock(int64(i), block)
	}
	a.keepUsage(message.Get("usage"), true)
	a.Finish(message.Get("stop_reason").Str)
	return llm.Done, nil
}

func (a *answer) startBlock(index int64, start gjson.Result) llm.Progress {
	kind := start.Get("type").Str
	delete(a.open, index)
	if kind == "text" {
		return a.addText(start.Get("text"))
	}
	if kind != "thinking" && kind != "redacted_thinking" && kind != "tool_use" || !a.fits(len(start.Raw)) {
		return llm.Idle
	}
	block := &incoming{start: start, kind: kind, place: thought{Text: a.textBytes, Calls: a.calls}, signature: []byte(start.Get("signature").Str)}
	a.blocks, a.open[index] = append(a.blocks, block), block
	switch kind {
	case "thinking":
		return a.addThinking(block, start.Get("thinking"))
	case "tool_use":
		a.calls++
	}
	a.Advance()
	return llm.Advanced
}

func (a *answer) extend(index int64, delta gjson.Result) llm.Progress {
	kind, block := delta.Get("type").Str, a.open[index]
	switch {
	case kind == "text_delta":
		return a.addText(delta.Get("text"))
	case kind == "thinking_delta" && block == nil:
		return a.addThinking(&incoming{}, delta.Get("thinking"))
	case block == nil:
	case kind == "thinking_delta" && block.kind == "thinking":
		return a.addThinking(block, delta.Get("thinking"))
	case kind == "signature_delta":
		if signature := delta.Get("signature").Str; a.fits(len(signature)) {
			block.signature = append(block.signature, signature...)
		}
	case kind == "input_json_delta" && block.kind == "tool_use":
		if piece := block.joiner.Join(delta.Get("partial_json")); piece != "" && a.fits(len(piece)) {
			block.body = append(block.body, piece...)
			a.Advance()
			return llm.Advanced
		}
	}
	return llm.Idle
}

func (a *answer) addText(field gjson.Result) llm.Progress {
	if field.Str == "" {
		return llm.Idle
	}
	text := a.text.Join(field)
	a.textBytes += len(text)
	a.Send("", text)
	return llm.Advanced
}

func (a *answer) addThinking(block *incoming, field gjson.Result) llm.Progress {
	if field.Str == "" {
		return llm.Idle
	}
	text := block.joiner.Join(field)
	if a.fits(len(text)) {
		block.body = append(block.body, text...)
	}
	a.Send(text, "")
	return llm.Advanced
}

func (a *answer) fits(bytes int) bool {
	a.size += bytes
	return a.size <= llm.MaxEventBytes
}

// keepUsage overwrites the counts that are given. Input is already without cached tokens here.
func (a *answer) keepUsage(usage gjson.Result, final bool) {
	for field, count := range map[string]*int{
		"input_tokens": &a.usage.Input, "output_tokens": &a.usage.Output,
		"cache_read_input_tokens": &a.usage.CacheRead, "cache_creation_input_tokens": &a.usage.CacheWrite,
	} {
		if usage.Get(field).Type == gjson.Number {
			*count = llm.Count(usage, field)
		}
	}
	a.counted = a.counted || final && usage.Get("output_tokens").Type == gjson.Number
}

// end judges the stream, given how reading it ended.
func (a *answer) end(err error) (llm.Result, error) {
	a.Send("", a.text.Flush())
	var calls []llm.ToolCall
	thoughts, whole := []thought{}, a.size <= llm.MaxEventBytes
	for _, block := range a.blocks {
		if block.kind != "tool_use" {
			thoughts = append(thoughts, block.thought())
			continue
		}
		if len(block.body) == 0 {
			block.body = []byte(block.start.Get("input").Raw)
		}
		call, valid := llm.NewToolCall(block.start.Get("id").Str, block.start.Get("name").Str, block.body)
		calls, whole = append(calls, call), whole && valid
	}
	result, err := a.Judge(calls, whole, err)
	if a.counted && a.usage.Input+a.usage.CacheRead+a.usage.CacheWrite > 0 {
		result.Usage = &a.usage
	}
	// Only a tool loop needs anything back.
	if len(result.ToolCalls) > 0 && (a.askedToThink || len(thoughts) > 0) {
		result.Replay = llm.NewReplay(replay{Thoughts: thoughts})
	}
	return result, err
}

func (b *incoming) thought() thought {
	kept := b.place
	kept.Block = json.RawMessage(b.start.Raw)
	if b.kind == "thinking" {
		kept.Block, _ = json.Marshal(object{"type": b.kind, "thinking": string(b.body), "signature": string(b.signature)}) // Strings always encode.
	}
	return kept
}
