package chatdb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/internal/chat"
)

// statementBytes bounds the messages of one statement. The driver copies them several times over,
// and the pause before each statement must stay far below the idle timeout.
const statementBytes = 512 << 10

// portions cuts a list into runs whose messages fit a statement.
func portions[T any](items []T, messageOf func(T) *chat.Message) iter.Seq[[]T] {
	const rowBytes = 300
	return func(yield func([]T) bool) {
		start, size := 0, 0
		for i, item := range items {
			size += rowBytes
			for _, part := range messageOf(item).Parts {
				if size += len(part.Text); part.Call != nil {
					size += len(part.Call.Arguments)
				}
			}
			if size >= statementBytes || i == len(items)-1 {
				if !yield(items[start : i+1]) {
					return
				}
				start, size = i+1, 0
			}
		}
	}
}

// Import adds whole conversations, and messages with their own times, to one person's.
type Import struct {
	store   *Store
	tx      *sqlx.Tx
	ownerID string
}

// Import runs fn in a transaction, which it is also given. One person's imports take turns, so
// what fn finds missing stays missing until it adds it.
func (s *Store) Import(ctx context.Context, ownerID string, fn func(*Import, *sqlx.Tx) error) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		// A foreign key's check that was planned while its table was small would scan it for each row.
		if _, err := tx.ExecContext(ctx, `SET LOCAL enable_seqscan = off; DISCARD PLANS`); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('import ' || $1, 0))`, ownerID); err != nil {
			return err
		}
		return fn(&Import{store: s, tx: tx, ownerID: ownerID}, tx)
	})
}

// Holding gives the depth of each message of a conversation by its id, and Deleted for each that was deleted from it.
type Holding map[string]int

// Deleted is the depth of a message that has left only a tombstone.
const Deleted = -1

// Holdings reads those of the conversations that the owner has.
func (i *Import) Holdings(ctx context.Context, ids []string) (map[string]Holding, error) {
	var rows []struct {
		ID       string
		Messages pq.StringArray
		Depths   pq.Int64Array
	}
	err := i.tx.SelectContext(ctx, &rows, `
		SELECT c.id, held.* FROM unnest($1::uuid[]) wanted(id),
			LATERAL (SELECT id, owner_id FROM conversations WHERE id = wanted.id LIMIT 1) c,
			LATERAL (SELECT array_agg(id) AS messages, array_agg(depth) AS depths FROM (
				SELECT id, depth FROM messages WHERE conversation_id = c.id
				UNION ALL
				SELECT message_id, $3 FROM tombstones WHERE conversation_id = c.id) m) held
		WHERE c.owner_id = $2`, pq.StringArray(ids), i.ownerID, Deleted)
	holdings := make(map[string]Holding, len(rows))
	for _, row := range rows {
		holdings[row.ID] = make(Holding, len(row.Messages))
		for n, id := range row.Messages {
			holdings[row.ID][id] = int(row.Depths[n])
		}
	}
	return holdings, err
}

// SaveFile stores a file under its own id, unless it is there. Add a message that refers to it afterwards.
func (i *Import) SaveFile(ctx context.Context, file chat.File) error {
	attachment, err := json.Marshal(file.Attachment)
	if err == nil {
		_, err = i.tx.ExecContext(ctx, `INSERT INTO files (id, owner_id, attachment, data, text) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			file.ID, i.ownerID, string(attachment), file.Data, file.Text)
	}
	return err
}

// Create adds idle, private conversations. Messages come parents first, and are numbered here. The
// logs hold no frames, so a stream from before their heads is told to reset.
func (i *Import) Create(ctx context.Context, states []chat.State) error {
	if len(states) == 0 {
		return nil
	}
	var conversations []chat.Conversation
	var rows []messageRow
	var hints []Hint
	for _, state := range states {
		c := state.Conversation
		c.OwnerID, c.Seq = i.ownerID, int64(len(state.Messages))
		first := len(rows)
		for n, message := range state.Messages {
			message.Seq, message.Position = int64(n+1), int64(n+1)
			rows = append(rows, messageRow{conversationID: c.ID, Message: message})
		}
		// Going backwards meets the current path from its leaf up.
		for n, onPath := len(rows)-1, c.CurrentLeafID; n >= first; n-- {
			if rows[n].ID == string(onPath) {
				rows[n].chosen, onPath = c.Seq, rows[n].ParentID
			}
		}
		conversations, hints = append(conversations, c), append(hints, Hint{ConversationID: c.ID, OwnerID: i.ownerID})
	}
	encoded, err := json.Marshal(conversations)
	if err != nil {
		return err
	}
	_, err = i.tx.ExecContext(ctx, `
		WITH given AS (
			SELECT * FROM jsonb_to_recordset($1) AS c(id uuid, owner_id uuid, seq bigint, title text, pinned boolean, archived boolean,
				model text, current_leaf_id uuid, task_category text, created_at timestamptz, active_at timestamptz)
		), added AS (
			INSERT INTO conversations (id, owner_id, title, pinned, archived, model, current_leaf_id, fork_seq, task_category, status_since, created_at, active_at)
			SELECT id, owner_id, title, pinned, archived, model, current_leaf_id, seq, task_category, active_at, created_at, active_at FROM given
		)
		INSERT INTO logs (id, seq, floor) SELECT id, seq, seq FROM given`, string(encoded))
	if err == nil {
		err = i.insert(ctx, rows)
	}
	for n := 0; n < len(states) && err == nil; n++ {
		err = i.index(ctx, conversations[n], states[n].Messages)
	}
	if err != nil {
		return err
	}
	return i.store.announce(ctx, i.tx, hints)
}

// Growth is what to add to a conversation.
type Growth struct {
	// Messages come parents first.
	Messages []*chat.Message
	// Leaf, if set, becomes the current one.
	Leaf string
}

// Grow locks a conversation and adds what plan asks for. It writes frames as any other change does,
// so a running turn and its streams go on undisturbed.
func (i *Import) Grow(ctx context.Context, id string, plan func(chat.Conversation, Holding) (Growth, error)) error {
	t := Tx{tx: i.tx}
	if err := t.lock(ctx, chat.Viewer{ID: i.ownerID}, id); err != nil {
		return err
	}
	holdings, err := i.Holdings(ctx, []string{id})
	if err != nil {
		return err
	}
	growth, err := plan(t.Conversation, holdings[id])
	if err != nil || len(growth.Messages) == 0 {
		return err
	}
	activeAt := t.Conversation.ActiveAt
	var rows []messageRow
	for _, message := range growth.Messages {
		createdAt := message.CreatedAt
		t.Write(chat.Frame{Type: chat.MessageFrame, Message: message})
		if message.CreatedAt = createdAt; createdAt.After(activeAt) {
			activeAt = createdAt
		}
		rows = append(rows, messageRow{conversationID: id, Message: message})
	}
	if err := i.insert(ctx, rows); err != nil {
		return err
	}
	if err := i.index(ctx, t.Conversation, growth.Messages); err != nil {
		return err
	}
	// The leaf that stays may have gained children.
	leaf, err := t.LeafBelow(ctx, cmp.Or(growth.Leaf, string(t.Conversation.CurrentLeafID), growth.Messages[0].ID))
	if err != nil {
		return err
	}
	t.Write(chat.Update(chat.Change{CurrentLeafID: chat.To(chat.Optional(leaf))}))
	if err := t.Choose(ctx, leaf); err != nil {
		return err
	}
	return i.commit(ctx, &t, activeAt)
}

// commit puts a conversation's frames in its log, and dates it by its messages and not by their import.
func (i *Import) commit(ctx context.Context, t *Tx, activeAt time.Time) error {
	for frames := range portions(t.frames, func(f chat.Frame) *chat.Message { return cmp.Or(f.Message, &chat.Message{}) }) {
		verdicts, err := i.store.append(ctx, i.tx, []Entry{{Lease: t.lease(""), Frames: frames, forkSeq: t.Conversation.ForkSeq}})
		if err != nil {
			return err
		} else if verdicts[0] != Committed {
			return errors.New("the log refused the frames of the import that holds it")
		}
	}
	_, err := i.tx.ExecContext(ctx, `UPDATE conversations SET active_at = $2 WHERE id = $1`, t.Conversation.ID, activeAt)
	return err
}

func (i *Import) index(ctx context.Context, conversation chat.Conversation, messages []*chat.Message) error {
	for chunk := range portions(messages, func(m *chat.Message) *chat.Message { return m }) {
		if err := Index(ctx, i.tx, conversation, chunk); err != nil {
			return err
		}
	}
	return nil
}

type messageRow struct {
	*chat.Message
	conversationID string
	// chosen is 0 off the current path, where the last sibling then wins.
	chosen int64
}

func (i *Import) insert(ctx context.Context, rows []messageRow) error {
	for chunk := range portions(rows, func(row messageRow) *chat.Message { return row.Message }) {
		var ids, conversations, parents, roles, parts, outcomes, details, times pq.StringArray
		var depths, seqs, chosen pq.Int64Array
		for _, row := range chunk {
			partsJSON, detailsJSON, err := messageColumns(row.Message)
			if err != nil {
				return err
			}
			ids, conversations, parents = append(ids, row.ID), append(conversations, row.conversationID), append(parents, string(row.ParentID))
			depths, seqs, chosen = append(depths, int64(row.Depth)), append(seqs, row.Seq), append(chosen, row.chosen)
			roles, outcomes = append(roles, string(row.Role)), append(outcomes, string(row.Outcome))
			parts, details, times = append(parts, partsJSON), append(details, detailsJSON), append(times, row.CreatedAt.Format(time.RFC3339Nano))
		}
		_, err := i.tx.ExecContext(ctx, `
			INSERT INTO messages (id, conversation_id, parent_id, depth, position, chosen, seq, role, parts, outcome, details, created_at)
			SELECT id, conversation_id, nullif(parent_id, '')::uuid, depth, seq, chosen, seq, role, parts, outcome, details, created_at
			FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::int[], $5::bigint[], $6::bigint[], $7::text[], $8::jsonb[], $9::text[], $10::jsonb[], $11::timestamptz[])
				AS m(id, conversation_id, parent_id, depth, seq, chosen, role, parts, outcome, details, created_at)`,
			ids, conversations, parents, depths, seqs, chosen, roles, parts, outcomes, details, times)
		if err != nil {
			return err
		}
	}
	return nil
}
