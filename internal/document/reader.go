package document

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net/http"
	"path"
	"strings"
	"time"

	"glassbox/internal/problem"
)

const (
	// MaxText is the most text, in bytes, that Read keeps of one file.
	MaxText = 10 << 20
	// MaxRows is the most rows that a table, or all of a workbook's sheets together, may fill,
	// unless it is read whole.
	MaxRows = 200_000
)

// Reader reads files. It is safe for concurrent use; a process needs only one.
type Reader struct {
	pdfs *pdfEngine
	// unpacking holds a token for each open workbook or Word document, which bounds the memory that they take.
	unpacking chan struct{}
	// timeLimit is for one PDF, workbook or Word document, from when its turn comes.
	timeLimit time.Duration
}

// NewReader makes a Reader, which holds nothing until it is used.
func NewReader() *Reader {
	return &Reader{pdfs: newPDFEngine(), unpacking: make(chan struct{}, 2), timeLimit: time.Minute}
}

// Options say how much of a file is read, and as what.
type Options struct {
	// MaxText is the most text to keep, in bytes. Zero means the constant MaxText. Decoding can treble
	// the size of a text file, so three times the largest file admits the whole of any.
	MaxText int
	// Whole refuses a file that has more text, which is otherwise cut with a note. It is for work
	// in the background: MaxRows does not apply, and a file has five minutes in place of one.
	Whole bool
	// Prose gives a web page as what a visitor reads, and not as its source, and divides
	// a PDF's pages under the headings that its bookmarks give.
	Prose bool
}

// Read reads one file as an attachment: HTML stays source, and text past MaxText is cut.
func (r *Reader) Read(ctx context.Context, name string, data []byte) (Document, error) {
	return r.ReadWith(ctx, name, data, Options{})
}

// ReadWith reads one file, whose size the caller has bounded. A fault of the file is a problem.BadRequest
// or problem.TooLarge whose message names the file. If ctx ends first, the error is ctx's.
func (r *Reader) ReadWith(ctx context.Context, name string, data []byte, options Options) (Document, error) {
	d := newDraft(options)
	doc, err := r.read(ctx, d, name, data)
	switch {
	case err == nil && d.cut && options.Whole:
		return Document{}, tooLarge(name, "holds more than "+d.bound()+" of text. Split it into smaller files.")
	case err == nil:
		return doc, nil
	case ctx.Err() != nil:
		return Document{}, ctx.Err()
	case errors.Is(err, errTooSlow):
		return Document{}, tooLarge(name, "took too long to read. Split it into smaller files.")
	default:
		return Document{}, err
	}
}

func (r *Reader) read(ctx context.Context, d *draft, name string, data []byte) (Document, error) {
	switch {
	case isImage(http.DetectContentType(data)):
		return readImage(name, data)
	case isPDF(name, data):
		return r.readPDF(ctx, d, name, data)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return r.readZIP(ctx, d, name, data)
	case extension(name) == ".csv", extension(name) == ".tsv":
		return readDelimited(d, name, data)
	case d.Prose && isHTML(name, data):
		return readHTML(ctx, d, name, data)
	default:
		return readText(d, name, data)
	}
}

func (r *Reader) timeFor(options Options) time.Duration {
	if options.Whole {
		return 5 * r.timeLimit
	}
	return r.timeLimit
}

// maxRows is the most rows that a file may have. Read whole, only its text bounds them.
func (o Options) maxRows() int {
	if o.Whole {
		return math.MaxInt
	}
	return MaxRows
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

var errTooSlow = errors.New("document: the time limit passed")

// refuse reports a fault of the file, in words that follow its name.
func refuse(name, fault string, args ...any) error {
	return problem.New(problem.BadRequest, "%s "+fault, append([]any{printable(name)}, args...)...)
}

// damaged keeps the library's reason for the log.
func damaged(name string, cause error) error {
	p := problem.From(refuse(name, "is damaged or incomplete. Download or save it again."))
	p.Cause = cause
	return p
}

func tooLarge(name, fault string) error {
	return problem.New(problem.TooLarge, "%s %s", printable(name), fault)
}

func tooManyRows(name string) error {
	return tooLarge(name, "has more than 200,000 rows. Split it, or keep only the rows that you need.")
}
