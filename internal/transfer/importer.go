// Package transfer moves conversations in from other tools' exports and from its own, and out again.
package transfer

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/document"
	"glassbox/internal/problem"
	"glassbox/internal/transfer/formats"
	"glassbox/internal/transfer/report"
	"glassbox/internal/transfer/unpack"
)

// A batch is one transaction. These bound its memory, and how long it holds its locks.
const (
	batchBytes = 2 << 20
	batchFinds = 500
)

// Importer imports files.
type Importer struct {
	chats     *chatdb.Store
	documents *document.Reader
	log       *slog.Logger
}

// NewImporter makes a store of its own. A store ignores the notices that it sent, and it is by
// notices that open pages learn of an import, in this process as in others.
func NewImporter(database *db.DB, documents *document.Reader, log *slog.Logger) Importer {
	return Importer{chats: chatdb.New(database), documents: documents, log: log}
}

// Task is one file to import.
type Task struct {
	OwnerID string
	File    io.ReaderAt
	Size    int64
	// From is the tally of an earlier run of the same task, to go on from.
	From report.Tally
	// Record, if set, runs in each batch's transaction. Its error undoes the batch.
	Record func(tx *sqlx.Tx, before, after report.Tally, entries []report.Entry) error
	// Tell, if set, gets each batch's entries once they are committed.
	Tell func([]report.Entry)
}

// Import returns the tally of what it committed, even with an error. What is wrong with the file is
// in the tally, but for a refusal of the whole, which is a BadRequest or TooLarge problem.
func (i Importer) Import(ctx context.Context, task Task) (_ report.Tally, err error) {
	owner, err := uuid.Parse(task.OwnerID)
	if err != nil {
		return task.From, err
	}
	export, err := unpack.Open(task.File, task.Size)
	if err != nil {
		return task.From, err
	}
	defer func() { err = errors.Join(err, export.Close()) }()
	r := &run{Importer: i, Task: task, owner: owner, tally: task.From, ids: map[string]bool{}}
	r.scanner.take = func(f find) error { return r.take(ctx, f) }
	if err = r.scanner.scan(export); err == nil {
		err = r.flush(ctx)
	}
	return r.tally, err
}

// run is one go at a task.
type run struct {
	Importer
	Task
	owner   uuid.UUID
	scanner scanner
	// tally is as committed, and seen counts the finds so far.
	tally report.Tally
	seen  int64
	// fileBytes sums the attachments that have been read.
	fileBytes int64

	batch []arrival
	bytes int
	// ids are those that the batch's conversations may have here.
	ids map[string]bool
}

// arrival is a find that has been read.
type arrival struct {
	n            int64
	where, title string
	files        map[string]readFile
	// Exactly one of these is set.
	conversation   *formats.Conversation
	refusal, fault string
}

func (r *run) take(ctx context.Context, f find) error {
	if r.seen++; r.seen <= r.From.Read || ctx.Err() != nil {
		return ctx.Err()
	}
	a, size := r.read(f), f.size
	if a.conversation != nil && len(a.conversation.Files) > 0 {
		files, bytes, err := r.readFiles(ctx, a.conversation, f.file)
		if err != nil {
			return err
		}
		a.files, size = files, size+bytes
	}
	ids := r.candidates(a.conversation)
	// A conversation that comes twice is compared with what its first coming stored.
	if slices.ContainsFunc(ids, func(id string) bool { return r.ids[id] }) {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	for _, id := range ids {
		r.ids[id] = true
	}
	if r.batch, r.bytes = append(r.batch, a), r.bytes+size; r.bytes < batchBytes && len(r.batch) < batchFinds {
		return nil
	}
	return r.flush(ctx)
}

func (r *run) read(f find) arrival {
	a := arrival{n: r.seen, fault: f.fault, refusal: f.refusal}
	if f.fault != "" {
		return a
	}
	if a.where, a.title = f.where(), f.record.Title(); a.refusal == "" {
		var err error
		if a.conversation, err = f.record.Read(chat.Now()); err != nil {
			a.refusal = err.Error()
		}
	}
	return a
}

// candidates are the ids that a conversation may have here. The last is the one to add it under.
func (r *run) candidates(c *formats.Conversation) []string {
	if c == nil {
		return nil
	} else if original, ours := originalID(c); ours {
		return []string{original, conversationID(r.owner, c)}
	}
	return []string{conversationID(r.owner, c)}
}

// plan compares a conversation with the one that stands for it here, if one does.
func (r *run) plan(c *formats.Conversation, holdings map[string]chatdb.Holding) *plan {
	ids := r.candidates(c)
	id := ids[0]
	if holdings[id] == nil {
		id = ids[len(ids)-1]
	}
	return newPlan(c, id, holdings[id])
}

func (r *run) flush(ctx context.Context) error {
	batch := r.batch
	r.batch, r.bytes, r.ids = nil, 0, map[string]bool{}
	if len(batch) == 0 {
		return nil
	}
	return r.commitOrHalve(ctx, batch)
}

// commitOrHalve halves a batch that Postgres refuses, until the conversation at fault stands alone.
func (r *run) commitOrHalve(ctx context.Context, batch []arrival) error {
	err := r.commit(ctx, batch)
	if _, unrecorded := errors.AsType[recordError](err); err == nil || unrecorded || ctx.Err() != nil || problem.Is(err, problem.Unavailable) {
		return err
	}
	if half := len(batch) / 2; half > 0 {
		if err := r.commitOrHalve(ctx, batch[:half]); err != nil {
			return err
		}
		return r.commitOrHalve(ctx, batch[half:])
	}
	a := batch[0]
	if a.conversation == nil {
		return err
	}
	r.log.Error("could not store an imported conversation", "error", err)
	a.conversation, a.refusal = nil, "could not be stored; the server's log says why"
	return r.commit(ctx, []arrival{a})
}

// recordError is the task's own, and no conversation's fault.
type recordError struct{ error }

func (e recordError) Unwrap() error { return e.error }
