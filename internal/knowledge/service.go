// Package knowledge takes documents into knowledge bases, and searches them.
package knowledge

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/db/knowledgedb"
	"glassbox/internal/attachment"
	"glassbox/internal/chat"
	"glassbox/internal/corpus"
	"glassbox/internal/document"
	"glassbox/internal/gateway"
	"glassbox/internal/jobs"
	"glassbox/internal/problem"
)

const (
	defaultCacheBytes = 128 << 20
	upkeepEvery       = time.Second
	// passageMargin is how many bytes are given on either side of a passage, and maxPassage the most of it.
	passageMargin, maxPassage = 3000, 64 << 10
)

// Parts are what a Service is made of.
type Parts struct {
	DB      *db.DB
	Queue   *jobs.Runner
	Reader  *document.Reader
	Catalog *gateway.Catalog
	Gateway *gateway.Gateway
	Log     *slog.Logger
	// CacheBytes bounds the vectors that are kept in memory. Zero means 128 MB.
	CacheBytes int
}

// Service acts as a user in every method. What they may not read is not_found, and a change to a base
// that is only shared with them is forbidden.
type Service struct {
	store    *knowledgedb.Store
	embedder embedder
	pace     *pace
	vectors  *vectorCache
	log      *slog.Logger
	// patience is how long a search waits for its query's vector.
	patience time.Duration
}

// New makes a Service and gives the queue its worker, so it comes before the queue runs.
func New(parts Parts) *Service {
	store := knowledgedb.New(parts.DB, func(ctx context.Context, tx *sqlx.Tx, job knowledgedb.Job) error {
		return parts.Queue.Insert(ctx, tx, indexJob{job})
	})
	s := &Service{
		store: store, embedder: embedder{parts.Catalog, parts.Gateway}, pace: newPace(), log: parts.Log, patience: queryPatience,
		vectors: newVectorCache(store, cmp.Or(parts.CacheBytes, defaultCacheBytes)),
	}
	jobs.Register(parts.Queue, &worker{store: store, reader: parts.Reader, embedder: s.embedder, pace: s.pace})
	return s
}

// Run follows changes of the embedding model, and forgets deleted vectors, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(upkeepEvery):
		}
		if err := errors.Join(s.followModel(ctx), s.vectors.forgetDeleted(ctx)); err != nil && ctx.Err() == nil && !problem.Is(err, problem.Unavailable) {
			s.log.Error("could not keep knowledge bases up to date", "error", err)
		}
	}
}

// followModel arranges every base for the embedding model of the moment.
func (s *Service) followModel(ctx context.Context) error {
	target, err := s.embedder.target(ctx)
	if err != nil {
		return err
	}
	astray, err := s.store.Astray(ctx, target)
	for _, baseID := range astray {
		if failure := s.store.Arrange(ctx, baseID, target); !problem.Is(failure, problem.NotFound) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// Bases lists those that a person can read: their own by name, then those that others share.
func (s *Service) Bases(ctx context.Context, userID string) ([]corpus.Base, error) {
	return s.store.Bases(ctx, userID)
}

// Base reads one that a person can read.
func (s *Service) Base(ctx context.Context, userID, id string) (corpus.Base, error) {
	return s.store.Base(ctx, userID, id)
}

// CheckOwner refuses a person who may not change a base, so that their upload need not be read.
func (s *Service) CheckOwner(ctx context.Context, userID, baseID string) error {
	return s.store.CheckOwner(ctx, userID, baseID)
}

// SaveBase checks and stores a person's base. One without an id is added, and given one.
func (s *Service) SaveBase(ctx context.Context, userID string, base *corpus.Base) error {
	if err := base.Check(); err != nil {
		return err
	} else if base.ID != "" {
		return s.store.UpdateBase(ctx, userID, *base)
	}
	target, err := s.embedder.target(ctx)
	if err != nil {
		return err
	}
	id, err := s.store.AddBase(ctx, userID, *base, target)
	if err == nil {
		base.ID, base.OwnerID, base.Model = id, userID, target.Model
	}
	return err
}

// Unshare is an admin's handing of a shared base back to its owner alone.
func (s *Service) Unshare(ctx context.Context, viewer chat.Viewer, id string) error {
	return s.store.Unshare(ctx, viewer, id)
}

// DeleteBase deletes a base with all that it holds.
func (s *Service) DeleteBase(ctx context.Context, userID, id string) error {
	return s.store.DeleteBase(ctx, userID, id)
}

// StopReindex halts a base's move to another model, and keeps what that has made. The old index goes on serving.
func (s *Service) StopReindex(ctx context.Context, userID, baseID string) error {
	return s.store.SetStopped(ctx, userID, baseID, true)
}

// ResumeReindex goes on at once with a move that was stopped or is waiting.
func (s *Service) ResumeReindex(ctx context.Context, userID, baseID string) error {
	return s.store.SetStopped(ctx, userID, baseID, false)
}

// Documents lists some of a base's documents by name, a replacement after what it replaces.
func (s *Service) Documents(ctx context.Context, userID, baseID string, pick corpus.Pick) ([]corpus.Document, error) {
	return s.store.Documents(ctx, userID, baseID, pick)
}

// Document reads one.
func (s *Service) Document(ctx context.Context, userID, id string) (corpus.Document, error) {
	return s.store.Document(ctx, userID, id)
}

// Add stores a file and queues its indexing. A file that cannot be read is no error here: its document fails later.
func (s *Service) Add(ctx context.Context, userID string, upload corpus.Upload) (corpus.Added, error) {
	if upload.Name = attachment.CleanName(upload.Name); len(upload.Data) > corpus.MaxFileBytes {
		return corpus.Added{}, problem.New(problem.TooLarge, "%s is too big. A file can be up to %d MB.", upload.Name, corpus.MaxFileBytes>>20)
	}
	if err := s.store.CheckOwner(ctx, userID, upload.BaseID); err != nil {
		return corpus.Added{}, err
	}
	// A model that was chosen a moment ago is already this file's.
	target, err := s.embedder.target(ctx)
	if err != nil {
		return corpus.Added{}, err
	}
	if err := s.store.Arrange(ctx, upload.BaseID, target); err != nil {
		return corpus.Added{}, err
	}
	return s.store.Add(ctx, userID, upload)
}

// Cancel stops a document's indexing, in whichever process it runs. One that has ended meanwhile stays as it is.
func (s *Service) Cancel(ctx context.Context, userID, documentID string) error {
	return s.store.Cancel(ctx, userID, documentID)
}

// Retry goes on at once with a document that failed, was cancelled or is waiting.
func (s *Service) Retry(ctx context.Context, userID, documentID string) error {
	return s.store.Retry(ctx, userID, documentID)
}

// DeleteDocument deletes a document, its file and its part of the index.
func (s *Service) DeleteDocument(ctx context.Context, userID, documentID string) error {
	return s.store.DeleteDocument(ctx, userID, documentID)
}

var errNoPassage = problem.New(problem.NotFound, "The document has no such passage.")

// Passage reads a place with the text around it. From may equal To, to read around a point. A place
// that the document does not have is not_found.
func (s *Service) Passage(ctx context.Context, userID string, place corpus.Place) (corpus.Passage, error) {
	if min(place.Section, place.From) < 0 || place.To < place.From || place.To-place.From > maxPassage || max(place.Section, place.To) > math.MaxInt32-passageMargin {
		return corpus.Passage{}, errNoPassage
	}
	p, err := s.store.Passage(ctx, userID, place, passageMargin)
	if err != nil {
		return corpus.Passage{}, err
	}
	// The margins may have cut a character at their far ends, and a typed address at their near ones.
	whole := p.Before + p.Text + p.After
	from, to := runeStart(whole, len(p.Before)), runeStart(whole, len(p.Before)+len(p.Text))
	p.From, p.To = p.From+from-len(p.Before), p.From+to-len(p.Before)
	start, end := 0, len(whole)
	if p.Converted {
		// Half of a table's row could not be laid out.
		if first := strings.IndexByte(whole[:from], '\n') + 1; first < from && p.From > from {
			start = first
		}
		if last := strings.LastIndexByte(whole[to:], '\n'); last > 0 && p.From-from+len(whole) < p.SectionBytes {
			end = to + last + 1
		}
	}
	p.Before, p.Text, p.After = strings.ToValidUTF8(whole[start:from], ""), whole[from:to], strings.ToValidUTF8(whole[to:end], "")
	return p, nil
}

// runeStart moves an offset back to the start of the character that it is in, and to no further than the text's end.
func runeStart(text string, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return min(at, len(text))
}

// File reads a document as it was uploaded.
func (s *Service) File(ctx context.Context, userID, documentID string) (corpus.File, error) {
	file, err := s.store.File(ctx, userID, documentID)
	file.MediaType = cmp.Or(file.MediaType, "application/octet-stream")
	return file, err
}
