// Package corpus holds the records of knowledge bases: their documents, and the passages that a search finds. It is pure.
package corpus

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/problem"
)

// The limits of what one person keeps.
const (
	MaxBases       = 200
	MaxName        = 100
	MaxDescription = 1000
	// MaxDocuments is for one base.
	MaxDocuments = 5000
	MaxFileBytes = 50 << 20
	// MaxUploadBytes is for all the files of one request.
	MaxUploadBytes = 1 << 30
)

// Base is a set of documents that are searched together.
type Base struct {
	ID      string `json:"id"`
	OwnerID string `json:"owner_id"`
	Name    string `json:"name"`
	// Description tells people, and a model that may search it, what it holds.
	Description string `json:"description"`
	// Shared lets everyone read and search it.
	Shared bool `json:"shared"`

	// The rest is filled in by reading, and ignored by saving.

	OwnerName string `json:"owner_name"`
	// Documents counts those in any state; Indexing and Failed are some of them.
	Documents int `json:"documents"`
	Indexing  int `json:"indexing"`
	Failed    int `json:"failed"`
	// Passages counts what a search can find.
	Passages int `json:"passages"`
	// Model is the provider/model whose vectors a search uses. It is empty where search is by text alone.
	Model string `json:"model"`
	// Reindex is nil unless the base is moving to another model.
	Reindex *Reindex `json:"reindex"`
}

// Reindex is the making of a new index, while the old one serves.
type Reindex struct {
	Model string `json:"model"`
	// Done and Total count documents.
	Done  int `json:"done"`
	Total int `json:"total"`
	// Waiting says why it cannot go on for now, if it cannot. Unless it is stopped, it tries again by itself.
	Waiting string `json:"waiting"`
	// Stopped says that the owner has stopped it, or a document that kept failing.
	Stopped bool `json:"stopped"`
}

// Busy reports whether work on the base is going on, so that it will change by itself.
func (b Base) Busy() bool { return b.Indexing > 0 || b.Reindex != nil && !b.Reindex.Stopped }

// Check tidies what a person typed, and names the field that is wrong.
func (b *Base) Check() error {
	b.Name = strings.Join(strings.Fields(b.Name), " ")
	b.Description = strings.TrimSpace(strings.ReplaceAll(b.Description, "\r\n", "\n"))
	switch {
	case b.Name == "":
		return problem.Invalid("name", "Give the knowledge base a name.")
	case utf8.RuneCountInString(b.Name) > MaxName:
		return problem.Invalid("name", "The name can be up to %d characters long.", MaxName)
	case !utf8.ValidString(b.Name) || strings.ContainsFunc(b.Name, unicode.IsControl):
		return problem.Invalid("name", "The name holds a character that is not text.")
	case utf8.RuneCountInString(b.Description) > MaxDescription:
		return problem.Invalid("description", "The description can be up to %d characters long.", MaxDescription)
	case !utf8.ValidString(b.Description) || strings.ContainsRune(b.Description, 0):
		return problem.Invalid("description", "The description holds a character that is not text.")
	}
	return nil
}
