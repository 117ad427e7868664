package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/transferdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/transfer/report"
)

func TestEverySourceArrivesIdleAndOnlyOnce(t *testing.T) {
	f := newFixture(t)
	var all string
	for _, name := range []string{"chatgpt", "claude", "openwebui", "librechat", "glassbox"} {
		data, err := os.ReadFile("testdata/" + name + ".json")
		f.check(err)
		all += string(data)
	}
	const first = "Imported 5 conversations from ChatGPT, Claude, Open WebUI, LibreChat and Glassbox. Added 18 messages."
	tally, entries := f.take(f.owner, all, first)
	if want := "Left behind: 1 file, 1 hidden instruction, 2 images and 2 unknown blocks."; tally.LeftBehind() != want {
		t.Errorf("got %q", tally.LeftBehind())
	}
	for _, entry := range entries {
		changes, err := f.chats.Changes(t.Context(), f.owner, entry.ConversationID, 0)
		f.check(err)
		c := changes.Conversation
		if len(changes.Messages) != int(c.Seq) || c.Busy() || c.Needs != "" || c.Supervised || c.Handler != chat.ByAI {
			t.Errorf("%d messages in %+v", len(changes.Messages), c)
		}
		if _, err := f.chats.Frames(t.Context(), c.ID, 0); !errors.Is(err, chat.ErrCursor) {
			t.Errorf("a stream from the start got %v", err)
		}
		root, err := f.chats.Branch(t.Context(), f.owner, c.ID, chat.View{Leaf: changes.Messages[0].ID})
		if f.check(err); root.Tip != string(c.CurrentLeafID) {
			t.Errorf("in %s the branch last viewed is not the current one", c.Title)
		}
	}
	if f.count(`files WHERE sent AND text IN ('Buy rope.', 'hi')`) != 2 || f.count(`search_entries WHERE words LIKE '% bowline %'`) != 1 {
		t.Error("the attachments or the search entries are missing")
	}
	f.take(f.owner, all, "Nothing new was imported. 5 conversations were already here.")
	f.take(f.person(), all, first)
}

func TestImportsAtOnceDoubleNothing(t *testing.T) {
	f := newFixture(t)
	input := many(20)
	var tallies [3]report.Tally
	var errs [3]error
	var running sync.WaitGroup
	for i := range tallies {
		running.Go(func() { tallies[i], errs[i] = f.importer.Import(t.Context(), task(f.owner, input)) })
	}
	running.Wait()
	f.check(errors.Join(errs[:]...))
	if added := tallies[0].Messages + tallies[1].Messages + tallies[2].Messages; added != 40 || f.count("messages") != 40 || slices.ContainsFunc(tallies[:], report.Tally.Partial) {
		t.Errorf("%d are stored: %+v", f.count("messages"), tallies)
	}
}

func TestALaterExportAddsOnlyWhatIsNew(t *testing.T) {
	f := newFixture(t)
	links := []string{"u1", "a1<u1", "a2<u1"}
	_, entries := f.take(f.owner, "["+exported("c", links[:2]...)+","+exported("c", links...)+"]",
		"Imported 1 conversation from Claude. Updated 1 conversation. Added 3 messages.")
	id := entries[0].ConversationID
	if got, active := f.texts(id, "u1"), f.whole(f.owner, id).Conversation.ActiveAt.Unix(); got != "u1 a2" || active != 1_700_000_002 {
		t.Errorf("the branch is %q, active at %d", got, active)
	}

	// Here one reply is deleted, and a turn starts below the other.
	gone, kept := f.saying(id, "a1"), f.saying(id, "a2")
	reply := &chat.Message{ID: chatdb.NewID(), ParentID: chat.Optional(kept.ID), Role: chat.Assistant, Parts: []chat.Part{}}
	commit, err := f.chats.Change(t.Context(), f.owner, id, func(tx *chatdb.Tx) error {
		_, err := tx.DeleteMessages(t.Context(), []string{gone.ID}, gone.ParentID)
		tx.Write(chat.Became(chat.Replying, ""))
		err = errors.Join(err, tx.AddMessage(t.Context(), reply))
		tx.Write(chat.Update(chat.Change{CurrentLeafID: chat.To(chat.Optional(reply.ID))}))
		return err
	})
	f.check(err)
	stream := func(ticket int64, text string) {
		lease := chat.Lease{ConversationID: id, OwnerID: f.owner.ID, Epoch: commit.Epoch}
		verdicts, err := f.chats.Append(t.Context(), []chatdb.Entry{{Lease: lease, Ticket: ticket, Frames: []chat.Frame{chat.Delta(reply.ID, text, "")}}})
		if f.check(err); verdicts[0] != chatdb.Committed {
			t.Fatalf("the turn got verdict %d", verdicts[0])
		}
	}
	stream(1, "so ")
	later := exported("c", append(links, "u2<a1", "u3<a2", "a3<u3")...)
	_, entries = f.take(f.owner, later, "Updated 1 conversation. Added 2 messages.")
	stream(2, "far")
	if entries[0].Detail != "2 new messages. Deleted here, and not brought back: 2 messages." || f.count("messages") != 5 {
		t.Errorf("%d messages after %+v", f.count("messages"), entries)
	}
	if current, top, other := f.texts(id, ""), f.texts(id, "u1"), f.texts(id, "u3"); current != "u1 a2 so far" || top != current || other != "u1 a2 u3 a3" {
		t.Errorf("the branches are %q, %q and %q", current, top, other)
	}
	if _, err := f.chats.Frames(t.Context(), id, commit.Conversation.Seq); err != nil {
		t.Errorf("the turn's stream cannot go on: %v", err)
	}
	f.take(f.owner, later, "Nothing new was imported. 1 conversation was already here.")

	// The streaming reply exports with its text so far.
	if markdown := f.export(f.owner, id, "markdown"); !strings.HasSuffix(markdown, "so far\n\n**This reply was still being written.**\n") {
		t.Errorf("got %s", markdown)
	}
	ours, other := f.export(f.owner, id, "json"), f.person()
	f.take(f.owner, ours, "Nothing new was imported. 1 conversation was already here.")
	_, entries = f.take(other, ours, "Imported 1 conversation from Glassbox. Added 5 messages.")
	copied := f.whole(other, entries[0].ConversationID)
	if leaf := copied.Message(string(copied.Conversation.CurrentLeafID)); leaf.Text() != "so far" || leaf.Outcome != chat.Interrupted || copied.Conversation.Busy() {
		t.Errorf("the copy ends in %+v", leaf)
	}
}

func TestAReplyThatFinishedSinceArrivesBesideItsStart(t *testing.T) {
	f := newFixture(t)
	const form = `{"conversationId":"c","messages":[{"messageId":"u","isCreatedByUser":true,"text":"q"},{"messageId":"a","text":%q,"unfinished":%t}]}`
	early, late := fmt.Sprintf(form, "Hal", true), fmt.Sprintf(form, "Half and half", false)
	f.take(f.owner, early, "Imported 1 conversation from LibreChat. Added 2 messages.")
	_, entries := f.take(f.owner, late, "Updated 1 conversation. Added 1 message.")
	f.take(f.owner, early+late, "Nothing new was imported. 2 conversations were already here.")
	if got := f.texts(entries[0].ConversationID, ""); got != "q Half and half" {
		t.Errorf("the branch is %q", got)
	}
}

func TestDamageCostsOnlyWhatItTouches(t *testing.T) {
	f := newFixture(t)
	_, err := f.db.Exec(`ALTER TABLE conversations ADD CHECK (title <> 'refused')`)
	f.check(err)
	input := "[" + strings.Join([]string{
		`null`, exported("first", "u1"), `{"name":"garbled","chat_messages":[oops]}`, exported("refused", "u1"), exported("empty"), exported("last", "u1"), exported("cut", "u1")[:40],
	}, ",")
	tally, entries := f.take(f.owner, input, "Imported 2 conversations from Claude. Added 2 messages. Skipped 4 conversations.")
	lines := tally.Faults
	for _, entry := range entries {
		lines = append(lines, entry.Title+": "+entry.Detail)
	}
	if got, want := strings.Join(lines, "\n"), `The file is cut off, or lacks a quote or a bracket, and nothing after its entry 6 could be read.
: Entry 1 is not a conversation.
first: 1 message.
garbled: Entry 3 is damaged: its JSON is not valid.
refused: Entry 4 could not be stored; the server's log says why.
empty: Entry 5 has no message with any content.
last: 1 message.`; got != want {
		t.Errorf("the report is\n%s", got)
	}
	for _, input := range []string{"", "[]", `{"email":"a@example.com"}`, "<html>", "PK\x03\x04 and no more"} {
		if tally, _ := f.take(f.owner, input, "Nothing was imported."); !slices.Contains(tally.Faults, nothingFound) {
			t.Errorf("%q gave %q", input, tally.Faults)
		}
	}
}

// failing is an input whose database goes away once it has given so many bytes.
type failing struct {
	*strings.Reader
	after int64
}

func (f failing) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) > f.after {
		return 0, db.Translate(io.EOF)
	}
	return f.Reader.ReadAt(p, offset)
}

func TestAnOutageIsNotTakenForACutOffFile(t *testing.T) {
	f := newFixture(t)
	input := many(100)
	outage := task(f.owner, input)
	outage.File = failing{strings.NewReader(input), int64(len(input) / 2)}
	if tally, err := f.importer.Import(t.Context(), outage); !problem.Is(err, problem.Unavailable) || tally.Partial() {
		t.Errorf("got %+v, %v", tally, err)
	}
}

func TestTenThousandMessagesDeep(t *testing.T) {
	f := newFixture(t)
	links := []string{"u0"}
	for i := 1; i < 10_000; i++ {
		links = append(links, fmt.Sprintf("u%d<u%d", i, i-1))
	}
	_, entries := f.take(f.owner, exported("deep", links...), "Imported 1 conversation from Claude. Added 10000 messages.")
	branch, err := f.chats.Branch(t.Context(), f.owner, entries[0].ConversationID, chat.View{Limit: 1})
	if f.check(err); branch.Leaf().Depth != 9999 || branch.Leaf().Text() != "u9999" {
		t.Errorf("the leaf is %+v", branch.Leaf())
	}
}

func TestAnUploadResumesWhereItsLastRunCommitted(t *testing.T) {
	f := newFixture(t)
	uploads := &Uploads{Importer: f.importer, Store: transferdb.New(f.db)}
	receive := func(input string) *river.Job[Job] {
		id, err := uploads.Store.Receive(t.Context(), f.owner.ID, "export.json", strings.NewReader(input), func(*sqlx.Tx, string) error { return nil })
		f.check(err)
		return &river.Job[Job]{JobRow: &rivertype.JobRow{Attempt: 1}, Args: Job{id}}
	}
	// The spaces spread it over several chunks.
	job := receive(strings.ReplaceAll(many(batchFinds+20), "]},", "]},"+strings.Repeat(" ", 5000)))

	// The first run dies after one batch.
	upload, err := uploads.Store.Start(t.Context(), job.Args.ImportID)
	f.check(err)
	dying, die := context.WithCancel(t.Context())
	first := uploads.task(dying, upload)
	first.Tell = func([]report.Entry) { die() }
	if tally, err := f.importer.Import(dying, first); err == nil || tally.Read != batchFinds || tally.Percent < 90 {
		t.Fatalf("the first run gave %+v, %v", tally, err)
	}
	// A run that was frozen since the start wakes, and is turned away.
	if _, err := f.importer.Import(t.Context(), uploads.task(t.Context(), upload)); !errors.Is(err, transferdb.ErrEnded) {
		t.Fatalf("a stale run gave %v", err)
	}
	f.check(uploads.Work(t.Context(), job))
	upload, err = uploads.Store.Import(t.Context(), f.owner.ID, upload.ID)
	f.check(err)
	if upload.State != report.Done || upload.Tally.Summary() != "Imported 520 conversations from Claude. Added 1040 messages." || f.count("import_entries") != 520 {
		t.Errorf("got %+v", upload)
	}

	stopped := receive(exported("never", "u1"))
	f.check(uploads.Store.End(t.Context(), stopped.Args.ImportID, report.Stopped, ""))
	f.check(uploads.Work(t.Context(), stopped))
	if f.count("conversations") != 520 || f.count("import_chunks") != 0 {
		t.Error("a stopped import ran, or an upload was kept")
	}
	_, err = f.db.Exec(`UPDATE imports SET touched_at = now() - interval '8 days' WHERE state = 'done'`)
	if f.check(errors.Join(err, uploads.Store.Tidy(t.Context()))); f.count("imports") != 1 || f.count("import_entries") != 0 {
		t.Error("tidying did not take just the old report")
	}
}
