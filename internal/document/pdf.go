package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

// isPDF allows bytes before the header, as viewers do, unless this may be text that mentions one.
func isPDF(name string, data []byte) bool {
	at := bytes.Index(data[:min(len(data), 1024)], []byte("%PDF-"))
	return at == 0 || at > 0 && extension(name) == ".pdf"
}

func (r *Reader) readPDF(ctx context.Context, d *draft, name string, data []byte) (Document, error) {
	data = bytes.Clone(data) // The engine can outlast a cancelled call, and the caller's buffer with it.
	return r.pdfs.run(ctx, r.timeFor(d.Options), func(lib pdfium.Pdfium) (Document, error) {
		return readPages(lib, d, name, data)
	})
}

func readPages(lib pdfium.Pdfium, d *draft, name string, data []byte) (Document, error) {
	opened, err := lib.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdferrors.ErrPassword):
		return Document{}, refuse(name, "is locked with a password. Open it and save or print a copy without one.")
	case errors.Is(err, pdferrors.ErrSecurity):
		return Document{}, refuse(name, "is locked with a certificate or rights management. Ask for an unprotected copy.")
	case err != nil:
		return Document{}, damaged(name, err)
	}
	count, err := lib.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return Document{}, damaged(name, err)
	}
	form, err := lib.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: opened.Document})
	if err != nil {
		return Document{}, damaged(name, err)
	}

	var contents bookmarks
	if d.Prose {
		contents = readBookmarks(lib, opened.Document)
	}

	var scanned, pictured, broken []int
	for number := 1; number <= count.PageCount && !d.cut; number++ {
		page := pdfPage{lib, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: number - 1}}}
		text, unread, err := page.read(form.FormType != enums.FPDF_FORMTYPE_NONE)
		switch {
		case errors.Is(err, pdferrors.ErrPage):
			broken = append(broken, number)
		case err != nil:
			return Document{}, damaged(name, err)
		case unread && text == "":
			scanned = append(scanned, number)
		case unread:
			pictured = append(pictured, number)
		}
		for _, section := range contents.divide(number, text) {
			d.add(section)
		}
	}

	switch {
	case d.size > 0:
	case len(scanned) > 0:
		return Document{}, refuse(name, "has no text and looks scanned. Run it through text recognition (OCR), or use images of its pages.")
	case len(broken) > 0:
		return Document{}, damaged(name, pdferrors.ErrPage)
	default:
		return Document{}, refuse(name, "has only blank pages. Download or save it again.")
	}
	d.note(aboutPages(scanned, "has no text and looks scanned", "have no text and look scanned"))
	d.note(aboutPages(pictured, "is mostly a picture, which was not read", "are mostly pictures, which were not read"))
	d.note(aboutPages(broken, "is damaged and was left out", "are damaged and were left out"))
	return d.document("application/pdf"), nil
}

// aboutPages writes a sentence such as "Pages 1 and 3-5 have no text.", or nothing for no pages.
func aboutPages(pages []int, ofOne, ofMany string) string {
	switch len(pages) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("Page %d %s.", pages[0], ofOne)
	}
	var ranges []string
	for i := 0; i < len(pages); i++ {
		first := pages[i]
		for i+1 < len(pages) && pages[i+1] == pages[i]+1 {
			i++
		}
		if pages[i] == first {
			ranges = append(ranges, strconv.Itoa(first))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, pages[i]))
		}
	}
	return fmt.Sprintf("Pages %s %s.", listOf(ranges), ofMany)
}

// stampLength is the most text that a scanner's stamp or a page number is taken to be.
const stampLength = 60

// PDFium joins a word that a hyphen breaks across lines, and marks the place.
var brokenWords = strings.NewReplacer("\uFFFE", "-\n", "\x02", "-\n")

type pdfPage struct {
	lib  pdfium.Pdfium
	page requests.Page
}

// read gives the page's text, and whether the page shows content that the text misses.
func (p pdfPage) read(hasForm bool) (text string, unread bool, err error) {
	if hasForm {
		// What was typed into a form joins the page's text only by flattening.
		if _, err := p.lib.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: p.page, Usage: requests.FPDFPage_FlattenUsageNormalDisplay}); err != nil {
			return "", false, err
		}
	}
	if text, err = p.text(); err != nil || utf8.RuneCountInString(text) > stampLength {
		return text, false, err
	}
	objects, err := p.lib.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	if err != nil {
		return "", false, err
	}
	if text == "" {
		return "", objects.Count > 0, nil
	}
	unread, err = p.mostlyPicture(objects.Count)
	return text, unread, err
}

// text takes the page in one call; the library's GetPageText makes one for each character.
func (p pdfPage) text() (string, error) {
	loaded, err := p.lib.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return "", err
	}
	defer func() { _, _ = p.lib.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	chars, err := p.lib.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", err
	}
	got, err := p.lib.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(printable(brokenWords.Replace(got.Text))), nil
}

// mostlyPicture reports whether one image covers half the page.
func (p pdfPage) mostlyPicture(objects int) (bool, error) {
	size, err := p.lib.GetPageSize(&requests.GetPageSize{Page: p.page})
	if err != nil {
		return false, err
	}
	// A scan is among the first things that its page draws.
	for i := range min(objects, 20) {
		object, err := p.lib.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})
		if err != nil {
			return false, err
		}
		kind, err := p.lib.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err != nil {
			return false, err
		}
		if kind.Type != enums.FPDF_PAGEOBJ_IMAGE {
			continue
		}
		box, err := p.lib.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
		if err != nil {
			return false, err
		}
		if 2*float64((box.Right-box.Left)*(box.Top-box.Bottom)) >= size.Width*size.Height {
			return true, nil
		}
	}
	return false, nil
}
