package ui

import (
	"fmt"

	"github.com/a-h/templ"
)

// Icon draws a Lucide icon at the size and colour of the text around it. Screen readers skip it, so
// put words beside it. An unknown name fails the render.
func Icon(name string) templ.Component {
	shapes := iconShapes(name)
	if shapes == "" {
		return templ.Raw("", fmt.Errorf("there is no icon named %q", name))
	}
	return templ.Raw(`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">` + shapes + `</svg>`)
}
