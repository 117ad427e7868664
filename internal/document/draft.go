package document

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// draft collects a text document. Every format's text passes through it, to be cleaned and bounded.
type draft struct {
	Options
	sections []Section
	notes    []string
	size     int
	// cut says that MaxText was reached, so there is no use in reading on.
	cut bool
}

func newDraft(options Options) *draft {
	options.MaxText = cmp.Or(options.MaxText, MaxText)
	return &draft{Options: options}
}

func (d *draft) add(s Section) {
	s.Heading, s.Text = printable(s.Heading), printable(s.Text)
	if len(s.Text) > d.room() {
		s.Text, d.cut = startOf(s.Text, d.room()), true
	}
	d.size += len(s.Text)
	d.sections = append(d.sections, s)
}

func (d *draft) room() int { return d.MaxText - d.size }

func (d *draft) bound() string { return fmt.Sprintf("%.4g MB", float64(d.MaxText)/(1<<20)) }

func (d *draft) note(sentence string) {
	if sentence != "" {
		d.notes = append(d.notes, printable(sentence))
	}
}

func (d *draft) document(mediaType string) Document {
	if d.cut {
		d.note("The text was cut after its first " + d.bound() + ".")
	}
	return Document{Kind: Text, MediaType: mediaType, Sections: d.sections, Note: strings.Join(d.notes, " ")}
}

// startOf gives at most size bytes of text, in whole characters.
func startOf(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// printable gives valid UTF-8 with \n for line ends and no control character that text has no use for.
func printable(text string) string {
	if strings.Contains(text, "\r") { // The replacer would copy even a text that has none.
		text = lineEnds.Replace(text)
	}
	return strings.Map(func(r rune) rune {
		if isBinary(r) {
			return -1
		}
		return r
	}, text)
}

// isBinary is true of control characters other than white space and the escape that colours logs.
func isBinary(r rune) bool {
	return r < '\t' || r > '\r' && r < ' ' && r != '\x1b'
}
