package document

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"glassbox/internal/problem"
)

// wordOf makes a Word document from its body and from the content of other parts, by their bare names.
func wordOf(t *testing.T, body string, others map[string]string) []byte {
	t.Helper()
	parts := map[string]string{"word/document.xml": wordPart("document", "<w:body>"+body+"</w:body>")}
	for name, content := range others {
		parts["word/"+name+".xml"] = wordPart(name, content)
	}
	return zipOf(t, parts)
}

func wordPart(root, content string) string {
	return fmt.Sprintf(`<w:%s xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">%s</w:%[1]s>`, root, content)
}

func para(properties, content string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + content + "</w:p>"
}

func run(text string, properties ...string) string {
	return "<w:r><w:rPr>" + strings.Join(properties, "") + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

func val(name string, value any) string { return fmt.Sprintf(`<w:%s w:val="%v"/>`, name, value) }

func TestWordHeadings(t *testing.T) {
	style := func(id, name, rest string) string {
		return `<w:style w:styleId="` + id + `">` + val("name", name) + rest + "</w:style>"
	}
	styles := style("1", "heading 1", "") + style("a", "Überschrift 2", "") + style("b", "Chapter", "<w:pPr>"+val("outlineLvl", 2)+"</w:pPr>") +
		style("c", "Mine", val("basedOn", "b")) + style("d", "TOC Heading", val("basedOn", "1")+"<w:pPr>"+val("outlineLvl", 9)+"</w:pPr>") +
		style("e", "Loop", val("basedOn", "e"))
	var body string
	for _, id := range []string{"1", "a", "b", "c", "d", "e", "Heading4"} {
		body += para(val("pStyle", id), run(id))
	}
	body += para(val("outlineLvl", 7), run("Direct")) + para("<w:pPrChange><w:pPr>"+val("pStyle", "1")+"</w:pPr></w:pPrChange>", run("# Once"))
	doc := wantRead(t, "report", wordOf(t, body, map[string]string{"styles": styles}),
		"# 1\n\n## a\n\n### b\n\n### c\n\nd\n\ne\n\n#### Heading4\n\n###### Direct\n\n\\# Once", "")
	if doc.MediaType != wordType || doc.Sections[0].Format != Converted {
		t.Errorf("read %+v", doc)
	}
}

func TestWordListsAreNumberedAsShown(t *testing.T) {
	level := func(n int, format, pattern, rest string) string {
		return fmt.Sprintf(`<w:lvl w:ilvl="%d">%s</w:lvl>`, n, val("start", 1)+val("numFmt", format)+val("lvlText", pattern)+rest)
	}
	list := func(id, definition int, rest string) string {
		return fmt.Sprintf(`<w:num w:numId="%d">%s</w:num>`, id, val("abstractNumId", definition)+rest)
	}
	parts := map[string]string{
		"numbering": `<w:abstractNum w:abstractNumId="0">` + val("styleLink", "Clauses") + level(0, "upperRoman", "%1.", "") +
			level(1, "decimal", "%1.%2", "<w:isLgl/>"+val("pStyle", "Clause")) + level(2, "lowerLetter", "(%3)", "") + `</w:abstractNum>` +
			`<w:abstractNum w:abstractNumId="1">` + level(0, "bullet", "\uf0b7", "") + `</w:abstractNum>` +
			`<w:abstractNum w:abstractNumId="2">` + val("numStyleLink", "Clauses") + `</w:abstractNum>` +
			list(1, 0, "") + list(2, 1, "") + list(3, 0, `<w:lvlOverride w:ilvl="0">`+val("startOverride", 9)+`</w:lvlOverride>`) + list(4, 2, ""),
		"styles": `<w:style w:styleId="Clause"><w:pPr><w:numPr>` + val("numId", 1) + `</w:numPr></w:pPr></w:style>`,
	}
	item := func(list, level int, rest string) string {
		return para(rest+"<w:numPr>"+val("ilvl", level)+val("numId", list)+"</w:numPr>", run("x"))
	}
	body := item(1, 0, val("outlineLvl", 0)) + item(1, 1, "") + item(1, 2, "") + item(1, 2, "") + item(2, 0, "") + para(val("pStyle", "Clause"), run("x")) +
		item(1, 2, "") + item(0, 0, val("pStyle", "Clause")) + item(3, 0, "") + item(3, 0, "") + item(4, 0, "")
	wantRead(t, "terms.docx", wordOf(t, body, parts), "# I. x\n\n  1.1 x\n    (a) x\n    (b) x\n- x\n  1.2 x\n    (a) x\n\nx\n\nIX. x\nX. x\nXI. x", "")
}

func TestWordText(t *testing.T) {
	cell := func(properties, text string) string {
		return "<w:tc><w:tcPr>" + properties + "</w:tcPr>" + para("", run(text)) + "</w:tc>"
	}
	box := "<w:txbxContent>" + para("", run("Boxed")) + "</w:txbxContent>"
	either := func(choice, fallback string) string {
		return "<mc:AlternateContent><mc:Choice>" + choice + "</mc:Choice><mc:Fallback>" + fallback + "</mc:Fallback></mc:AlternateContent>"
	}
	const endDeleted = "<w:rPr><w:del/></w:rPr>"
	for name, c := range map[string]struct{ body, text, note string }{
		"runs": {para("<w:tabs><w:tab/></w:tabs>", run("Ca")+"<w:hyperlink>"+run("fé")+"</w:hyperlink><w:r><w:tab/><w:instrText>PAGE</w:instrText>"+
			"<w:t>a</w:t><w:noBreakHyphen/><w:t>b</w:t><w:br/></w:r>"+run("10")+run("2", val("vertAlign", "superscript"))+run(" ", val("strike", 0))+run("o", "<w:strike/>")+run("ld", "<w:strike/>")),
			"Café\ta-b\n10^2 ~~old~~", ""},
		"equation": {para("", "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"), "(1)/(2)", ""},
		"tracked": {para(endDeleted, run("Pay ")+"<w:del><w:r><w:delText>5</w:delText><w:tab/></w:r></w:del><w:moveFrom>"+run("soon")+"</w:moveFrom>") +
			para("", "<w:ins>"+run("7")+"</w:ins><w:moveTo>"+run(" soon")+"</w:moveTo>") + para(endDeleted, run("Last")),
			"Pay 7 soon\n\nLast", "Tracked changes were read as accepted."},
		"text box": {para("", run("Before ")+"<w:r>"+either(box, box)+either("<w16se:symEx/>", "<w:t>🙂</w:t>")+"</w:r>"), "Boxed\n\nBefore 🙂", ""},
		"table": {"<w:tbl><w:tr>" + cell(val("gridSpan", 2), "Zone") + cell("", "Price") + "</w:tr><w:tr><w:trPr>" + val("gridBefore", 1) + "</w:trPr>" +
			cell("", "a|b") + "<w:sdt><w:sdtContent>" + cell("", "5") + "</w:sdtContent></w:sdt></w:tr></w:tbl>" + para("", run("After")),
			"| Zone | | Price |\n|---|---|---|\n| | a\\|b | 5 |\n\nAfter", ""},
		"unseen": {para("", run("Key", "<w:vanish/>")+"<w:r><w:commentReference/></w:r>"), "Key", "Hidden text is included. Comments were left out."},
	} {
		wantRead(t, name, wordOf(t, c.body, nil), c.text, c.note)
	}
}

func TestWordNotesFollowTheirParagraph(t *testing.T) {
	body := para("", run("Claim")+`<w:r><w:footnoteReference w:id="7"/><w:endnoteReference w:id="7"/></w:r>`) + para("", run("Next"))
	wantRead(t, "paper.docx", wordOf(t, body, map[string]string{
		"footnotes": `<w:footnote w:id="2">` + para("", run("Uncited")) + `</w:footnote><w:footnote w:id="7">` + para("", run("See")) + para("", run("this.")) + `</w:footnote>`,
		"endnotes":  `<w:endnote w:id="7">` + para("", run("And that.")) + `</w:endnote>`,
		"header1":   para("", run("Draft")), "header2": para("", run("Draft")), "footer1": para("", run("- 1 -")),
	}), "Claim[^1][^i]\n\n[^1]: See this.\n\n[^i]: And that.\n\nNext\n\n[Headers and footers]\nDraft", "")
}

func TestWordAsOtherProgramsSaveIt(t *testing.T) {
	body := wordPart("document", para("", run("Zoë")))
	for name, content := range map[string]string{
		"word/document2.xml": "\uFEFF" + body,
		`Word\Document.xml`:  inUTF16(binary.LittleEndian, "\uFEFF"+`<?xml version="1.0" encoding="UTF-16"?>`+body),
	} {
		wantRead(t, "a.docx", zipOf(t, map[string]string{name: content}), "Zoë", "")
	}
}

func TestUnreadableWordDocuments(t *testing.T) {
	text := para("", run("Terms"))
	whole := wordOf(t, text, nil)
	for name, c := range map[string]struct {
		data []byte
		says string
	}{
		"cut.docx":      {whole[:len(whole)/2], "damaged"},
		"unended.docx":  {zipOf(t, map[string]string{"word/document.xml": "<w:document>" + text}), "damaged"},
		"crossed.docx":  {wordOf(t, text+"<w:r></w:p>", nil), "damaged"},
		"notes.docx":    {wordOf(t, text, map[string]string{"footnotes": "R & D"}), "damaged"},
		"deep.docx":     {wordOf(t, strings.Repeat("<w:p>", maxXMLDepth)+text+strings.Repeat("</w:p>", maxXMLDepth), nil), "damaged"},
		"blank.docx":    {wordOf(t, "<w:p/>", nil), "has no text"},
		"scan.docx":     {wordOf(t, para("", "<a:blip/>"), nil), "looks scanned"},
		"embedded.docx": {wordOf(t, "<w:altChunk/>", nil), "embedded file"},
		"locked.docx":   {[]byte(oleMagic + strings.Repeat("\x00", 64) + encryptedPackage), "password"},
	} {
		wantRefusal(t, name, c.data, problem.BadRequest, c.says)
	}

	for part, c := range map[string]struct {
		size uint64
		says string
	}{"word/media/a.bmp": {maxUnpacked + 1, "500 MB"}, "word/numbering.xml": {maxWordIndex + 1, "64 MB"}} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		_, err := archive.Create("word/document.xml")
		must(t, err)
		_, err = archive.CreateRaw(&zip.FileHeader{Name: part, Method: zip.Deflate, UncompressedSize64: c.size})
		must(t, err)
		must(t, archive.Close())
		wantRefusal(t, "vast.docx", data.Bytes(), problem.TooLarge, c.says)
	}
}
