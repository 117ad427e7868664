package transfer

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"glassbox/db/chatdb"
	"glassbox/internal/attachment"
	"glassbox/internal/chat"
	"glassbox/internal/transfer/report"
)

// gardener grows random conversations by the store's ordinary writes.
type gardener struct {
	*fixture
	*rand.Rand
}

func pick[T any](g gardener, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g gardener) text() string {
	return pick(g, "", " ", "plain", "\n\nafter a gap ", "日本語 🎉", `"quoted" \u0000 \`, "```go\nopen", "<b>&amp;</b>", "\ue200cite\ue201\u2028")
}

func (g gardener) file(name string, data []byte) *chat.Attachment {
	file, err := attachment.Read(g.t.Context(), g.importer.documents, name, data)
	g.check(err)
	stored, err := g.chats.SaveFile(g.t.Context(), g.owner.ID, file)
	g.check(err)
	return &stored
}

func (g gardener) sources() []chat.Source {
	source := chat.Source{Number: 1 + g.IntN(9), Span: chat.Span{DocumentID: chatdb.NewID(), Section: 2, From: 3, To: 4}, Document: g.text(), Page: 5, Heading: g.text()}
	return pick(g, nil, []chat.Source{source})
}

func (g gardener) message(files []*chat.Attachment) *chat.Message {
	m := &chat.Message{ID: chatdb.NewID(), Role: pick(g, chat.User, chat.Assistant, chat.Assistant, chat.Operator), Parts: []chat.Part{},
		Outcome: pick(g, chat.Complete, chat.Incomplete, chat.Stopped, chat.Interrupted, chat.Errored)}
	for range g.IntN(5) {
		m.Parts = append(m.Parts, pick(g,
			chat.Part{Kind: chat.TextPart, Text: g.text()},
			chat.Part{Kind: chat.ReasoningPart, Text: g.text()},
			chat.Part{Kind: chat.ToolCallPart, Call: &chat.ToolCall{ID: g.text(), Name: g.text(), Arguments: g.text()}},
			chat.Part{Kind: chat.ToolResultPart, Text: g.text(), Result: &chat.ToolResult{CallID: g.text(), Status: pick(g, chat.ToolOK, chat.ToolDenied), DurationMS: 7, Sources: g.sources()}},
			chat.Part{Kind: chat.AttachmentPart, File: pick(g, files...)},
		))
	}
	if g.IntN(2) == 0 {
		m.Details = chat.Details{
			Author: g.text(), Route: chat.Route{Category: "mini", Provider: g.text(), Model: g.text(), Picked: true, Pick: g.text(), Why: g.text()},
			Ending: chat.Ending{
				Usage: &chat.Usage{Input: g.IntN(99), Output: 2, CacheRead: 3, CacheWrite: 4}, Cost: new(decimal.New(g.Int64N(999), -9)),
				Reason: g.text(), Error: &chat.Failure{Code: "boom", Message: g.text(), Retryable: true},
			},
			Sent:     &chat.Sent{At: chat.Now(), Digest: "d", Files: &chat.Allowance{Tokens: 5}, Notes: []string{g.text()}, Cites: true, Excerpts: &chat.Excerpts{Text: g.text(), Sources: g.sources()}},
			Recalled: g.sources(),
			Retries:  []chat.Retry{{Attempt: 1, BackoffMS: 20, Reason: g.text()}}, FirstTokenAt: chat.Now(), EndedAt: chat.Now(),
		}
	}
	return m
}

func (g gardener) conversation() string {
	var picture bytes.Buffer
	g.check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	files := []*chat.Attachment{
		g.file("a?.png", picture.Bytes()), g.file("A*.png", picture.Bytes()), g.file("table.csv", []byte("a;b\n1;2\n")),
		g.file("export.json", []byte(exported("attached", "u1"))), {Name: "only a name", Kind: chat.TextFile},
	}
	commit, err := g.chats.Create(g.t.Context(), g.owner, func(tx *chatdb.Tx) error {
		var all []*chat.Message
		for range 1 + g.IntN(20) {
			m := g.message(files)
			if len(all) > 0 && g.IntN(8) > 0 {
				m.ParentID, m.Compared = chat.Optional(pick(g, all...).ID), g.IntN(4) == 0
				m.Summary = pick(g, nil, &chat.Summary{Covers: 1, Text: g.text(), Model: "m"})
			}
			if all = append(all, m); tx.AddMessage(g.t.Context(), m) != nil {
				g.t.Fatalf("could not add %+v", m)
			}
		}
		leaf, err := tx.LeafBelow(g.t.Context(), pick(g, all...).ID)
		tx.Write(chat.Update(chat.Change{
			CurrentLeafID: chat.To(chat.Optional(leaf)), Title: chat.To(pick[chat.Optional](g, "", "../Same: title", "nul", "題名")),
			Pinned: chat.To(g.IntN(2) == 0), Archived: chat.To(g.IntN(2) == 0), Category: chat.To(pick(g, "", "reasoning")),
		}))
		return err
	})
	g.check(err)
	return commit.Conversation.ID
}

// shape is all of a conversation that an export keeps, with no id in it.
func (f *fixture) shape(owner chat.Viewer, id string) string {
	state := f.whole(owner, id)
	c, tree := state.Conversation, chat.TreeOf(state.Messages)
	lines := []string{fmt.Sprint(c.Title, c.Pinned, c.Archived, c.Category, c.CreatedAt.UnixMicro(), c.ActiveAt.UnixMicro())}
	for todo := slices.Clone(tree.Children("")); len(todo) > 0; {
		m := todo[0]
		todo = slices.Concat(tree.Children(m.ID), todo[1:])
		var contents [][]byte
		for _, file := range m.Attachments() {
			if file.ID != "" {
				data, err := f.chats.FileData(f.t.Context(), owner.ID, file.ID)
				f.check(err)
				contents, file.ID = append(contents, data), "stored"
			}
		}
		line, err := json.Marshal([]any{m.Depth, m.ID == string(c.CurrentLeafID), m.Role, m.Outcome, m.CreatedAt.UnixMicro(), m.Parts, m.Details, contents})
		f.check(err)
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n")
}

func TestOurExportImportsBackToAnEqualTree(t *testing.T) {
	f := newFixture(t)
	byJSON, byZIP := f.person(), f.person()
	var shapes []string
	for seed := range uint64(25) {
		id := gardener{f, rand.New(rand.NewPCG(seed, 1))}.conversation()
		shapes = append(shapes, f.shape(f.owner, id))
		added := report.Count(len(f.whole(f.owner, id).Messages), "message")
		_, entries := f.take(byJSON, f.export(f.owner, id, "json"), "Imported 1 conversation from Glassbox. Added "+added+".")
		if got := f.shape(byJSON, entries[0].ConversationID); got != shapes[seed] {
			t.Fatalf("seed %d came back as\n%s\nfrom\n%s", seed, got, shapes[seed])
		}
	}
	all, messages := f.written(Exporter{f.chats}.All(t.Context(), f.owner)), f.count("messages")/2
	_, entries := f.take(byZIP, all, fmt.Sprintf("Imported 25 conversations from Glassbox. Added %d messages.", messages))
	for seed, entry := range entries {
		if got := f.shape(byZIP, entry.ConversationID); got != shapes[seed] {
			t.Fatalf("seed %d came back from the ZIP as\n%s\nfrom\n%s", seed, got, shapes[seed])
		}
	}
	files := f.count("files")
	for _, viewer := range []chat.Viewer{f.owner, byJSON, byZIP} {
		f.take(viewer, all, "Nothing new was imported. 25 conversations were already here.")
	}
	if f.count("files") != files {
		t.Error("importing again stored files")
	}

	archive, err := zip.NewReader(strings.NewReader(all), int64(len(all)))
	f.check(err)
	seen := map[string]bool{}
	for _, file := range archive.File {
		name := strings.ToLower(file.Name)
		if seen[name] || strings.ContainsAny(name, `\:*?"<>|`) || strings.Contains(name, "..") {
			t.Errorf("%q is repeated or unsafe", file.Name)
		}
		seen[name] = true
	}
}

func TestAnAttachmentIsNotTakenOnTrust(t *testing.T) {
	f := newFixture(t)
	private := gardener{fixture: f}.file("private.txt", []byte("mine"))
	part := `{"type":"attachment","file":{"id":%q,"name":"x.png","kind":"image","media_type":"image/png"}}`
	other := f.person()
	tally, entries := f.take(other, `{"format":"glassbox","version":1,"messages":[{"id":"u","role":"user","parts":[`+
		fmt.Sprintf(part+","+part+","+part, "page", "outside", private.ID)+`]}],"files":[{"id":"page","data":"PGh0bWw+aGk="},{"id":"outside","path":"../x"}]}`,
		"Imported 1 conversation from Glassbox. Added 1 message.")
	files := f.whole(other, entries[0].ConversationID).Messages[0].Attachments()
	if files[0].MediaType != "text/plain" || files[1].ID != "" || files[2].ID != "" || tally.LeftBehind() != "Left behind: 2 files." {
		t.Errorf("got %+v, %+v and %+v. %s", files[0], files[1], files[2], tally.LeftBehind())
	}
}

func TestMarkdownListsWhatAReplyCites(t *testing.T) {
	reply := &chat.Message{ID: "a", Role: chat.Assistant, Outcome: chat.Complete, Parts: []chat.Part{
		{Kind: chat.ToolResultPart, Result: &chat.ToolResult{Sources: []chat.Source{{Number: 1, Document: "a.pdf"}, {Number: 2, Document: "b_*.pdf", Page: 3}}}},
		{Kind: chat.TextPart, Text: "So [2, 9]."},
	}}
	var out strings.Builder
	err := writeMarkdown(&out, chat.State{Conversation: chat.Conversation{CurrentLeafID: "a"}, Messages: []*chat.Message{reply}}, nil)
	if want := "So [2, 9].\n\n**Sources**\n\n" + `- \[2\] b\_\*.pdf, page 3` + "\n"; err != nil || !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestMarkdownReadsAsTheCurrentBranch(t *testing.T) {
	f := newFixture(t)
	_, entries := f.take(f.owner, `{"conversationId":"c","title":"<b>Knots</b> #1","messages":[
		{"messageId":"u","isCreatedByUser":true,"text":"Best knot?","createdAt":"2024-05-01T08:00:00Z"},
		{"messageId":"a1","parentMessageId":"u","text":"Elsewhere"},
		{"messageId":"a2","parentMessageId":"u","model":"m_1","finish_reason":"length","content":[{"type":"think","think":"Easy.\nVery."},
			{"type":"tool_call","tool_call":{"name":"lookup","args":"{}","output":"~~~"}},{"type":"text","text":"Run:\n~~~sh\ntie"}]}]}`,
		"Imported 1 conversation from LibreChat. Added 3 messages.")
	want := strings.ReplaceAll(`# \<b\>Knots\</b\> \#1

*This is the current branch. Other branches hold 1 more message, which the JSON export includes.*

## You

*1 May 2024, 08:00 UTC*

Best knot?

## Assistant

*1 May 2024, 08:00 UTC · m\_1 · version 2 of 2*

> **Reasoning**
>
> Easy.
> Very.

**Tool call: lookup**

'''
{}
'''

**Tool result (ok)**

'''
~~~
'''

Run:
~~~sh
tie
~~~

**This reply was incomplete.** The reply reached the model's length limit.
`, "'''", "```")
	if got := f.export(f.owner, entries[0].ConversationID, "markdown"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNamesAreSafe(t *testing.T) {
	taken := names{}
	for _, c := range [][2]string{
		{"../../etc/passwd", "etc passwd"}, {"CON.txt", "CON_.txt"}, {"-rf \u202egpj.exe", "rf gpj.exe"},
		{"Résumé.PDF", "Résumé.PDF"}, {"résumé?.pdf", "résumé (2).pdf"}, {strings.Repeat("語", 99), strings.Repeat("語", 23)},
	} {
		if got := taken.forFile(c[0]); got != c[1] {
			t.Errorf("%q became %q, want %q", c[0], got, c[1])
		}
	}
}

func TestJSONWithLargeAttachmentsComesInAZIP(t *testing.T) {
	f := newFixture(t)
	file := gardener{fixture: f}.file("notes.txt", []byte("small"))
	// The part's own size decides, which spares the test a large file.
	file.Size = maxInlineBytes + 1
	commit, err := f.chats.Create(t.Context(), f.owner, func(tx *chatdb.Tx) error {
		return tx.AddMessage(t.Context(), &chat.Message{ID: chatdb.NewID(), Role: chat.User, Outcome: chat.Complete, Parts: []chat.Part{{Kind: chat.AttachmentPart, File: file}}})
	})
	f.check(err)
	download, err := Exporter{f.chats}.One(t.Context(), f.owner, commit.Conversation.ID, "json")
	f.take(f.person(), f.written(download, err), "Imported 1 conversation from Glassbox. Added 1 message.")
	if download.Name != "Conversation.zip" || f.count(`files WHERE sent AND text = 'small'`) != 2 {
		t.Errorf("%s did not carry the file", download.Name)
	}
}
