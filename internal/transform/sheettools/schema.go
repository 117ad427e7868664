package sheettools

import "glassbox/internal/transform/workbook"

// schema is a JSON schema.
type schema map[string]any

func object(properties schema, required ...string) schema {
	return schema{"type": "object", "properties": properties, "required": append([]string{}, required...)}
}

// onOneSheet is the arguments of a tool that works on a sheet.
func onOneSheet(properties schema, required ...string) schema {
	properties["sheet"] = typed("string", "The sheet's name. The first sheet if left out.")
	return object(properties, required...)
}

// comparing adds the arguments that settle text that could mean two things.
func comparing(properties schema) schema {
	properties["decimal"] = choice("Only if asked for: the decimal mark in text like 1,234.", string(workbook.DecimalPoint), string(workbook.DecimalComma))
	properties["date_order"] = choice("Only if asked for: how to read text like 01/02/2024.", string(workbook.DayFirst), string(workbook.MonthFirst))
	return properties
}

func typed(kind, description string) schema { return schema{"type": kind, "description": description} }

func choice(description string, options ...string) schema {
	return schema{"type": "string", "enum": options, "description": description}
}

func array(items schema, description string) schema {
	return schema{"type": "array", "items": items, "description": description}
}

func columnSchema() schema { return typed("string", "A column's header or letter.") }

func valueSchema() schema {
	return schema{"anyOf": []schema{{"type": "string"}, {"type": "number"}, {"type": "boolean"}, {"type": "null"}}}
}

func rowsSchema(description string) schema {
	return array(schema{"type": "array", "items": valueSchema()}, description)
}
