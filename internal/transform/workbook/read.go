package workbook

import (
	"bytes"
	"context"
	"net/http"
	"strings"

	"glassbox/internal/problem"
)

// maxNotes keeps the notes on a workbook of many sheets readable.
const maxNotes = 20

// Read reads a CSV, TSV or XLSX file, whose size the caller has bounded. If ctx ends first, the error is ctx's.
func Read(ctx context.Context, name string, data []byte) (*Workbook, error) {
	var w *Workbook
	var err error
	name = clip(oneLine(strings.ToValidUTF8(name, "")), 100)
	switch sniffed := http.DetectContentType(data); {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		w, err = readXLSX(ctx, name, data)
	case sniffed == "application/pdf", sniffed == "image/png", sniffed == "image/jpeg", sniffed == "image/gif", sniffed == "image/webp":
		err = invalid("%s is not a spreadsheet. Choose a CSV or XLSX file.", name)
	case isMarkup(data):
		err = invalid("%s is a web page or XML inside. Open it in a spreadsheet program, and save it as XLSX or CSV.", name)
	default:
		w, err = readCSV(name, data)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, err
	case w.DataRows() > MaxRows:
		return nil, problem.New(problem.TooLarge, "%s has more than 200,000 rows. Split it, or keep only the rows that you need.", name)
	}
	if len(w.notes) > maxNotes {
		w.notes = append(w.notes[:maxNotes], "There are more such notes on later sheets.")
	}
	return w, nil
}

// isMarkup knows the "Excel files" that some systems export.
func isMarkup(data []byte) bool {
	start := strings.ToLower(strings.TrimLeft(string(data[:min(len(data), 64)]), "\uFEFF \t\r\n"))
	for _, opening := range []string{"<?xml", "<!doctype", "<html", "<table"} {
		if strings.HasPrefix(start, opening) {
			return true
		}
	}
	return false
}

func tooMuch(name string) error {
	return problem.New(problem.TooLarge, "%s holds more than 200 MB of values and formulas. Split it, or keep only the columns that you need.", name)
}
