// Package sheettools is the built-in tools with which a model reads and changes a workbook.
package sheettools

import (
	"glassbox/internal/tools"
	"glassbox/internal/transform/workbook"
)

// Tool is a tool over one workbook.
type Tool struct {
	tools.Tool
	// Changes says that a call that succeeds may change the workbook. One that fails never does.
	Changes bool
}

// For makes the tools, which change book in place, one call at a time.
// The same calls in the same order on the same version give the same workbook and the same results.
func For(book *workbook.Workbook) []Tool { return nil }
