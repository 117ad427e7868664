package workbook

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// columnOf makes a sheet whose column v holds text, beside each row's index.
func columnOf(t *testing.T, texts []string) *Sheet {
	rows := [][]Value{{Text("i"), Text("v")}}
	for i, text := range texts {
		rows = append(rows, []Value{{kindNumber, fmt.Sprint(i)}, Text(text)})
	}
	s := Empty().sheets[0]
	must(t, errOf(s.Append(rows)))
	return s
}

func textsOf(s *Sheet) string {
	var texts []string
	for _, id := range s.Rows() {
		texts = append(texts, s.Text(id, s.Columns()[1].ID))
	}
	return strings.Join(texts, "|")
}

func TestEachKindOfValueSortsInItsOwnOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sorted := range []string{
		"(20)|-3|15%|.5|2|$9.50|10|1,200.5|1.5E+4|1,00,000|2024-01-31|n/a|",
		"-1,5|0,25|9,5 €|10|1.200|1 300,5|1.000.000",
		"999999999999999999|1234567890123456788|1234567890123456789",
		"31/12/2023|01/02/2024|2.2.2024|3 Feb 2024|2024-02-03T09:00:00+02:00|2024-02-03 08:00|Feb 3, 2024 1:00 PM",
		"12/31/23|01/02/2024|2/1/2024",
		"12:30 AM|9:05|10:00|1:00 pm",
		"Dec-23|Feb-24|Monday, April 1, 2024|2 Apr 24 9:00\u202fAM|2 Apr 24 1:00\u202fPM",
		"adam|Ärger|Bea|émile|Fritz|Zoë",
	} {
		texts := strings.Split(sorted, "|")
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		s := columnOf(t, texts)
		must(t, errOf(s.Sort(by("v"), Conventions{})))
		want(t, "sorted", textsOf(s), sorted)
	}
	s := columnOf(t, []string{"", "a", "1", "B", "A", "2"})
	must(t, errOf(s.Sort([]SortKey{{"v", true}}, Conventions{})))
	want(t, "descending", textsOf(s), "2|1|B|a|A|")
}

func TestFilters(t *testing.T) {
	const numbers, dates = "7|007|7,5|n/a|", "2024-01-30|31.01.2024 12:00|2024-02-01"
	for _, test := range [][4]string{
		{numbers, "equals", `"7"`, "7"},
		{numbers, "equals", `7`, "7|007"},
		{numbers, "not_equals", `7`, "7,5|n/a|"},
		{numbers, "greater_than", `7.25`, "7,5"},
		{numbers, "less_than", `"7,25"`, "7|007"},
		{numbers, "is_empty", `null`, ""},
		{numbers, "not_contains", `"N/"`, "7|007|7,5|"},
		{numbers, "starts_with", `"00"`, "007"},
		{numbers, "ends_with", `5`, "7,5"},
		{dates, "at_most", `"2024-01-31"`, "2024-01-30|31.01.2024 12:00"},
		{dates, "equals", `"2024-01-31"`, "31.01.2024 12:00"},
		{dates, "at_least", `"2024-01-31 13:00"`, "2024-02-01"},
	} {
		s := columnOf(t, strings.Split(test[0], "|"))
		must(t, errOf(s.Filter(Filter{Conditions: []Condition{{"v", Test(test[1]), values(t, "[["+test[2]+"]]")[0][0]}}})))
		want(t, test[1]+" "+test[2], fmt.Sprint(s.DataRows(), " ", textsOf(s)), fmt.Sprint(strings.Count(test[3], "|")+1, " ", test[3]))
	}
	s := columnOf(t, strings.Split(dates, "|"))
	wantRefusal(t, s.book, "is text, and no cell", func() error { return errOf(s.Filter(Filter{Conditions: []Condition{{"v", Above, Text("last week")}}})) })
}

func TestDuplicates(t *testing.T) {
	for kept, d := range map[string]Duplicates{
		"a b||A  b|7|007|": {Columns: []string{"v"}},
		"|7|007||a b":      {Columns: []string{"v"}, Loose: true, KeepLast: true},
	} {
		s := columnOf(t, strings.Split("a b||A  b|7|007||a b", "|"))
		must(t, errOf(s.RemoveDuplicates(d)))
		want(t, "kept", textsOf(s), kept)
	}
}

func TestTheDiffGoesByIdentity(t *testing.T) {
	before, _ := read(t, "t.csv", []byte("name,n,spare\nd,4,x\nc,3,x\nb,2,x\na,1,x\n"))
	after := before.Clone()
	s := after.sheets[0]
	must(t, errOf(s.Sort(by("name"), Conventions{})))
	sorted := Compare(before, after, 0, 10)
	want(t, "a sort", fmt.Sprint(sorted.Total, " ", sorted.Sheets[0].Summary()), "0 4 rows reordered")

	must(t, errOf(s.Filter(without("name", "b"))), s.DropColumns([]string{"spare"}), errOf(s.RenameColumn("n", "count")), errOf(s.AddColumn("note", "count")),
		s.Put(Block(2, 2, values(t, `[["hi", 1.0], [null, "3"], [null, null]]`))), errOf(after.AddSheet("More", values(t, `[["h"], [5]]`))))
	all := Compare(before, after, 0, 10)
	var lines []string
	for _, sheet := range all.Sheets {
		lines = append(lines, fmt.Sprint(sheet.Summary(), sheet.ColumnsAdded, sheet.ColumnsDropped, sheet.ColumnsRenamed))
	}
	for _, c := range all.Changes {
		lines = append(lines, fmt.Sprintf("%s %s %s%d %s/%s: %s > %s", c.Kind, c.Sheet, c.Column.Letter, c.Row, c.Key, c.Column.Name, c.Before, c.After))
	}
	want(t, "the diff", strings.Join(lines, "\n"), `3 cells changed, 1 row removed, 2 rows reordered, 1 column added, 1 column dropped, 1 column renamed[note] [spare] [{n count}]
sheet added, 1 cell changed, 1 row added, 1 column added[h] [] []
Filled Sheet1 B2 a/note:  > hi
Changed Sheet1 C3 c/count: 3 (number) > 3 (text)
Cleared Sheet1 C4 d/count: 4 > 
Removed Sheet1 4 b/: b · 2 · x > 
Filled More A2 5/h:  > 5`)
	if page := Compare(before, after, 2, 2); page.Total != 5 || !slices.Equal(page.Changes, all.Changes[2:4]) {
		t.Errorf("the second page is %+v", page)
	}
	want(t, "sheets that differ from themselves", len(Compare(after, after, 0, 10).Sheets), 0)
}

func TestWhatIsShownIsBounded(t *testing.T) {
	w := Empty()
	row := slices.Repeat([]Value{Text(strings.Repeat("é", 400))}, 80)
	for i := range 20 {
		must(t, errOf(w.AddSheet(fmt.Sprint("S", i), slices.Repeat([][]Value{row}, 6))))
	}
	excerpt, err := w.sheets[1].Excerpt(1, 1_000_000, nil)
	must(t, err)
	wantIn(t, excerpt, "(cut before column", "More follows from row 2")
	wantIn(t, w.Outline(), `More sheets: `, `"S19"`)
	preview := w.Preview(2)[1]
	if len(excerpt) > 30_000 || len(w.Outline()) > 14_000 || len(preview.Rows) != 2 || preview.MoreColumns != 30 || preview.DataRows != 5 {
		t.Errorf("the excerpt has %d bytes, the outline %d, and the preview %d rows", len(excerpt), len(w.Outline()), len(preview.Rows))
	}
}
