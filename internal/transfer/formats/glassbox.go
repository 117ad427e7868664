package formats

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

const (
	formatName = "glassbox"
	// Version rises when a reader of the last one would misread the format. New fields don't raise it.
	Version = 1
)

var errNewer = errors.New("was exported by a newer Glassbox; upgrade this one")

// header is what precedes the messages in Glassbox's JSON.
type header struct {
	Format        string        `json:"format"`
	Version       int           `json:"version"`
	ID            string        `json:"id"`
	Title         chat.Optional `json:"title"`
	CreatedAt     time.Time     `json:"created_at"`
	ActiveAt      time.Time     `json:"active_at"`
	Pinned        bool          `json:"pinned"`
	Archived      bool          `json:"archived"`
	Category      string        `json:"task_category"`
	CurrentLeafID chat.Optional `json:"current_leaf_id"`
}

// ownMessage leaves out what only this instance's log gives meaning to.
type ownMessage struct {
	ID        string        `json:"id"`
	ParentID  chat.Optional `json:"parent_id"`
	Role      chat.Role     `json:"role"`
	CreatedAt time.Time     `json:"created_at"`
	Outcome   chat.Outcome  `json:"outcome"`
	Parts     []chat.Part   `json:"parts"`
	chat.Details
}

// File is an attachment's content, or where to find it.
type File struct {
	ID string `json:"id"`
	// Path leads from the folder of the JSON, in a ZIP.
	Path   string `json:"path,omitempty"`
	Base64 string `json:"data,omitempty"`
}

// WriteGlassbox writes a whole conversation, with one message or file to a line. Files may be of any
// size together, so files writes them one by one.
func WriteGlassbox(w io.Writer, state chat.State, files func(write func(File) error) error) error {
	c := state.Conversation
	start, err := json.Marshal(header{formatName, Version, c.ID, c.Title, c.CreatedAt.UTC(), c.ActiveAt.UTC(), c.Pinned, c.Archived, c.Category, c.CurrentLeafID})
	if err != nil {
		return err
	}
	// It keeps its first error for Flush.
	out := bufio.NewWriter(w)
	lines, separator := json.NewEncoder(out), " "
	lines.SetEscapeHTML(false)
	line := func(value any) error {
		_, _ = out.WriteString(separator)
		separator = ","
		return lines.Encode(value)
	}
	_, _ = out.WriteString(strings.TrimSuffix(string(start), "}") + `,"messages":[` + "\n")
	for _, m := range state.Messages {
		if err := line(ownMessage{m.ID, m.ParentID, m.Role, m.CreatedAt.UTC(), m.Outcome, append([]chat.Part{}, m.Parts...), m.Details}); err != nil {
			return err
		}
	}
	_, _ = out.WriteString(`],"files":[` + "\n")
	separator = " "
	if err := files(func(file File) error { return line(file) }); err != nil {
		return err
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}

// withoutNUL works on JSON text, where the first pair keeps an escaped backslash from starting an escape.
var withoutNUL = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`)

func (d *draft) readGlassbox(fields map[string]gjson.Result) error {
	if fields["version"].Int() > Version {
		return errNewer
	} else if !fields["messages"].IsArray() {
		return errShape
	}
	d.ID, d.current, d.inOrder = fields["id"].Str, fields["current_leaf_id"].Str, true
	d.CreatedAt, d.ActiveAt = moment(fields["created_at"]), moment(fields["active_at"])
	d.Pinned, d.Archived, d.Category = fields["pinned"].Bool(), fields["archived"].Bool(), fields["task_category"].Str
	for file := range items(fields["files"]) {
		d.addFile(File{ID: file.Get("id").Str, Path: file.Get("path").Str, Base64: file.Get("data").Str})
	}
	for value := range items(fields["messages"]) {
		var m ownMessage
		if json.Unmarshal([]byte(withoutNUL.Replace(value.Raw)), &m) != nil || !m.sound() {
			return errShape
		}
		n := &node{id: m.ID, parent: string(m.ParentID), role: m.Role, at: m.CreatedAt, outcome: m.Outcome, details: m.Details}
		for _, part := range m.Parts {
			n.keep(part)
		}
		if m.Outcome == "" && m.Role == chat.Assistant {
			n.leftUnfinished()
		}
		if !d.addNode(n) {
			break
		}
	}
	return nil
}

// sound refuses what Postgres would, and a cost whose digits would take for ever to write out.
func (m ownMessage) sound() bool {
	if m.Cost != nil && (m.Cost.Exponent() < -100 || m.Cost.Exponent() > 100) {
		return false
	}
	return slices.Contains([]chat.Role{chat.User, chat.Assistant, chat.Operator}, m.Role) &&
		slices.Contains([]chat.Outcome{"", chat.Complete, chat.Incomplete, chat.Stopped, chat.Interrupted, chat.Errored}, m.Outcome)
}

// keep takes only the fields that belong to a part's kind, since pages tell kinds apart by them.
func (n *node) keep(part chat.Part) {
	kept := chat.Part{Kind: part.Kind, Text: part.Text}
	switch {
	case part.Prose():
	case part.Kind == chat.ToolCallPart && part.Call != nil:
		kept.Call = part.Call
	case part.Kind == chat.ToolResultPart && part.Result != nil:
		kept.Result = part.Result
	case part.Kind == chat.AttachmentPart && part.File != nil:
		kept.File = part.File
	default:
		n.omit(omittedUnknown, string(part.Kind))
		return
	}
	n.parts = append(n.parts, kept)
}

func (d *draft) addFile(file File) {
	if d.Files == nil {
		d.Files = map[string]File{}
	}
	d.Files[file.ID] = file
}

// attachText attaches the text that a source read from a file, whose own bytes it did not export.
func (d *draft) attachText(n *node, name, text string) {
	id := n.id + "/" + strconv.Itoa(len(n.parts))
	if name = cmp.Or(oneLine(name, 150), "Pasted text"); !strings.HasSuffix(strings.ToLower(name), ".txt") {
		name += ".txt"
	}
	d.addFile(File{ID: id, Base64: base64.StdEncoding.EncodeToString([]byte(chat.Clean(text)))})
	n.parts = append(n.parts, chat.Part{Kind: chat.AttachmentPart, File: &chat.Attachment{ID: id, Name: name, Kind: chat.TextFile}})
}
