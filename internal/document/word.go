package document

import (
	"archive/zip"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
)

const (
	wordType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	// wordBody matches document2.xml too, as Word for the web names it.
	wordBody = "word/document*.xml"
	// maxWordIndex bounds the styles, lists and notes, which are held while the body is read.
	maxWordIndex = 64 << 20
)

// wordFile is what the parts of a Word document share.
type wordFile struct {
	styles wordStyles
	lists  *wordLists
	// notes has the text of each footnote and endnote that has not been cited yet; cited counts the others by kind.
	notes map[wordNote]string
	cited map[string]int
	// What the person is told of.
	tracked, hidden, comments, pictures, embedded bool
}

// wordNote identifies a note, whose kind is footnote or endnote.
type wordNote struct{ kind, id string }

// readWord gives a DOCX file as Markdown, with its page headers and footers in a section of their own.
func readWord(ctx context.Context, d *draft, name string, archive *zip.Reader) (Document, error) {
	file := wordFile{styles: wordStyles{}, lists: newWordLists(), notes: map[wordNote]string{}, cited: map[string]int{}}
	var held uint64
	index := func(pattern string) *zip.File {
		part := findPart(archive, pattern)
		if part != nil {
			held += part.UncompressedSize64
		}
		return part
	}
	styles, lists, footnotes, endnotes := index("word/styles*.xml"), index("word/numbering*.xml"), index("word/footnotes*.xml"), index("word/endnotes*.xml")
	if held > maxWordIndex {
		return Document{}, tooLarge(name, "holds more than 64 MB of styles, lists and notes. Split it into smaller files.")
	}
	err := errors.Join(file.styles.visitor().walk(ctx, styles), file.lists.visitor().walk(ctx, lists))
	if err != nil {
		return Document{}, damaged(name, err)
	}

	// read gives a part's text, or as much as there is room for.
	read := func(part *zip.File, room int) string {
		if err != nil || d.cut {
			return ""
		}
		story := wordStory{file: &file, room: room}
		if err = story.visitor().walk(ctx, part); errors.Is(err, errEnough) {
			err, d.cut = nil, true
		}
		return story.finish()
	}
	read(footnotes, 2*maxWordIndex)
	read(endnotes, 2*maxWordIndex)
	body := read(findPart(archive, wordBody), d.room())
	room := d.room() - len(body)
	var margins []string
	seen := map[string]bool{}
	for _, part := range slices.Concat(findParts(archive, "word/header*.xml"), findParts(archive, "word/footer*.xml")) {
		// One with no letters is only a page number.
		if text := read(part, room); !seen[text] && strings.ContainsFunc(text, unicode.IsLetter) {
			margins, seen[text], room = append(margins, text), true, room-len(text)
		}
	}

	switch {
	case err != nil:
		return Document{}, damaged(name, err)
	case body != "" || d.cut:
	case file.embedded:
		return Document{}, refuse(name, "holds its text in an embedded file. Open it in Word and save it again.")
	case file.pictures:
		return Document{}, refuse(name, "has only pictures and looks scanned. Run it through text recognition (OCR).")
	default:
		return Document{}, refuse(name, "has no text. Check that it was saved, and choose it again.")
	}
	d.add(Section{Format: Converted, Text: body})
	if len(margins) > 0 && !d.cut {
		d.add(Section{Heading: "Headers and footers", Format: Converted, Text: strings.Join(margins, "\n\n")})
	}
	file.report(d)
	return d.document(wordType), nil
}

func (f *wordFile) report(d *draft) {
	if f.tracked {
		d.note("Tracked changes were read as accepted.")
	}
	if f.hidden {
		d.note("Hidden text is included.")
	}
	if f.comments {
		d.note("Comments were left out.")
	}
	if f.embedded {
		d.note("An embedded file was left out. To include it, open the document in Word and save it again.")
	}
}
