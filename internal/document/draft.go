package document

import (
	"strings"
	"unicode/utf8"
)

// draft collects a text document. Every format's text passes through it, to be cleaned and bounded.
type draft struct {
	sections []Section
	notes    []string
	size     int
	// cut says that MaxText was reached, so there is no use in reading on.
	cut bool
}

func (d *draft) add(s Section) {
	s.Heading, s.Text = printable(s.Heading), printable(s.Text)
	if room := d.room(); len(s.Text) > room {
		for room > 0 && !utf8.RuneStart(s.Text[room]) {
			room--
		}
		s.Text, d.cut = s.Text[:room], true
	}
	d.size += len(s.Text)
	d.sections = append(d.sections, s)
}

func (d *draft) room() int { return MaxText - d.size }

func (d *draft) note(sentence string) {
	if sentence != "" {
		d.notes = append(d.notes, printable(sentence))
	}
}

func (d *draft) document(mediaType string) Document {
	if d.cut {
		d.note("The text was cut after its first 10 MB.")
	}
	return Document{Kind: Text, MediaType: mediaType, Sections: d.sections, Note: strings.Join(d.notes, " ")}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// printable gives valid UTF-8 with \n for line ends and no control character that text has no use for.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if isBinary(r) {
			return -1
		}
		return r
	}, lineEnds.Replace(text))
}

// isBinary is true of control characters other than white space and the escape that colours logs.
func isBinary(r rune) bool {
	return r < '\t' || r > '\r' && r < ' ' && r != '\x1b'
}
