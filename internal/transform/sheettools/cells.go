package sheettools

import (
	"encoding/json"
	"fmt"
	"strings"

	"glassbox/internal/transform/workbook"
	"glassbox/internal/transform/workbook/formula"
)

// maxCells bounds what one call writes.
const maxCells = 20_000

const aboutValues = " A JSON number becomes a number, a string stays text and null empties the cell. Write dates as 2024-01-31. Formulas cannot be written."

func readRange() definition {
	type arguments struct {
		sheetArgument
		From    int      `json:"from_row"`
		To      int      `json:"to_row"`
		Columns []string `json:"columns"`
	}
	return definition{
		name: "read_range", label: "Read a range", readsOnly: true,
		description: fmt.Sprintf("Read up to %d rows of a sheet, by the numbers that a spreadsheet shows. Empty cells are left out. Long cells are cut, unless you read one row alone.", workbook.ExcerptRows),
		schema: onOneSheet(schema{
			"from_row": typed("integer", "The first data row if left out."),
			"to_row":   typed("integer", "Twenty rows on if left out."),
			"columns":  array(columnSchema(), "All if left out."),
		}),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			return sheet.Excerpt(a.From, a.To, a.Columns)
		}),
	}
}

type cellArgument struct {
	Row    int             `json:"row"`
	Column string          `json:"column"`
	Value  json.RawMessage `json:"value"`
}

func writeCells() definition {
	type arguments struct {
		sheetArgument
		Cells []cellArgument     `json:"cells"`
		Start string             `json:"start"`
		Rows  [][]workbook.Value `json:"rows"`
	}
	return definition{
		name: "write_cells", label: "Write cells",
		description: "Write single cells, or a block of rows from a starting cell, over what is there." + aboutValues,
		schema: onOneSheet(schema{
			"cells": array(object(schema{"row": typed("integer", "The row's number."), "column": columnSchema(), "value": valueSchema()}, "row", "column", "value"), "Single cells."),
			"start": typed("string", "The block's first cell, such as A1."),
			"rows":  rowsSchema("The block's values."),
		}),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			if err := checkSize(len(a.Cells), a.Rows); err != nil {
				return "", err
			}
			entries, err := singleCells(sheet, a.Cells)
			if err != nil {
				return "", err
			}
			if len(a.Rows) > 0 {
				start, ok := formula.ParseArea(strings.TrimSpace(a.Start))
				if !ok {
					return "", invalid("With rows, give start: the first cell, such as A2. To add rows below the data, use append_rows.")
				}
				entries = append(entries, workbook.Block(start.Rows.From, start.Columns.From, a.Rows)...)
			}
			if len(entries) == 0 {
				return "", invalid("Give cells, or start and rows.")
			}
			return "Wrote " + workbook.Count(len(entries), "cell") + ".", sheet.Put(entries)
		}),
	}
}

func singleCells(sheet *workbook.Sheet, cells []cellArgument) (entries []workbook.Entry, err error) {
	numbers := map[string]int{}
	for _, c := range cells {
		if numbers[c.Column] == 0 {
			column, err := sheet.Column(c.Column)
			if err != nil {
				return nil, err
			}
			numbers[c.Column] = column.Number()
		}
		if c.Value == nil || c.Row == 0 {
			return nil, invalid("Each cell needs a row, counted from 1, a column and a value. To empty it, give null.")
		}
		value, err := workbook.ParseValue(c.Value)
		if err != nil {
			return nil, err
		}
		entries = append(entries, workbook.Entry{Row: c.Row, Column: numbers[c.Column], Value: value})
	}
	return entries, nil
}

func checkSize(cells int, rows [][]workbook.Value) error {
	for _, row := range rows {
		cells += max(1, len(row))
	}
	if cells > maxCells {
		return invalid("One call writes at most %s. Make several.", workbook.Count(maxCells, "cell"))
	}
	return nil
}

func appendRows() definition {
	type arguments struct {
		sheetArgument
		Rows [][]workbook.Value `json:"rows"`
	}
	return definition{
		name: "append_rows", label: "Add rows",
		description: "Add rows below a sheet's data and above its totals. On an empty sheet, the first is the header." + aboutValues,
		schema:      onOneSheet(schema{"rows": rowsSchema("Each row's values, from the first column on.")}, "rows"),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			if len(a.Rows) == 0 {
				return "", invalid("Give at least one row.")
			}
			if err := checkSize(0, a.Rows); err != nil {
				return "", err
			}
			first, err := sheet.Append(a.Rows)
			return fmt.Sprintf("Added %s from row %d. %s", workbook.Count(len(a.Rows), "row"), first, sheet.Summary()), err
		}),
	}
}

func addSheet() definition {
	return definition{
		name: "add_sheet", label: "Add a sheet",
		description: "Add a sheet after the last, empty or with rows." + aboutValues,
		schema:      object(schema{"name": typed("string", "Up to 31 characters."), "rows": rowsSchema("The header, then the data.")}, "name"),
		run: func(book *workbook.Workbook, data json.RawMessage) (string, error) {
			var a struct {
				Name string             `json:"name"`
				Rows [][]workbook.Value `json:"rows"`
			}
			if err := decode(data, &a); err != nil {
				return "", err
			}
			if err := checkSize(0, a.Rows); err != nil {
				return "", err
			}
			sheet, err := book.AddSheet(a.Name, a.Rows)
			if err != nil {
				return "", err
			}
			return "Added. " + sheet.Summary(), nil
		},
	}
}
