package scripted

import "fmt"

// completions writes a stream in OpenAI's format.
type completions struct{ *stream }

func (c completions) begin()                { c.send("") }
func (c completions) text(text string)      { c.delta(`"content":` + quote(text)) }
func (c completions) reasoning(text string) { c.delta(`"reasoning_content":` + quote(text)) }
func (c completions) end()                  { c.send("data: [DONE]\n\n") }

func (c completions) toolCall(id, name string, pieces ...string) {
	head := fmt.Sprintf(`"id":%s,"type":"function","function":{"name":%s,`, quote(id), quote(name))
	for _, piece := range pieces {
		c.delta(fmt.Sprintf(`"tool_calls":[{"index":%d,%s"arguments":%s}}]`, c.calls, head, quote(piece)))
		head = `"function":{`
	}
}

func (c completions) finish(reason string) {
	c.chunk(`"choices":[{"index":0,"delta":{},"finish_reason":` + quote(reason) + `}]`)
}

func (c completions) usage(input, cached, output int) {
	c.chunk(fmt.Sprintf(`"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d}}`, input+cached, output, input+cached+output, cached))
}

func (c completions) fail(code, message string) { c.send("data: " + errorJSON(code, message) + "\n\n") }

func (c completions) delta(fields string) {
	c.chunk(`"choices":[{"index":0,"delta":{` + fields + `},"logprobs":null,"finish_reason":null}]`)
}

// chunk wraps fields in an envelope of a real provider's size, so that benchmarks parse as much as real traffic.
func (c completions) chunk(fields string) {
	c.send(`data: {"id":"chatcmpl-scripted0123456789abcdefghij","object":"chat.completion.chunk","created":1790000000,` +
		`"model":` + c.model + `,"system_fingerprint":"fp_0123456789",` + fields + "}\n\n")
}
