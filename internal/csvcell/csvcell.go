// Package csvcell keeps the text in a CSV download from running as a formula in a spreadsheet program.
package csvcell

import (
	"regexp"
	"strings"
)

// formulaSigns can start a formula. The wide ones do in East Asian spreadsheets.
const formulaSigns = "=+-@＝＋－＠"

// formulaInside finds a formula after a line break or a tab. It passes over the dashes of a list, which call nothing.
var formulaInside = regexp.MustCompile(`([\r\n\t][ "]*)([=＝]|[-+@＋－＠][^\r\n\t]*?(?:\w\(|\|))`)

// Disarm puts an apostrophe before whatever a spreadsheet could take for a formula: at the start of the cell, and
// wherever one that expects another delimiter starts a new cell, which is after that delimiter or a line break.
// delimiter is the file's, a comma or a semicolon. What isNumber accepts may start with a sign.
func Disarm(text string, delimiter rune, isNumber func(string) bool) string {
	if !strings.ContainsAny(text, formulaSigns) || isNumber(text) {
		return text
	}
	other := ";"
	if delimiter == ';' {
		other = ","
	}
	pieces := strings.Split(text, other)
	for i, piece := range pieces {
		start := strings.TrimLeft(piece, " \t\r\n\"")
		if strings.IndexAny(start, formulaSigns) != 0 {
			continue
		}
		// A lone dash is harmless, and so is a number in a list. At the start, what follows the piece counts too.
		if harmless := isNumber(start) || strings.Trim(start, "-+ ") == ""; !harmless || i == 0 && len(pieces) > 1 {
			pieces[i] = "'" + piece
		}
	}
	return formulaInside.ReplaceAllString(strings.Join(pieces, other), "$1'$2")
}
