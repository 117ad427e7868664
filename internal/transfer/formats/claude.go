package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

// claudeStandIn is what a message's flat text has in the place of a block that is not text.
const claudeStandIn = "This block is not supported"

func (d *draft) readClaude(fields map[string]gjson.Result) error {
	messages := fields["chat_messages"]
	if messages.Type != gjson.Null && !messages.IsArray() {
		return errShape
	}
	d.ID, d.current = fields["uuid"].String(), fields["current_leaf_message_uuid"].String()
	d.CreatedAt, d.ActiveAt, d.Pinned = moment(fields["created_at"]), moment(fields["updated_at"]), fields["is_starred"].Bool()
	previous := ""
	for value := range items(messages) {
		message := value.Map()
		n := &node{id: cmp.Or(message["uuid"].String(), strconv.Itoa(len(d.nodes))), parent: previous, at: moment(message["created_at"])}
		if parent := message["parent_message_uuid"]; parent.Type != gjson.Null {
			n.parent = parent.String()
		}
		switch message["sender"].Str {
		case "human", "user":
			n.role = chat.User
			d.readClaudeMessage(n, message)
		case "assistant":
			n.role = chat.Assistant
			d.readClaudeMessage(n, message)
			n.wroteBy(Claude, cmp.Or(message["model"].Str, fields["model"].Str))
			n.ended(message["stop_reason"].Str)
		default:
			n.damaged()
		}
		if previous = n.id; !d.addNode(n) {
			break
		}
	}
	return nil
}

func (d *draft) readClaudeMessage(n *node, message map[string]gjson.Result) {
	spoke := false
	for block := range items(message["content"]) {
		spoke = n.readClaudeBlock(block) || spoke
	}
	flat := message["text"].Str
	repeats := func(part chat.Part) bool {
		return part.Kind == chat.ReasoningPart && strings.HasPrefix(flat, part.Text)
	}
	if !spoke && !strings.Contains(flat, claudeStandIn) && !slices.ContainsFunc(n.parts, repeats) {
		n.say(flat)
	}
	// An attachment comes with its text, and may be listed again among the files, which come with nothing.
	listed := map[string]bool{}
	for _, list := range []string{"attachments", "files", "files_v2"} {
		for file := range items(message[list]) {
			name, text := file.Get("file_name").Str, file.Get("extracted_content").Str
			if text != "" {
				d.attachText(n, name, text)
			} else if !listed[name] {
				n.omitMedia(cmp.Or(file.Get("file_kind").Str, kindOfName(name)), name)
			}
			listed[name] = true
		}
	}
}

// readClaudeBlock reports whether the block held the message's own words.
func (n *node) readClaudeBlock(block gjson.Result) (spoke bool) {
	switch kind := block.Get("type").Str; kind {
	case "text", "voice_note", "":
		text := cmp.Or(block.Get("text").Str, block.Str)
		n.say(text)
		return text != ""
	case "thinking":
		n.think(block.Get("thinking").Str)
	case "tool_use":
		n.call(block.Get("id").Str, block.Get("name").Str, compact(block.Get("input")))
	case "tool_result":
		var texts []string
		images := 0
		for item := range items(block.Get("content")) {
			if item.Get("type").Str == "image" {
				images++
			} else {
				texts = append(texts, words(item))
			}
		}
		n.answer(block.Get("tool_use_id").Str, block.Get("name").Str, strings.Join(texts, "\n\n"), block.Get("is_error").Bool())
		for range images {
			n.omit(omittedImage, "")
		}
	case "token_budget":
		// Bookkeeping, which Claude does not show either.
	default:
		n.omitBlock(kind)
	}
	return false
}

func kindOfName(name string) string {
	if slices.Contains([]string{"png", "jpg", "jpeg", "gif", "webp"}, strings.ToLower(name[strings.LastIndex(name, ".")+1:])) {
		return "image"
	}
	return "file"
}
