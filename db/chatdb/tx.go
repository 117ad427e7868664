package chatdb

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jmoiron/sqlx"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// ErrFenced says that a lease has ended.
var ErrFenced = errors.New("the turn's lease has ended")

// Tx changes one conversation, which it holds locked.
type Tx struct {
	// Conversation is as the frames so far leave it.
	Conversation chat.Conversation
	tx           *sqlx.Tx
	epoch        int64
	frames       []chat.Frame
	ended        []*chat.Message
	// forgets says that something was deleted, so the log must go once the frames are in it.
	forgets bool
}

// Commit is what a transaction wrote.
type Commit struct {
	Conversation chat.Conversation
	Frames       []chat.Frame
	// Epoch is the conversation's afterwards. A lease of an earlier one has ended.
	Epoch int64
	// Forgot says that the frames are not to be handed out: every viewer must read the conversation afresh.
	Forgot bool
}

// Create makes a conversation for the viewer, and its first frames through fn.
func (s *Store) Create(ctx context.Context, viewer chat.Viewer, fn func(*Tx) error) (Commit, error) {
	return s.transact(ctx, fn, func(t *Tx) error {
		t.Conversation = chat.NewConversation(NewID(), viewer.ID, chat.Now())
		t.Conversation.OwnerName = viewer.Name
		_, err := t.tx.ExecContext(ctx, `
			WITH c AS (INSERT INTO conversations (id, owner_id, status_since, created_at, active_at) VALUES ($1, $2, $3, $3, $3))
			INSERT INTO logs (id) VALUES ($1)`, t.Conversation.ID, viewer.ID, t.Conversation.CreatedAt)
		return err
	})
}

// Change runs fn on one of the viewer's own conversations.
func (s *Store) Change(ctx context.Context, viewer chat.Viewer, id string, fn func(*Tx) error) (Commit, error) {
	return s.Oversee(ctx, viewer.AsOwner(), id, fn)
}

// Oversee runs fn on a conversation that the viewer may know of. What they may do to it is for fn to check.
func (s *Store) Oversee(ctx context.Context, viewer chat.Viewer, id string, fn func(*Tx) error) (Commit, error) {
	return s.transact(ctx, fn, func(t *Tx) error { return t.lock(ctx, viewer, id) })
}

// ChangeLeased runs fn unless the lease has ended, which is ErrFenced.
func (s *Store) ChangeLeased(ctx context.Context, lease chat.Lease, fn func(*Tx) error) (Commit, error) {
	return s.transact(ctx, fn, func(t *Tx) error {
		err := t.lock(ctx, chat.Viewer{ID: lease.OwnerID}, lease.ConversationID)
		if problem.Is(err, problem.NotFound) || err == nil && t.epoch != lease.Epoch {
			return ErrFenced
		}
		return err
	})
}

func (t *Tx) lock(ctx context.Context, viewer chat.Viewer, id string) error {
	err := t.tx.QueryRowContext(ctx, `SELECT `+conversationJSON+`, l.epoch FROM `+conversationRows+`
		WHERE `+listed+` FOR NO KEY UPDATE OF l, c`, id, viewer.ID, viewer.Operator).Scan(jsonOf{&t.Conversation}, &t.epoch)
	return missing(err, "conversation")
}

func (s *Store) transact(ctx context.Context, fn, begin func(*Tx) error) (Commit, error) {
	var t Tx
	err := s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		t.tx = tx
		if err := begin(&t); err != nil {
			return err
		}
		before := t.Conversation
		if err := fn(&t); err != nil || len(t.frames) == 0 {
			return err
		}
		if t.Conversation.Title != before.Title {
			if err := index(ctx, tx, t.Conversation, nil); err != nil {
				return err
			}
		}
		// The hook hears of what is new, whether or not a more pressing need hides it.
		news := t.Conversation
		if news.Needs = news.Concerns.Since(before.Concerns).Need(); news.Needs != "" && s.onNeed != nil {
			if err := s.onNeed(ctx, tx, news); err != nil {
				return err
			}
		}
		verdicts, err := s.append(ctx, tx, []Entry{{Lease: t.lease(""), Frames: t.frames, forkSeq: t.Conversation.ForkSeq}})
		if err == nil && verdicts[0] != Committed {
			err = errors.New("the log refused the frames of the transaction that holds it")
		}
		if err == nil && t.forgets {
			err = t.forget(ctx)
		}
		return err
	})
	if err == nil {
		for _, reply := range t.ended {
			for _, hook := range s.onEnd {
				hook(t.Conversation, reply)
			}
		}
	}
	return Commit{Conversation: t.Conversation, Frames: t.frames, Epoch: t.epoch, Forgot: t.forgets}, err
}

func (t *Tx) lease(turnID string) chat.Lease {
	return chat.Lease{TurnID: turnID, ConversationID: t.Conversation.ID, OwnerID: t.Conversation.OwnerID, Epoch: t.epoch}
}

// Join runs another area's statements within the transaction.
func (t *Tx) Join(fn func(*sqlx.Tx) error) error { return fn(t.tx) }

// Write adds a frame that changes the conversation, and returns it with its place in the log.
func (t *Tx) Write(frame chat.Frame) chat.Frame {
	frame.Seq, frame.ConversationID, frame.At = t.Conversation.Seq+1, t.Conversation.ID, chat.Now()
	if frame.Message != nil {
		frame.Message.Seq, frame.Message.Position, frame.Message.CreatedAt = frame.Seq, frame.Seq, frame.At
	}
	t.Conversation = chat.Apply(chat.State{Conversation: t.Conversation}, frame).Conversation
	t.frames = append(t.frames, frame)
	return frame
}

// SetConcerns writes a frame if edit changes the conversation's concerns.
func (t *Tx) SetConcerns(edit func(*chat.Concerns)) {
	concerns := t.Conversation.Concerns
	if edit(&concerns); concerns != t.Conversation.Concerns {
		t.Write(chat.Concerned(concerns))
	}
}

// Message reads one of the conversation's messages as stored, so without the output of an open reply.
func (t *Tx) Message(ctx context.Context, id string) (*chat.Message, error) {
	var message chat.Message
	err := t.tx.QueryRowContext(ctx, `SELECT `+messageJSON+` FROM messages m WHERE m.conversation_id = $1 AND m.id = $2`,
		t.Conversation.ID, id).Scan(jsonOf{&message})
	return &message, missing(err, "message")
}

// AddMessage adds a message as the last child of its parent.
func (t *Tx) AddMessage(ctx context.Context, message *chat.Message) error {
	t.Write(chat.Frame{Type: chat.MessageFrame, Message: message})
	parts, details, err := messageColumns(message)
	if err != nil {
		return err
	}
	return t.tx.GetContext(ctx, &message.Depth, `
		WITH indexed AS (INSERT INTO search_entries SELECT $2::uuid, $1::uuid, $10, $9::timestamptz, $11 WHERE $11 <> '')
		INSERT INTO messages (id, conversation_id, parent_id, depth, position, chosen, seq, role, parts, outcome, details, created_at)
		VALUES ($1, $2, nullif($3, '')::uuid, coalesce((SELECT depth + 1 FROM messages WHERE id = nullif($3, '')::uuid), 0),
			$4, $4, $4, $5, $6, nullif($7, ''), $8, $9)
		RETURNING depth`,
		message.ID, t.Conversation.ID, message.ParentID, message.Seq, message.Role, parts, message.Outcome, details, message.CreatedAt,
		t.Conversation.OwnerID, wordsOf(message))
}

// OpenReplies reads the replies that are still streaming, with all their committed output.
// Call it before this transaction writes.
func (t *Tx) OpenReplies(ctx context.Context) ([]*chat.Message, error) {
	open, err := selectJSON[*chat.Message](ctx, t.tx, `SELECT `+messageJSON+` FROM messages m
		WHERE m.conversation_id = $1 AND m.outcome IS NULL ORDER BY m.position`, t.Conversation.ID)
	if err != nil {
		return nil, err
	}
	return fold(ctx, t.tx, t.Conversation, open)
}

// EndReply ends a reply that OpenReplies gave, and stores its whole text on its row.
func (t *Tx) EndReply(ctx context.Context, reply *chat.Message, outcome chat.Outcome, ending chat.Ending) error {
	frame := t.Write(chat.Frame{Type: chat.MessageUpdate, MessageID: reply.ID, Outcome: outcome, Ending: &ending})
	ended := chat.Apply(chat.State{Messages: []*chat.Message{reply}}, frame).Messages[0]
	t.ended = append(t.ended, ended)
	parts, details, err := messageColumns(ended)
	if err != nil {
		return err
	}
	_, err = t.tx.ExecContext(ctx, `
		WITH ended AS (UPDATE messages SET seq = $2, parts = $3, outcome = $4, details = $5 WHERE id = $1 RETURNING conversation_id, id, created_at)
		INSERT INTO search_entries SELECT conversation_id, id, $6, created_at, $7 FROM ended WHERE $7 <> ''`,
		ended.ID, ended.Seq, parts, ended.Outcome, details, t.Conversation.OwnerID, wordsOf(ended))
	return err
}

func messageColumns(message *chat.Message) (parts, details string, err error) {
	partsJSON, partsErr := json.Marshal(message.Parts)
	detailsJSON, detailsErr := json.Marshal(message.Details)
	return string(partsJSON), string(detailsJSON), errors.Join(partsErr, detailsErr)
}
