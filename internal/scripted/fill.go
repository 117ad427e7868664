package scripted

import (
	"encoding/json"
	"strings"
)

// FillRow is a row that an agent's fill asks about.
type FillRow struct {
	ID    string
	Cells map[string]string
}

// FillRows gives the rows of a fill's request, and none for any other.
func (r Request) FillRows() (rows []FillRow) {
	if len(r.Messages) == 0 || !strings.HasPrefix(r.Messages[0].Text, "You fill one column") {
		return nil
	}
	for line := range strings.Lines(r.Last()) {
		var row FillRow
		if json.Unmarshal([]byte(line), &row) == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// Fill answers each row with a text, and reports 10 input tokens and 5 output tokens for each.
func Fill(rows []FillRow, value func(FillRow) string) Reply {
	var lines strings.Builder
	for _, row := range rows {
		lines.WriteString(`{"id":` + quote(row.ID) + `,"value":` + quote(value(row)) + "}\n")
	}
	return Stream(Text(lines.String()), Finish("stop"), Usage(10*len(rows), 5*len(rows)))
}
