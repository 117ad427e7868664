package formats

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

// earlyReasoner is the tool in whose name the first reasoning models' thoughts were stored.
const earlyReasoner = "a8km123"

func (d *draft) readChatGPT(fields map[string]gjson.Result) error {
	mapping := fields["mapping"]
	if mapping.Type != gjson.Null && !mapping.IsObject() {
		return errShape
	}
	d.ID, d.current = cmp.Or(fields["conversation_id"].String(), fields["id"].String()), fields["current_node"].String()
	d.CreatedAt, d.ActiveAt = moment(fields["create_time"]), moment(fields["update_time"])
	d.Archived, d.Pinned = fields["is_archived"].Bool(), fields["is_starred"].Bool() || fields["pinned_time"].Type != gjson.Null
	if !mapping.IsObject() {
		return nil
	}
	mapping.ForEach(func(id, value gjson.Result) bool {
		entry := value.Map()
		n := &node{id: id.Str, parent: entry["parent"].String()}
		for child := range items(entry["children"]) {
			n.children = append(n.children, child.String())
		}
		if message := entry["message"]; message.IsObject() {
			n.readChatGPT(message.Map())
		} else if message.Type != gjson.Null || !value.IsObject() {
			n.damaged()
		}
		return d.addNode(n)
	})
	return nil
}

func (n *node) readChatGPT(message map[string]gjson.Result) {
	author, content, metadata := message["author"], message["content"], message["metadata"].Map()
	role, kind := author.Get("role").Str, content.Get("content_type").Str
	n.at = moment(message["create_time"])
	n.readChatGPTContent(kind, content)
	switch hidden := metadata["is_visually_hidden_from_conversation"].Bool(); {
	case role == "tool":
		n.role, n.step = chat.Assistant, true
		n.asToolResult(author.Get("name").Str, kind, metadata["aggregate_result"])
	case role == "system", hidden, strings.HasSuffix(kind, "_editable_context"):
		if n.omitted = nil; len(n.parts) > 0 {
			n.omitted = []string{omittedHidden}
		}
		return
	case role == "user":
		n.role = chat.User
		for file := range items(metadata["attachments"]) {
			// An image is among the parts too.
			if kind := file.Get("mime_type").Str + file.Get("mimeType").Str; !strings.HasPrefix(kind, "image/") && !file.Get("width").Exists() {
				n.omitMedia(kind, file.Get("name").Str)
			}
		}
		return
	case role == "assistant":
		n.role, n.step = chat.Assistant, true
		n.asReply(kind, message, metadata["content_references"])
	default:
		n.damaged()
		return
	}
	n.wroteBy(ChatGPT, metadata["model_slug"].Str)
	switch message["status"].Str {
	case "in_progress":
		n.leftUnfinished()
	case "finished_partial_completion":
		n.ended("interrupted")
		fallthrough
	default:
		n.ended(metadata["finish_details"].Get("type").Str)
	}
}

func (n *node) readChatGPTContent(kind string, content gjson.Result) {
	switch kind {
	case "text", "multimodal_text", "":
		if content.Type == gjson.String {
			n.say(content.Str)
		}
		for part := range items(content.Get("parts")) {
			if !part.IsObject() {
				n.say(part.String())
			} else if text := part.Get("text"); text.Exists() {
				n.say(text.String())
			} else {
				n.omitBlock(part.Get("content_type").Str)
			}
		}
		n.say(content.Get("text").Str)
	case "code", "execution_output", "system_error":
		n.say(content.Get("text").Str)
	case "thoughts":
		for thought := range items(content.Get("thoughts")) {
			if summary := strings.TrimSpace(words(thought.Get("summary"))); summary != "" {
				n.think("**" + summary + "**")
			}
			n.think(words(thought.Get("content")))
		}
	case "reasoning_recap":
		// It says only how long the model thought.
	case "tether_quote", "sonic_webpage", "tether_browsing_display", "user_editable_context", "model_editable_context":
		for _, field := range []string{"title", "url", "text", "result", "summary", "user_profile", "user_instructions", "model_set_context"} {
			n.say(content.Get(field).Str)
		}
	default:
		n.omitBlock(kind)
	}
}

// takeText removes the node's words and returns them. Its placeholders stay, to be seen.
func (n *node) takeText() (text string, placeholders []chat.Part) {
	var texts []string
	for _, part := range n.parts {
		if len(n.omitted) > 0 && strings.HasPrefix(part.Text, placeholderStart) {
			placeholders = append(placeholders, part)
		} else {
			texts = append(texts, part.Text)
		}
	}
	n.parts = nil
	return strings.Join(texts, "\n\n"), placeholders
}

func (n *node) asToolResult(name, kind string, run gjson.Result) {
	text, placeholders := n.takeText()
	if text = withoutCitations(text, gjson.Result{}); name == earlyReasoner {
		n.think(text)
	} else {
		n.answer("", name, text, kind == "system_error" || strings.HasPrefix(run.Get("status").Str, "failed"))
	}
	n.parts = append(n.parts, placeholders...)
	for output := range items(run.Get("messages")) {
		if output.Get("message_type").Str == "image" {
			n.omit(omittedImage, "")
		}
	}
}

func (n *node) asReply(kind string, message map[string]gjson.Result, references gjson.Result) {
	if recipient := message["recipient"].Str; recipient != "" && recipient != "all" && kind != "thoughts" && kind != "reasoning_recap" {
		arguments, placeholders := n.takeText()
		n.call("", recipient, arguments)
		n.parts = append(n.parts, placeholders...)
		return
	}
	parts := n.parts
	n.parts = nil
	for _, part := range parts {
		switch {
		case kind == "system_error":
			n.failed(part.Text)
		case kind == "code":
			n.say(Fenced("", part.Text))
		case part.Kind == chat.ReasoningPart, message["channel"].Str == "analysis":
			n.think(withoutCitations(part.Text, references))
		default:
			n.say(withoutCitations(part.Text, references))
			n.closes = message["end_turn"].Bool()
		}
	}
}
