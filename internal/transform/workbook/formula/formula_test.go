package formula

import (
	"fmt"
	"strings"
	"testing"
)

func TestCopyMovesOnlyRelativeReferences(t *testing.T) {
	for text, want := range map[string]string{
		`A1+$B$2*C$3-$D4`:                        `B3+$B$2*D$3-$D6`,
		`SUM(A:A,2:3,$A$1:B2)`:                   `SUM(B:B,4:5,$A$1:C4)`,
		`"A1 ""B2"""&A1`:                         `"A1 ""B2"""&B3`,
		`LOG10(A1)+1E5+2.5E+3+Tax2024_x`:         `LOG10(B3)+1E5+2.5E+3+Tax2024_x`,
		`'Q1 ''A1'''!A1+Q1!A1+Jan:Dec!A1+Größe1`: `'Q1 ''A1'''!B3+Q1!B3+Jan:Dec!B3+Größe1`,
		`Sales[[#This Row],[A1]]+[@B2]+[1]X!A1`:  `Sales[[#This Row],[A1]]+[@B2]+[1]X!B3`,
		`IFERROR(#DIV/0!,#N/A)&{1,2;"A1",4}`:     `IFERROR(#DIV/0!,#N/A)&{1,2;"A1",4}`,
		`XFD1+A1048575+XFE1`:                     `#REF!+#REF!+XFE1`,
		`A1:INDEX(A:A,3)`:                        `B3:INDEX(B:B,3)`,
		`__xludf.DUMMYFUNCTION("F(A1,""A1"")")`:  `__xludf.DUMMYFUNCTION("F(B3,""A1"")")`,
		`SUM(A1,"open`:                           `SUM(B3,"open`,
	} {
		if got := Copy(text, Scan(text), 2, 1); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestScanTellsWhatAFormulaAssumes(t *testing.T) {
	for text, want := range map[string]Use{
		`VLOOKUP(1,(A:D),3,FALSE)`:      {Counts: [2]int{Columns: 3}, Lookup: true},
		`VLOOKUP(1,Rates,2)`:            {Counts: [2]int{Columns: 2}, Lookup: true, Sorted: true},
		`VLOOKUP(1,A:D,MATCH(1,{1}),0)`: {Lookup: true},
		`INDEX(A1:D1,3)`:                {Counts: [2]int{Columns: 3}, Lookup: true},
		`_xlfn.XLOOKUP(1,A:A,{1})`:      {Lookup: true},
		`SUM(OFFSET(A1,1,1))`:           {Roams: true},
		`SUM(Sales[Price])`:             {AnyOrder: true},
		`INDIRECT("Data!A"&1)`:          {Roams: true},
		`INDIRECT("A"&1)`:               {Roams: true, Anywhere: true},
	} {
		if refs := Scan(text); len(refs) != 1 || refs[0].Use != want {
			t.Errorf("%s: %+v, want %+v", text, refs, want)
		}
	}
}

func TestRenameFields(t *testing.T) {
	got := RenameFields(`T[No '#]+T[[#This Row],[a]:[No '#]]+[@[No '#]]+U[No '#]&"T[No '#]"`, func(table, field string) string {
		if table != "U" && field == "No #" {
			return "[n]"
		}
		return field
	})
	if want := `T['[n']]+T[[#This Row],[a]:['[n']]]+[@['[n']]]+U[No '#]&"T[No '#]"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{`SUM('a b'!A1:B2,T[[x]:[y]])`, `[1]!x)'(`, `INDIRECT("'")`, `T['`, `[@`, `'`, `A1:`, `ROW(`, `DUMMYFUNCTION(")`, `DUMMYFUNCTION("A1")`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Rewrite(text, Scan(text), func(*Ref) bool { return true }); got != text {
			t.Errorf("%q became %q", text, got)
		}
		RenameFields(text, func(_, field string) string { return strings.ToUpper(field) })
	})
}

func ExampleParseArea() {
	area, _ := ParseArea("aa$9:$B2")
	fmt.Println(area, area.Columns.Len())
	// Output: $B2:AA$9 26
}
