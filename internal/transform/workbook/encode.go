package workbook

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"glassbox/internal/transform/workbook/formula"
)

// encoding is the first byte of a version. It goes up with any change to what follows, the packing
// of rows included, or to the order in which sites finds anchors.
const encoding = 1

// Encode gives the version as compact bytes. They don't hold the original file, which WriteXLSX needs.
func (w *Workbook) Encode() []byte {
	// Nothing here can fail: the level is valid, and the bytes go to memory.
	out := bytes.NewBuffer([]byte{encoding})
	zipper, _ := gzip.NewWriterLevel(out, gzip.BestSpeed)
	c := &codec{out: bufio.NewWriterSize(zipper, 64<<10)}
	w.code(c)
	_ = c.out.Flush()
	_ = zipper.Close()
	return out.Bytes()
}

// Decode reads what Encode gave.
func Decode(data []byte) (*Workbook, error) {
	if len(data) == 0 || data[0] != encoding {
		return nil, errors.New("workbook: the version is in an unknown format")
	}
	unzipper, err := gzip.NewReader(bytes.NewReader(data[1:]))
	if err != nil {
		return nil, fmt.Errorf("workbook: the version is damaged: %w", err)
	}
	w, c := &Workbook{}, &codec{in: bufio.NewReaderSize(unzipper, 64<<10)}
	if w.code(c); c.err == nil {
		// The checksum is checked at the end.
		_, c.err = io.Copy(io.Discard, c.in)
	}
	if c.err != nil {
		return nil, fmt.Errorf("workbook: the version is damaged: %w", c.err)
	}
	var cells []cell
	for i, s := range w.sheets {
		s.book, s.index = w, i
		for j := range s.rows {
			cells = s.rows[j].cells(cells)
			s.rows[j].sumUp(cells)
		}
		s.reindex()
	}
	return w, nil
}

// code lists the fields once, for both directions.
func (w *Workbook) code(c *codec) {
	c.texts(&w.digest, (*string)(&w.decimal))
	whole(c, &w.sharedStrings)
	c.texts(&w.delimiter)
	c.flags(&w.date1904, &w.decimalCommas)
	each(c, &w.notes, func(note *string) { c.texts(note) })
	each(c, &w.otherSheets, func(name *string) { c.texts(name) })
	each(c, &w.formats, func(f *format) {
		whole(c, &f.kind)
		c.texts(&f.mask)
	})
	each(c, &w.anchors, func(a *anchor) {
		whole(c, &a.role)
		whole(c, &a.sheet, &a.scope)
		c.texts(&a.text, &a.name)
	})
	each(c, &w.tables, func(t *table) {
		c.texts(&t.name)
		whole(c, &t.anchor, &t.totals)
		c.flags(&t.headed)
		each(c, &t.fields, func(f *field) {
			whole(c, &f.column)
			c.texts(&f.name)
		})
	})
	each(c, &w.sheets, func(s **Sheet) {
		if *s == nil {
			*s = &Sheet{}
		}
		(*s).code(c)
	})
}

func (s *Sheet) code(c *codec) {
	c.texts(&s.name, &s.part)
	c.flags(&s.hidden, &s.added, &s.changed, &s.moved, &s.queried)
	whole(c, &s.rowsFrom, &s.rowsTo)
	whole(c, &s.inserted, &s.header, &s.footer, (*int)(&s.beyond), (*int)(&s.lastRow))
	each(c, &s.columns, func(col *column) {
		whole(c, (*int)(&col.id), &col.style)
		c.flags(&col.used, &col.added)
	})
	each(c, &s.rows, func(r *row) {
		whole(c, (*int)(&r.id), &r.number)
		c.texts(&r.attrs, &r.packed)
	})
}

// codec writes fields if it has out, and reads them if it has in. After an error it reads zeros.
type codec struct {
	out     *bufio.Writer
	in      *bufio.Reader
	err     error
	scratch []byte
}

func whole[T ~int | ~int64 | ~uint8](c *codec, fields ...*T) {
	for _, field := range fields {
		if c.out != nil {
			c.scratch = binary.AppendVarint(c.scratch[:0], int64(*field))
			_, _ = c.out.Write(c.scratch)
		} else if c.err == nil {
			var n int64
			n, c.err = binary.ReadVarint(c.in)
			*field = T(n)
		}
	}
}

func (c *codec) flags(fields ...*bool) {
	bits := 0
	for i, field := range fields {
		if *field {
			bits |= 1 << i
		}
	}
	if whole(c, &bits); c.in != nil {
		for i, field := range fields {
			*field = bits&(1<<i) != 0
		}
	}
}

func (c *codec) texts(fields ...*string) {
	for _, field := range fields {
		size := len(*field)
		switch whole(c, &size); {
		case c.out != nil:
			_, _ = c.out.WriteString(*field)
		case size < 0 || size > 2*maxBytes:
			c.err = errors.New("a text has an impossible length")
		case c.err == nil:
			if cap(c.scratch) < size {
				c.scratch = make([]byte, size)
			}
			_, c.err = io.ReadFull(c.in, c.scratch[:size])
			*field = string(c.scratch[:size])
		}
	}
}

func each[T any](c *codec, items *[]T, code func(*T)) {
	count := len(*items)
	if whole(c, &count); c.in != nil && count > 0 {
		*items = make([]T, 0, min(count, formula.MaxRow))
	}
	for i := 0; i < count && c.err == nil; i++ {
		if c.in != nil {
			*items = append(*items, *new(T))
		}
		code(&(*items)[i])
	}
}
