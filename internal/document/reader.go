package document

import (
	"context"
	"net/http"
	"strings"

	"glassbox/internal/problem"
)

// Reader reads files. It is safe for concurrent use; a process needs only one.
type Reader struct{}

// NewReader makes a Reader, which holds nothing until it is used.
func NewReader() *Reader { return &Reader{} }

// Read reads one file. A fault of the file is a problem.BadRequest or problem.TooLarge
// whose message names the file.
func (r *Reader) Read(_ context.Context, name string, data []byte) (Document, error) {
	if len(data) == 0 {
		return Document{}, problem.New(problem.BadRequest, "%s is empty.", name)
	}
	switch sniffed := http.DetectContentType(data); {
	case isImage(sniffed):
		return readImage(name, data)
	case strings.HasPrefix(sniffed, "text/"):
		text := strings.ToValidUTF8(strings.ReplaceAll(string(data), "\x00", ""), "\uFFFD")
		return Document{Kind: Text, MediaType: "text/plain", Sections: []Section{{Text: text}}}, nil
	default:
		return Document{}, problem.New(problem.BadRequest, "%s is not a kind of file that Glassbox reads.", name)
	}
}
