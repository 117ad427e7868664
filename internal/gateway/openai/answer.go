package openai

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

// answer folds one stream's events into deltas and a result.
type answer struct {
	endpoint llm.Endpoint
	emit     func(llm.Delta)

	text, reasoning joiner
	think           thinkSplitter
	calls           toolCalls
	usage           gjson.Result

	progress   llm.Progress // what the current event amounts to
	hasOutput  bool
	hasText    bool // more than white space
	ended      bool // by a finish reason or [DONE]
	incomplete string
}

func (a *answer) consume(event llm.Event) (llm.Progress, error) {
	if event.Data == "[DONE]" {
		a.ended = true
		return llm.Done, nil
	}
	chunk, valid := event.JSON()
	switch {
	case event.Name == "error":
		a.keepUsage(chunk.Get("usage"))
		return llm.Idle, a.endpoint.Reported(event.Data)
	case !valid && (event.Unterminated || event.Name != "" && event.Name != "message"):
		return llm.Idle, nil
	case !valid:
		// Skipping it could leave a hole in an answer that looks whole.
		return llm.Idle, &llm.Error{Code: llm.CodeProviderError, Retryable: true,
			Message: "The provider sent a piece of the answer that is not valid JSON."}
	case event.Whole && !chunk.Get("choices").IsArray():
		return llm.Idle, llm.NotAnAPI()
	}
	a.progress = llm.Idle
	if failure := a.readChunk(chunk, event.Whole); failure != "" {
		return llm.Idle, a.endpoint.Reported(failure)
	}
	if event.Whole {
		a.ended = true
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
		a.ended, a.progress = true, llm.Finished
		a.incomplete = cmp.Or(a.incomplete, a.whyIncomplete(reason))
	}
	return failure
}

func (a *answer) readDelta(delta gjson.Result) {
	var content, reasoning, refusal, calls gjson.Result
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
		}
		return true
	})
	a.addReasoning(reasoning)
	a.addContent(content)
	a.addText(refusal)
	if calls.IsArray() && a.calls.add(calls) {
		a.progress, a.hasOutput = llm.Advanced, true
		a.emit(llm.Delta{})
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
		a.send(a.think.split(a.text.join(field)))
	}
}

func (a *answer) addReasoning(field gjson.Result) {
	if field.Str != "" {
		a.progress = llm.Advanced
		a.send(a.reasoning.join(field), "")
	}
}

func (a *answer) send(reasoning, text string) {
	if reasoning != "" {
		a.hasOutput = true
		a.emit(llm.Delta{Reasoning: reasoning})
	}
	if text != "" {
		a.hasOutput = true
		a.hasText = a.hasText || strings.TrimSpace(text) != ""
		a.emit(llm.Delta{Text: text})
	}
}

// keepUsage keeps the last counts given. Some servers fill every chunk with zeros, which say nothing.
func (a *answer) keepUsage(usage gjson.Result) {
	if usage.IsObject() && (llm.Count(usage, "prompt_tokens") > 0 || llm.Count(usage, "completion_tokens") > 0 || usage.Get("cost").Num > 0) {
		a.usage = usage
	}
}

const atCap = "The answer reached the limit on its length."

// whyIncomplete knows the reasons that mean a whole answer; one never seen before must not pass for them.
func (a *answer) whyIncomplete(reason string) string {
	switch strings.ToLower(reason) {
	case "stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use", "eos", "eos_token", "complete":
		return ""
	case "length", "max_tokens", "model_length":
		return atCap
	case "content_filter":
		return "The provider's content filter stopped the answer."
	case "insufficient_system_resource":
		return "The provider ran out of capacity part-way through."
	}
	return fmt.Sprintf("The provider ended the answer early, giving the reason %q.", a.endpoint.Quote(reason))
}

// end releases what was held back and judges the stream, given how reading it ended.
func (a *answer) end(err error) (llm.Result, error) {
	a.send(a.reasoning.flush(), "")
	a.send(a.think.split(a.text.flush()))
	a.send(a.think.flush())

	result := llm.Result{Usage: readUsage(a.usage), Cost: readCost(a.usage)}
	calls, callsWhole := a.calls.finish()
	switch {
	case err != nil:
		return result, err
	case !a.ended && !a.hasOutput:
		return result, llm.CutEarly()
	case !a.ended:
		result.Incomplete = "The connection to the provider ended before the answer did."
	case a.incomplete != "":
		result.Incomplete, result.AtCap = a.incomplete, a.incomplete == atCap
	case !callsWhole:
		result.Incomplete = "The model's tool call was cut short or malformed."
	case !a.hasText && len(calls) == 0:
		result.Incomplete = "The model finished without giving an answer."
	default:
		result.ToolCalls = calls
	}
	return result, nil
}
