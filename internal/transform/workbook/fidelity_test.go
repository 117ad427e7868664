package workbook

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func day(month, day int) time.Time {
	return time.Date(2024, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

// orders has a merged title, a header in row 3, four data rows and totals, and most things that can hang on cells.
func orders(t *testing.T, date1904 bool) []byte {
	file := fixture(t)
	must(t, file.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
	fill(t, file, "Sheet1",
		[]any{"Orders of 2024"}, nil,
		[]any{"Spare", "Name", "Code", "Id", "Due", "Paid", "Qty", "Price", "Total"},
		[]any{"x", "Dora", "007", "1234567890123456789", day(3, 1), true, 4, 2.5},
		[]any{"x", "Carl", 42, int64(1234567890123456788), day(1, 31), false, 3, 10},
		[]any{"x", "Bea", "0815", " padded ", day(2, 29), true, 2, 0.1},
		[]any{"x", nil, "a<&>\"b", "_x005F_x0041_", day(12, 24), false, 1, 7},
		[]any{"Sum", nil, nil, nil, nil, nil, "=SUM(G4:G7)|10", nil, "=SUM(I4:I7)|47.2"})
	fill(t, file, "Summary", []any{"What", "Value"}, []any{"All", "=Sheet1!I8|47.2"}, []any{"Carl", "=Sheet1!$G$5|3"}, []any{"Named", "=SUM(Prices)|19.6"})
	fill(t, file, "Other", []any{"Leave", "me"}, []any{1, "=A2*2|2"})
	style := func(s excelize.Style) int {
		id, err := file.NewStyle(&s)
		must(t, err)
		return id
	}
	var picture bytes.Buffer
	rule := excelize.NewDataValidation(true)
	rule.Sqref = "G4:G7"
	must(t,
		file.SetCellFormula("Sheet1", "I4", "G4*H4", excelize.FormulaOpts{Type: new("shared"), Ref: new("I4:I7")}),
		file.SetCellRichText("Sheet1", "B7", []excelize.RichTextRun{{Text: "Ab", Font: &excelize.Font{Bold: true}}, {Text: "el"}}),
		file.MergeCell("Sheet1", "A1", "I1"), file.SetColWidth("Sheet1", "D", "D", 33), file.SetRowHeight("Sheet1", 5, 40),
		file.SetCellStyle("Sheet1", "A3", "I3", style(excelize.Style{Font: &excelize.Font{Bold: true}})),
		file.SetCellStyle("Sheet1", "C5", "C5", style(excelize.Style{CustomNumFmt: new("00000")})),
		file.SetCellStyle("Sheet1", "E4", "E7", style(excelize.Style{CustomNumFmt: new("dd/mm/yyyy")})),
		file.SetCellStyle("Sheet1", "H4", "H7", style(excelize.Style{NumFmt: 2})),
		file.SetCellHyperLink("Sheet1", "B4", "https://example.com/dora", "External"),
		file.SetCellHyperLink("Sheet1", "B6", "mailto:Bea@example.com", "External"),
		file.AddComment("Sheet1", excelize.Comment{Cell: "B4", Text: "Call first"}),
		file.AddComment("Sheet1", excelize.Comment{Cell: "B6", Text: "Cancelled"}),
		png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))),
		file.AddPictureFromBytes("Sheet1", "C4", &excelize.Picture{Extension: ".png", File: picture.Bytes(), Format: &excelize.GraphicOptions{}}),
		rule.SetRange(0, 9, excelize.DataValidationTypeWhole, excelize.DataValidationOperatorBetween), file.AddDataValidation("Sheet1", rule),
		file.SetConditionalFormat("Sheet1", "A4:I7", []excelize.ConditionalFormatOptions{{Type: "formula", Criteria: "$G4>$G$8/4"}}),
		file.AutoFilter("Sheet1", "A3:I7", []excelize.AutoFilterOptions{{Column: "G", Expression: "x > 0"}}),
		file.SetDefinedName(&excelize.DefinedName{Name: "Prices", RefersTo: "Sheet1!$H$4:$H$7"}),
		file.AddChart("Summary", "D2", &excelize.Chart{Type: excelize.Col, Series: []excelize.ChartSeries{{Values: "Sheet1!$I$4:$I$7", Categories: "Sheet1!$B$4:$B$7"}}}),
	)
	return save(t, file)
}

func TestWhatNoStepTouchedIsKept(t *testing.T) {
	for _, date1904 := range []bool{false, true} {
		original := orders(t, date1904)
		w, s := read(t, "orders.xlsx", original)
		wantIn(t, strings.Join(w.Notes(), " "), "Row 3 was read as the header", "Row 8 was read as totals")
		wantIn(t, w.Outline(), `5: A: "x"; B: "Carl"; C: 00042; D: 1234567890123456788; E: 2024-01-31; F: FALSE; G: 3; H: 10; I: =G5*H5`)
		if _, same := download(t, w, original); !bytes.Equal(same, original) {
			t.Error("a workbook that nothing changed is not the original")
		}

		must(t, errOf(s.Sort(by("name"), Conventions{})), errOf(s.Filter(without("Name", "bea"))), s.DropColumns([]string{"Spare"}),
			errOf(s.AddColumn("Note", "Qty")), s.Put(Block(4, 6, values(t, `[["=1+1"],[-2.5]]`))), s.Put(Block(4, 4, values(t, `[["2025-06-30"]]`))))
		file, data := download(t, w, original)
		wantCells(t, file, map[string]string{
			"A1": "Orders of 2024", "A3": "Name", "F3": "Note", "A7": "Sum",
			"A4": "Abel", "B4": `a<&>"b`, "C4": "_x0041_", "D4": "30/06/2025", "F4": "=1+1", "I4": "=G4*H4",
			"A5": "Carl", "B5": "00042", "D5": "31/01/2024", "E5": "FALSE", "F5": "-2.5", "H5": "10.00", "I5": "=G5*H5",
			"A6": "Dora", "B6": "007", "C6": "1234567890123456789", "D6": "01/03/2024", "E6": "TRUE", "I6": "=G6*H6",
			"G7": "=SUM(G4:G6)", "I7": "=SUM(I4:I6)", "Summary!B2": "=Sheet1!I7", "Summary!B3": "=Sheet1!$G$5",
		})
		before, after := unzip(t, original), unzip(t, data)
		wantIn(t, after[firstSheet],
			`<c r="C5"><v>1234567890123456788</v></c>`, `<c r="F4" t="inlineStr"><is><t>=1+1</t></is></c>`, `<c r="F5"><v>-2.5</v></c>`,
			`<c r="G7"><f>SUM(G4:G6)</f></c>`, `<mergeCell ref="A1:I1"/>`, `<hyperlink ref="A6"`, `sqref="G4:G6"`,
			`sqref="A4:I6"`, `<formula>$G4&gt;$G$7/4</formula>`, `<autoFilter ref="$A$3:$I$6"><filterColumn colId="6">`)
		wantIn(t, after["xl/worksheets/sheet2.xml"], `<f>Sheet1!$G$5</f><v>3</v>`, `<f>SUM(Prices)</f></c>`)
		wantIn(t, after[workbookPart], `fullCalcOnLoad="1"`, `Sheet1!$H$4:$H$6`)
		wantIn(t, after["xl/charts/chart1.xml"], `Sheet1!$I$4:$I$6`, `Sheet1!$A$4:$A$6`)
		wantIn(t, after["xl/drawings/vmlDrawing1.vml"], `<x:Row>5</x:Row><x:Column>0</x:Column>`)
		for _, part := range []string{"xl/worksheets/sheet3.xml", "xl/styles.xml"} {
			want(t, part, after[part], before[part])
		}
		for part, content := range after {
			if strings.Contains(content, "Bea") || strings.Contains(content, "Cancelled") || strings.Contains(content, "Spare") {
				t.Errorf("%s still has what was removed", part)
			}
		}

		runs, err1 := file.GetCellRichText("Sheet1", "A4")
		width, err2 := file.GetColWidth("Sheet1", "C")
		height, err3 := file.GetRowHeight("Sheet1", 5)
		comments, err4 := file.GetComments("Sheet1")
		pictures, err5 := file.GetPictureCells("Sheet1")
		oldHeader, err6 := file.GetCellStyle("Sheet1", "A3")
		newHeader, err7 := file.GetCellStyle("Sheet1", "F3")
		must(t, err1, err2, err3, err4, err5, err6, err7)
		want(t, "the rest", fmt.Sprint(runs[0].Font.Bold, width, height, len(comments), []string{comments[0].Cell}, pictures, oldHeader > 0, newHeader == oldHeader),
			"true 33 40 1 [A6] [B6] true true")
	}
}

func TestTablesKeepTheirHeadersAndReferences(t *testing.T) {
	source := fixture(t, []any{"Item", "Price", "Spare", "Twice"},
		[]any{"b", 2, 0, "=Sales[[#This Row],[Price]]*2|4"}, []any{"a", 1, 0, "=Sales[[#This Row],[Price]]*2|2"})
	fill(t, source, "Summary", []any{"Sum"}, []any{"=SUM(Sales[Price])|3"})
	must(t, source.AddTable("Sheet1", &excelize.Table{Range: "A1:D3", Name: "Sales"}))
	original := save(t, source)
	w, s := read(t, "table.xlsx", original)

	wantRefusal(t, w, "Sheet1!D2", func() error { return s.DropColumns([]string{"Price"}) })
	wantRefusal(t, w, "must keep its header", func() error { return errOf(s.Filter(without("Spare", "0"))) })
	must(t, errOf(s.Sort(by("Twice"), Conventions{})), s.DropColumns([]string{"Spare"}), errOf(s.RenameColumn("Price", "Cost [€]")))
	want(t, "unknown results", w.Uncalculated(), 0)
	must(t, errOf(s.AddColumn("Note", "")), errOf(s.AddColumn("Mid", "Twice")),
		errOf(s.Append(values(t, `[["c",3]]`))), s.Put(Block(1, 1, values(t, `[[2024]]`))))

	file, data := download(t, w, original)
	wantCells(t, file, map[string]string{"A2": "a", "A4": "c", "D2": "=Sales[[#This Row],[Cost '[€']]]*2", "Summary!A2": "=SUM(Sales[Cost '[€']])"})
	parts := unzip(t, data)
	wantIn(t, parts["xl/tables/table1.xml"], `ref="A1:E4"`, `<autoFilter ref="A1:E4"/>`, `<tableColumns count="5"><tableColumn id="1" name="2024"/>`+
		`<tableColumn id="2" name="Cost [€]"/><tableColumn id="5" name="Mid"/><tableColumn id="4" name="Twice"/><tableColumn id="6" name="Note"/>`)
	wantIn(t, parts[firstSheet], `<c r="A1" t="inlineStr"><is><t>2024</t>`)
	want(t, "the sum after a row was added", csvOf(t, w.sheets[1]), "Sum\n'=SUM(Sales[Cost '[€']])\n")
}

func TestMovesThatWouldChangeAFormulaAreRefused(t *testing.T) {
	sort := func(s *Sheet) error { return errOf(s.Sort(by("A"), Conventions{})) }
	filter := func(s *Sheet) error { return errOf(s.Filter(without("A", "b"))) }
	drop := func(s *Sheet) error { return s.DropColumns([]string{"B"}) }
	insert := func(s *Sheet) error { return errOf(s.AddColumn("New", "B")) }
	for _, test := range []struct {
		formula, reason string
		change          func(*Sheet) error
	}{
		{"=Sheet1!C3", "would be removed", filter},
		{"=SUM(Sheet1!B:B)", "would be removed", drop},
		{"=Second", "would be removed", filter},
		{"=SUM(Sheet1!C2:C3)", "some of the rows", sort},
		{`=VLOOKUP("a",Sheet1!A:C,3,FALSE)`, "counts its way", drop},
		{`=VLOOKUP("a",Everything,3,FALSE)`, "counts its way", insert},
		{`=VLOOKUP("a",Sheet1!A2:C4,3)`, "sorted list", sort},
		{"=INDEX(Sheet1!C2:C4,3)", "counts its way", filter},
		{"=OFFSET(Sheet1!A1,2,2)", "as it is calculated", sort},
		{`=INDIRECT("Sheet1!C3")`, "as it is calculated", insert},
		{"=SUMPRODUCT(Sheet1!C2:C4*D2:D4)", "stay in step", sort},
		{"=SUM(Sheet1:Uses!C2)", "several sheets", sort},
	} {
		file := fixture(t, []any{"Key", "Mid", "N"}, []any{"c", 0, 1}, []any{"b", 0, 2}, []any{"a", 0, 3})
		fill(t, file, "Uses", []any{"Result"}, []any{test.formula + "|1"})
		must(t, file.SetDefinedName(&excelize.DefinedName{Name: "Second", RefersTo: "Sheet1!$C$3"}),
			file.SetDefinedName(&excelize.DefinedName{Name: "Everything", RefersTo: "Sheet1!$A$2:$C$4"}))
		w, s := read(t, "uses.xlsx", save(t, file))
		wantRefusal(t, w, "Uses!A2 ("+test.formula+") ", func() error { return test.change(s) })
		wantRefusal(t, w, test.reason, func() error { return test.change(s) })
		must(t, errOf(s.AddColumn("Last", "")))
		want(t, "rows of a trial", w.Head(1).DataRows(), 2)
	}

	file := fixture(t, []any{"Key", "Group"}, []any{"b", "both"}, []any{"a"})
	must(t, file.MergeCell("Sheet1", "B2", "B3"))
	w, s := read(t, "merged.xlsx", save(t, file))
	wantRefusal(t, w, "B2:B3", func() error { return sort(s) })
	wantRefusal(t, w, "its value would be lost", func() error { return filter(s) })
	must(t, drop(s))
	if _, data := download(t, w, save(t, file)); strings.Contains(unzip(t, data)[firstSheet], "mergeCells") {
		t.Error("an empty list of merged cells is left, which Excel calls damage")
	}
}

func TestArraysErrorsAndOtherWritersMarkup(t *testing.T) {
	contents := unzip(t, save(t, fixture(t)))
	contents[firstSheet] = strings.NewReplacer("</", "</x:", "<", "<x:").Replace(`<worksheet xmlns:x="` + mainNamespace + `"><sheetData>
		<row><c t="inlineStr"><is><t>n</t></is></c><c t="inlineStr"><is><r><rPr><b/></rPr><t>tw</t></r><r><t>ice</t></r></is></c><c t="str"><v>odd</v></c></row>
		<row><c><v>2</v></c><c cm="1"><f t="array" ref="B2:B3">A2:A3*2</f><v>4</v></c><c t="e"><v>#N/A</v></c></row>
		<row><c><v>1</v></c><c><v>2</v></c><c t="d"><v>2024-01-31T00:00:00Z</v></c></row></sheetData>
		<controls><control><anchor><from><row>7</row></from></anchor></control></controls></worksheet>`)
	contents["xl/calcChain.xml"] = `<calcChain><c r="B2" i="1"/></calcChain>`
	contents["xl/_rels/workbook.xml.rels"] = strings.Replace(contents["xl/_rels/workbook.xml.rels"], "</Relationships>",
		`<Relationship Id="c" Type="`+relationsNamespace+`/calcChain" Target="/xl/calcChain.xml"/></Relationships>`, 1)
	original := zipUp(t, contents)
	w, s := read(t, "other.xlsx", original)
	want(t, "as read", csvOf(t, s), "n,twice,odd\n2,4,#N/A\n1,2,2024-01-31\n")

	wantRefusal(t, w, "one array", func() error { return errOf(s.Sort(by("n"), Conventions{})) })
	wantRefusal(t, w, "one array", func() error { return errOf(s.Filter(without("n", "1"))) })
	wantRefusal(t, w, "part of an array", func() error { return s.Put([]Entry{{2, 1, Text("first")}, {3, 2, Text("x")}}) })
	must(t, errOf(s.AddColumn("id", "n")), s.Put(Block(2, 2, values(t, `[[5]]`))), errOf(w.AddSheet("R&D <1>", values(t, `[["a\u0001_x0041_ "],[true]]`))))
	want(t, "unknown results", w.Uncalculated(), 2)
	wantRefusal(t, w, "Sheet1!C2 is unknown", func() error { return errOf(s.Sort(by("twice"), Conventions{})) })

	file, data := download(t, w, original)
	wantCells(t, file, map[string]string{"C1": "twice", "D2": "#N/A", "R&D <1>!A2": "TRUE"})
	parts := unzip(t, data)
	wantIn(t, parts[firstSheet], `<x:c r="C2" cm="1"><x:f t="array" ref="C2:C3">B2:B3*2</x:f></x:c>`, `<x:c r="C3"></x:c>`,
		`<x:rPr><x:b/></x:rPr>`, `<x:from><x:row>7</x:row>`, `t="e"><x:v>#N/A<`, `t="d"><x:v>2024-01-31T00:00:00Z<`)
	if parts["xl/calcChain.xml"] != "" || strings.Contains(parts["xl/_rels/workbook.xml.rels"], "calcChain") {
		t.Error("the calculation chain still names a cell that has moved")
	}
	again, _ := read(t, "again.xlsx", data)
	want(t, "text that XML cannot hold", csvOf(t, again.sheets[1]), "a\x01_x0041_ \nTRUE\n")
	if err := w.WriteXLSX(&bytes.Buffer{}, data); err == nil {
		t.Error("another file was patched")
	}
}

func TestATrialKeepsTitlesTotalsAndLookups(t *testing.T) {
	file := fixture(t, []any{"Key", "Rate", "Last"},
		[]any{"c", "=VLOOKUP(A2,Rates!A:B,2,0)|3", "=B4|1"}, []any{"b", 2}, []any{"a", 1}, []any{"Total", "=SUM(B2:B4)|6"})
	fill(t, file, "Rates", []any{"Key", "Rate"}, []any{"a", 1}, []any{"b", 2}, []any{"c", 3})
	w, s := read(t, "trial.xlsx", save(t, file))
	want(t, "the trial", csvOf(t, w.Head(2).sheets[0]), "Key,Rate,Last\nc,3,'=#REF!\nb,2,\nTotal,'=SUM(B2:B3),\n")
	want(t, "the whole", csvOf(t, s), "Key,Rate,Last\nc,3,1\nb,2,\na,1,\nTotal,6,\n")
}
