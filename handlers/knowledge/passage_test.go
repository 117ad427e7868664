package knowledge_test

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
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

func TestAWebPageKeepsItsStructureAndItsWords(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.work()
	owner := f.person("owner", account.Member)
	base := create(owner, "Handbook")
	const sum = "2*3*4 is $5 and _not_ $6 <b>[a](b)</b>"
	var rows strings.Builder
	for n := range 600 {
		fmt.Fprintf(&rows, "<tr><td>town%dz<td><td>%d|x", n, n)
	}
	f.upload(owner, base+"/documents", "rates.html", "<h1>Script</h1><pre>"+strings.Repeat("run()\n", 600)+"\n# comment\n\nend()</pre>"+
		"<h1>Zebras</h1><p>"+html.EscapeString(sum)+"<p># not a heading<ul><li>was <del>ten</del>, now nine</ul><table><tr><th>Key<th>Value<tr><td>a<td>b</table>"+
		"<h1>Towns</h1><table><tr><th>Town<th><th>Rate"+rows.String()+"</table>")
	texts := func(page *webtest.Page, selector string) []string {
		return page.Find(selector).Map(func(_ int, found *goquery.Selection) string { return found.Text() })
	}

	page := f.settled(owner, base+"?q=zebras")
	f.same("the excerpt", page.Find("#hit-0").Text(), "Zebras · "+sum+" · # not a heading · • was ~~ten~~, now nine · Key, Value · a, b")
	page = page.Follow("1. rates.html")
	f.same("the passage", texts(page, "#passage[autofocus] mark"), []string{"Zebras", sum, "# not a heading", "• was ten, now nine", "Key", "Value", "a", "b"})
	f.same("its structure", texts(page, "#passage h2, #passage del, #passage th"), []string{"Zebras", "ten", "Key", "Value"})
	f.same("code that began out of sight", strings.HasSuffix(page.Find("pre").Text(), "run()\n\n# comment\n\nend()"), true)

	page = owner.Get(base + "?q=town300z").Follow("1. rates.html")
	f.same("a row far down a table", texts(page, `#passage tr:contains("town300z") td`), []string{"town300z", "", "300|x"})
	f.same("rows that are shown as text", page.Find(".passage-blocks p").Text(), "")

	count := func(page *webtest.Page) int { return page.Find(`td:contains("town")`).Length() }
	page = owner.Get(base).Follow("rates.html")
	forwards := count(page)
	for page.Find(`[rel="next"]`).Length() > 0 {
		page = page.Follow("Later text")
		forwards += count(page)
	}
	backwards := count(page)
	for page.Find(`[rel="prev"]`).Length() > 0 {
		page = page.Follow("Earlier text")
		backwards += count(page)
	}
	f.same("the rows read in each direction", []int{forwards, backwards}, []int{600, 600})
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
