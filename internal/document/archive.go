package document

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"path"
	"strings"
)

const maxUnpacked = 500 << 20

// readZIP reads a workbook or a Word document, when its turn comes.
func (r *Reader) readZIP(ctx context.Context, d *draft, name string, data []byte) (Document, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Document{}, damaged(name, err)
	}
	isWorkbook := findPart(archive, "xl/workbook.xml") != nil
	if !isWorkbook && findPart(archive, wordBody) == nil {
		return Document{}, refuseZIP(name, archive)
	}
	if err := checkUnpackedSize(name, archive); err != nil {
		return Document{}, err
	}

	select {
	case r.unpacking <- struct{}{}:
		defer func() { <-r.unpacking }()
	case <-ctx.Done():
		return Document{}, ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeFor(d.Options), errTooSlow)
	defer cancel()

	var doc Document
	if isWorkbook {
		doc, err = readWorkbook(ctx, d, name, archive, data)
	} else {
		doc, err = readWord(ctx, d, name, archive)
	}
	if err != nil && ctx.Err() != nil {
		return Document{}, context.Cause(ctx)
	}
	return doc, err
}

func partName(part *zip.File) string {
	return strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))
}

// findParts gives the parts whose names match a pattern of package path.
func findParts(archive *zip.Reader, pattern string) []*zip.File {
	var parts []*zip.File
	for _, part := range archive.File {
		if matches, _ := path.Match(pattern, partName(part)); matches {
			parts = append(parts, part)
		}
	}
	return parts
}

// findPart gives the match with the shortest name, or nil.
func findPart(archive *zip.Reader, pattern string) *zip.File {
	var found *zip.File
	for _, part := range findParts(archive, pattern) {
		if found == nil || len(part.Name) < len(found.Name) {
			found = part
		}
	}
	return found
}

func readPart(ctx context.Context, part *zip.File, read func(io.Reader) error) error {
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return read(cancellable{ctx, content})
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
