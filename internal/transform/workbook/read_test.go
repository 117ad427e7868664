package workbook

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"glassbox/internal/problem"
)

func TestFilesAsPeopleSaveThemGiveTheSameResult(t *testing.T) {
	const clean = "id,name,price\n007,Zoë,10.5\n012,Émile,9.25\n100,adam,-1234.5\n"
	const german = "id;name;price\n007;Zoë;10,5\n012;Émile;9,25\n100;adam;-1.234,5\n"
	windows, err1 := charmap.Windows1252.NewEncoder().String(german)
	wide, err2 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	must(t, err1, err2)
	for name, data := range map[string]string{
		"clean": clean, "german": german, "windows": windows, "utf-16": wide,
		"bom":           "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"sep":           "sep=;\n" + german,
		"quoted commas": "id,name,price\n007,Zoë,\"10,5\"\n012,Émile,\"9,25\"\n100,adam,\"-1234,5\"\n",
		"titles":        "Price list\nPrinted:,2024-01-31\nAuthor,Accounts\n\n" + clean,
		"padded titles": "Price list;;\n;;\n" + german,
		"empty rows":    strings.ReplaceAll(clean, "\n", "\n,,\n\n"),
		"empty columns": strings.ReplaceAll(clean, "\n", ",,\n"),
		"accounting":    strings.Replace(clean, "-1234.5", `"(1,234.5)"`, 1),
		"exponents":     strings.NewReplacer("-1234.5", "−1.2345E+03", "9.25", "９.２５").Replace(clean),
		"total":         clean + "Total,,-1214.75\n",
		"notes":         strings.ReplaceAll(clean+"\nSource: our shop\n\n* not final\n", "\n", "\r\n"),
		"padded notes":  german + "Total;;-1214,75\n;;\nSource: our shop;;\n",
	} {
		w, s := read(t, name+".csv", []byte(data))
		must(t, errOf(s.Sort(by("price"), Conventions{})))
		_, exported := download(t, w, nil)
		_, again := read(t, "again.xlsx", exported)
		got, err := again.Excerpt(0, again.header+3, nil)
		must(t, err)
		for i, row := range []string{`A: "100"; B: "adam"; C: -1234.5`, `A: "012"; B: "Émile"; C: 9.25`, `A: "007"; B: "Zoë"; C: 10.5`} {
			wantIn(t, name+got+"\n", fmt.Sprintf("\n%d: %s\n", s.header+1+i, row))
		}
		want(t, name, s.DataRows(), 3)
	}
}

func TestTheHeaderIsFound(t *testing.T) {
	for data, header := range map[string]int{
		"only\na\nb\n":                                    1,
		",value\n0,5\n1,6\n":                              1,
		"a,b,\nx,y,z\nx,y,z\n":                            1,
		"a,b\n1,2,3,4,5,6\n1,2\n1,2\n":                    1,
		"name,2023,2024\nx,1,2\n":                         1,
		"Sales,,\nname,2023,2024\nx,1,2\n":                2,
		"To do,,\nword,French,German\ncat,,\ndog,,\n":     2,
		"Report,,,Page 1\na,b,c,d\n1,2,3,4\n1,2,3,4\n":    2,
		"Staff,\nname,town\nann,rome\nbob,oslo\nc,bern\n": 2,
	} {
		_, s := read(t, "t.csv", []byte("sep=,\n"+data))
		want(t, data, s.header, header)
	}
}

func TestDoubtIsNamed(t *testing.T) {
	for data, note := range map[string]string{
		"a;n\nx;1.234\ny;999\n":         "the mark in 1.234 could set off decimals or thousands",
		"a;n;m\nx;1.234;0,5\n":          "1.234 was read as 1234, with a decimal comma",
		"a,n\nx,\"1,234\"\n":            "1,234 was read as 1234, with a decimal point",
		"a,n\n,kg\nx,1\ny,2\nz,3\n":     "Row 2 has no numbers or dates",
		"1,2\n3,4\n":                    "Row 1 has only numbers or dates",
		"a,,A\n1,2,3\n":                 `go by their letters: B "", C "A"`,
		"a,n\nx,1\ny,2\nz,3\nTotal,6\n": "Row 5 was read as totals",
		"a,n\nx,1\ny,2\nz,3\nTotal,7\n": "",
	} {
		w, _ := read(t, "t.csv", []byte(data))
		if got := strings.Join(w.Notes(), " "); !strings.Contains(got, note) || note == "" && got != "" {
			t.Errorf("%q has the notes %q, want %q", data, got, note)
		}
	}
	w, s := read(t, "t.csv", []byte("n;when;n\n1.234;01/02/2024;x\n999;02/01/2024;y\n"))
	wantRefusal(t, w, `A "n", C "n"`, func() error { return errOf(s.Sort(by("n"), Conventions{})) })
	wantRefusal(t, w, `"1.234" could set off`, func() error { return errOf(s.Sort(by("A"), Conventions{})) })
	wantRefusal(t, w, `"01/02/2024" could have its day`, func() error { return errOf(s.Sort(by("when"), Conventions{})) })
	must(t, errOf(s.Sort(by("A"), Conventions{Decimal: DecimalComma})))
	wantIn(t, csvOf(t, s), "y\n1.234")
	must(t, errOf(s.Sort(by("when"), Conventions{DateOrder: MonthFirst})))
	wantIn(t, csvOf(t, s), "x\n999")
}

func TestCSVCellsComeBackAndNeverRun(t *testing.T) {
	const data = "zip;id;ean;n;text\n01234;1234567890123456789;4006381333931;1.200,50;\"a;b\nc\"\n12345;2;3;-0,10;1E5\n;;;+5;-\n"
	w, s := read(t, "t.csv", []byte(data))
	want(t, "untouched", csvOf(t, s), data)
	file, exported := download(t, w, nil)
	wantCells(t, file, map[string]string{"A2": "01234", "B2": "1234567890123456789", "C2": "4006381333931", "D2": "1,200.50", "D3": "-0.10", "E3": "1E5"})
	wantIn(t, unzip(t, exported)[firstSheet], `<c r="A3" t="inlineStr">`, `<v>1200.50</v>`)

	must(t, s.Put(Block(4, 1, values(t, `[[-2.5, 12345678901234567890, 1e3, "-3"]]`))))
	wantIn(t, csvOf(t, s), "\n-2,5;12345678901234567890;1000;-3;-\n")

	w, s = read(t, "t.csv", []byte("=head,b\n=1+1,@SUM(A1)\n-2+3,\"\t+cmd|x\"\nx;=1,a;-1\n-5;=1,-4.5\n"))
	want(t, "disarmed", csvOf(t, s), "'=head,b\n'=1+1,'@SUM(A1)\n'-2+3,'\t'+cmd|x\nx;'=1,a;-1\n'-5;'=1,-4.5\n")
	if _, exported = download(t, w, nil); strings.Contains(unzip(t, exported)[firstSheet], "<f") {
		t.Error("text became a formula")
	}

	w, _ = read(t, "t.csv", []byte("a\n"+strings.Repeat("x", maxCellLength+1)))
	wantRefusal(t, w, "Sheet1!A2 has more than", func() error { return w.WriteXLSX(&bytes.Buffer{}, nil) })
}

func TestRefusals(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	must(t, errOf(archive.CreateRaw(&zip.FileHeader{Name: workbookPart, Method: zip.Deflate, UncompressedSize64: 501 << 20})), archive.Close())
	repeated := unzip(t, withRows(t, strings.Repeat("<row>"+strings.Repeat(`<c t="s"><v>0</v></c>`, 1000)+"</row>", 2)))
	repeated["xl/sharedStrings.xml"] = "<sst><si><t>" + strings.Repeat("x", 1<<20) + "</t></si></sst>"
	repeated["xl/_rels/workbook.xml.rels"] = strings.Replace(repeated["xl/_rels/workbook.xml.rels"], "</Relationships>",
		`<Relationship Id="s" Type="x/sharedStrings" Target="sharedStrings.xml"/></Relationships>`, 1)
	good := save(t, fixture(t, []any{"a"}))
	for _, test := range []struct {
		data   []byte
		code   problem.Code
		reason string
	}{
		{[]byte("a\n" + strings.Repeat("x\n", MaxRows+1)), problem.TooLarge, "200,000 rows"},
		{withRows(t, strings.Repeat("<row><c><v>1</v></c></row>", MaxRows+2000)), problem.TooLarge, "200,000 rows"},
		{bomb.Bytes(), problem.TooLarge, "500 MB"},
		{zipUp(t, repeated), problem.TooLarge, "200 MB"},
		{[]byte(strings.Repeat("a,", 20_000)), problem.TooLarge, "16,384 columns"},
		{good[:len(good)/2], problem.BadRequest, "damaged"},
		{withRows(t, `<row><c t="s"><v>9</v></c></row>`), problem.BadRequest, "damaged"},
		{withRows(t, `<row r="2"><c r="A2"><v>1</c></row>`), problem.BadRequest, "damaged"},
		{withRows(t, `<row r="9999999"><c><v>1</v></c></row>`), problem.BadRequest, "damaged"},
		{[]byte("<html><table>"), problem.BadRequest, "web page"},
		{[]byte("%PDF-1.7"), problem.BadRequest, "not a spreadsheet"},
		{[]byte("a,b\n1,\"open\n"), problem.BadRequest, "quotation mark on line 2"},
		{nil, problem.BadRequest, "empty"},
	} {
		_, err := Read(t.Context(), "in.xlsx", test.data)
		if !problem.Is(err, test.code) || !strings.Contains(problem.From(err).Message, test.reason) || !strings.HasPrefix(err.Error(), "in.xlsx ") {
			t.Errorf("got %v, want %s with %q", err, test.code, test.reason)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, "in.xlsx", good); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled reading gave %v", err)
	}
}

func TestTheLargestWorkbookIsReadAndCannotGrow(t *testing.T) {
	w, s := read(t, "full.csv", []byte("a\n"+strings.Repeat("x\n", MaxRows)))
	want(t, "rows", w.DataRows(), MaxRows)
	if _, err := s.Append(values(t, `[["one more"]]`)); !problem.Is(err, problem.TooLarge) || s.DataRows() != MaxRows {
		t.Errorf("got %v and %d rows", err, s.DataRows())
	}
}

func TestAFarOffCellCostsNothing(t *testing.T) {
	original := withRows(t, `<row r="1"><c r="A1" t="str"><v>a</v></c></row><row r="2"><c r="A2"><v>2</v></c></row>`+
		`<row r="3"><c r="A3"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>9</v></c></row>`)
	w, s := read(t, "sparse.xlsx", original)
	must(t, errOf(s.Sort(by("a"), Conventions{})), errOf(s.AddColumn("b", "")))
	wantRefusal(t, w, "no room", func() error { return errOf(s.AddColumn("c", "a")) })
	wantRefusal(t, w, "outside them", func() error { return errOf(s.Append(values(t, `[[1]]`))) })
	want(t, "CSV", csvOf(t, s), "a,b,\n1,,\n2,,\n,,9\n")
	var out bytes.Buffer
	must(t, w.WriteXLSX(&out, original))
	if sheet := unzip(t, out.Bytes())[firstSheet]; len(sheet) > 1000 || !strings.Contains(sheet, `<c r="XFD1048576"><v>9</v>`) || len(w.Outline()) > 500 {
		t.Errorf("the sheet is %.2000s", sheet)
	}
}

func TestDamagedVersionsAreErrors(t *testing.T) {
	w, _ := read(t, "orders.xlsx", orders(t, false))
	encoded := w.Encode()
	for at := 20; at < len(encoded); at += 17 {
		damaged := bytes.Clone(encoded)
		damaged[at] ^= 0x55
		if errOf(Decode(damaged)) == nil || errOf(Decode(encoded[:at])) == nil {
			t.Fatalf("damage at byte %d went unnoticed", at)
		}
	}
	encoded[0]++
	wantIn(t, fmt.Sprint(errOf(Decode(encoded))), "unknown format")
}
