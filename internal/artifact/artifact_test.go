package artifact

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"glassbox/internal/chat"
)

func call(id string, role chat.Role, arguments string, status chat.ToolStatus) *chat.Message {
	m := &chat.Message{ID: id, Role: role, Parts: []chat.Part{{Kind: chat.ToolCallPart, Call: &chat.ToolCall{ID: "c", Name: ToolName, Arguments: arguments}}}}
	if status != "" {
		m.Parts = append(m.Parts, chat.Part{Kind: chat.ToolResultPart, Result: &chat.ToolResult{CallID: "c", Status: status}})
	}
	return m
}

func note(id, content string) string {
	return Document{ID: id, Title: "Note", Kind: Markdown, Content: content}.Arguments()
}

func TestDeriveKeepsOnlyWhatWasWritten(t *testing.T) {
	fenced := []chat.Part{{Kind: chat.TextPart, Text: "```mermaid\npie\n```"}, {Kind: chat.ReasoningPart, Text: "```mermaid\nthought\n```"}}
	artifacts := Derive([]*chat.Message{
		call("1", chat.Assistant, note("a", "first"), chat.ToolOK),
		call("2", chat.Assistant, note("b", "other"), chat.ToolOK),
		call("3", chat.Assistant, note("a", "failed"), chat.ToolFailed),
		call("4", chat.Assistant, note("a", "cut off"), ""),
		call("5", chat.Assistant, `{"id":"a"}`, chat.ToolOK),
		call("6", chat.User, note("a", "mine"), ""),
		{ID: "7", Role: chat.User, Depth: 6, Parts: fenced},
		{ID: "8", Role: chat.Assistant, Depth: 7, Parts: fenced},
		call("9", chat.User, note("diagram-8-1", "redrawn"), ""),
	})
	var got []string
	for _, versions := range artifacts {
		for _, v := range versions {
			got = append(got, fmt.Sprint(v.ID, " ", versions.Number(v.Origin), " ", v.By, " ", v.Content))
		}
	}
	want := []string{"a 1 assistant first", "a 2 user mine", "b 1 assistant other", "diagram-8-1 1 assistant pie\n", "diagram-8-1 2 user redrawn"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyClosedMermaidFencesCount(t *testing.T) {
	for markdown, want := range map[string][]string{
		"```mermaid\na\n```\n~~~ Mermaid x\nb\n~~~~\n": {"a\n", "b\n"},
		"1. ```mermaid\n   a\n     b\n   ```":          {"a\n  b\n"},
		"> ```mermaid\n> a\n> ```":                     {"a\n"},
		"```mermaid\r\na\r\n```\r\n":                   {"a\r\n"},
		"```mermaid\na\n``":                            nil,
		"````mermaid\na\n```":                          nil,
		"````md\n```mermaid\na\n```\n````":             nil,
		"say ```mermaid\na\n```":                       nil,
	} {
		if got := mermaidFences(markdown); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", markdown, got, want)
		}
	}
}

func TestBadArgumentsSayWhatToMend(t *testing.T) {
	sheet := func(content string) string {
		return Document{ID: "a", Title: "A", Kind: Spreadsheet, Content: content}.Arguments()
	}
	for arguments, want := range map[string]string{
		`[]`:                                  "one JSON object",
		note("../a", "x"):                     "The id",
		`{"id":"a","title":" "}`:              "The title",
		`{"id":"a","title":"A","type":"pdf"}`: "The type",
		note("a", " "):                        "empty",
		note("a", strings.Repeat("x", MaxContentBytes+1)): "512 KB",
		sheet("a,\"b"):                         "not valid CSV",
		sheet(strings.Repeat(",", maxColumns)): "256 columns",
		sheet(strings.Repeat("x", 40_000)):     "row 1",
	} {
		if _, err := Parse(arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %v, want %q", arguments, err, want)
		}
	}
}

func TestSpreadsheetFilesKeepTextAsText(t *testing.T) {
	cells := []string{"=1+1", " @A1", "+44 20", "-x", "007", "12345678901234567890", "1e5", "é", "-3.5", "42"}
	const numbersFrom = 8
	document := Document{ID: "q1.sales", Kind: Spreadsheet, Content: strings.Join(cells, ",")}

	name, data, err := document.File("")
	if want := "\uFEFF'=1+1,' @A1,'+44 20,'-x,007,12345678901234567890,1e5,é,-3.5,42\n"; err != nil || name != "q1-sales.csv" || string(data) != want {
		t.Errorf("%s is %q (%v), want %q", name, data, err, want)
	}
	if _, _, err := document.File("exe"); err == nil {
		t.Error("an unknown format was served")
	}
	if _, data, err = document.File("xlsx"); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range cells {
		at := string(rune('A'+i)) + "1"
		value, _ := book.GetCellValue("Sheet1", at)
		formula, _ := book.GetCellFormula("Sheet1", at)
		kind, _ := book.GetCellType("Sheet1", at)
		if text := kind == excelize.CellTypeInlineString; value != want || formula != "" || text != (i < numbersFrom) {
			t.Errorf("%q became %q of type %v with the formula %q", want, value, kind, formula)
		}
	}
}
