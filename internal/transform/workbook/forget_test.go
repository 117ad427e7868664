package workbook

import (
	"os"
	"strings"
	"testing"
)

const (
	chartPart = "xl/charts/chart1.xml"
	cachePart = "xl/pivotCache/pivotCacheDefinition1.xml"
)

// summed was saved by LibreOffice Calc 7.4. It has four made-up products, a chart of their sales and a pivot table by team.
// Each row has a picture, and those of Kettle and Teapot are one image.
func summed(t *testing.T) []byte {
	original, err := os.ReadFile("testdata/summed.xlsx")
	must(t, err)
	return original
}

func thinned(t *testing.T, original []byte) []byte {
	w, s := read(t, "summed.xlsx", original)
	must(t, errOf(s.Filter(without("Product", "Withdrawn"))), errOf(s.Filter(without("Product", "Teapot"))), s.DropColumns([]string{"Margin"}))
	_, data := download(t, w, original)
	return data
}

func TestChartsPivotTablesAndImagesKeepNothingThatWasRemoved(t *testing.T) {
	before, after := unzip(t, summed(t)), unzip(t, thinned(t, summed(t)))
	for part, content := range after {
		for _, removed := range []string{"Withdrawn", "Teapot", "98765", "70001", "Supplier-two", "pivotCacheRecords", "image2.png"} {
			if strings.Contains(part+content, removed) {
				t.Errorf("%s still has %s", part, removed)
			}
		}
	}
	for _, image := range []string{"xl/media/image1.png", "xl/media/image3.png"} {
		want(t, image, after[image], before[image])
	}
	wantIn(t, after[chartPart], `<c:numRef><c:f>Sheet1!$C$2:$C$3</c:f></c:numRef>`)
	wantIn(t, after[cachePart], `saveData="0"`, `refreshOnLoad="1"`, `ref="A1:D3"`, `<s v="North"/><s v="South"/>`)
	if strings.Contains(after[cachePart], "r:id") {
		t.Error("the cache names records that are gone, which Excel calls damage")
	}
}

func TestTheLastCopyOfCellsStays(t *testing.T) {
	for _, test := range []struct{ part, from, to string }{
		{chartPart, "<c:f>Sheet1!", "<c:f>[1]Sheet1!"},
		{chartPart, "<c:f>Sheet1!", "<c:f>#REF!"},
		{cachePart, `sheet="Sheet1"`, `sheet="Deleted"`},
		{cachePart, `sheet="Sheet1"`, `sheet="Sheet1" r:id="rId2"`},
		{cachePart, `ref="A1:E5" sheet="Sheet1"`, `name="Deleted"`},
	} {
		contents := unzip(t, summed(t))
		contents[test.part] = strings.ReplaceAll(contents[test.part], test.from, test.to)
		wantIn(t, unzip(t, thinned(t, zipUp(t, contents)))[test.part], "Withdrawn")
	}
}
