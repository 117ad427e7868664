package ui

import (
	"cmp"
	"maps"
	"strings"

	"github.com/a-h/templ"
)

// The hidden fields of every form.
const (
	// CSRFField holds the CSRF token.
	CSRFField = "csrf_token"
	// PageField holds the page to return to if the form is refused.
	PageField = "from_page"
)

// Fault is why a form came back. It is zero for a fresh form.
type Fault struct {
	// Field is the name of the input at fault, or empty if the form as a whole is.
	Field   string
	Message string
}

// For is the message to show under the named input, if it is the one at fault.
func (f Fault) For(name string) string {
	if f.Field == name {
		return f.Message
	}
	return ""
}

// Field describes one labelled control.
type Field struct {
	Name  string
	Label string
	// ID defaults to Name.
	ID string
	// Type is an Input's type, and defaults to text.
	Type  string
	Value string
	Hint  string
	// Error marks the control invalid and gives it the focus, so that it is the first thing read.
	Error        string
	Autocomplete string
	Required     bool
	// Attrs are any further attributes of the control.
	Attrs templ.Attributes
}

// Option is one choice of a Select or of Radios.
type Option struct {
	Value string
	Label string
	// Hint is shown by Radios only.
	Hint string
}

func (f Field) id() string { return cmp.Or(f.ID, f.Name) }

// value is safe in a UTF-8 page even when the input was refused for not being text.
func (f Field) value() string {
	return strings.ToValidUTF8(strings.ReplaceAll(f.Value, "\x00", ""), "\uFFFD")
}

// description ties the control to its error and hint.
func (f Field) description() templ.Attributes {
	var ids []string
	if f.Error != "" {
		ids = append(ids, f.id()+"-error")
	}
	if f.Hint != "" {
		ids = append(ids, f.id()+"-hint")
	}
	if ids == nil {
		return nil
	}
	return templ.Attributes{"aria-describedby": strings.Join(ids, " ")}
}

func (f Field) attributes() templ.Attributes {
	attributes := templ.Attributes{"id": f.id(), "name": f.Name, "required": f.Required}
	if f.Autocomplete != "" {
		attributes["autocomplete"] = f.Autocomplete
	}
	maps.Copy(attributes, f.description())
	maps.Copy(attributes, f.Attrs)
	if f.Error != "" {
		attributes["aria-invalid"], attributes["autofocus"] = "true", true
	}
	return attributes
}
