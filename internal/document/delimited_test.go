package document

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"glassbox/internal/problem"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,name,price\n007,Zoë,\"1,5\"\n008,\"Li, Wei\",\"2,5\"\n"
	const semicolons = "id;name;price\n007;Zoë;1,5\n008;Li, Wei;2,5\n"
	tabs := strings.ReplaceAll(semicolons, ";", "\t")
	for name, data := range map[string]string{
		"clean.csv":       clean,
		"bom-crlf.CSV":    "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"semicolons.csv":  semicolons,
		"tabs.tsv":        tabs,
		"unicode.csv":     inUTF16(binary.LittleEndian, "\uFEFF"+tabs),
		"bars.csv":        strings.ReplaceAll(semicolons, ";", "|"),
		"sep.csv":         "sep=^\r\n" + strings.ReplaceAll(semicolons, ";", "^"),
		"padded-sep.csv":  "\uFEFF\"sep=;\";;\n" + semicolons,
		"empty-rows.csv":  "\n;;\n" + strings.ReplaceAll(semicolons, "\n", "\n\n;;\n \n"),
		"empty-cells.csv": strings.ReplaceAll(clean, "\n", ",,\n"),
		"fenced.csv":      "```csv\n" + clean + "```\n",
		"spaces.csv":      "id, name, price\n007, Zoë, \"1,5\"\n008, \"Li, Wei\", \"2,5\"",
	} {
		wantRead(t, name, []byte(data), clean, "")
	}
	wantRead(t, "title.csv", []byte("Prices, north\nMarch, final\n\n"+semicolons), "\"Prices, north\"\n\"March, final\"\n"+clean, "")
}

func TestCellsKeepWhatWasTyped(t *testing.T) {
	for data, want := range map[string][][]string{
		"a;b;c\n1;2\n3;4;5;6\n;;7\n":        {{"a", "b", "c"}, {"1", "2"}, {"3", "4", "5", "6"}, {"", "", "7"}},
		"id,tags\n1,a;b;c\n2,d;e;f\n":       {{"id", "tags"}, {"1", "a;b;c"}, {"2", "d;e;f"}},
		"note\nstop; go\nwait\n":            {{"note"}, {"stop; go"}, {"wait"}},
		"part,n\n5\" nail,=1+1\n":           {{"part", "n"}, {`5" nail`, "=1+1"}},
		"a,b\n\"x\r\n\r\n\"\"y\"\"\", 01\n": {{"a", "b"}, {"x\n\n\"y\"", " 01"}},
	} {
		table, err := ReadTable("t.csv", []byte(data))
		if err != nil || !reflect.DeepEqual(table.Rows, want) || table.Note != "" {
			t.Errorf("%q: read %q, note %q, %v", data, table.Rows, table.Note, err)
		}
	}
}

func TestAmbiguousTablesNameTheCause(t *testing.T) {
	wantRead(t, "either.csv", []byte("1,5;2\n3,5;4\n"), "\"1,5\",2\n\"3,5\",4\n",
		`Either semicolons or commas could separate its columns; it was read with semicolons. To use commas, make "sep=," its first line.`)

	for _, unmatched := range []string{"sep=,\na,b\n1,\"open\n2,x\n", "a,b\n\n\"Hi\" she said,\"x\"\n", "a,b\n1,2\n5\" nail,\"open\n3,4\n"} {
		wantRead(t, "quote.csv", []byte(unmatched), unmatched, "Line 3 has an unmatched quotation mark, so the file was read as plain text.")
		_, err := ReadTable("quote.csv", []byte(unmatched))
		wantProblem(t, err, "quote.csv", problem.BadRequest, "quotation mark on line 3")
	}
}

func TestTableLimits(t *testing.T) {
	full := strings.Repeat("1,2\n", MaxRows)
	table, err := ReadTable("full.csv", []byte(full+",\n"))
	if err != nil || len(table.Rows) != MaxRows {
		t.Errorf("read %d rows, %v", len(table.Rows), err)
	}
	wantRefusal(t, "long.csv", []byte(full+"3,4\n"), problem.TooLarge, "200,000 rows")
	wantRefusal(t, "wide.csv", []byte("a"+strings.Repeat(",", maxCells+1)), problem.TooLarge, "10 million cells")
	wantRefusal(t, "blank.csv", []byte(",,\n,,\n"), problem.BadRequest, "no values")
}

func TestWrittenTablesReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	cells := []string{"a", "1,5", "x;y", `say "hi"`, "two\nlines", "é", "007", "a|b", "tab\there"}
	for range 1000 {
		rows := [][]string{[]string{"one", "two", "three", "four"}[:2+random.IntN(3)]}
		for range 1 + random.IntN(6) {
			row := make([]string, len(rows[0]))
			for i := range row {
				row[i] = cells[random.IntN(len(cells))]
			}
			rows = append(rows, row)
		}
		var data bytes.Buffer
		writer := csv.NewWriter(&data)
		writer.Comma = rune(",;\t|"[random.IntN(4)])
		must(t, writer.WriteAll(rows))
		table, err := ReadTable("t.csv", data.Bytes())
		if err != nil || !reflect.DeepEqual(table.Rows, rows) || table.Delimiter != writer.Comma {
			t.Fatalf("%q: read %q, %v", data.String(), table.Rows, err)
		}
	}
}
