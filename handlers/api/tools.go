package api

import (
	"encoding/json"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
)

// toolEvent holds the fields of a turn's events that are about tools.
type toolEvent struct {
	ToolCall   *toolCall   `json:"tool_call,omitempty"`
	Permission *permission `json:"permission,omitempty"`
	ToolResult *toolResult `json:"tool_result,omitempty"`
}

type toolCall struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input,omitempty"`
}

type permission struct {
	ID     string          `json:"id"`
	CallID string          `json:"call_id"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
}

type toolResult struct {
	ID         string          `json:"id"`
	Name       string          `json:"name"`
	Status     chat.ToolStatus `json:"status"`
	DurationMS int64           `json:"duration_ms"`
}

// toolEvents tells of each call, request and result once, however often it is shown them.
type toolEvents map[string]*toldCall

type toldCall struct {
	toolCall
	asked, answered bool
}

func (t *toolEvents) part(part chat.Part, add func(any)) {
	if call := part.Call; call != nil {
		if (*t)[call.ID] == nil {
			t.start(call, add)
		}
		if call.State != nil {
			t.state(call.State, add)
		}
	} else if result := part.Result; result != nil {
		if told := (*t)[result.CallID]; told != nil && !told.answered {
			told.answered = true
			add(event{Type: "tool_result", toolEvent: toolEvent{ToolResult: &toolResult{told.ID, told.Name, result.Status, result.DurationMS}}})
		}
	}
}

func (t *toolEvents) start(call *chat.ToolCall, add func(any)) {
	told := &toldCall{toolCall: toolCall{ID: call.ID, Name: call.Name}}
	add(event{Type: "tool_start", toolEvent: toolEvent{ToolCall: &told.toolCall}})
	if told.Input = json.RawMessage(call.Arguments); !json.Valid(told.Input) {
		told.Input = encode(call.Arguments)
	}
	add(event{Type: "tool_end", toolEvent: toolEvent{ToolCall: &told.toolCall}})
	if *t == nil {
		*t = toolEvents{}
	}
	(*t)[call.ID] = told
}

func (t *toolEvents) state(state *chat.CallState, add func(any)) {
	if told := (*t)[state.CallID]; told != nil && state.Permission != "" && !told.asked {
		told.asked = true
		add(event{Type: "permission_request", toolEvent: toolEvent{Permission: &permission{state.Permission, told.ID, told.Name, told.Input}}})
	}
}

func (h Handlers) decide(c *fiber.Ctx) error {
	var body struct {
		Decision chat.Decision `json:"decision"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	if _, err := h.Runner.Decide(c.UserContext(), web.Viewer(c), c.Params("id"), body.Decision); err != nil {
		return err
	}
	return c.JSON(fiber.Map{"id": c.Params("id"), "decision": body.Decision})
}

func (h Handlers) extend(c *fiber.Ctx) error {
	if _, err := h.Runner.Extend(c.UserContext(), web.Viewer(c), c.Params("id")); err != nil {
		return err
	}
	return c.JSON(fiber.Map{"id": c.Params("id"), "decision": nil})
}
