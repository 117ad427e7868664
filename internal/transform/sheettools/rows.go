package sheettools

import (
	"fmt"

	"glassbox/internal/transform/workbook"
)

func removed(sheet *workbook.Sheet, rows int) string {
	return "Removed " + workbook.Count(rows, "row") + ". " + sheet.Summary()
}

func filterRows() definition {
	type arguments struct {
		sheetArgument
		workbook.Conventions
		Action     string               `json:"action"`
		Match      string               `json:"match"`
		Conditions []workbook.Condition `json:"conditions"`
	}
	condition := object(schema{
		"column": columnSchema(), "test": choice("Tests of text overlook case.", workbook.Tests()...), "value": valueSchema(),
	}, "column", "test")
	return definition{
		name: "filter_rows", label: "Filter rows",
		description: "Delete data rows: keep only those that match, or remove those that match. Give a number as a JSON number, and a date as 2024-01-31.",
		schema: onOneSheet(comparing(schema{
			"action":     choice("What happens to the rows that match.", "keep", "remove"),
			"match":      choice("How many of the conditions a row must meet. All if left out.", "all", "any"),
			"conditions": array(condition, "What to test."),
		}), "action", "conditions"),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			if a.Action != "keep" && a.Action != "remove" {
				return "", invalid(`action is "keep" or "remove": what happens to the rows that match.`)
			}
			if a.Match != "" && a.Match != "all" && a.Match != "any" {
				return "", invalid(`match is "all" or "any".`)
			}
			result, err := sheet.Filter(workbook.Filter{Conditions: a.Conditions, Any: a.Match == "any", Remove: a.Action == "remove", Conventions: a.Conventions})
			text := removed(sheet, result.Removed)
			if result.Unlike > 0 {
				text += fmt.Sprintf(" %s held another kind of value than the one compared with, such as text among numbers.", workbook.Count(result.Unlike, "cell"))
			}
			return text, err
		}),
	}
}

func sortRows() definition {
	type arguments struct {
		sheetArgument
		workbook.Conventions
		By []workbook.SortKey `json:"by"`
	}
	key := object(schema{"column": columnSchema(), "descending": typed("boolean", "Largest, latest or Z first.")}, "column")
	return definition{
		name: "sort_rows", label: "Sort rows",
		description: "Sort the data rows. Numbers, dates and text each compare as such, blanks go last, and rows that tie keep their order.",
		schema:      onOneSheet(comparing(schema{"by": array(key, "The columns, the most important first.")}), "by"),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			moved, err := sheet.Sort(a.By, a.Conventions)
			return "Sorted: " + workbook.Count(moved, "row") + " moved.", err
		}),
	}
}

func removeDuplicates() definition {
	type arguments struct {
		sheetArgument
		workbook.Duplicates
	}
	return definition{
		name: "remove_duplicates", label: "Remove duplicates",
		description: "Keep the first of each set of data rows that are the same in some columns. Rows that are blank in all of them stay.",
		schema: onOneSheet(schema{
			"columns":                array(columnSchema(), "All if left out."),
			"ignore_case_and_spaces": typed("boolean", "Overlook case and extra white space."),
			"keep_last":              typed("boolean", "Keep the last of each set instead."),
		}),
		run: onSheet(func(sheet *workbook.Sheet, a arguments) (string, error) {
			rows, err := sheet.RemoveDuplicates(a.Duplicates)
			return removed(sheet, rows), err
		}),
	}
}
