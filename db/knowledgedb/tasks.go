package knowledgedb

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
)

// ErrEnded says that a job has nothing more to do: its document is done, deleted or another job's.
var ErrEnded = errors.New("knowledgedb: the job has ended")

// Task is how far a job's document has come.
type Task struct {
	Job
	BaseID  string       `json:"base_id"`
	OwnerID string       `json:"owner_id"`
	TokenID string       `json:"token_id"`
	Name    string       `json:"name"`
	State   corpus.State `json:"state"`
	// Serving and Working are its places in the index that serves and in the one that vectors are made for, which may be the same.
	Serving Placement `json:"serving"`
	Working Placement `json:"working"`
	// Embeds says that the working index has a model to ask.
	Embeds bool `json:"embeds"`
	// Trouble is a failure that another document has just met, and that this one would meet too.
	Trouble string `json:"trouble"`
}

// Placement is an index, and a document's entry in it, which is zero if it has none.
type Placement struct {
	Index Index `json:"index"`
	Entry Entry `json:"entry"`
}

// Split reports whether all of the document's chunks are in the index.
func (p Placement) Split() bool { return p.Entry.ID != 0 && p.Entry.Stored == p.Entry.Chunks }

// Done reports whether the document lacks nothing.
func (t Task) Done() bool {
	return t.Serving.Split() && t.Working.Split() && (!t.Embeds || t.Working.Entry.Embedded == t.Working.Entry.Chunks)
}

// Task reads a job's task, or gives ErrEnded.
func (s *Store) Task(ctx context.Context, job Job) (Task, error) { return task(ctx, s.db, job) }

func task(ctx context.Context, q sqlx.QueryerContext, job Job) (Task, error) {
	placement := func(index string) string {
		return `jsonb_build_object('index', to_jsonb(` + index + `.*),
			'entry', (SELECT to_jsonb(e) FROM knowledge_entries e WHERE e.document_id = d.id AND e.index_id = ` + index + `.id))`
	}
	t, err := one[Task](ctx, q, `
		SELECT jsonb_build_object('base_id', b.id, 'owner_id', b.owner_id, 'name', d.name, 'state', d.state,
			'token_id', CASE WHEN d.state <> 'ready' THEN d.token_id END, 'embeds', w.embeds,
			'trouble', CASE WHEN working.paused_until > now() THEN working.trouble END,
			'serving', `+placement("serving")+`, 'working', `+placement("working")+`)
		FROM knowledge_documents d JOIN knowledge_bases b ON b.id = d.base_id
		JOIN knowledge_indexes serving ON serving.base_id = b.id AND serving.serving
		JOIN knowledge_working w ON w.base_id = b.id JOIN knowledge_indexes working ON working.id = w.id
		WHERE d.id = $1 AND d.epoch = $2`, job.DocumentID, job.Epoch)
	if t.Job = job; problem.Is(err, problem.NotFound) {
		err = ErrEnded
	}
	return t, err
}

// StartReading says that a task's file is being read.
func (s *Store) StartReading(ctx context.Context, t Task) error {
	return exec(ctx, s.db, `UPDATE knowledge_documents SET state = 'reading' WHERE id = $1 AND epoch = $2 AND state = 'queued'`, t.DocumentID, t.Epoch)
}

// Section is a page, a sheet or the whole of a document's text.
type Section struct {
	Page                  int
	Heading, Format, Text string
}

// Reading is what a document's file was found to hold.
type Reading struct {
	MediaType, Note string
	Sections        []Section
}

// SaveReading stores a task's text, unless that was done meanwhile.
func (s *Store) SaveReading(ctx context.Context, t Task, read Reading) error {
	pages := 0
	for _, section := range read.Sections {
		pages = max(pages, section.Page)
	}
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		first, err := touch(ctx, tx, `
			UPDATE knowledge_documents SET state = 'embedding', media_type = $3, note = $4, pages = $5, sections = $6
			WHERE id = $1 AND epoch = $2 AND state = 'reading'`, t.DocumentID, t.Epoch, read.MediaType, read.Note, pages, len(read.Sections))
		if err != nil || !first {
			return err
		}
		for n, section := range read.Sections {
			err := exec(ctx, tx, `INSERT INTO knowledge_sections VALUES ($1, $2, $3, $4, $5, convert_to($6, 'UTF8'))`,
				t.DocumentID, n, section.Page, section.Heading, section.Format, section.Text)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Sections reads a task's text.
func (s *Store) Sections(ctx context.Context, t Task) (sections []Section, err error) {
	err = s.db.SelectContext(ctx, &sections, `SELECT page, heading, format, text FROM knowledge_sections WHERE document_id = $1 ORDER BY n`, t.DocumentID)
	if err == nil && len(sections) == 0 {
		return nil, ErrEnded
	}
	return sections, db.Translate(err)
}

// A wait is a quarter of the time that the document has waited so far, within these.
const leastWait, mostWait = 2 * time.Second, 5 * time.Minute

// Holdup is why a task's embeddings cannot be made for now.
type Holdup struct {
	Reason string
	// General has the base's other documents take the same reason, for as long, without asking.
	General bool
	// AtLeast is how long it is of no use to ask again.
	AtLeast time.Duration
}

// Wait records a holdup, and says how long to leave the task.
func (s *Store) Wait(ctx context.Context, t Task, holdup Holdup) (time.Duration, error) {
	var seconds float64
	err := s.db.GetContext(ctx, &seconds, `
		UPDATE knowledge_documents SET reason = $3, waiting_since = coalesce(waiting_since, now())
		WHERE id = $1 AND epoch = $2 RETURNING extract(epoch FROM now() - waiting_since)`, t.DocumentID, t.Epoch, holdup.Reason)
	if err = db.Translate(err); problem.Is(err, problem.NotFound) {
		return 0, ErrEnded
	}
	wait := min(max(time.Duration(seconds*float64(time.Second))/4, leastWait, holdup.AtLeast), mostWait)
	if err == nil && holdup.General {
		err = exec(ctx, s.db, `UPDATE knowledge_indexes SET trouble = $2, paused_until = now() + make_interval(secs => $3) WHERE id = $1`,
			t.Working.Index.ID, holdup.Reason, wait.Seconds())
	}
	return wait, err
}

// settle runs fn on a task as it is once its base is locked, and then sees whether a new index is complete.
func (s *Store) settle(ctx context.Context, t Task, fn func(*sqlx.Tx, Task) error) error {
	return s.inBase(ctx, t.BaseID, func(tx *sqlx.Tx) error {
		current, err := task(ctx, tx, t.Job)
		if err != nil {
			return err
		}
		if err := fn(tx, current); err != nil {
			return err
		}
		return promote(ctx, tx, t.BaseID)
	})
}

// Fail ends a task for a reason. A ready document goes on serving, and stops the new index with that reason,
// since nothing would try it again.
func (s *Store) Fail(ctx context.Context, t Task, reason string) error {
	return s.settle(ctx, t, func(tx *sqlx.Tx, t Task) error {
		if t.State != corpus.Ready {
			return abandon(ctx, tx, t.DocumentID, corpus.Failed, reason)
		}
		if !t.Working.Index.Serving {
			if err := s.setStopped(ctx, tx, t.BaseID, true); err != nil {
				return err
			}
		}
		return exec(ctx, tx, `UPDATE knowledge_documents SET reason = $2, epoch = epoch + 1 WHERE id = $1`, t.DocumentID, reason)
	})
}

// Finish ends a task by making its document ready, in place of any that it replaces. It does nothing
// if the base's indexes have changed so that there is more to do.
func (s *Store) Finish(ctx context.Context, t Task) error {
	return s.settle(ctx, t, func(tx *sqlx.Tx, t Task) error {
		if !t.Done() {
			return nil
		}
		err := exec(ctx, tx, `
			WITH replaced AS (DELETE FROM knowledge_documents WHERE id = (SELECT replaces FROM knowledge_documents WHERE id = $1) RETURNING base_id)
			UPDATE knowledge_bases SET revision = revision + 1 WHERE id IN (SELECT base_id FROM replaced)`, t.DocumentID)
		if err != nil {
			return err
		}
		return exec(ctx, tx, `UPDATE knowledge_documents SET state = 'ready', `+anew+` WHERE id = $1`, t.DocumentID)
	})
}
