// Package knowledge takes documents into knowledge bases, and searches them.
package knowledge

import (
	"context"
	"log/slog"

	"glassbox/db"
	"glassbox/internal/corpus"
	"glassbox/internal/document"
	"glassbox/internal/gateway"
	"glassbox/internal/jobs"
	"glassbox/internal/problem"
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
type Service struct{}

var errUnbuilt = problem.New(problem.Unavailable, "Knowledge bases are not built yet.")

// New makes a Service and gives the queue its worker, so it comes before the queue runs.
func New(Parts) *Service { return &Service{} }

// Run follows changes of the embedding model, and forgets deleted vectors, until ctx ends.
func (s *Service) Run(ctx context.Context) {}

// Bases lists those that a person can read: their own by name, then those that others share.
func (s *Service) Bases(ctx context.Context, userID string) ([]corpus.Base, error) { return nil, nil }

// Base reads one that a person can read.
func (s *Service) Base(ctx context.Context, userID, id string) (corpus.Base, error) {
	return corpus.Base{}, errUnbuilt
}

// SaveBase checks and stores a person's base. One without an id is added, and given one.
func (s *Service) SaveBase(ctx context.Context, userID string, base *corpus.Base) error {
	return errUnbuilt
}

// DeleteBase deletes a base with all that it holds.
func (s *Service) DeleteBase(ctx context.Context, userID, id string) error { return errUnbuilt }

// StopReindex halts a base's move to another model, and keeps what that has made. The old index goes on serving.
func (s *Service) StopReindex(ctx context.Context, userID, baseID string) error { return errUnbuilt }

// ResumeReindex goes on at once with a move that was stopped or is waiting.
func (s *Service) ResumeReindex(ctx context.Context, userID, baseID string) error { return errUnbuilt }

// Documents lists a base's documents by name, a replacement after what it replaces.
func (s *Service) Documents(ctx context.Context, userID, baseID string) ([]corpus.Document, error) {
	return nil, errUnbuilt
}

// Document reads one.
func (s *Service) Document(ctx context.Context, userID, id string) (corpus.Document, error) {
	return corpus.Document{}, errUnbuilt
}

// Add stores a file and queues its indexing. A file that cannot be read is no error here: its document fails later.
func (s *Service) Add(ctx context.Context, userID string, upload corpus.Upload) (corpus.Added, error) {
	return corpus.Added{}, errUnbuilt
}

// Cancel stops a document's indexing, in whichever process it runs. One that has ended meanwhile stays as it is.
func (s *Service) Cancel(ctx context.Context, userID, documentID string) error { return errUnbuilt }

// Retry goes on at once with a document that failed, was cancelled or is waiting.
func (s *Service) Retry(ctx context.Context, userID, documentID string) error { return errUnbuilt }

// DeleteDocument deletes a document, its file and its part of the index.
func (s *Service) DeleteDocument(ctx context.Context, userID, documentID string) error {
	return errUnbuilt
}

// Search finds the best passages of some bases. It is not_found if the person may not read one of them.
func (s *Service) Search(ctx context.Context, query corpus.Query) (corpus.Result, error) {
	return corpus.Result{}, errUnbuilt
}

// Passage reads a place with the text around it. From may equal To, to read around a point. A place
// that the document does not have is not_found.
func (s *Service) Passage(ctx context.Context, userID string, place corpus.Place) (corpus.Passage, error) {
	return corpus.Passage{}, errUnbuilt
}

// File reads a document as it was uploaded.
func (s *Service) File(ctx context.Context, userID, documentID string) (corpus.File, error) {
	return corpus.File{}, errUnbuilt
}
