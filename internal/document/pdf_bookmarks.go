package document

import (
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// A file's bookmarks can form a loop.
const maxBookmarks, maxBookmarkDepth, maxBookmarkTitle = 20_000, 6, 200

type bookmark struct {
	// path is the titles of the bookmark's parents and its own.
	path string
	// letters is what its title is recognised by on the page.
	letters string
}

// bookmarks is a PDF's table of contents, which is all that most files tell of their headings.
type bookmarks struct {
	onPage map[int][]bookmark
	count  int
	// current is the path that the last page ended under.
	current string
}

// readBookmarks gives none if any is faulty, since text would be listed under the wrong ones.
func readBookmarks(lib pdfium.Pdfium, doc references.FPDF_DOCUMENT) bookmarks {
	b := bookmarks{onPage: map[int][]bookmark{}}
	if !b.readChildren(lib, doc, nil, nil) {
		return bookmarks{}
	}
	return b
}

func (b *bookmarks) readChildren(lib pdfium.Pdfium, doc references.FPDF_DOCUMENT, parent *references.FPDF_BOOKMARK, above []string) (ok bool) {
	first, err := lib.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: doc, Bookmark: parent})
	if err != nil {
		return false
	}
	for mark := first.Bookmark; mark != nil; {
		named, err := lib.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: *mark})
		if b.count++; err != nil || b.count > maxBookmarks {
			return false
		}
		title := oneLine(startOf(named.Title, maxBookmarkTitle))
		titles := append(above[:len(above):len(above)], title)
		page := pageOf(lib, doc, *mark)
		b.onPage[page] = append(b.onPage[page], bookmark{path: strings.Join(titles, " › "), letters: lettersOf(title)})
		if len(titles) < maxBookmarkDepth && !b.readChildren(lib, doc, mark, titles) {
			return false
		}
		next, err := lib.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: doc, Bookmark: *mark})
		if err != nil {
			return false
		}
		mark = next.Bookmark
	}
	return true
}

// pageOf is 0 for a bookmark that leads to no page.
func pageOf(lib pdfium.Pdfium, doc references.FPDF_DOCUMENT, mark references.FPDF_BOOKMARK) int {
	leads, err := lib.FPDFBookmark_GetDest(&requests.FPDFBookmark_GetDest{Document: doc, Bookmark: mark})
	if err != nil || leads.Dest == nil {
		return 0
	}
	page, err := lib.FPDFDest_GetDestPageIndex(&requests.FPDFDest_GetDestPageIndex{Document: doc, Dest: *leads.Dest})
	if err != nil {
		return 0
	}
	return page.Index + 1
}

// divide cuts a page's text at the lines that its bookmarks name. It is called for each page in order.
func (b *bookmarks) divide(page int, text string) []Section {
	var sections []Section
	from := 0
	cutAt := func(to int) {
		if part := strings.TrimSpace(text[from:to]); part != "" {
			sections = append(sections, Section{Page: page, Heading: b.current, Text: part})
		}
		from = to
	}
	marks := b.onPage[page]
	if len(marks) == 0 {
		cutAt(len(text))
		return sections
	}

	lines, titleEnd := titleLines(text), 0
	for _, mark := range marks {
		line, found := lines.after(titleEnd, mark.letters)
		if found {
			// A heading with no text of its own stays with the one under it.
			if titleEnd == 0 || line.from > titleEnd {
				cutAt(line.from)
			}
			titleEnd = line.to
		} else if titleEnd > 0 {
			// It starts somewhere below, and the rest of the page stays under the heading that is certain.
			cutAt(len(text))
		}
		b.current = mark.path
	}
	cutAt(len(text))
	return sections
}

type stretch struct{ from, to int }

// titleIndex lists, by their letters and in order, the lines and pairs of lines that could be a title.
type titleIndex map[string][]stretch

func titleLines(text string) titleIndex {
	index := titleIndex{}
	var last stretch
	var lastLetters string
	for line := range strings.Lines(text) {
		this, letters := stretch{last.to, last.to + len(line)}, lettersOf(line)
		if letters != "" {
			index[letters] = append(index[letters], this)
		}
		if letters != "" && lastLetters != "" {
			index[lastLetters+letters] = append(index[lastLetters+letters], stretch{last.from, this.to})
		}
		last, lastLetters = this, letters
	}
	return index
}

// after finds a title from an offset on, and forgets its places before that.
func (t titleIndex) after(offset int, letters string) (stretch, bool) {
	for ; len(t[letters]) > 0; t[letters] = t[letters][1:] {
		if line := t[letters][0]; line.from >= offset {
			return line, true
		}
	}
	return stretch{}, false
}

// lettersOf leaves out what a title and its bookmark often differ in: numbers, case, spacing and ligatures.
func lettersOf(title string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(title))
}
