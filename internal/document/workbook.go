package document

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"
)

const workbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

func readWorkbook(ctx context.Context, d *draft, name string, archive *zip.Reader, data []byte) (doc Document, err error) {
	if err := checkHeldSize(name, archive); err != nil {
		return Document{}, err
	}
	found, err := surveySheets(ctx, name, archive, d.Options)
	if err != nil {
		return Document{}, err
	}

	// excelize trusts some of a file's indexes, and one bad file must not end a background job's process.
	defer func() {
		if p := recover(); p != nil {
			doc, err = Document{}, damaged(name, fmt.Errorf("panic: %v", p))
		}
	}()
	// The short date format follows each reader's region, so it is given in the one order that nobody misreads.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnpacked, ShortDatePattern: "yyyy-mm-dd"})
	if book != nil {
		defer func() { _ = book.Close() }()
	}
	if err != nil {
		return Document{}, damaged(name, err)
	}

	var hidden []string
	for _, sheet := range book.GetSheetList() {
		text, err := sheetText(ctx, book, sheet, d.room())
		if errors.Is(err, excelize.ErrSheetNameLength) || errors.Is(err, excelize.ErrSheetNameInvalid) || errors.Is(err, excelize.ErrSheetNameSingleQuote) {
			return Document{}, refuse(name, "has a sheet, %q, whose name Excel doesn't allow. Rename it with at most 31 letters and digits.", sheet)
		}
		if err != nil {
			return Document{}, damaged(name, err)
		}
		if visible, _ := book.GetSheetVisible(sheet); !visible && text != "" {
			hidden = append(hidden, sheet)
		}
		if d.add(Section{Heading: sheet, Format: CSV, Text: text}); d.cut {
			break
		}
	}
	if d.size == 0 && !found.unsavedResults {
		return Document{}, noValues(name)
	}
	if len(hidden) > 0 {
		d.note("Hidden sheets are included: " + listOf(hidden) + ".")
	}
	if found.hiddenCells {
		d.note("Hidden rows and columns are included.")
	}
	if found.unsavedResults {
		d.note("Some formulas have no saved result and were read as empty. To fill them, open the file in a spreadsheet program and save it.")
	}
	return d.document(workbookType), nil
}

// sheetText gives a sheet's displayed values as CSV, and stops once that is longer than room.
func sheetText(ctx context.Context, book *excelize.File, sheet string, room int) (string, error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return "", err
	}
	defer func() { _ = rows.Close() }()

	var text strings.Builder
	lines := csv.NewWriter(&text)
	for text.Len() <= room && ctx.Err() == nil && rows.Next() {
		row, err := rows.Columns()
		if err != nil {
			return "", err
		}
		for i, cell := range row {
			row[i] = printable(cell)
		}
		if row = trimRow(row); len(row) > 0 {
			if err := lines.Write(row); err != nil {
				return "", err
			}
		}
	}
	lines.Flush()
	return text.String(), errors.Join(ctx.Err(), rows.Error(), lines.Error())
}

// listOf joins items for a note, which stays short however many there are.
func listOf(items []string) string {
	const most = 12
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and others"
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
