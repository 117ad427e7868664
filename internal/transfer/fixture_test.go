package transfer

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/internal/chat"
	"glassbox/internal/document"
	"glassbox/internal/transfer/report"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type fixture struct {
	t        *testing.T
	db       *db.DB
	chats    *chatdb.Store
	importer Importer
	owner    chat.Viewer
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, db: dbtest.New(t)}
	f.chats = chatdb.New(f.db)
	f.importer = NewImporter(f.db, document.NewReader(), slog.New(slog.NewTextHandler(t.Output(), nil)))
	f.owner = f.person()
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) person() chat.Viewer {
	id := chatdb.NewID()
	_, err := f.db.Exec(`INSERT INTO users (id, email, name, role, password_hash) VALUES ($1, $2, 'Somebody', 'member', '')`, id, id+"@example.com")
	f.check(err)
	return chat.Viewer{ID: id}
}

func (f *fixture) count(from string) (n int) {
	f.t.Helper()
	f.check(f.db.Get(&n, `SELECT count(*) FROM `+from))
	return n
}

func task(owner chat.Viewer, input string) Task {
	return Task{OwnerID: owner.ID, File: strings.NewReader(input), Size: int64(len(input))}
}

// take imports, and expects the report's summary.
func (f *fixture) take(owner chat.Viewer, input, summary string) (tally report.Tally, entries []report.Entry) {
	f.t.Helper()
	t := task(owner, input)
	t.Tell = func(more []report.Entry) { entries = append(entries, more...) }
	tally, err := f.importer.Import(f.t.Context(), t)
	if f.check(err); tally.Summary() != summary {
		f.t.Fatalf("the report is %q, want %q\n%+v\n%+v", tally.Summary(), summary, tally, entries)
	}
	return tally, entries
}

func (f *fixture) whole(owner chat.Viewer, id string) chat.State {
	f.t.Helper()
	state, err := f.chats.Whole(f.t.Context(), owner, id)
	f.check(err)
	return state
}

func (f *fixture) written(download Download, err error) string {
	f.t.Helper()
	f.check(err)
	var out bytes.Buffer
	f.check(download.Write(f.t.Context(), &out))
	return out.String()
}

func (f *fixture) export(owner chat.Viewer, id, format string) string {
	f.t.Helper()
	return f.written(Exporter{f.chats}.One(f.t.Context(), owner, id, format))
}

// texts are those of the owner's branch through the message that says through, or else of the current one.
func (f *fixture) texts(id, through string) string {
	f.t.Helper()
	var view chat.View
	if through != "" {
		view.Leaf = f.saying(id, through).ID
	}
	branch, err := f.chats.Branch(f.t.Context(), f.owner, id, view)
	f.check(err)
	var texts []string
	for _, message := range branch.Messages {
		texts = append(texts, message.Text())
	}
	return strings.Join(texts, " ")
}

func (f *fixture) saying(id, text string) *chat.Message {
	f.t.Helper()
	for _, message := range f.whole(f.owner, id).Messages {
		if message.Text() == text {
			return message
		}
	}
	f.t.Fatalf("no message says %q", text)
	return nil
}

// exported is a Claude conversation. Each link is "id<parent", each message says its id, and the last is the leaf.
func exported(id string, links ...string) string {
	var messages []string
	for i, link := range links {
		own, parent, _ := strings.Cut(link, "<")
		messages = append(messages, fmt.Sprintf(`{"uuid":%q,"parent_message_uuid":%q,"text":%[1]q,"sender":%[3]q,"created_at":%[4]q}`,
			own, parent, map[bool]string{true: "human", false: "assistant"}[own[0] == 'u'], time.Unix(1_700_000_000+int64(i), 0).Format(time.RFC3339)))
	}
	return fmt.Sprintf(`{"uuid":%q,"name":%[1]q,"chat_messages":[%s]}`, id, strings.Join(messages, ","))
}

func many(n int) string {
	var conversations []string
	for i := range n {
		conversations = append(conversations, exported(fmt.Sprint("c", i), "u1", "a1<u1"))
	}
	return "[" + strings.Join(conversations, ",") + "]"
}
