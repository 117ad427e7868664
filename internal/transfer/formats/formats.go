// Package formats reads one conversation from the JSON of any tool that Glassbox imports, and writes
// Glassbox's own. It is pure. Only ours has a specification, so the others' readers take what they can.
package formats

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

// MaxMessages is the most that one conversation may hold, hidden ones included.
const MaxMessages = 100_000

const maxTitleRunes = 200

// Source is the tool that wrote an export.
type Source string

// The sources.
const (
	ChatGPT   Source = "ChatGPT"
	Claude    Source = "Claude"
	OpenWebUI Source = "Open WebUI"
	LibreChat Source = "LibreChat"
	Glassbox  Source = "Glassbox"
)

// Conversation is a sound tree that Postgres can store, still under its source's ids.
type Conversation struct {
	Source              Source
	ID, Title, Category string
	CreatedAt, ActiveAt time.Time
	Pinned, Archived    bool
	// Messages has parents before their children, and siblings in order. It is never empty.
	Messages []*Message
	// Leaf is the index of the current branch's last message.
	Leaf int
	// Omitted names each message that was spliced out.
	Omitted []string
	// Files are what attachment parts refer to, by id.
	Files map[string]File
}

// Message is a message of an export. Its ParentID, Seq and Position are not set.
type Message struct {
	chat.Message
	// Parent is an index of the conversation's messages, or -1.
	Parent int
	// Unfinished says that the reply was still being written, so a later export may hold more of it.
	Unfinished bool
	// Omitted names each thing that a placeholder stands for.
	Omitted []string
}

// Record is one JSON value of an export.
type Record struct {
	// Source is empty if the value is no conversation.
	Source Source
	raw    string
	fields map[string]gjson.Result
}

// Recognise tells by its fields which tool wrote a value. The value may be damaged.
func Recognise(raw string) Record {
	r := Record{raw: raw}
	if value := gjson.Parse(raw); value.IsObject() {
		r.fields = value.Map()
	}
	has := func(name string) bool { return r.fields[name].Exists() }
	switch {
	case r.fields["format"].Str == formatName:
		r.Source = Glassbox
	case has("mapping"), has("current_node"), has("title") && has("create_time"):
		r.Source = ChatGPT
	case has("chat_messages"):
		r.Source = Claude
	case has("messagesTree"), has("conversationId") && has("messages"):
		r.Source = LibreChat
	case r.fields["chat"].IsObject(), r.fields["history"].IsObject(), has("models") && has("messages"):
		r.Source = OpenWebUI
	}
	return r
}

// Title is the conversation's, on one line. It may be empty.
func (r Record) Title() string {
	return oneLine(cmp.Or(r.fields["title"].Str, r.fields["name"].Str, r.fields["chat"].Get("title").Str), maxTitleRunes)
}

// The errors of Read finish a sentence that starts with the conversation.
var (
	errSyntax  = errors.New("is damaged: its JSON is not valid")
	errShape   = errors.New("is damaged: its messages are not in the form that its source writes")
	errEmpty   = errors.New("has no message with any content")
	errTooMany = fmt.Errorf("has more than %d messages", MaxMessages)
	errUnknown = errors.New("is not a conversation")
)

// Read builds the conversation. Now stands in for times that are missing.
func (r Record) Read(now time.Time) (*Conversation, error) {
	if !gjson.Valid(r.raw) {
		return nil, errSyntax
	}
	d := &draft{Conversation: Conversation{Source: r.Source, Title: r.Title()}, now: now}
	var err error
	switch r.Source {
	case ChatGPT:
		err = d.readChatGPT(r.fields)
	case Claude:
		err = d.readClaude(r.fields)
	case OpenWebUI:
		err = d.readOpenWebUI(r.fields)
	case LibreChat:
		err = d.readLibreChat(r.fields)
	case Glassbox:
		err = d.readGlassbox(r.fields)
	default:
		err = errUnknown
	}
	if err == nil {
		err = d.assemble()
	}
	if err != nil {
		return nil, err
	}
	first := d.Messages[0]
	if d.ID == "" {
		// The first message is what stays the same as a conversation grows.
		d.ID = fmt.Sprintf("%x", sha256.Sum256([]byte(first.ID+"\n"+d.firstStamp.String()+"\n"+first.Text())))
	}
	if d.Title == "" && r.Source != Glassbox {
		d.Title = oneLine(placeholders.ReplaceAllString(first.Text(), ""), 60)
	}
	return &d.Conversation, nil
}

var placeholders = regexp.MustCompile(regexp.QuoteMeta(placeholderStart) + `.*\]`)

// oneLine also drops control characters, since a title is printed to terminals.
func oneLine(text string, runes int) string {
	text = chat.Clean(text[:min(len(text), 16*runes)])
	line := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
	if len(line) > runes {
		return string(line[:runes-1]) + "…"
	}
	return string(line)
}
