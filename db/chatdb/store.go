// Package chatdb stores conversations: their frame logs, and the tables that serve reads.
package chatdb

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// Store reads and writes conversations.
type Store struct {
	db *db.DB
	// origin marks this process's notices, which it need not act on.
	origin string
	onNeed NeedHook
	onEnd  []EndHook
}

// NeedHook runs inside a transaction that leaves a conversation with a need other than the one that it
// found. It gets the conversation as that transaction leaves it, title included. Its error undoes the transaction.
type NeedHook func(ctx context.Context, tx *sqlx.Tx, conversation chat.Conversation) error

// EndHook hears of a reply once its end is committed, whoever ended it. It must not wait.
type EndHook func(chat.Conversation, *chat.Message)

// New makes a store.
func New(database *db.DB) *Store {
	return &Store{db: database, origin: uuid.NewString()}
}

// Using returns the same store on another pool.
func (s *Store) Using(database *db.DB) *Store {
	other := *s
	other.db = database
	return &other
}

// OnNeed returns the same store, calling hook whenever a conversation comes to need a person.
func (s *Store) OnNeed(hook NeedHook) *Store {
	other := *s
	other.onNeed = hook
	return &other
}

// OnEnd returns the same store, calling the hooks for each reply that it ends.
func (s *Store) OnEnd(hooks ...EndHook) *Store {
	other := *s
	other.onEnd = hooks
	return &other
}

// NewID makes an id that sorts by time, which keeps indexes compact.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// Columns are named as the fields of the record's JSON, so rows travel as JSON in both directions.
const (
	conversationJSON = `to_jsonb(c) || jsonb_build_object('seq', l.seq, 'owner_name', (SELECT name FROM users WHERE id = c.owner_id))`
	conversationRows = `logs l JOIN conversations c USING (id)`
	messageJSON      = `m.details || jsonb_build_object('id', m.id, 'seq', m.seq, 'parent_id', m.parent_id, 'depth', m.depth, 'position', m.position,
		'role', m.role, 'parts', m.parts, 'outcome', m.outcome, 'created_at', m.created_at)`
)

// jsonOf scans a JSON column into its target.
type jsonOf struct{ target any }

func (j jsonOf) Scan(value any) error {
	data, ok := value.([]byte)
	if !ok {
		return errors.New("expected a JSON column")
	}
	return json.Unmarshal(data, j.target)
}

// selectJSON runs a query whose one column is the JSON of a T.
func selectJSON[T any](ctx context.Context, q sqlx.QueryerContext, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, db.Translate(err)
	}
	defer func() { _ = rows.Close() }()
	records := []T{}
	for rows.Next() {
		var record T
		if err := rows.Scan(jsonOf{&record}); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, db.Translate(rows.Err())
}

// missing gives a not_found error the name of what is missing.
func missing(err error, what string) error {
	if err = db.Translate(err); problem.Is(err, problem.NotFound) {
		return notFound(what)
	}
	return err
}

func notFound(what string) error {
	return problem.New(problem.NotFound, "That %s does not exist, or it was deleted.", what)
}

// ErrPrivate refuses an operator who may know of a conversation but not read it.
var ErrPrivate = problem.New(problem.Forbidden, "This conversation is private. Its owner can open it to operators by asking for a human.")

// listed selects conversation $1 if the viewer, given as $2 and $3, may know of it.
const listed = `c.id = $1 AND (c.owner_id = nullif($2, '')::uuid OR $3)`

// Conversation reads as much of one conversation as the viewer may see.
func (s *Store) Conversation(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	return conversation(ctx, s.db, viewer, id)
}

func conversation(ctx context.Context, q sqlx.QueryerContext, viewer chat.Viewer, id string) (chat.Conversation, error) {
	found, err := unredacted(ctx, q, viewer, id)
	return viewer.Sees(found), err
}

// Unredacted is Conversation for the engine, which acts on what the viewer may not be shown.
func (s *Store) Unredacted(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	return unredacted(ctx, s.db, viewer, id)
}

func unredacted(ctx context.Context, q sqlx.QueryerContext, viewer chat.Viewer, id string) (chat.Conversation, error) {
	var found chat.Conversation
	err := q.QueryRowxContext(ctx, `SELECT `+conversationJSON+` FROM `+conversationRows+` WHERE `+listed,
		id, viewer.ID, viewer.Operator).Scan(jsonOf{&found})
	return found, missing(err, "conversation")
}

// Readable reads a conversation whose messages the viewer may read.
func (s *Store) Readable(ctx context.Context, viewer chat.Viewer, id string) (chat.Conversation, error) {
	return readable(ctx, s.db, viewer, id)
}

func readable(ctx context.Context, q sqlx.QueryerContext, viewer chat.Viewer, id string) (chat.Conversation, error) {
	found, err := conversation(ctx, q, viewer, id)
	if err == nil && !viewer.Reads(found) {
		return chat.Conversation{}, ErrPrivate
	}
	return found, err
}
