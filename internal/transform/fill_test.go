package transform

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"glassbox/internal/agent"
	"glassbox/internal/gateway"
	"glassbox/internal/scripted"
)

func TestAnUnreliableModelNeverShiftsRows(t *testing.T) {
	r := newRig(t)
	r.fillWith(func(rows []scripted.FillRow) scripted.Reply {
		rows = slices.Clone(rows)
		switch several := len(rows) > 1; {
		case has(rows, "n7"):
			return scripted.Say("I would rather not.")
		case has(rows, "n8"):
			return scripted.Fail(http.StatusBadRequest, "content_filter", "Filtered")
		case several && has(rows, "n50"):
			// It skips a row, and numbers the rest as if it hadn't.
			for i := range rows[1:] {
				rows[i].Cells = rows[i+1].Cells
			}
			return shouts(rows[:len(rows)-1])
		case several && has(rows, "n90"):
			return scripted.Stream(shouts(rows).Steps[0], scripted.Finish("length"))
		case several && has(rows, "n130"):
			return scripted.Stream(shouts(rows[:1]).Steps[0], scripted.Cut())
		case several && has(rows, "n170"):
			rows[0].ID = rows[1].ID
		}
		slices.Reverse(rows)
		return shouts(rows)
	})
	r.start(200, calls(shoutCall))
	version := r.finish(agent.Done).Result()
	r.same("unfilled", r.unshouted(200), "[n7: n8:]")
	r.holds("the warnings", strings.Join(version.Warnings, ""), "could not be filled for 2 rows", "8, 9")
	r.holds("what the model was told", version.Note, "Filled 198 rows", "could not be filled for 2 rows")

	// A second call tries only the row that is left, and takes the warning away.
	refusals := triesAlone
	r.fillWith(func(rows []scripted.FillRow) scripted.Reply {
		if has(rows, "n2") && (len(rows) > 1 || refusals > 0) {
			if len(rows) == 1 {
				refusals--
			}
			return scripted.Say("No.")
		}
		return shouts(rows)
	})
	r.start(2, calls(shoutCall, shoutCall))
	version = r.finish(agent.Done).Result()
	r.holds("the results", version.Note, "Left 1 row that had a value")
	r.same("unfilled, and warnings", []any{r.unshouted(2), version.Warnings}, "[[] []]")

	r.fillWith(func([]scripted.FillRow) scripted.Reply { return scripted.Say("No.") })
	r.start(5000, calls(shoutCall))
	r.holds("the reason", r.finish(agent.Failed).Reason, "no usable answer for 50 rows in a row")
	r.same("a row far down was paid for", r.asked["n1000"], 0)
}

func TestFillFitsTheWindowAndTheBudget(t *testing.T) {
	r := newRig(t)
	const window = 6000
	r.priced(window)
	// That is enough in all, but not for the most that two requests at once could cost.
	r.exec(`INSERT INTO budgets (scope, period, amount) VALUES ('instance', 'month', 0.03)`)
	r.exec(`UPDATE models SET max_output_tokens = 30000`)
	r.start(100, calls(`fill_column {"column":"Loud","prompt":"Shout {{Name}} at {{Number}}, {{A}} and {{B}}"}`))
	r.finish(agent.Done)
	r.same("unfilled, and asked again", []any{r.unshouted(100), r.askedAgain()}, "[[] 0]")
	for _, request := range r.provider.Requests() {
		if tokens := gateway.EstimateText(request.Last()); request.FillRows() != nil && tokens > window/3 {
			t.Errorf("a batch has %d tokens", tokens)
		}
	}

	r.exec(`UPDATE budgets SET amount = 0`)
	r.start(1, calls(shoutCall))
	r.holds("the reason", r.finish(agent.Failed).Reason, "is spent")
}

func TestFilledTextStaysText(t *testing.T) {
	r := newRig(t)
	texts := map[string]string{"n1": "=1+1", "n2": "007", "n3": "a\x00\"b\"\nc"}
	r.fillWith(func(rows []scripted.FillRow) scripted.Reply {
		return scripted.Fill(rows, func(row scripted.FillRow) string { return texts[row.Cells["Name"]] + row.Cells["Number"] })
	})
	r.start(3, calls(`fill_column {"column":"ID","prompt":"Say {{Name}}"}`, `fill_column {"column":"Twin","prompt":"Copy","inputs":["Number"],"type":"number"}`,
		`fill_column {"column":"Lost","prompt":"Say {{Nobody}}"}`, `fill_column {"column":"Lost","prompt":"Say anything"}`))
	run := r.finish(agent.Done)
	r.holds("the results", run.Result().Note, "Nobody", "Name the columns")
	var out bytes.Buffer
	r.ok(r.WriteXLSX(t.Context(), run, 1, &out))
	file, err := excelize.OpenReader(&out)
	r.ok(err)
	sheet := file.GetSheetName(0)
	rows, err := file.GetRows(sheet)
	r.ok(err)
	r.same("the cells", rows, "[[Name Number ID Twin] [n1 1 =1+1 1] [n2 2 007 2] [n3 3 a\uFFFD\"b\"\nc 3]]")
	formula, err := file.GetCellFormula(sheet, "C2")
	r.ok(err)
	kind, err := file.GetCellType(sheet, "D2")
	r.ok(err)
	r.same("a formula, and a number", []any{formula, kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber}, "[ true]")
}

func TestReadingAnswers(t *testing.T) {
	text, number, class := fillOrder{}, fillOrder{Type: "number"}, fillOrder{Choices: []string{"Yes", "No"}}
	pair := func(first, second string) string {
		return `{"id":"r2","value":` + first + "}\n" + `{"id":"r3","value":` + second + `}`
	}
	for _, c := range []struct {
		order        fillOrder
		answer, want string
	}{
		{text, pair(`"a"`, `null`), `["a" ""]`},
		{text, pair(`12345678901234567890`, `true`), `["12345678901234567890" "true"]`},
		{text, "Here:\n```json\n" + `[{"id":"r3","value":"b"},{"id":"r2","value":"a"}]` + "\n```", `["a" "b"]`},
		{text, `{"rows":[{"id":"r2","value":"a"},{"id":"r3","value":"b"}]}`, `["a" "b"]`},
		{number, pair(`-1.5`, `" 2"`), `["-1.5" "2"]`},
		{class, pair(`"yes "`, `"No"`), `["Yes" "No"]`},
		{text, `["a","b"]`, `[]`},
		{text, `{"id":"r1","value":"a"}{"id":"r2","value":"b"}`, `[]`},
		{text, `{"id":"r2","value":"a"}{"id":"r3"}`, `[]`},
		{text, pair(`"a"`, `"b"`) + `{"id":"r3","value":"c"}`, `[]`},
		{text, strings.TrimSuffix(pair(`"a"`, `"b"`), "}"), `[]`},
		{text, pair(`"a"`, `["b"]`), `[]`},
		{text, pair(`"a"`, `"`+strings.Repeat("b", maxCellUnits+1)+`"`), `[]`},
		{number, pair(`1`, `"1,5"`), `[]`},
		{number, pair(`1`, `true`), `[]`},
		{class, pair(`"Yes"`, `"Maybe"`), `[]`},
		{class, pair(`"Yes"`, `null`), `[]`},
	} {
		values, flaw := (&fill{fillOrder: c.order}).read(c.answer, []question{{id: "r2"}, {id: "r3"}})
		if got := fmt.Sprintf("%q", values); got != c.want || (flaw == "") != (values != nil) {
			t.Errorf("%.100s: got %.100s and the flaw %q, want %s", c.answer, got, flaw, c.want)
		}
	}
}
