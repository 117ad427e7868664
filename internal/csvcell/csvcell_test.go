package csvcell

import "testing"

func TestNoCellStartsAFormulaHoweverTheFileIsSplit(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1":               "'=1+1",
		"＝1+1":               "'＝1+1",
		"a; @b,=c":           "a;' @b,=c",
		"a\n=1+1\t=2":        "a\n'=1+1\t'=2",
		"a\n-SUM(1)\n+a|b!c": "a\n'-SUM(1)\n'+a|b!c",
		"List:\n- one (new)": "List:\n- one (new)",
		"-5":                 "-5",
		"a;-5":               "a;-5",
		"-":                  "-",
	} {
		if got := Disarm(text, ',', func(text string) bool { return text == "-5" }); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	if got := Disarm("a;=b,=c", ';', func(string) bool { return false }); got != "a;=b,'=c" {
		t.Errorf("between semicolons it became %q", got)
	}
}
