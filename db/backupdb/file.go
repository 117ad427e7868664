// Package backupdb copies a whole database to a file, and from the file into an empty database.
//
// The file is gzipped lines of text:
//
//	glassbox backup 1     the format's version
//	{"schema": ...}       the Manifest
//	...                   the rows of each of its tables in the text format of COPY, ended by \.
//	sha256 ...            the checksum of all that came before
package backupdb

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"strings"
	"time"

	"glassbox/db"
)

const (
	magic  = "glassbox backup "
	format = "1"
	null   = `\N`
	// No row reads so, since a value's backslashes are doubled.
	endOfTable = `\.`
)

var (
	escapes   = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	unescapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t")

	errForeign = errors.New("the file is not a Glassbox backup")
	errCut     = errors.New("the backup is cut short: copy it again, or use another")
	errDamaged = errors.New("the backup is damaged: copy it again, or use another")
)

// Manifest says what a backup holds.
type Manifest struct {
	Schema        db.Version `json:"schema"`
	MadeAt        time.Time  `json:"made_at"`
	Accounts      int        `json:"accounts"`
	Conversations int        `json:"conversations"`
	// KeyFingerprint tells which secret key fits. It is empty if no server has run on the database.
	KeyFingerprint []byte     `json:"key_fingerprint"`
	Tables         []Table    `json:"tables"`
	Sequences      []Sequence `json:"sequences"`
}

// Table leaves out the columns that Postgres computes.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Sequence holds the arguments of setval.
type Sequence struct {
	Name   string `json:"name"`
	Value  int64  `json:"value"`
	Called bool   `json:"called"`
}

func checksumLine(sum hash.Hash) string { return fmt.Sprintf("sha256 %x", sum.Sum(nil)) }

// writer keeps its first error, so only the end of each line is checked.
type writer struct {
	packed *gzip.Writer
	sum    hash.Hash
	text   *bufio.Writer
}

func newWriter(to io.Writer, manifest Manifest) (*writer, error) {
	packed, err := gzip.NewWriterLevel(to, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	w := &writer{packed: packed, sum: sha256.New()}
	w.text = bufio.NewWriter(io.MultiWriter(packed, w.sum))
	_, _ = w.text.WriteString(magic + format + "\n")
	return w, json.NewEncoder(w.text).Encode(manifest)
}

func (w *writer) row(values []sql.NullString) error {
	for i, value := range values {
		if i > 0 {
			_ = w.text.WriteByte('\t')
		}
		if value.Valid {
			_, _ = escapes.WriteString(w.text, value.String)
		} else {
			_, _ = w.text.WriteString(null)
		}
	}
	return w.text.WriteByte('\n')
}

func (w *writer) endTable() error {
	_, err := w.text.WriteString(endOfTable + "\n")
	return err
}

func (w *writer) finish() error {
	if err := w.text.Flush(); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(w.packed, checksumLine(w.sum)); err != nil {
		return err
	}
	return w.packed.Close()
}

type reader struct {
	Manifest
	sum  hash.Hash
	text *bufio.Reader
}

func newReader(from io.ReadSeeker) (*reader, error) {
	if _, err := from.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	packed, err := gzip.NewReader(from)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return nil, errForeign
	} else if err != nil {
		return nil, explain(err)
	}
	r := &reader{sum: sha256.New(), text: bufio.NewReader(packed)}
	if start, err := r.text.Peek(len(magic)); !strings.HasPrefix(magic, string(start)) {
		return nil, errForeign
	} else if err != nil {
		return nil, explain(err)
	}
	if first, err := r.line(); err != nil {
		return nil, err
	} else if found := first[len(magic):]; string(found) != format {
		return nil, fmt.Errorf("the backup has format %.8q, from a newer Glassbox than this one, so nothing was changed: upgrade Glassbox", found)
	}
	manifest, err := r.line()
	if err == nil && json.Unmarshal(manifest, &r.Manifest) != nil {
		err = errDamaged
	}
	return r, err
}

func (r *reader) line() ([]byte, error) {
	line, err := r.text.ReadBytes('\n')
	if err != nil {
		return nil, explain(err)
	}
	r.sum.Write(line)
	return line[:len(line)-1], nil
}

// table hands over each line of the next table.
func (r *reader) table(take func(line []byte) error) error {
	for {
		line, err := r.line()
		if err != nil || string(line) == endOfTable {
			return err
		}
		if err := take(line); err != nil {
			return err
		}
	}
}

// values gives a string or nil for each column.
func values(line []byte) (row []any) {
	for field := range strings.SplitSeq(string(line), "\t") {
		switch {
		case field == null:
			row = append(row, nil)
		case strings.Contains(field, `\`):
			row = append(row, unescapes.Replace(field))
		default:
			row = append(row, field)
		}
	}
	return row
}

// finish checks that the file ends here, with the checksum of what was read.
func (r *reader) finish() error {
	want := checksumLine(r.sum)
	last, err := r.line()
	if err != nil {
		return err
	}
	if _, err = r.text.ReadByte(); err == nil || string(last) != want {
		return errDamaged
	} else if !errors.Is(err, io.EOF) {
		return explain(err)
	}
	return nil
}

func explain(err error) error {
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCut
	}
	return errDamaged
}
