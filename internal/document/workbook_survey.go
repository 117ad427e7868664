package document

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxUnpacked = 500 << 20
	// maxInMemory bounds the parts that excelize holds whole: all but the sheets and their strings.
	maxInMemory = 150 << 20
	// maxVerified is how much XML is checked for damage: about as much as yields MaxText.
	maxVerified = 64 << 20
)

func partName(part *zip.File) string {
	return strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))
}

// checkUnpackedSize needs only the archive's directory: package zip fails a part that outgrows its entry.
func checkUnpackedSize(name string, archive *zip.Reader) error {
	var total, inMemory uint64
	for _, part := range archive.File {
		size := min(part.UncompressedSize64, maxUnpacked+1)
		total += size
		if n := partName(part); !strings.HasPrefix(n, "xl/worksheets/sheet") && n != "xl/sharedstrings.xml" {
			inMemory += size
		}
	}
	switch {
	case total > maxUnpacked:
		return tooLarge(name, "unpacks to more than 500 MB. Save only the sheets that you need.")
	case inMemory > maxInMemory:
		return tooLarge(name, "holds more than 150 MB of pictures, pivot tables and styles. Copy its values to a new workbook.")
	}
	return nil
}

// survey is what excelize's row reader doesn't tell, or would tell only after a long time.
type survey struct {
	filledRows     int
	hiddenCells    bool
	unsavedResults bool
}

// surveySheets refuses a workbook that has too many rows or a damaged sheet.
func surveySheets(ctx context.Context, name string, archive *zip.Reader) (survey, error) {
	var sheets []*zip.File
	for _, part := range archive.File {
		if isSheet, _ := path.Match("xl/worksheets/*.xml", partName(part)); isSheet {
			sheets = append(sheets, part)
		}
	}
	var found survey
	for _, sheet := range sheets {
		if err := readPart(ctx, sheet, found.scan); err != nil {
			return survey{}, damaged(name, err)
		}
		if found.filledRows > MaxRows {
			return survey{}, tooManyRows(name)
		}
	}
	budget := &io.LimitedReader{N: maxVerified}
	for _, sheet := range sheets {
		err := readPart(ctx, sheet, func(part io.Reader) error {
			budget.R = part
			return verifyXML(budget)
		})
		if err != nil && budget.N > 0 {
			return survey{}, damaged(name, err)
		}
	}
	return found, nil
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

// verifyXML finds the damage that excelize takes for the end of a sheet.
func verifyXML(part io.Reader) error {
	decoder := xml.NewDecoder(part)
	decoder.CharsetReader = charset.NewReaderLabel
	for {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

var hiddenAttribute = regexp.MustCompile(`hidden=["'](1|true)`)

// scan goes from tag to tag, many times faster than an XML parser, so that a refusal is quick.
func (s *survey) scan(sheet io.Reader) error {
	tags := bufio.NewReaderSize(sheet, 64<<10)
	var rowFilled, textResult, awaitsResult bool
	for s.filledRows <= MaxRows {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		switch string(openingTagName(tag)) {
		case "row", "col":
			rowFilled = false
			s.hiddenCells = s.hiddenCells || bytes.Contains(tag, []byte("hidden")) && hiddenAttribute.Match(tag)
		case "c":
			s.unsavedResults = s.unsavedResults || awaitsResult
			textResult = bytes.Contains(tag, []byte(`t="str"`))
		case "f":
			awaitsResult = true
		case "v", "is":
			// Only a formula that gives text can have an empty result.
			awaitsResult = awaitsResult && !textResult && bytes.HasSuffix(tag, []byte("><"))
			if !rowFilled {
				rowFilled = true
				s.filledRows++
			}
		case "extLst":
			// Extensions follow the cells, and have formulas of their own.
			s.unsavedResults = s.unsavedResults || awaitsResult
			return nil
		}
	}
	s.unsavedResults = s.unsavedResults || awaitsResult
	return nil
}

// openingTagName gives the name that tag starts with, less any prefix. It is empty for a closing tag.
func openingTagName(tag []byte) []byte {
	start := 0
	for i, b := range tag {
		switch {
		case b == ':':
			start = i + 1
		case b <= ' ', b == '/', b == '>':
			return tag[start:i]
		}
	}
	return nil
}
