package chatdb

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/chat"
)

// Entry is one conversation's share of a batch.
type Entry struct {
	Lease chat.Lease
	// Ticket rises with each entry of a lease, and is kept when the entry is tried again.
	Ticket int64
	Frames []chat.Frame
	// forkSeq is known only to a transaction, which has read the conversation.
	forkSeq int64
}

// Verdict is what became of an entry.
type Verdict int

// The verdicts.
const (
	// Busy means that another transaction holds the conversation: try the entry again.
	Busy Verdict = iota
	// Committed means that the frames are in the log, and now carry their seqs.
	Committed
	// Repeated means that an earlier try, whose commit was in doubt, did commit.
	Repeated
	// Fenced means that the lease has ended and nothing was written.
	Fenced
)

// appendBatch skips locked logs, so it never waits on another process and cannot deadlock.
// Ticket 0 is a transaction's, which holds the lock and is never retried.
const appendBatch = `
WITH locked AS (
	SELECT l.id, e.n, e.ticket, e.frames
	FROM unnest($1::uuid[], $2::bigint[], $3::bigint[], $4::bigint[]) WITH ORDINALITY AS e(id, epoch, ticket, frames, n)
	JOIN logs l ON l.id = e.id AND l.epoch = e.epoch AND (e.ticket = 0 OR l.ticket < e.ticket)
	FOR NO KEY UPDATE OF l SKIP LOCKED
), advanced AS (
	UPDATE logs l SET seq = l.seq + e.frames, ticket = greatest(l.ticket, e.ticket)
	FROM locked e WHERE l.id = e.id
	RETURNING l.id, e.n, l.seq - e.frames AS base
), inserted AS (
	INSERT INTO frames
	SELECT a.id, a.base + f.step, timestamptz 'epoch' + f.at * interval '1 millisecond',
		nullif(f.message_id, '')::uuid, f.text_delta, f.reasoning_delta, nullif(f.body, '')
	FROM unnest($5::bigint[], $6::bigint[], $7::bigint[], $8::text[], $9::text[], $10::text[], $11::text[])
		AS f(n, step, at, message_id, text_delta, reasoning_delta, body)
	JOIN advanced a USING (n)
), projected AS (
	UPDATE conversations c SET (` + changeable + `) = (SELECT ` + changeable + ` FROM jsonb_populate_record(c, p.patch))
	FROM unnest($12::bigint[], $13::jsonb[]) AS p(n, patch)
	WHERE c.id = ($1::uuid[])[p.n] AND p.n = ANY(ARRAY(SELECT n FROM advanced))
)
SELECT array_agg(n), array_agg(base), (SELECT count(pg_notify('` + db.Channel + `', notice)) FROM unnest($14::text[]) notice)
FROM advanced`

const changeable = `title, status, status_since, waiting_on, needs, concerns, handler, handler_id, handler_name,
	supervised, named, pinned, archived, model, error_code, current_leaf_id, task_category, active_at, fork_seq, application, supervised_by_token,
	tool, tools, project_id, assistant_id, supervised_by_assistant, run_id`

// Append commits the entries of many conversations in one statement, and gives a verdict for each.
// Their frames may add output and change a conversation, but not add or end a message or set the title.
func (s *Store) Append(ctx context.Context, entries []Entry) ([]Verdict, error) {
	verdicts, err := s.append(ctx, s.db, entries)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if verdicts[i] != Committed {
			verdicts[i] = s.whyRefused(ctx, entry)
		}
	}
	return verdicts, nil
}

func (s *Store) append(ctx context.Context, q sqlx.QueryerContext, entries []Entry) ([]Verdict, error) {
	var batch batchColumns
	for _, entry := range entries {
		if err := batch.add(entry); err != nil {
			return nil, err
		}
	}
	var advanced, bases pq.Int64Array
	var notices int
	err := q.QueryRowxContext(ctx, appendBatch,
		batch.ids, batch.epochs, batch.tickets, batch.counts,
		batch.frameEntries, batch.steps, batch.times, batch.messageIDs, batch.texts, batch.reasonings, batch.bodies,
		batch.patchEntries, batch.patches, s.notices(batch.subjects),
	).Scan(&advanced, &bases, &notices)
	if err != nil {
		return nil, db.Translate(err)
	}
	verdicts := make([]Verdict, len(entries))
	for i, n := range advanced {
		verdicts[n-1] = Committed
		for step := range entries[n-1].Frames {
			entries[n-1].Frames[step].Seq = bases[i] + int64(step) + 1
		}
	}
	return verdicts, nil
}

// whyRefused says Busy when it cannot tell, since trying again is always safe.
func (s *Store) whyRefused(ctx context.Context, entry Entry) Verdict {
	var tickets []int64
	err := s.db.SelectContext(ctx, &tickets, `SELECT ticket FROM logs WHERE id = $1 AND epoch = $2`,
		entry.Lease.ConversationID, entry.Lease.Epoch)
	switch {
	case err != nil:
		return Busy
	case len(tickets) == 0:
		return Fenced
	case tickets[0] >= entry.Ticket:
		return Repeated
	}
	return Busy
}

// batchColumns are the arrays that appendBatch unnests.
type batchColumns struct {
	ids                                   pq.StringArray
	epochs, tickets, counts               pq.Int64Array
	frameEntries, steps, times            pq.Int64Array
	messageIDs, texts, reasonings, bodies pq.StringArray
	patchEntries                          pq.Int64Array
	patches                               pq.StringArray
	subjects                              []string
}

func (b *batchColumns) add(entry Entry) error {
	b.ids = append(b.ids, entry.Lease.ConversationID)
	b.epochs = append(b.epochs, entry.Lease.Epoch)
	b.tickets = append(b.tickets, entry.Ticket)
	b.counts = append(b.counts, int64(len(entry.Frames)))
	n := int64(len(b.ids))
	for i := range entry.Frames {
		frame := &entry.Frames[i]
		body, err := frameBody(frame)
		if err != nil {
			return err
		}
		messageID := frame.MessageID
		if frame.Message != nil {
			messageID = frame.Message.ID
		}
		b.frameEntries = append(b.frameEntries, n)
		b.steps = append(b.steps, int64(i+1))
		b.times = append(b.times, frame.At.UnixMilli())
		b.messageIDs = append(b.messageIDs, messageID)
		b.texts = append(b.texts, frame.TextDelta)
		b.reasonings = append(b.reasonings, frame.ReasoningDelta)
		b.bodies = append(b.bodies, body)
	}
	if !Lists(entry.Frames) {
		b.subjects = append(b.subjects, entry.Lease.ConversationID)
		return nil
	}
	patch, err := conversationPatch(entry)
	b.subjects = append(b.subjects, entry.Lease.ConversationID+"/"+entry.Lease.OwnerID)
	b.patchEntries = append(b.patchEntries, n)
	b.patches = append(b.patches, patch)
	return err
}

// Lists reports whether the frames change how their conversation is listed.
func Lists(frames []chat.Frame) bool {
	for i := range frames {
		if frames[i].Type != chat.MessageUpdate {
			return true
		}
	}
	return false
}

// conversationPatch is the columns that the frames set, as JSON.
func conversationPatch(entry Entry) (string, error) {
	patch := map[string]any{}
	if entry.forkSeq > 0 {
		patch["fork_seq"] = entry.forkSeq
	}
	for _, frame := range entry.Frames {
		if frame.Message != nil {
			patch["active_at"] = frame.At
		}
		if frame.Change == nil {
			continue
		}
		if frame.Status.Set {
			patch["status_since"] = frame.At
		}
		fields, err := json.Marshal(frame.Change)
		if err != nil {
			return "", err
		}
		if err := json.Unmarshal(fields, &patch); err != nil {
			return "", err
		}
	}
	encoded, err := json.Marshal(patch)
	return string(encoded), err
}

const (
	noticeFrames = "frames"
	// This many pairs of ids fit NOTIFY's 8,000 bytes.
	subjectsPerNotice = 100
)

func (s *Store) notices(subjects []string) pq.StringArray {
	var payloads pq.StringArray
	for chunk := range slices.Chunk(subjects, subjectsPerNotice) {
		payloads = append(payloads, db.Notice{Kind: noticeFrames, Subjects: append([]string{s.origin}, chunk...)}.Payload())
	}
	return payloads
}

// announce tells the other processes of changes that made no frame.
func (s *Store) announce(ctx context.Context, q sqlx.ExecerContext, hints []Hint) error {
	subjects := make([]string, len(hints))
	for i, hint := range hints {
		subjects[i] = hint.ConversationID + "/" + hint.OwnerID
	}
	_, err := q.ExecContext(ctx, `SELECT pg_notify($1, notice) FROM unnest($2::text[]) notice`, db.Channel, s.notices(subjects))
	return db.Translate(err)
}

// Hint says that another process wrote to a conversation.
type Hint struct {
	ConversationID string
	// OwnerID is set when lists are affected too.
	OwnerID string
}

// Hints reads a notice. It gives none for other kinds, or for this process's own writes.
func (s *Store) Hints(notice db.Notice) []Hint {
	if notice.Kind != noticeFrames || len(notice.Subjects) == 0 || notice.Subjects[0] == s.origin {
		return nil
	}
	var hints []Hint
	for _, subject := range notice.Subjects[1:] {
		id, owner, _ := strings.Cut(subject, "/")
		hints = append(hints, Hint{ConversationID: id, OwnerID: owner})
	}
	return hints
}
