package searchview

import (
	"strings"

	"github.com/a-h/templ"

	"glassbox/internal/search"
)

// marked is written in Go because a template would put spaces between the pieces of a word.
func marked(pieces []search.Piece) templ.Component {
	var html strings.Builder
	for _, piece := range pieces {
		if piece.Marked {
			html.WriteString("<mark>" + templ.EscapeString(piece.Text) + "</mark>")
		} else {
			html.WriteString(templ.EscapeString(piece.Text))
		}
	}
	return templ.Raw(html.String())
}
