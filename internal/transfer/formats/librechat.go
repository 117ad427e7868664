package formats

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

func (d *draft) readLibreChat(fields map[string]gjson.Result) error {
	list := fields["messagesTree"]
	if list.Type == gjson.Null {
		list = fields["messages"]
	}
	if !list.IsArray() {
		return errShape
	}
	d.ID, d.inOrder = fields["conversationId"].String(), true
	d.CreatedAt, d.ActiveAt = moment(fields["createdAt"]), moment(fields["updatedAt"])
	entries, err := flatten(list.Raw)
	if err != nil {
		return err
	}
	previous := ""
	for i, entry := range entries {
		message := entry.fields
		n := &node{id: cmp.Or(message["messageId"].String(), strconv.Itoa(i)), parent: message["parentMessageId"].String(), at: moment(message["createdAt"])}
		if entry.within >= 0 {
			n.parent = d.nodes[entry.within].id
		} else if !message["parentMessageId"].Exists() && !message["children"].Exists() {
			n.parent = previous
		}
		n.readLibreChat(message)
		d.addNode(n)
		previous = n.id
	}
	return nil
}

// nested is a message without its children, and the index of the one that holds it, or -1.
type nested struct {
	fields map[string]gjson.Result
	within int
}

// flatten lists messages that nest through "children", in one pass: looking into each level in turn
// would read a deep tree once for every level.
func flatten(list string) (entries []nested, err error) {
	decoder := json.NewDecoder(strings.NewReader(list))
	// open is the message being read, and inList says that the next token is in its list of children.
	open, inList := -1, true
	for _, err = decoder.Token(); err == nil; {
		var token json.Token
		if token, err = decoder.Token(); err != nil {
			break
		}
		name, isName := token.(string)
		switch {
		case inList && token == json.Delim('{'):
			if len(entries) == MaxMessages {
				return nil, errTooMany
			}
			entries = append(entries, nested{map[string]gjson.Result{}, open})
			open, inList = len(entries)-1, false
		case inList && token == json.Delim(']'):
			if inList = false; open < 0 {
				return entries, nil
			}
		case inList && token == nil:
		case inList:
			return nil, errShape
		case !isName:
			open, inList = entries[open].within, true
		case name == "children" && strings.HasPrefix(strings.TrimLeft(list[decoder.InputOffset():], ": \t\r\n"), "["):
			entries[open].fields[name], inList = gjson.Parse("[]"), true
			_, err = decoder.Token()
		default:
			var value json.RawMessage
			err = decoder.Decode(&value)
			entries[open].fields[name] = gjson.ParseBytes(value)
		}
	}
	return nil, errShape
}

func (n *node) readLibreChat(message map[string]gjson.Result) {
	if n.role = chat.Assistant; message["isCreatedByUser"].Bool() {
		n.role = chat.User
	}
	spoke := false
	for block := range items(message["content"]) {
		spoke = n.readLibreChatBlock(block) || spoke
	}
	switch text := message["text"].Str; {
	case n.role == chat.Assistant && message["error"].Bool() && n.outcome == "":
		n.failed(text)
	case spoke:
	case n.role == chat.Assistant && strings.HasPrefix(text, ":::thinking"):
		thought, answer, _ := strings.Cut(strings.TrimPrefix(text, ":::thinking"), "\n:::")
		n.think(strings.TrimSpace(thought))
		n.say(strings.TrimSpace(answer))
	default:
		n.say(text)
	}
	for _, list := range []string{"files", "attachments"} {
		for file := range items(message[list]) {
			if name := file.Get("filename").Str; name != "" || list == "files" {
				n.omitMedia(cmp.Or(file.Get("type").Str, kindOfName(name)), name)
			}
		}
	}
	if n.role == chat.User {
		n.outcome, n.details = "", chat.Details{}
		return
	}
	n.wroteBy(LibreChat, cmp.Or(message["model"].Str, message["sender"].Str))
	if n.outcome == "" && message["unfinished"].Bool() {
		n.leftUnfinished()
	} else if n.outcome == "" {
		n.ended(message["finish_reason"].Str)
	}
}

// libreChatCitation is an anchor to a search result, whose marks come as characters or as their escapes.
var libreChatCitation = regexp.MustCompile(` ?(?:\x{E202}|\\ue202)turn\d+[a-z]+\d+|[\x{E200}-\x{E206}]|\\ue20[0134]`)

// readLibreChatBlock reports whether the block held the message's own words.
func (n *node) readLibreChatBlock(block gjson.Result) (spoke bool) {
	switch kind := block.Get("type").Str; kind {
	case "text", "":
		text := cmp.Or(words(block.Get("text")), block.Str)
		if strings.Contains(text, "\uE202turn") || strings.Contains(text, `\ue202turn`) {
			text = libreChatCitation.ReplaceAllString(text, "")
		}
		n.say(text)
		return text != ""
	case "think":
		n.think(words(block.Get("think")))
	case "tool_call":
		call := block.Get("tool_call")
		// The Assistants API keeps a call's fields under the name of its type.
		inner := call.Map()[call.Get("type").Str]
		name := cmp.Or(call.Get("name").Str, inner.Get("name").Str, call.Get("type").Str)
		n.call("", name, cmp.Or(compact(call.Get("args")), compact(inner.Get("arguments")), compact(inner.Get("input"))))
		n.answer("", name, cmp.Or(compact(call.Get("output")), compact(inner.Get("output")), compact(inner.Get("outputs"))), false)
	case "error":
		n.failed(cmp.Or(words(block.Get("error")), words(block.Get("text"))))
	case "agent_update":
		// It names the agent that goes on, and holds nothing that was said.
	default:
		n.omitBlock(kind)
	}
	return false
}
