package anthropic

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/gateway/llm"
)

type object = map[string]any

type wireRequest struct {
	Model        string        `json:"model"`
	MaxTokens    int           `json:"max_tokens"`
	Stream       bool          `json:"stream"`
	System       []object      `json:"system,omitempty"`
	Messages     []wireMessage `json:"messages"`
	Tools        []object      `json:"tools,omitempty"`
	ToolChoice   object        `json:"tool_choice,omitempty"`
	Thinking     object        `json:"thinking,omitempty"`
	OutputConfig object        `json:"output_config,omitempty"`
	Temperature  *float64      `json:"temperature,omitempty"`
	TopP         *float64      `json:"top_p,omitempty"`
	Stop         []string      `json:"stop_sequences,omitempty"`
}

// The generations of Claude at which requests change.
const (
	thinksWithBudget = 307
	thinksAdaptively = 406
	refusesSampling  = 407
)

// leastBudget is the fewest tokens that thinking can be given.
const leastBudget = 1024

// claudeID matches both claude-3-7-sonnet and claude-opus-4-6, without taking a date for a minor version.
var claudeID = regexp.MustCompile(`claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?(?:\D|$)`)

// generation is 406 for Claude 4.6, and 0 for a model that is not known to be Claude.
func generation(model string) int {
	match := claudeID.FindStringSubmatch(model)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2]) // Absent is 0.
	return major*100 + minor
}

// defaultCap stands in where the caller leaves the cap open, which this API does not allow.
func defaultCap(generation int) int {
	switch {
	case generation >= thinksWithBudget:
		return 32000
	case generation == 300:
		return 4096
	}
	return 8192
}

func newRequest(request llm.Request) (*wireRequest, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	claude := generation(request.Model)
	body := &wireRequest{
		Model: request.Model, MaxTokens: cmp.Or(request.MaxOutputTokens, defaultCap(claude)), Stream: true,
		Stop: request.Stop, OutputConfig: object{},
	}
	body.System, body.Messages = conversation(request.Messages)
	body.setTools(request)
	if mayThink(request) {
		body.setThinking(request, claude)
	}
	switch {
	case body.Thinking != nil, claude >= refusesSampling:
	case request.Temperature != nil:
		// OpenAI's scale goes up to 2, and Claude refuses top_p beside a temperature.
		if body.Temperature = new(min(*request.Temperature, 1)); claude == 0 {
			body.TopP = request.TopP
		}
	default:
		body.TopP = request.TopP
	}
	switch format := gjson.ParseBytes(request.ResponseFormat); {
	case format.Get("json_schema.schema").IsObject():
		body.OutputConfig["format"] = object{"type": "json_schema", "schema": json.RawMessage(format.Get("json_schema.schema").Raw)}
	case format.IsObject() && format.Get("type").Str != "text":
		return nil, llm.Rejected("This provider can promise JSON only to a schema. Use a response_format of the type json_schema.")
	}
	return body, nil
}

func (w *wireRequest) setTools(request llm.Request) {
	tools, choice := request.Tools, request.ToolChoice
	if len(tools) == 0 {
		// Earlier calls are refused unless their tools are declared.
		tools, choice = calledTools(request.Messages), "none"
	}
	if len(tools) == 0 {
		return
	}
	for _, tool := range tools {
		w.Tools = append(w.Tools, object{"name": tool.Name, "description": tool.Description, "input_schema": inputSchema(tool)})
	}
	if name, named := strings.CutPrefix(choice, "tool:"); named {
		w.ToolChoice = object{"type": "tool", "name": name}
	} else if choice == "required" {
		w.ToolChoice = object{"type": "any"}
	} else {
		w.ToolChoice = object{"type": cmp.Or(choice, "auto")}
	}
	if request.Field("parallel_tool_calls").Type == gjson.False && choice != "none" {
		w.ToolChoice["disable_parallel_tool_use"] = true
	}
}

// inputSchema adds the type, which OpenAI's clients may leave out.
func inputSchema(tool llm.Tool) any {
	var fields map[string]json.RawMessage
	if json.Unmarshal(tool.Parameters(), &fields) != nil || fields == nil || fields["type"] != nil {
		return tool.Parameters()
	}
	fields["type"] = json.RawMessage(`"object"`)
	return fields
}

func calledTools(messages []llm.Message) (tools []llm.Tool) {
	seen := map[string]bool{}
	for _, message := range messages {
		for _, call := range message.ToolCalls {
			if !seen[call.Name] {
				tools, seen[call.Name] = append(tools, llm.Tool{Name: call.Name}), true
			}
		}
	}
	return tools
}

// mayThink is false where the API refuses thinking: for a forced tool, a begun answer, or calls that lack their thoughts.
func mayThink(request llm.Request) bool {
	forced := len(request.Tools) > 0 && (request.ToolChoice == "required" || strings.HasPrefix(request.ToolChoice, "tool:"))
	begun := len(request.Messages) > 0 && request.Messages[len(request.Messages)-1].Role == "assistant"
	return !forced && !begun && !slices.ContainsFunc(request.Messages, func(message llm.Message) bool {
		_, kept := readReplay(message.Replay)
		return len(message.ToolCalls) > 0 && !kept
	})
}

// setThinking has a model think unasked only if it can judge how much is needed, and no setting would be lost to that.
func (w *wireRequest) setThinking(request llm.Request, claude int) {
	effort := request.ReasoningEffort
	samples := (request.Temperature != nil || request.TopP != nil) && claude < refusesSampling
	switch {
	case effort == "none", w.MaxTokens < 2*leastBudget, claude > 0 && claude < thinksWithBudget:
	case effort == "" && (claude < thinksAdaptively || samples || request.Verbatim != nil):
	case claude >= thinksAdaptively:
		w.Thinking = object{"type": "adaptive", "display": "summarized"}
		if effort != "" {
			w.OutputConfig["effort"] = cmp.Or(map[string]string{"minimal": "low", "xhigh": "max"}[effort], effort)
		}
	default:
		budget := cmp.Or(map[string]int{"minimal": leastBudget, "low": 2048, "medium": 8192}[effort], 16384)
		w.Thinking = object{"type": "enabled", "budget_tokens": min(budget, w.MaxTokens/2)}
	}
}
