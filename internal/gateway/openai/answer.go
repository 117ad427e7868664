package openai

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// answer folds one stream's events into deltas and a result.
type answer struct {
	llm.Output

	text, reasoning llm.Joiner
	think           thinkSplitter
	calls           toolCalls
	details         reasoningDetails
	usage           gjson.Result

	progress llm.Progress // what the current event amounts to
}

func newAnswer(endpoint llm.Endpoint, emit func(llm.Delta)) *answer {
	return &answer{Output: llm.Output{Endpoint: endpoint, Emit: emit}, think: thinkSplitter{gemini: flavourOf(endpoint) == gemini}}
}

func (a *answer) consume(event llm.Event) (llm.Progress, error) {
	if event.Data == "[DONE]" {
		a.Finish("")
		return llm.Done, nil
	}
	chunk, valid := event.JSON()
	switch {
	case event.Name == "error":
		a.keepUsage(chunk.Get("usage"))
		return llm.Idle, a.Endpoint.Reported(event.Data)
	case !valid && (event.Unterminated || event.Name != "" && event.Name != "message"):
		return llm.Idle, nil
	case !valid:
		return llm.Idle, llm.Garbled()
	case event.Whole && !chunk.Get("choices").IsArray():
		return llm.Idle, llm.NotAnAPI()
	}
	a.progress = llm.Idle
	if failure := a.readChunk(chunk, event.Whole); failure != "" {
		return llm.Idle, a.Endpoint.Reported(failure)
	}
	if event.Whole {
		a.Finish("")
		return llm.Done, nil
	}
	return a.progress, nil
}

// readChunk takes in output and usage, and returns the error that came beside them, if any.
// It and its kin walk each object once, since they run for every token.
func (a *answer) readChunk(chunk gjson.Result, whole bool) (failure string) {
	var choiceFailure string
	chunk.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "choices":
			value.ForEach(func(_, choice gjson.Result) bool {
				choiceFailure = a.readChoice(choice, whole)
				return false // Only one was asked for.
			})
		case "usage":
			a.keepUsage(value)
		case "x_groq":
			a.keepUsage(value.Get("usage"))
			if reported := value.Get("error"); llm.Present(reported) {
				failure = reported.Raw
			}
		case "error":
			if llm.Present(value) {
				failure = chunk.Raw
			}
		case "object":
			if value.Str == "error" { // Older vLLM has the error's fields at the top.
				failure = chunk.Raw
			}
		}
		return true
	})
	return cmp.Or(failure, choiceFailure)
}

func (a *answer) readChoice(choice gjson.Result, whole bool) (failure string) {
	var reason string
	choice.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "delta" && !whole, key.Str == "message" && whole:
			a.readDelta(value)
		case key.Str == "finish_reason":
			reason = value.Str
		case key.Str == "error" && llm.Present(value):
			failure = value.Raw
		}
		return true
	})
	if reason == "error" {
		return cmp.Or(failure, "The answer ended with an error.")
	}
	if reason != "" {
		a.progress = llm.Finished
		a.Finish(reason)
	}
	return failure
}

func (a *answer) readDelta(delta gjson.Result) {
	var content, reasoning, refusal, calls, google gjson.Result
	delta.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "content":
			content = value
		case "reasoning", "reasoning_content": // Some servers mirror one in the other.
			if value.Str != "" {
				reasoning = value
			}
		case "refusal":
			refusal = value
		case "tool_calls":
			calls = value
		case "reasoning_details":
			a.details.add(value)
		case "extra_content":
			google = value.Get("google")
		}
		return true
	})
	a.addReasoning(reasoning)
	if google.Exists() && google.Get("thought").Bool() {
		a.addThought(content)
	} else {
		a.addContent(content)
	}
	a.addText(refusal)
	if calls.IsArray() && a.calls.add(calls) {
		a.progress = llm.Advanced
		a.Advance()
	}
	if google.Exists() {
		a.calls.sign(google.Get("thought_signature").Str)
	}
}

// addThought takes content that Gemini flagged as thought. Its tags, where it has any, say where the thought ends.
func (a *answer) addThought(content gjson.Result) {
	a.think.gemini = true
	if a.think.state == inThought || a.think.state == afterOpen || a.think.held != "" || strings.HasPrefix(content.Str, "<") {
		a.addText(content)
	} else {
		a.addReasoning(content)
	}
}

// addContent takes a string or an array of typed parts.
func (a *answer) addContent(content gjson.Result) {
	if !content.IsArray() {
		a.addText(content)
		return
	}
	for _, part := range content.Array() {
		switch part.Get("type").Str {
		case "thinking":
			// Array makes a lone string an array of one.
			for _, thought := range part.Get("thinking").Array() {
				a.addReasoning(thought)
				a.addReasoning(thought.Get("text"))
			}
		case "reasoning":
			a.addReasoning(part.Get("text"))
		default:
			a.addText(part.Get("text"))
			a.addText(part.Get("refusal"))
		}
	}
}

func (a *answer) addText(field gjson.Result) {
	if field.Str != "" {
		a.progress = llm.Advanced
		a.Send(a.think.split(a.text.Join(field)))
	}
}

func (a *answer) addReasoning(field gjson.Result) {
	if field.Str != "" {
		a.progress = llm.Advanced
		a.Send(a.reasoning.Join(field), "")
	}
}

// keepUsage keeps the last counts given. Some servers fill every chunk with zeros, which say nothing.
func (a *answer) keepUsage(usage gjson.Result) {
	if usage.IsObject() && (llm.Count(usage, "prompt_tokens") > 0 || llm.Count(usage, "completion_tokens") > 0 || usage.Get("cost").Num > 0) {
		a.usage = usage
	}
}

// end releases what was held back and judges the stream, given how reading it ended.
func (a *answer) end(err error) (llm.Result, error) {
	a.Send(a.reasoning.Flush(), "")
	a.Send(a.think.split(a.text.Flush()))
	a.Send(a.think.flush())

	calls, signatures, whole := a.calls.finish()
	result, err := a.Judge(calls, whole && !a.details.overflowed(), err)
	result.Usage, result.Cost = readUsage(a.usage), readCost(a.usage)
	// Only a tool loop needs anything back.
	if len(result.ToolCalls) > 0 && (len(signatures) > 0 || len(a.details.entries) > 0) {
		result.Replay = llm.NewReplay(replay{Signatures: signatures, Details: a.details.finish()})
	}
	return result, err
}
