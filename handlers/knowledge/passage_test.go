package knowledge_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"glassbox/handlers/webtest"
	"glassbox/internal/account"
)

func TestAPassageIsShownExactly(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work()
	owner := f.person("owner", account.Member)
	base := create(owner, "Handbook")
	const passage = "Größe  <script>&amp;\n\tcounts"
	filler := strings.Repeat("Über filler words.\n", 3000)
	f.upload(owner, base+"/documents", "long.txt", filler+passage+"\n"+filler, "leave.md", leave)
	listed := f.settled(owner, base)
	document := f.documentRoute(listed, "long.txt")

	page := owner.Get(fmt.Sprintf("%s?section=0&from=%d&to=%d", document, len(filler), len(filler)+len(passage))).Want(http.StatusOK, "Handbook", "Passage from long.txt")
	f.same("the mark", page.Find("mark[autofocus]").Text(), passage)
	f.same("the text around it is bounded", len(page.Find(".passage-text").Text()) < len(filler)/2, true)
	owner.Get(base+"?q=sixteen").Want(http.StatusOK, "Leave › Parents").Follow("1. leave.md").Want(http.StatusOK, "Leave › Parents")

	for _, query := range []string{"from=5", "to=5", "from=9&to=3", "from=-1&to=3", "from=a&to=b", "section=x", "from=0&to=99999999999999999999", "before=x", "after=1.5"} {
		owner.Get(document+"?"+query).Want(http.StatusBadRequest, "does not name a passage")
	}
	for _, query := range []string{"section=1", "from=0&to=999999", "after=999999", "section=7&before=end"} {
		owner.Get(document+"?"+query).Want(http.StatusNotFound, "no such passage").Follow("Read from the start").Want(http.StatusOK, "Über")
	}
	f.same("a passage that starts within a character", owner.Get(document+"?from=1&to=5").Find("mark").Text(), "Über")
}

func TestAPassageNamesItsPage(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work()
	owner := f.person("owner", account.Member)
	base := create(owner, "Handbook")
	f.upload(owner, base+"/documents", "leave.md", leave)
	f.settled(owner, base)
	// This spares the start of the PDF engine.
	_, err := f.server.DB.ExecContext(t.Context(), `UPDATE knowledge_documents SET pages = 9; UPDATE knowledge_sections SET page = 4; UPDATE knowledge_chunks SET page = 4`)
	f.same("giving it pages", err, nil)
	owner.Get(base+"?q=weeks").Want(http.StatusOK, "9 pages").Follow("1. leave.md, page 4").Want(http.StatusOK, "4 of 9", "Passage from leave.md, page 4")
}

func TestADocumentReadsTheSameInBothDirections(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work()
	owner := f.person("owner", account.Member)
	base := create(owner, "Stock")
	book, want := excelize.NewFile(), ""
	for _, sheet := range []string{"Sheet1", "Süd"} {
		_, err := book.NewSheet(sheet)
		f.same("adding a sheet", err, nil)
		for row := 1; row <= 500; row++ {
			cell := fmt.Sprintf("%s-größe-%d", sheet, row)
			f.same("writing a cell", book.SetCellStr(sheet, fmt.Sprint("A", row), cell), nil)
			want += cell
		}
	}
	data, err := book.WriteToBuffer()
	f.same("saving the workbook", err, nil)
	f.upload(owner, base+"/documents", "stock.xlsx", data.String())

	shown := func(page *webtest.Page) string {
		return strings.ReplaceAll(page.Want(http.StatusOK).Find(".passage-text").Text(), "\n", "")
	}
	page := f.settled(owner, base).Follow("stock.xlsx")
	read := shown(page)
	for page.Find(`[rel="next"]`).Length() > 0 {
		page = page.Follow("Later text")
		read += shown(page)
	}
	f.same("the text read forwards", read, want)
	read = shown(page.Want(http.StatusOK, "Süd"))
	for page.Find(`[rel="prev"]`).Length() > 0 {
		page = page.Follow("Earlier text")
		read = shown(page) + read
	}
	f.same("the text read backwards", read, want)
}
