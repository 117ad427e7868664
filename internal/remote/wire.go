package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"glassbox/internal/chat"
)

// The records here decode a backend's JSON into chat's, with local ids and with what the backend left out made up for.

var errRecord = errors.New("a required field is missing or wrong")

// decode reads all the fields that Glassbox knows. Another program may use their names for other
// things, and then only the required ones are read.
func decode[T any](data []byte, required ...string) (T, error) {
	var rich, plain T
	if json.Unmarshal(data, &rich) == nil {
		return rich, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return plain, err
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !slices.Contains(required, name) })
	data, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(data, &plain)
	}
	return plain, err
}

type conversation struct {
	chat.Conversation
	// deleted is set in an event that holds nothing else but the id.
	deleted bool
}

func (c *conversation) UnmarshalJSON(data []byte) error {
	w, err := decode[struct {
		chat.Conversation
		Fork    *int64 `json:"fork_seq"`
		Deleted bool   `json:"deleted"`
	}](data, "id", "seq", "title", "status", "needs", "handler", "supervised", "current_leaf_id", "deleted")
	if err != nil || !validID(w.ID) || len(w.CurrentLeafID) > maxIDBytes || !w.Deleted && !validStatus(w.Status) {
		return cmp.Or(err, errRecord)
	}
	c.Conversation, c.deleted = w.Conversation, w.Deleted
	c.ID, c.CurrentLeafID, c.Title = conversationID(w.ID), messageID(w.CurrentLeafID), clean(w.Title)
	// An account there is not the account here that has the same id.
	c.OwnerID, c.HandlerID = "", ""
	c.StatusSince, c.CreatedAt, c.ActiveAt = w.StatusSince.UTC(), w.CreatedAt.UTC(), w.ActiveAt.UTC()
	c.Handler = cmp.Or(w.Handler, chat.ByAI)
	// Where forks aren't told, any change may have been one.
	c.ForkSeq = *cmp.Or(w.Fork, &w.Seq)
	if w.Concerns.Need() != w.Needs {
		c.Concerns = concernsOf(w.Needs)
	}
	return nil
}

type message struct{ chat.Message }

func (m *message) UnmarshalJSON(data []byte) error {
	w, err := decode[struct {
		chat.Message
		Said    string `json:"text"`
		Thought string `json:"reasoning"`
	}](data, "id", "seq", "parent_id", "role", "text", "reasoning", "outcome")
	if err != nil || !validID(w.ID) || len(w.ParentID) > maxIDBytes {
		return cmp.Or(err, errRecord)
	}
	m.Message = w.Message
	m.ID, m.ParentID = messageID(w.ID), messageID(w.ParentID)
	if m.Text() != w.Said || m.Reasoning() != w.Thought {
		m.Parts = slices.DeleteFunc(
			[]chat.Part{{Kind: chat.ReasoningPart, Text: w.Thought}, {Kind: chat.TextPart, Text: w.Said}},
			func(part chat.Part) bool { return part.Text == "" })
	}
	for i := range m.Parts {
		m.Parts[i].Text = chat.Clean(m.Parts[i].Text)
	}
	if m.Open() && (m.Role == chat.User || m.Role == chat.Operator) {
		m.Outcome = chat.Complete
	}
	return nil
}

// resetFrame says that the cursor cannot be served.
const resetFrame chat.FrameType = "reset"

// decodeFrame reports whether the frame can be applied. One that can't still has its type and seq, if it gave them.
func decodeFrame(data []byte) (frame chat.Frame, usable bool) {
	w, err := decode[struct {
		chat.Frame
		Whole *message `json:"message"`
	}](data, "seq", "type", "at", "message", "message_id", "text_delta", "reasoning_delta", "outcome",
		"title", "status", "needs", "handler", "supervised", "current_leaf_id", "deleted")
	if err != nil {
		frame, _ = decode[chat.Frame](data, "seq", "type") // What is no frame at all stays zero.
		return chat.Frame{Seq: frame.Seq, Type: frame.Type}, false
	}
	frame = chat.Frame{Seq: w.Seq, Type: w.Type, At: cmp.Or(w.At, chat.Now())}
	switch w.Type {
	case chat.MessageFrame:
		if usable = w.Whole != nil; usable {
			frame.Message = &w.Whole.Message
			frame.Message.Seq = w.Seq
		}
	case chat.MessageUpdate:
		frame.MessageID, frame.TextDelta, frame.ReasoningDelta = messageID(w.MessageID), chat.Clean(w.TextDelta), chat.Clean(w.ReasoningDelta)
		frame.Sent, frame.Retry, frame.Outcome, frame.Ending = w.Sent, w.Retry, w.Outcome, w.Ending
		usable = validID(w.MessageID)
	case chat.StatusFrame, chat.ConversationFrame:
		frame.Deleted = w.Deleted
		if w.Change != nil {
			frame.Change = localChange(*w.Change)
			usable = !w.Status.Set || validStatus(w.Status.Value)
		}
	}
	return frame, usable
}

func localChange(change chat.Change) *chat.Change {
	change.Title.Value, change.CurrentLeafID.Value = clean(change.Title.Value), messageID(change.CurrentLeafID.Value)
	change.HandlerID.Value = ""
	if change.Needs.Set && !change.Concerns.Set {
		change.Concerns = chat.To(concernsOf(change.Needs.Value))
	}
	return &change
}

func validStatus(status chat.Status) bool {
	return status == chat.Thinking || status == chat.Replying || status == chat.Waiting
}

func concernsOf(need chat.Need) chat.Concerns {
	return chat.Concerns{
		Approval: need == chat.NeedsApproval, Stuck: need == chat.NeedsUnstick, Asked: need == chat.NeedsHuman, Failed: need == chat.NeedsRepair,
	}
}

func clean(text chat.Optional) chat.Optional { return chat.Optional(chat.Clean(string(text))) }
