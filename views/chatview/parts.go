package chatview

import "github.com/a-h/templ"

// ActionsFormID is the id of the form that a page must have for the buttons of shared fragments.
const ActionsFormID = actionsFormID

// Parts are the frame's components, for a page with a layout of its own. Its stream replaces all three.
func (f Frame) Parts(scope Scope) (heading, links, destination templ.Component) {
	return title(f), tools(scope, f), target(scope, f)
}
