package sheettools

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"glassbox/internal/transform/workbook"
)

// call runs a tool, and checks that only one that says so, and succeeds, changes the workbook.
func call(t *testing.T, book *workbook.Workbook, name, arguments string) (text string, failed bool) {
	t.Helper()
	for _, tool := range For(book) {
		if tool.Name != name {
			continue
		}
		before := book.Encode()
		result := tool.Run(t.Context(), json.RawMessage(arguments), func(string) {})
		if changed := !bytes.Equal(before, book.Encode()); changed != (tool.Changes && !result.Failed) {
			t.Errorf("%s %.200s gave %q, and changed is %v", name, arguments, result.Text, changed)
		}
		return result.Text, result.Failed
	}
	t.Fatalf("there is no tool %s", name)
	return "", false
}

var job = [][3]string{
	{"append_rows", `{"rows":[["Name","Score","Zip"],["Cy",7,"01234"],["Al",9.5,"20095"],["al ",2,null]]}`, `Added 4 rows from row 1. Sheet "Sheet1" has its header in row 1 and 3 data rows (2 to 4).`},
	{"write_cells", `{"start":"A5","rows":[["Bo",-1],["Di","n/a"]],"cells":[{"row":2,"column":"score","value":8}]}`, "Wrote 5 cells."},
	{"remove_duplicates", `{"columns":["A"],"ignore_case_and_spaces":true}`, "Removed 1 row."},
	{"filter_rows", `{"action":"keep","match":"any","conditions":[{"column":"Score","test":"at_least","value":8},{"column":"Name","test":"equals","value":"bo"}]}`, "1 cell held another kind"},
	{"sort_rows", `{"by":[{"column":"Score","descending":true}]}`, "Sorted: 2 rows moved."},
	{"add_column", `{"name":"Note","before":"Zip"}`, `Added column C "Note".`},
	{"rename_column", `{"column":"B","name":"Points"}`, `It is now column B "Points".`},
	{"add_sheet", `{"name":"Totals","rows":[["n"],[3]]}`, "1 data row"},
	{"drop_columns", `{"sheet":"sheet1","columns":["Note"]}`, "Dropped 1 column."},
	{"read_range", `{}`, "Columns: A \"Name\", B \"Points\", C \"Zip\"\n2: A: \"Al\"; B: 9.5; C: \"20095\"\n3: A: \"Cy\"; B: 8; C: \"01234\"\n4: A: \"Bo\"; B: -1"},
}

func TestAJobGivesTheSameWorkbookWhenItIsReplayed(t *testing.T) {
	straight, reloaded := workbook.Empty(), workbook.Empty()
	for _, step := range job {
		text, failed := call(t, straight, step[0], step[1])
		if failed || !strings.Contains(text, step[2]) {
			t.Fatalf("%s gave %q, want %q", step[0], text, step[2])
		}
		var err error
		if reloaded, err = workbook.Decode(reloaded.Encode()); err != nil {
			t.Fatal(err)
		}
		if again, _ := call(t, reloaded, step[0], step[1]); again != text || !bytes.Equal(straight.Encode(), reloaded.Encode()) {
			t.Fatalf("%s went differently on a stored version: %q", step[0], again)
		}
	}
	if len(For(straight)) != len(job) {
		t.Error("the job leaves a tool out")
	}
}

func TestBadArgumentsSayWhatToDo(t *testing.T) {
	book := workbook.Empty()
	call(t, book, job[0][0], job[0][1])
	for _, test := range [][3]string{
		{"read_range", `{"sheet":"Nope"}`, `The sheets are "Sheet1"`},
		{"read_range", `{"from_row":"2"}`, "In from_row, give a whole number in place of the string"},
		{"read_range", `{"from_row":5,"to_row":2}`, "may not come before"},
		{"read_range", `{"range":"A1:B2"}`, `no argument "range"`},
		{"read_range", `[1]`, "must be a JSON object"},
		{"read_range", `{"sheet":`, "not valid JSON"},
		{"write_cells", `{}`, "Give cells, or start and rows"},
		{"write_cells", `{"rows":[[1]]}`, "give start"},
		{"write_cells", `{"cells":[{"row":2,"column":"Name"}]}`, "give null"},
		{"write_cells", `{"cells":[{"row":2,"column":"Name","value":"ok"},{"row":-1,"column":"Name","value":1}]}`, "outside them"},
		{"write_cells", `{"cells":[{"row":2,"column":"Town","value":1}]}`, `Its columns are: A "Name", B "Score", C "Zip"`},
		{"write_cells", `{"start":"XFD1","rows":[[1,2]]}`, "outside them"},
		{"write_cells", `{"start":"A2","rows":[[{"formula":"1+1"}]]}`, "text, a number, true, false or null"},
		{"write_cells", `{"start":"A2","rows":[[1e999]]}`, "not 1e999"},
		{"write_cells", `{"start":"A2","rows":[["` + strings.Repeat("😀", 16384) + `"]]}`, "32,767"},
		{"append_rows", `{"rows":[[` + strings.Repeat("1,", maxCells) + `1]]}`, "at most 20,000 cells"},
		{"add_column", `{"name":" score"}`, "Column B is already called"},
		{"add_column", `{"name":""}`, "1 to 255"},
		{"rename_column", `{"column":"A","name":"Zip"}`, "already called"},
		{"drop_columns", `{"columns":["A","B","Zip"]}`, "at least one column"},
		{"filter_rows", `{"conditions":[{"column":"A","test":"is_empty"}]}`, `"keep" or "remove"`},
		{"filter_rows", `{"action":"keep","conditions":[{"column":"A","test":">","value":1}]}`, "greater_than"},
		{"filter_rows", `{"action":"keep","conditions":[{"column":"A","test":"equals"}]}`, "needs a value"},
		{"filter_rows", `{"action":"remove","conditions":[]}`, "1 to 20 conditions"},
		{"sort_rows", `{"by":["Name"]}`, "give an object"},
		{"sort_rows", `{"by":[{"column":"A","order":"desc"}]}`, `no argument "order"`},
		{"sort_rows", `{"by":[{"column":"A"}],"decimal":","}`, `"point" or "comma"`},
		{"add_sheet", `{"name":"SHEET1"}`, "already a sheet"},
		{"add_sheet", `{"name":"a/b"}`, "1 to 31 characters"},
	} {
		if text, failed := call(t, book, test[0], test[1]); !failed || !strings.Contains(text, test[2]) || len(text) > 500 {
			t.Errorf("%s %.100s gave %.600q, want %q", test[0], test[1], text, test[2])
		}
	}
}
