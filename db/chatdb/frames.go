package chatdb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
)

const framesPerRead = 2000

// frameBody is the JSON of what a frame's own columns don't hold.
func frameBody(frame *chat.Frame) (string, error) {
	if frame.OutputOnly() {
		return "", nil
	}
	rest := *frame
	rest.Seq, rest.ConversationID, rest.At = 0, "", time.Time{}
	rest.MessageID, rest.TextDelta, rest.ReasoningDelta = "", "", ""
	body, err := json.Marshal(struct {
		chat.Frame
		Message *chat.BareMessage `json:"message,omitempty"`
	}{rest, (*chat.BareMessage)(frame.Message)})
	return string(body), err
}

// Frames reads the next frames after a cursor, and the log's head. The caller has checked that its
// viewer may read the conversation. A cursor below the floor or past the head gets chat.ErrCursor.
func (s *Store) Frames(ctx context.Context, id string, after int64) (chat.Delivery, error) {
	var floor, head int64
	if err := s.db.QueryRowContext(ctx, `SELECT floor, seq FROM logs WHERE id = $1`, id).Scan(&floor, &head); err != nil {
		return chat.Delivery{}, missing(err, "conversation")
	}
	if after < floor || after > head {
		return chat.Delivery{}, chat.ErrCursor
	}
	if after == head {
		return chat.Delivery{Head: head}, nil
	}
	through := min(head, after+framesPerRead)
	frames, err := readFrames(ctx, s.db, eachFrame, id, after, through)
	if err == nil && int64(len(frames)) != through-after {
		// The floor rose between the two reads.
		err = chat.ErrCursor
	}
	return chat.Delivery{Frames: frames, Head: head}, err
}

const (
	frameRange = `frames WHERE conversation_id = $1 AND seq > $2 AND seq <= $3`
	eachFrame  = `SELECT seq, (date_part('epoch', at) * 1000)::bigint, coalesce(message_id::text, ''), text_delta, reasoning_delta, body
		FROM ` + frameRange + ` ORDER BY seq`
	// joinedFrames gives each run of a reply's output as one frame, which Apply folds to the same message.
	joinedFrames = `SELECT max(seq), (date_part('epoch', min(at)) * 1000)::bigint, coalesce(message_id::text, ''),
			string_agg(text_delta, '' ORDER BY seq), string_agg(reasoning_delta, '' ORDER BY seq), max(body)
		FROM (SELECT *, count(body) OVER (ORDER BY seq) AS run FROM ` + frameRange + `) f
		GROUP BY run, message_id, body IS NULL ORDER BY min(seq)`
)

func readFrames(ctx context.Context, q sqlx.QueryerContext, query, id string, after, through int64) ([]chat.Frame, error) {
	rows, err := q.QueryContext(ctx, query, id, after, through)
	if err != nil {
		return nil, db.Translate(err)
	}
	defer func() { _ = rows.Close() }()
	var frames []chat.Frame
	for rows.Next() {
		frames = append(frames, chat.Frame{Type: chat.MessageUpdate, ConversationID: id})
		frame := &frames[len(frames)-1]
		var at int64
		var body []byte
		if err := rows.Scan(&frame.Seq, &at, &frame.MessageID, &frame.TextDelta, &frame.ReasoningDelta, &body); err != nil {
			return nil, err
		}
		frame.At = time.UnixMilli(at).UTC()
		if body != nil {
			if err := json.Unmarshal(body, frame); err != nil {
				return nil, err
			}
		}
		if frame.Message != nil {
			frame.MessageID = ""
		}
	}
	return frames, db.Translate(rows.Err())
}

// fold brings the open replies among messages up to the conversation's seq, from the log.
func fold(ctx context.Context, q sqlx.QueryerContext, of chat.Conversation, messages []*chat.Message) ([]*chat.Message, error) {
	after := of.Seq
	var open chat.State
	for _, message := range messages {
		if message.Open() {
			after = min(after, message.Seq)
			open.Messages = append(open.Messages, message)
		}
	}
	if after == of.Seq {
		return messages, nil
	}
	frames, err := readFrames(ctx, q, joinedFrames, of.ID, after, of.Seq)
	if err != nil {
		return nil, err
	}
	open = chat.Apply(open, frames...)
	for i, message := range messages {
		if message.Open() {
			messages[i] = open.Message(message.ID)
		}
	}
	return messages, nil
}

// Heads gives the seq of each of the conversations that still exists.
func (s *Store) Heads(ctx context.Context, ids []string) (map[string]int64, error) {
	var rows []struct {
		ID  string
		Seq int64
	}
	if err := s.db.SelectContext(ctx, &rows, `SELECT id, seq FROM logs WHERE id = ANY($1)`, pq.StringArray(ids)); err != nil {
		return nil, db.Translate(err)
	}
	heads := make(map[string]int64, len(rows))
	for _, row := range rows {
		heads[row.ID] = row.Seq
	}
	return heads, nil
}
