package document

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	// maxInMemory bounds the parts that excelize holds whole: all but the sheets and their strings.
	maxInMemory = 150 << 20
	// maxVerified is how much XML is checked for damage, unless the file is read whole: about as much as yields MaxText.
	maxVerified = 64 << 20
	// maxRowText bounds a row, which excelize holds whole, and whose every cell can name the same long string.
	maxRowText = 256 << 20
)

// checkHeldSize needs only the archive's directory.
func checkHeldSize(name string, archive *zip.Reader) error {
	var inMemory uint64
	for _, part := range archive.File {
		if n := partName(part); !strings.HasPrefix(n, "xl/worksheets/sheet") && n != sharedStrings {
			inMemory += part.UncompressedSize64
		}
	}
	if inMemory > maxInMemory {
		return tooLarge(name, "holds more than 150 MB of pictures, pivot tables and styles. Copy its values to a new workbook.")
	}
	return nil
}

const (
	sharedStrings = "xl/sharedstrings.xml"
	sheetParts    = "xl/worksheets/*.xml"
)

// survey is what excelize's row reader doesn't tell, or would tell only after a long time.
type survey struct {
	filledRows, maxRows int
	// widestRow counts values, and longestString bytes of XML.
	widestRow, longestString int
	hiddenCells              bool
	unsavedResults           bool
}

// OpenWorkbook opens an XLSX file for a caller that parses it. It quickly refuses any other archive,
// and one that is too large, with the errors of Reader.Read.
func OpenWorkbook(ctx context.Context, name string, data []byte) (*zip.Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil:
		return nil, damaged(name, err)
	case findPart(archive, wordBody) != nil:
		return nil, refuse(name, "is a Word document. Copy its table to a spreadsheet, and save that as XLSX or CSV.")
	case findPart(archive, "xl/workbook.xml") == nil:
		return nil, refuseZIP(name, archive)
	}
	if err := cmp.Or(checkUnpackedSize(name, archive), checkHeldSize(name, archive)); err != nil {
		return nil, err
	}
	if _, err := countRows(ctx, name, findParts(archive, sheetParts), MaxRows+SpareRows); err != nil {
		return nil, err
	}
	return archive, nil
}

// checkUnpackedSize trusts the archive's directory: package zip fails a part that outgrows its entry.
func checkUnpackedSize(name string, archive *zip.Reader) error {
	var unpacked uint64
	for _, part := range archive.File {
		unpacked += min(part.UncompressedSize64, maxUnpacked+1)
	}
	if unpacked > maxUnpacked {
		return tooLarge(name, "unpacks to more than 500 MB. Save only the part that you need.")
	}
	return nil
}

func countRows(ctx context.Context, name string, sheets []*zip.File, maxRows int) (survey, error) {
	found := survey{maxRows: maxRows}
	for _, sheet := range sheets {
		if err := readPart(ctx, sheet, found.scan); err != nil {
			return survey{}, damaged(name, err)
		}
		if found.filledRows > maxRows {
			return survey{}, tooManyRows(name)
		}
	}
	return found, nil
}

// surveySheets refuses a workbook that has too many rows or a damaged sheet.
func surveySheets(ctx context.Context, name string, archive *zip.Reader, options Options) (survey, error) {
	sheets := findParts(archive, sheetParts)
	found, err := countRows(ctx, name, sheets, options.maxRows())
	if err != nil {
		return survey{}, err
	}
	if strs := findPart(archive, sharedStrings); strs != nil {
		if err := readPart(ctx, strs, found.measureStrings); err != nil {
			return survey{}, damaged(name, err)
		}
		sheets = append(sheets, strs)
	}
	if found.widestRow*found.longestString > maxRowText {
		return survey{}, tooLarge(name, "has both very long cells and very wide rows. Keep only the columns that you need.")
	}

	budget := &io.LimitedReader{N: maxVerified}
	if options.Whole {
		budget.N = maxUnpacked + 1
	}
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
	var textResult, awaitsResult bool
	var values int
	for s.filledRows <= s.maxRows {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		switch string(openingTagName(tag)) {
		case "row", "col":
			values = 0
			s.hiddenCells = s.hiddenCells || bytes.Contains(tag, []byte("hidden")) && hiddenAttribute.Match(tag)
		case "c":
			s.unsavedResults = s.unsavedResults || awaitsResult
			textResult = bytes.Contains(tag, []byte(`t="str"`))
		case "f":
			awaitsResult = true
		case "v", "is":
			// Only a formula that gives text can have an empty result.
			awaitsResult = awaitsResult && !textResult && bytes.HasSuffix(tag, []byte("><"))
			if values++; values == 1 {
				s.filledRows++
			}
			s.widestRow = max(s.widestRow, values)
		case "extLst":
			// Extensions follow the cells, and have formulas of their own.
			s.unsavedResults = s.unsavedResults || awaitsResult
			return nil
		}
	}
	s.unsavedResults = s.unsavedResults || awaitsResult
	return nil
}

func (s *survey) measureStrings(part io.Reader) error {
	tags := bufio.NewReaderSize(part, 64<<10)
	for length := 0; ; {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if string(openingTagName(tag)) == "si" {
			length = 0
		}
		length += len(tag)
		s.longestString = max(s.longestString, length)
	}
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
