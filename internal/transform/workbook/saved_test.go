package workbook

import (
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func keeping(column string, test Test, value Value) Filter {
	return Filter{Conditions: []Condition{{column, test, value}}}
}

// stored makes a sheet whose column v holds numbers as a program spelt them, in a number format.
func stored(t *testing.T, format string, numbers ...string) *Sheet {
	file := fixture(t, []any{"i", "v"})
	style, err := file.NewStyle(&excelize.Style{CustomNumFmt: &format})
	must(t, err)
	rows := `<row><c t="str"><v>i</v></c><c t="str"><v>v</v></c></row>`
	for i, n := range numbers {
		rows += fmt.Sprintf(`<row><c><v>%d</v></c><c s="%d"><v>%s</v></c></row>`, i, style, n)
	}
	contents := unzip(t, save(t, file))
	contents[firstSheet] = unzip(t, withRows(t, rows))[firstSheet]
	_, s := read(t, "stored.xlsx", zipUp(t, contents))
	return s
}

func TestNumbersAreReadAsTheyAreShown(t *testing.T) {
	for _, test := range [][3]string{
		{"General", "1.234567890123457E15 4.155551234E9 1234.0 1E-3 1234 0.001 1.234567890123456E15", "0.001|1234|4155551234|1234567890123456|1234567890123457"},
		{"00000", "2134.0 501", "00501|02134"},
		{"mm:ss.00", "0.000114583333 0.000111111111", "00:00:09.60|00:00:09.90"},
		{"yyyy-mm-dd hh:mm:ss.000", "45322.500002314815 45322.500001157407", "2024-01-31 12:00:00.100|2024-01-31 12:00:00.200"},
		{"[h]:mm", "1.5 -0.0625 -0.125", "-3:00:00|-1:30:00|36:00:00"},
	} {
		s := stored(t, test[0], strings.Fields(test[1])...)
		must(t, errOf(s.RemoveDuplicates(Duplicates{Columns: []string{"v"}})), errOf(s.Sort(by("v"), Conventions{})))
		want(t, test[0], textsOf(s), test[2])
	}

	s := stored(t, "General", "3.3000000000000003", "3.31")
	must(t, errOf(s.Filter(keeping("v", AtMost, Value{kindNumber, "3.3"}))))
	want(t, "1.1 times 3", textsOf(s), "3.3")

	s = stored(t, "yyyy-mm-dd hh:mm", "45322.25", "45322.75")
	wantRefusal(t, s.book, "is a time, and no cell", func() error { return errOf(s.Filter(keeping("v", Above, Text("12:00")))) })
}

func TestTextIsReadAsItIsShown(t *testing.T) {
	_, s := read(t, "text.xlsx", withRows(t, `<row><c t="str"><v>v</v></c></row><row><c t="str"><v>Zoe&#x308; _xD83D__xDE00_</v></c></row>`))
	must(t, errOf(s.Filter(keeping("v", Equals, Text("Zo\u00eb 😀")))))
	want(t, "rows", s.DataRows(), 1)
}

func TestAMergedCellCountsInEachOfItsRows(t *testing.T) {
	file := fixture(t, []any{"Who", "Region"}, []any{"Al", "North"}, []any{"Bo"}, []any{"Cy"}, []any{"Di", "South"}, []any{"Bo"}, []any{"Ed"})
	must(t, file.MergeCell("Sheet1", "B2", "B4"), file.MergeCell("Sheet1", "B5", "B6"))
	original := save(t, file)
	for wanted, change := range map[string]func(*Sheet) error{
		"North|North|North":              func(s *Sheet) error { return errOf(s.Filter(keeping("Region", Equals, Text("north")))) },
		"South|South|":                   func(s *Sheet) error { return errOf(s.Filter(without("Region", "North"))) },
		"North|North|North|South|South":  func(s *Sheet) error { return errOf(s.Filter(keeping("Region", NotEmpty, Value{}))) },
		"North|North|North|South|South|": func(s *Sheet) error { return errOf(s.RemoveDuplicates(Duplicates{})) },
		"North|West|North|South|South|":  func(s *Sheet) error { return s.Put([]Entry{{3, 2, Text("West")}}) },
		"East|East|East|South|South|":    func(s *Sheet) error { return s.Put([]Entry{{2, 2, Text("East")}}) },
	} {
		w, s := read(t, "merged.xlsx", original)
		must(t, change(s))
		want(t, "the regions", textsOf(s), wanted)
		exported, _ := download(t, w, original)
		for i, region := range strings.Split(wanted, "|") {
			wantCells(t, exported, map[string]string{fmt.Sprint("B", i+2): region})
		}
	}
}

func TestRowsThatDifferInAnUnknownResultAreNoDuplicates(t *testing.T) {
	_, s := read(t, "links.xlsx", save(t, fixture(t, []any{"Name", "Link"},
		[]any{"a", `=HYPERLINK("one",A2)`}, []any{"a", `=HYPERLINK("two",A3)`}, []any{"a", `=HYPERLINK("one",A4)`})))
	must(t, errOf(s.RemoveDuplicates(Duplicates{})))
	want(t, "kept", textsOf(s), `=HYPERLINK("one",A2)|=HYPERLINK("two",A3)`)
}

func TestWhatIsBelowTheDataIsNoData(t *testing.T) {
	head, a, b := []any{"Name", "N"}, []any{"Al Ash", 1}, []any{"Bo Birch", 2}
	for name, test := range map[string]struct {
		rows   [][]any
		table  string
		footer int
	}{
		"notes":             {rows: [][]any{head, a, b, nil, {"Source: our survey"}, nil, {"* not final"}}, footer: 5},
		"a total and notes": {rows: [][]any{head, a, b, {"Total", 3}, nil, {"Source: our survey"}}, footer: 4},
		"a short last row":  {rows: [][]any{head, a, b, {"Cy Cedar"}}},
		"spaced rows":       {rows: [][]any{head, a, nil, b, nil, a, nil, {"Cy Cedar"}}},
		"below a table":     {rows: [][]any{head, a, b, nil, {"Rate", 5}}, table: "A1:B3", footer: 5},
		"joined to a table": {rows: [][]any{head, a, b, a}, table: "A1:B3"},
		"an invoice":        {rows: [][]any{head, a, b, {"Net", "=SUM(B2:B3)|3"}, {"Tax", 1}, {"Due", "=SUM(B4:B5)|4"}}, footer: 4},
		"a summary":         {footer: 4, rows: [][]any{head, a, b, {"All", "=SUM(B2:B3)|3"}, {"Al", "=B2|1"}, {"Bo", "=B3|2"}, {"Both", "=SUM(B5:B6)|3"}}},
		"subtotals":         {rows: [][]any{head, a, b, {"One", "=SUM(B2:B3)|3"}, a, b, {"Two", "=SUM(B5:B6)|3"}}},
		"a grand total": {footer: 8, rows: [][]any{head, a, b, {"One", "=SUBTOTAL(9,B2:B3)|3"}, a, b, {"Two", "=SUBTOTAL(9,B5:B6)|3"},
			{"All", "=SUBTOTAL(9,B2:B7)|6"}}},
	} {
		file := fixture(t, test.rows...)
		if test.table != "" {
			must(t, file.AddTable("Sheet1", &excelize.Table{Range: test.table}))
		}
		_, s := read(t, "below.xlsx", save(t, file))
		want(t, name, s.footer, test.footer)
	}
}

func TestATableBesideAnotherLosesNoRows(t *testing.T) {
	file := fixture(t, []any{"Name", nil, "Rate"}, []any{"a", nil, 1}, []any{"b", nil, 2}, []any{"c"})
	must(t, file.AddTable("Sheet1", &excelize.Table{Range: "A1:A4", Name: "Names"}), file.AddTable("Sheet1", &excelize.Table{Range: "C1:C3", Name: "Rates"}))
	original := save(t, file)
	w, s := read(t, "beside.xlsx", original)
	wantIn(t, strings.Join(w.Notes(), " "), "Column C stands apart")
	wantRefusal(t, w, "another beside it", func() error { return errOf(s.Filter(without("Name", "b"))) })
	must(t, errOf(s.Filter(without("Name", "c"))), errOf(s.RenameColumn("Rate", "Two\nlines")))
	_, data := download(t, w, original)
	wantIn(t, unzip(t, data)["xl/tables/table2.xml"], `name="Two_x000a_lines"`)
}

func TestNotesBelowACSVFileStayThere(t *testing.T) {
	for text, wanted := range map[string]string{
		"Name,N\nZed Zane,1\nAl Ash,2\n\nSource: our survey\n": "Name,N\nAl Ash,2\nZed Zane,1\nSource: our survey,\n",
		"Name,N\nZed Zane,1\nAl Ash,2\nCy Cedar\n":             "Name,N\nAl Ash,2\nCy Cedar,\nZed Zane,1\n",
		"Name,N\n\nZed Zane,1\n\nAl Ash,2\n\nCy Cedar":         "Name,N\nAl Ash,2\nCy Cedar,\nZed Zane,1\n",
		"Name\nZed Zane\nAl Ash\n\nCy Cedar\n":                 "Name\nAl Ash\nCy Cedar\nZed Zane\n",
	} {
		_, s := read(t, "notes.csv", []byte(text))
		must(t, errOf(s.Sort(by("Name"), Conventions{})))
		want(t, text, csvOf(t, s), wanted)
	}
}
