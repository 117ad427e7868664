package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"glassbox/internal/e2e/browser"
)

// readCutAnywhere reads a stream in pieces of every size, from one byte up, and returns each different result.
const readCutAnywhere = `(async (stream) => {
	const near = (name) => import(new URL(name, document.querySelector("script[type=module]").src));
	const [{ EventParser }, { Answer }] = await Promise.all([near("direct-events.js"), near("direct-answer.js")]);
	const bytes = new TextEncoder().encode(stream), results = new Set();
	for (let size = 1; size <= bytes.length; size++) {
		let text = "", reasoning = "";
		const parser = new EventParser(), answer = new Answer("gsk_secret/123456", (t, r) => { text += t; reasoning += r; });
		for (let at = 0; at < bytes.length; at += size) parser.push(bytes.slice(at, at + size)).forEach((chunk) => answer.read(chunk));
		parser.end().forEach((chunk) => answer.read(chunk));
		const { outcome, reason, error, usage, cost } = answer.end(false);
		const said = error && Object.values(JSON.parse(error).error).filter(Boolean).join(" ");
		results.add([outcome, text, reasoning, reason ?? said, usage && Object.values(usage).join(), cost].filter(Boolean).join("|"));
	}
	return [...results];
})(%s)`

func TestDirectParserReadsAStreamCutAnywhere(t *testing.T) {
	t.Parallel()
	tab := visitor(t, program.Serve(t))
	tab.Open("/login")
	event := func(data string) string { return "data: " + data + "\n\n" }
	say := func(texts ...string) (events string) {
		for _, text := range texts {
			events += event(`{"choices":[{"delta":{"content":"` + text + `"},"finish_reason":null}]}`)
		}
		return events
	}
	finish := func(reason string) string { return event(`{"choices":[{"finish_reason":"` + reason + `"}]}`) }
	for name, c := range map[string]struct{ stream, want string }{
		"text of many bytes": {"\uFEFF" + say("é", "😀", `\ud83d`, `\ude00`, "\u2028.") + event("[DONE]") + say("late"), "complete|é😀😀\u2028."},
		"lines joined, with any line end": {
			"data:{\"choices\":\r\n: between\r\ndata: [{\"delta\":\rdata: {\"content\":\"a\"}}]}\r\n\r\n" + say("b") + "data: [DONE]", "complete|ab"},
		"comments and malformed data": {
			": OPENROUTER PROCESSING\n\n:\n\n" + event("{broken") + event("null") + event("7") + event(`{"choices":[]}`) + "id: 1\nretry: 5\n\n" + say("a") + finish("stop"), "complete|a"},
		"mirrored reasoning, and typed parts": {
			event(`{"choices":[{"delta":{"reasoning":"x","reasoning_content":"x"}}]}`) + event(`{"choices":[{"delta":{"reasoning_content":"y","content":null}}]}`) +
				event(`{"choices":[{"delta":{"content":[{"type":"text","text":"a"}]}}]}`) + finish("stop"), "complete|a|xy"},
		"a leading think tag": {say("<thi", "nk>x</", "think>", `\n`, "a <think>") + finish("stop"), "complete|a <think>|x"},
		"not quite a tag":     {say("<thi") + finish("stop"), "complete|<thi"},
		"Groq's usage":        {say("a") + event(`{"choices":[{"finish_reason":"stop"}],"x_groq":{"usage":{"prompt_tokens":9,"completion_tokens":2}}}`), "complete|a|9,2,0,0"},
		"OpenRouter's usage": {say("a") + finish("stop") + event(`{"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4},`+
			`"cost":0.1,"is_byok":true,"cost_details":{"upstream_inference_cost":0.2}}}`), "complete|a|5,2,4,0|0.300000000000"},
		"a free reply":        {say("a") + finish("stop") + event(`{"usage":{"cost":0}}`), "complete|a|0.000000000000"},
		"an unknown cost":     {say("a") + finish("stop") + event(`{"usage":{"cost":null}}`), "complete|a"},
		"the cap":             {say("a") + finish("length") + event("[DONE]"), "incomplete|a|The answer reached the limit on its length."},
		"an unknown reason":   {say("a") + finish("aborted"), `incomplete|a|The provider ended the answer early, giving the reason "aborted".`},
		"no ending":           {say("a") + `data: {"choi`, "incomplete|a|The connection to the provider ended before the answer did."},
		"no answer":           {finish("stop"), "incomplete|The model finished without giving an answer."},
		"not a stream":        {"<html>\n</html>", "error|The connection ended with no answer."},
		"an error in a chunk": {say("a") + event(`{"choices":[{"error":{"code":502,"message":"Gone"},"finish_reason":"error"}]}`) + event("[DONE]"), "error|a|502 Gone"},
		"an error event":      {"event: error\n" + event(`{"code":"tool_use_failed","message":"No"}`), "error|tool_use_failed No"},
		"an error field":      {"error: Out of memory\n\n", "error|Out of memory"},
		"the key in pieces":   {say("a gsk_se", "cret/12", "3456 gs") + finish("stop"), "complete|a [key] gs"},
		"the key in an error": {
			event(`{"error":{"message":"Bad gsk_secret\/123456 gsk_secret%2F123456 gsk_***456 key"}}`), "error|Bad [key] [key] [key] key"},
	} {
		stream, err := json.Marshal(c.stream)
		mustSucceed(t, err)
		equal(t, name, browser.Eval[[]string](tab, fmt.Sprintf(readCutAnywhere, stream)), []string{c.want})
	}
}
