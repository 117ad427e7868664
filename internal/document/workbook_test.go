package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"glassbox/internal/problem"
)

func saved(t *testing.T, book *excelize.File, options ...excelize.Options) []byte {
	t.Helper()
	var data bytes.Buffer
	must(t, book.Write(&data, options...))
	return data.Bytes()
}

// workbookOf makes a workbook whose one sheet has the given rows, as XML.
func workbookOf(t *testing.T, rows string, sharedStrings ...string) []byte {
	t.Helper()
	blank := saved(t, excelize.NewFile())
	archive, err := zip.NewReader(bytes.NewReader(blank), int64(len(blank)))
	must(t, err)
	parts := map[string]string{}
	for _, part := range archive.File {
		content, err := part.Open()
		must(t, err)
		text, err := io.ReadAll(content)
		must(t, err)
		parts[part.Name] = string(text)
	}
	parts["xl/worksheets/sheet1.xml"] = "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
	if len(sharedStrings) > 0 {
		parts["xl/sharedStrings.xml"] = "<sst><si><t>" + strings.Join(sharedStrings, "</t></si><si><t>") + "</t></si></sst>"
	}
	return zipOf(t, parts)
}

const oneRow = "<row><c><v>1</v></c></row>"

func TestWorkbookGivesEverySheetAsDisplayed(t *testing.T) {
	book := excelize.NewFile()
	must(t, book.SetSheetName("Sheet1", "Sales"))
	must(t, book.SetSheetRow("Sales", "A1", &[]any{"Report"}))
	must(t, book.SetSheetRow("Sales", "A4", &[]any{time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC), 0.25, 1234.5, "007", nil, true, "two\r\nlines"}))
	for cell, format := range map[string]int{"A4": 14, "B4": 9, "C4": 4} {
		style, err := book.NewStyle(&excelize.Style{NumFmt: format})
		must(t, err)
		must(t, book.SetCellStyle("Sales", cell, cell, style))
	}
	_, err := book.NewSheet("Löhne")
	must(t, err)
	must(t, book.SetCellValue("Löhne", "B1", 12))
	const text = "[Sales]\nReport\n2024-02-01,25%,\"1,234.50\",007,,TRUE,\"two\nlines\"\n\n\n[Löhne]\n,12\n"

	if doc := wantRead(t, "book", saved(t, book), text, ""); doc.MediaType != workbookType || doc.Sections[1].Heading != "Löhne" {
		t.Errorf("read %+v", doc)
	}
	must(t, book.SetSheetVisible("Löhne", false))
	must(t, book.SetColVisible("Sales", "C", false))
	wantRead(t, "hidden.xlsx", saved(t, book), text, "Hidden sheets are included: Löhne. Hidden rows and columns are included.")
}

func TestFormulasGiveTheirSavedResults(t *testing.T) {
	wantRead(t, "saved.xlsx", workbookOf(t, `<row><c t="str"><f>""</f><v></v></c><c><f>1+1</f><v>2</v></c></row>`), "[Sheet1]\n,2\n", "")
	for _, cell := range []string{"<c><f>1+1</f></c>", "<c><f>1+1</f><v/></c>", "<c><f>1+1</f><v></v></c>"} {
		wantRead(t, "unsaved.xlsx", workbookOf(t, "<row>"+cell+"</row>"+oneRow), "[Sheet1]\n1\n",
			"Some formulas have no saved result and were read as empty. To fill them, open the file in a spreadsheet program and save it.")
	}
}

func TestUnreadableWorkbooks(t *testing.T) {
	whole := workbookOf(t, oneRow)
	wantRefusal(t, "cut.xlsx", whole[:len(whole)/2], problem.BadRequest, "damaged")
	wantRefusal(t, "bad-xml.xlsx", workbookOf(t, oneRow+`<row><c t="str"><v>R & D</v></c></row>`+oneRow), problem.BadRequest, "damaged")
	wantRefusal(t, "blank.xlsx", workbookOf(t, ""), problem.BadRequest, "no values")
	wantRefusal(t, "locked.xlsx", saved(t, excelize.NewFile(), excelize.Options{Password: "secret"}), problem.BadRequest, "password")
}

func TestWorkbookLimits(t *testing.T) {
	wantRefusal(t, "long.xlsx", workbookOf(t, strings.Repeat(oneRow, MaxRows+1)), problem.TooLarge, "200,000 rows")
	wantRead(t, "styled.xlsx", workbookOf(t, oneRow+strings.Repeat("<row><c/></row>", MaxRows)), "[Sheet1]\n1\n", "")

	for part, c := range map[string]struct {
		size uint64
		says string
	}{"xl/worksheets/sheet1.xml": {maxUnpacked + 1, "500 MB"}, "xl/styles.xml": {maxInMemory + 1, "150 MB"}} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		_, err := archive.Create("xl/workbook.xml")
		must(t, err)
		_, err = archive.CreateRaw(&zip.FileHeader{Name: part, Method: zip.Deflate, UncompressedSize64: c.size})
		must(t, err)
		must(t, archive.Close())
		wantRefusal(t, "vast.xlsx", data.Bytes(), problem.TooLarge, c.says)
	}

	wideRow := "<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, 1000) + "</row>"
	wantRefusal(t, "repeats.xlsx", workbookOf(t, wideRow, strings.Repeat("a", maxRowText/1000)), problem.TooLarge, "very long cells")

	longRow := `<row><c t="str"><v>` + strings.Repeat("a", 30_000) + "</v></c></row>"
	doc, err := reader.Read(t.Context(), "wordy.xlsx", workbookOf(t, strings.Repeat(longRow, 400)))
	must(t, err)
	if len(doc.Sections[0].Text) != MaxText || !strings.Contains(doc.Note, "was cut") {
		t.Errorf("kept %d bytes, note %q", len(doc.Sections[0].Text), doc.Note)
	}
}

func TestWorkbookStopsWhenToldTo(t *testing.T) {
	data := workbookOf(t, oneRow)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := reader.Read(ctx, "book.xlsx", data); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	hurried := NewReader()
	hurried.timeLimit = 0
	_, err := hurried.Read(t.Context(), "book.xlsx", data)
	wantProblem(t, err, "book.xlsx", problem.TooLarge, "too long")
}
