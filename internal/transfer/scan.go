package transfer

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"glassbox/internal/transfer/formats"
	"glassbox/internal/transfer/unpack"
)

const nothingFound = "The file holds no conversation from ChatGPT, Claude, Open WebUI, LibreChat or Glassbox. " +
	"Give the ZIP or the JSON file that the tool's export made."

// find is one thing met in an export: a value that should be a conversation, or else a fault.
// The same input always gives the same finds, which is what lets an import resume by their count.
type find struct {
	file *unpack.File
	// place counts from 1 within the file.
	place  int
	record formats.Record
	size   int
	// refusal finishes a sentence that says why the value is not read.
	refusal string
	fault   string
}

func (f find) where() string {
	if f.file.Name == "" {
		return fmt.Sprintf("Entry %d", f.place)
	}
	return fmt.Sprintf("Entry %d of %s", f.place, quoted(f.file.Name))
}

// quoted makes a name from a ZIP safe to store and to print.
func quoted(name string) string { return strconv.Quote(name[max(0, len(name)-200):]) }

func subject(kind, name string) string {
	if name == "" {
		return "The " + kind
	}
	return "The " + kind + " " + quoted(name)
}

// scanner goes through an export's files.
type scanner struct {
	take func(find) error
	// done of total bytes have been read.
	done, total int64
	// found says that there was a conversation, sound or not.
	found bool
}

func (s *scanner) percent() int { return int(min(99, 100*s.done/max(s.total, 1))) }

func (s *scanner) scan(export *unpack.Export) error {
	for _, name := range export.Broken {
		if err := s.take(find{fault: subject("ZIP", name) + " is cut off or damaged, so only its start was read. Download it again."}); err != nil {
			return err
		}
	}
	for _, file := range export.JSON {
		s.total += file.Size
	}
	for _, file := range export.JSON {
		if err := s.scanFile(file); err != nil {
			return err
		}
	}
	if s.found {
		return nil
	}
	return s.take(find{fault: nothingFound})
}

func (s *scanner) scanFile(file *unpack.File) error {
	content, err := file.Open()
	if err != nil {
		// Here an EOF is a header that lies outside its ZIP.
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return s.stopped(file, 0, err)
	}
	defer func() { _ = content.Close() }()
	values := unpack.NewValues(counter{content, &s.done})
	// Exports hold other JSON too. A value that is no conversation is a loss only in a file that has some.
	taken, holdsAny := 0, false
	for place := 1; ; place++ {
		value, readErr := values.Next()
		record := formats.Recognise(value.JSON)
		holdsAny = holdsAny || record.Source != "" || value.TooLarge
		s.found = s.found || holdsAny
		for ; holdsAny && taken < place-1; taken++ {
			if err := s.take(find{file: file, place: taken + 1, refusal: "is not a conversation"}); err != nil {
				return err
			}
		}
		if readErr != nil {
			return s.stopped(file, place-1, readErr)
		} else if !holdsAny {
			continue
		}
		next := find{file: file, place: place, record: record, size: len(value.JSON)}
		if value.TooLarge {
			next.refusal = fmt.Sprintf("is too large: one conversation can take up to %d MB of JSON, in up to 2 million fields", unpack.MaxValueBytes>>20)
		}
		if err := s.take(next); err != nil {
			return err
		}
		taken++
	}
}

// stopped says why a file's reading stopped after so many values, unless that is its end.
func (s *scanner) stopped(file *unpack.File, values int, err error) error {
	var why string
	switch {
	case !unpack.Damaged(err):
		return err
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, unpack.ErrNotJSON):
		why = "is not JSON,"
	case errors.Is(err, unpack.ErrCutOff), errors.Is(err, io.ErrUnexpectedEOF):
		why = "is cut off, or lacks a quote or a bracket,"
	default:
		why = "is damaged, encrypted, or not of the size that its ZIP declares,"
	}
	if values == 0 {
		return s.take(find{fault: fmt.Sprintf("%s %s and nothing of it could be read.", subject("file", file.Name), why)})
	}
	return s.take(find{fault: fmt.Sprintf("%s %s and nothing after its entry %d could be read.", subject("file", file.Name), why, values)})
}

type counter struct {
	io.Reader
	count *int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	*c.count += int64(n)
	return n, err
}
