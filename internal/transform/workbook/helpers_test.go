package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"glassbox/internal/problem"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// errOf drops a result that a test doesn't need.
func errOf[T any](_ T, err error) error { return err }

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, wanted)
	}
}

func wantIn(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is not in %.3000s", piece, text)
		}
	}
}

// wantRefusal checks that a change is refused with a reason, and leaves no trace.
func wantRefusal(t testing.TB, w *Workbook, reason string, change func() error) {
	t.Helper()
	before := w.Encode()
	if err := change(); err == nil || problem.Is(err, problem.Internal) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want a refusal with %q", err, reason)
	}
	if !bytes.Equal(before, w.Encode()) {
		t.Errorf("the refusal with %q changed the workbook", reason)
	}
}

func read(t testing.TB, name string, data []byte) (*Workbook, *Sheet) {
	t.Helper()
	w, err := Read(t.Context(), name, data)
	must(t, err)
	return w, w.sheets[0]
}

// values reads rows of values from JSON.
func values(t testing.TB, text string) (rows [][]Value) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &rows))
	return rows
}

func csvOf(t testing.TB, s *Sheet) string {
	t.Helper()
	var out strings.Builder
	must(t, s.WriteCSV(&out))
	return strings.TrimPrefix(out.String(), "\uFEFF")
}

// fixture fills Sheet1 of a new file. A string that starts with = is a formula, with any saved result after a bar.
func fixture(t testing.TB, rows ...[]any) *excelize.File {
	t.Helper()
	file := excelize.NewFile()
	t.Cleanup(func() { must(t, file.Close()) })
	fill(t, file, "Sheet1", rows...)
	return file
}

func fill(t testing.TB, file *excelize.File, sheet string, rows ...[]any) {
	t.Helper()
	must(t, errOf(file.NewSheet(sheet)))
	for i, row := range rows {
		for j, value := range row {
			name, err := excelize.CoordinatesToCellName(j+1, i+1)
			must(t, err)
			if text, _ := value.(string); strings.HasPrefix(text, "=") {
				text, result, _ := strings.Cut(text[1:], "|")
				must(t, file.SetCellDefault(sheet, name, result), file.SetCellFormula(sheet, name, text))
			} else if value != nil {
				must(t, file.SetCellValue(sheet, name, value))
			}
		}
	}
}

func save(t testing.TB, file *excelize.File) []byte {
	t.Helper()
	buffer, err := file.WriteToBuffer()
	must(t, err)
	return buffer.Bytes()
}

// download stores and loads the version, as a run does, and exports it.
func download(t testing.TB, w *Workbook, original []byte) (*excelize.File, []byte) {
	t.Helper()
	loaded, err := Decode(w.Encode())
	must(t, err)
	var out bytes.Buffer
	must(t, loaded.WriteXLSX(&out, original))
	file, err := excelize.OpenReader(bytes.NewReader(out.Bytes()))
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file, out.Bytes()
}

func unzip(t testing.TB, data []byte) map[string]string {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	contents := map[string]string{}
	for _, file := range archive.File {
		in, err := file.Open()
		must(t, err)
		content, err := io.ReadAll(in)
		must(t, err, in.Close())
		contents[file.Name] = string(content)
	}
	return contents
}

func zipUp(t testing.TB, contents map[string]string) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range contents {
		part, err := archive.Create(name)
		must(t, err, errOf(io.WriteString(part, content)))
	}
	must(t, archive.Close())
	return out.Bytes()
}

const firstSheet = "xl/worksheets/sheet1.xml"

// withRows makes a file whose sheet has markup that excelize would not write.
func withRows(t testing.TB, rows string) []byte {
	t.Helper()
	contents := unzip(t, save(t, fixture(t)))
	contents[firstSheet] = `<worksheet xmlns="` + mainNamespace + `"><sheetData>` + rows + `</sheetData></worksheet>`
	return zipUp(t, contents)
}

// wantCells checks cells of a download, given as Sheet!A1 or A1: the formula if the wanted text starts with =, else the display.
func wantCells(t testing.TB, file *excelize.File, cells map[string]string) {
	t.Helper()
	for address, wanted := range cells {
		sheet, name, qualified := strings.Cut(address, "!")
		if !qualified {
			sheet, name = "Sheet1", address
		}
		got, err := file.GetCellFormula(sheet, name)
		must(t, err)
		if got != "" {
			got = "=" + got
		} else {
			got, err = file.GetCellValue(sheet, name)
			must(t, err)
		}
		want(t, address, got, wanted)
	}
}

func by(column string) []SortKey { return []SortKey{{Column: column}} }

func without(column, text string) Filter {
	return Filter{Remove: true, Conditions: []Condition{{column, Equals, Text(text)}}}
}
