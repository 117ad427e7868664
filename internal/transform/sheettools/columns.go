package sheettools

import (
	"fmt"

	"glassbox/internal/transform/workbook"
)

const lettersMoved = " The letters of the columns to the right have changed."

func addColumn() definition {
	type arguments struct {
		sheetArgument
		Name   string `json:"name"`
		Before string `json:"before"`
	}
	return definition{
		name: "add_column", label: "Add a column", description: "Add an empty column.",
		schema: onOneSheet(schema{
			"name":   typed("string", "Its header."),
			"before": typed("string", "The header or letter of the column that it goes before. After the last if left out."),
		}, "name"),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			column, err := sheet.AddColumn(a.Name, a.Before)
			text := fmt.Sprintf("Added column %s.", column)
			if a.Before != "" {
				text += lettersMoved
			}
			return text, err
		}),
	}
}

func dropColumns() definition {
	type arguments struct {
		sheetArgument
		Columns []string `json:"columns"`
	}
	return definition{
		name: "drop_columns", label: "Drop columns", description: "Remove columns and their cells. It is refused if a formula that stays needs one.",
		schema: onOneSheet(schema{"columns": array(columnSchema(), "The columns to remove.")}, "columns"),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			before := len(sheet.Columns())
			err := sheet.DropColumns(a.Columns)
			return "Dropped " + workbook.Count(before-len(sheet.Columns()), "column") + "." + lettersMoved, err
		}),
	}
}

func renameColumn() definition {
	type arguments struct {
		sheetArgument
		Column string `json:"column"`
		Name   string `json:"name"`
	}
	return definition{
		name: "rename_column", label: "Rename a column", description: "Change a column's header.",
		schema: onOneSheet(schema{"column": columnSchema(), "name": typed("string", "Its new header.")}, "column", "name"),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			column, err := sheet.RenameColumn(a.Column, a.Name)
			return fmt.Sprintf("It is now column %s.", column), err
		}),
	}
}
