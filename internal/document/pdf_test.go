package document

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/klippa-app/go-pdfium"

	"glassbox/internal/problem"
)

func TestPDFIsReadByPage(t *testing.T) {
	data := pdfOf(textPage(`Caf\351 ^ ~ menu`, "A well-", "known dish"), blankPage, textPage("The end"))
	const text = "[Page 1]\nCafé 中 😀 menu\nA well-\nknown dish\n\n[Page 3]\nThe end"
	if doc := wantRead(t, "menu", data, text, ""); doc.MediaType != "application/pdf" || doc.Sections[1].Page != 3 {
		t.Errorf("read %+v", doc)
	}
	wantRead(t, "prefixed.pdf", append([]byte("\r\n"), data...), text, "")
}

func TestPDFSaysWhichPagesWereNotRead(t *testing.T) {
	wantRead(t, "mixed.pdf", pdfOf(scanPage, textPage("Typed"), scanPage, scanPage, scanPage, scanPage+textPage("Scanned by phone"), missingPage),
		"[Page 2]\nTyped\n\n[Page 6]\nScanned by phone",
		"Pages 1 and 3-5 have no text and look scanned. Page 6 is mostly a picture, which was not read. Page 7 is damaged and was left out.")
}

func TestPDFFormGivesWhatWasFilledIn(t *testing.T) {
	wantRead(t, "form.pdf", testPDF{pages: []string{textPage("City:"), textPage("Thanks")}, field: "Lisbon"}.bytes(),
		"[Page 1]\nCity:\nLisbon\n\n[Page 2]\nThanks", "")
}

func TestPDFWithOnlyAnOwnerPasswordReads(t *testing.T) {
	wantRead(t, "owned.pdf", testPDF{pages: []string{textPage("Terms")}, encrypted: true}.bytes(), "[Page 1]\nTerms", "")
}

func TestPDFBookmarksGiveHeadings(t *testing.T) {
	file := testPDF{
		pages: []string{textPage("Preface", "1 LEAVE", "1.1 Parents", "Six weeks.", "Sick", "days", "Ten."), textPage("Or more."), textPage("Monthly.")},
		bookmarks: []string{
			"<< /Title (Leave) /Dest [0 /Fit] /First 4 0 R /Next 6 0 R >>",
			"<< /Title (Parents) /Dest [0 /Fit] /Next 5 0 R >>",
			"<< /Title (Sick days) /A << /S /GoTo /D [0 /Fit] >> >>",
			"<< /Title (Pay) /Dest [2 /Fit] >>",
		},
	}
	wantProse(t, "book.pdf", file.bytes(), "[Page 1]\nPreface\n\n[Page 1]\n[Leave › Parents]\n1 LEAVE\n1.1 Parents\nSix weeks.\n\n"+
		"[Page 1]\n[Leave › Sick days]\nSick\ndays\nTen.\n\n[Page 2]\n[Leave › Sick days]\nOr more.\n\n[Page 3]\n[Pay]\nMonthly.", "")

	file.pages, file.bookmarks[3] = file.pages[2:], "<< /Title (Loop) /Dest [0 /Fit] /Next 3 0 R >>"
	wantProse(t, "loop.pdf", file.bytes(), "[Page 1]\nMonthly.", "")
}

func TestUnreadablePDFs(t *testing.T) {
	wantRefusal(t, "scan.pdf", pdfOf(scanPage, blankPage), problem.BadRequest, "looks scanned")
	wantRefusal(t, "blank.pdf", pdfOf(blankPage), problem.BadRequest, "blank pages")
	wantRefusal(t, "cut.pdf", pdfOf(textPage("Lost"))[:60], problem.BadRequest, "damaged")
	wantRefusal(t, "locked.pdf", testPDF{pages: []string{textPage("Terms")}, encrypted: true, userPassword: "secret"}.bytes(), problem.BadRequest, "password")
}

// readForever keeps PDFium busy until it is stopped.
func readForever(started func()) func(pdfium.Pdfium) (Document, error) {
	data := pdfOf(textPage("Again"))
	return func(lib pdfium.Pdfium) (Document, error) {
		started()
		for {
			if _, err := readPages(lib, newDraft(Options{}), "again.pdf", data); err != nil {
				return Document{}, err
			}
		}
	}
}

func TestPDFEngineStopsAndGoesOn(t *testing.T) {
	if _, err := reader.pdfs.run(t.Context(), time.Millisecond, readForever(func() {})); !errors.Is(err, errTooSlow) {
		t.Errorf("past the time limit: %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := reader.pdfs.run(ctx, time.Hour, readForever(func() {
		gone, leave := context.WithCancel(t.Context())
		leave()
		if _, err := reader.Read(gone, "waiting.pdf", pdfOf(blankPage)); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while waiting: %v", err)
		}
		cancel()
	}))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled while reading: %v", err)
	}

	var readers sync.WaitGroup
	for i := range 3 {
		readers.Go(func() {
			want := fmt.Sprint("File ", i)
			if doc, err := reader.Read(t.Context(), "next.pdf", pdfOf(textPage(want))); err != nil || doc.Sections[0].Text != want {
				t.Errorf("%s: read %+v, %v", want, doc, err)
			}
		})
	}
	readers.Wait()
}

func TestIdlePDFEngineIsLetGo(t *testing.T) {
	engine := reader.pdfs
	defer func(usual time.Duration) { engine.idleAfter = usual }(engine.idleAfter)
	engine.idleAfter = 0
	wantRead(t, "last.pdf", pdfOf(textPage("Last")), "[Page 1]\nLast", "")

	loaded := func() bool {
		engine.turn <- struct{}{}
		defer func() { <-engine.turn }()
		return engine.compiled != nil
	}
	for tries := 0; loaded(); tries++ {
		if tries == 1000 {
			t.Fatal("the engine is still loaded")
		}
		time.Sleep(10 * time.Millisecond)
	}
}
