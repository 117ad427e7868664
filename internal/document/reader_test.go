package document

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"glassbox/internal/problem"
)

// reader is shared so that PDFium is compiled once.
var reader = NewReader()

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantRead checks a file's whole text and note.
func wantRead(t *testing.T, name string, data []byte, text, note string) Document {
	t.Helper()
	return wantReadWith(t, Options{}, name, data, text, note)
}

func wantProse(t *testing.T, name string, data []byte, text, note string) Document {
	t.Helper()
	return wantReadWith(t, Options{Prose: true}, name, data, text, note)
}

func wantReadWith(t *testing.T, options Options, name string, data []byte, text, note string) Document {
	t.Helper()
	doc, err := reader.ReadWith(t.Context(), name, data, options)
	must(t, err)
	if doc.Kind != Text || doc.Text() != text {
		t.Errorf("%s: read %s %q, want text %q", name, doc.Kind, doc.Text(), text)
	}
	if doc.Note != note {
		t.Errorf("%s: note %q, want %q", name, doc.Note, note)
	}
	return doc
}

func wantRefusal(t *testing.T, name string, data []byte, code problem.Code, says string) {
	t.Helper()
	_, err := reader.Read(t.Context(), name, data)
	wantProblem(t, err, name, code, says)
}

func wantProblem(t *testing.T, err error, name string, code problem.Code, says string) {
	t.Helper()
	if !problem.Is(err, code) {
		t.Errorf("%s: got %v, want %s saying %q", name, err, code, says)
	} else if message := problem.From(err).Message; !strings.HasPrefix(message, name+" ") || !strings.Contains(message, says) {
		t.Errorf("%s: message %q, want the file's name and %q", name, message, says)
	}
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func zipOf(t *testing.T, parts map[string]string) []byte {
	t.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range parts {
		part, err := archive.Create(name)
		must(t, err)
		_, err = part.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	return data.Bytes()
}

func TestImagesAreKnownByContent(t *testing.T) {
	picture := image.NewGray(image.Rect(0, 0, 7, 5))
	var asPNG, asJPEG, asGIF bytes.Buffer
	must(t, png.Encode(&asPNG, picture))
	must(t, jpeg.Encode(&asJPEG, picture, nil))
	must(t, gif.Encode(&asGIF, picture, nil))
	for mediaType, data := range map[string][]byte{
		"image/png":  asPNG.Bytes(),
		"image/jpeg": asJPEG.Bytes(),
		"image/gif":  asGIF.Bytes(),
		// A header with no pixels after it.
		"image/webp": []byte("RIFF\x12\x00\x00\x00WEBPVP8L\x05\x00\x00\x00\x2f\x06\x00\x01\x00\x00"),
	} {
		doc, err := reader.Read(t.Context(), "misnamed.csv", data)
		must(t, err)
		if doc.Kind != Image || doc.MediaType != mediaType || doc.Width != 7 || doc.Height != 5 || doc.Text() != "" {
			t.Errorf("%s: read %+v", mediaType, doc)
		}
	}
	wantRefusal(t, "cut.png", asPNG.Bytes()[:14], problem.BadRequest, "damaged image")
}

func TestMarkupIsPlainText(t *testing.T) {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`
	const html = "<!DOCTYPE html><h1>Not found</h1>"
	for _, doc := range []Document{
		wantRead(t, "logo.svg", []byte(svg), svg, ""),
		wantRead(t, "page.html", []byte(html), html, ""),
		wantRead(t, "report.PDF", []byte(html), html, "Its name ends in .pdf, but it holds text and was read as text."),
	} {
		if doc.MediaType != "text/plain" {
			t.Errorf("media type %q", doc.MediaType)
		}
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = "Zoë paid €5\nfor “café”\n"
	const windows = "Zo\xeb paid \x805\nfor \x93caf\xe9\x94\n"
	const guessed = "It is not UTF-8, so it was read as Windows-1252. If letters look wrong, save it as UTF-8."
	preamble := strings.Repeat("plain ASCII\n", 200)
	for name, c := range map[string]struct{ data, text, note string }{
		"utf-8":             {clean, clean, ""},
		"bom":               {"\uFEFF" + clean, clean, ""},
		"utf-16le":          {inUTF16(binary.LittleEndian, "\uFEFF"+clean), clean, ""},
		"utf-16be":          {inUTF16(binary.BigEndian, "\uFEFF"+clean), clean, ""},
		"crlf":              {strings.ReplaceAll(clean, "\n", "\r\n"), clean, ""},
		"cr":                {strings.ReplaceAll(clean, "\n", "\r"), clean, ""},
		"windows-1252":      {windows, clean, guessed},
		"late windows-1252": {preamble + windows, preamble + clean, guessed},
		"late utf-8":        {preamble + clean, preamble + clean, ""},
		"last letter":       {"café", "café", ""},
		"long emoji":        {"é" + strings.Repeat("😀", 300), "é" + strings.Repeat("😀", 300), ""},
		"quoted meta":       {`é <meta charset="koi8-r"> é`, `é <meta charset="koi8-r"> é`, ""},
		"stray nul":         {"one\x00 two", "one two", ""},
		"like a bitmap":     {"BMW sales", "BMW sales", ""},
		"about pdf":         {"Files start with %PDF-1.7", "Files start with %PDF-1.7", ""},
		"bad byte": {"é" + preamble + "\xff", "é" + preamble + "\uFFFD",
			"Some characters are unreadable and show as \uFFFD. Save the original as UTF-8 to keep them."},
	} {
		wantRead(t, name, []byte(c.data), c.text, c.note)
	}
}

func TestLongTextIsCutBetweenCharacters(t *testing.T) {
	doc, err := reader.Read(t.Context(), "long.txt", []byte(strings.Repeat("a", MaxText-1)+"é"))
	must(t, err)
	if len(doc.Text()) != MaxText-1 || doc.Note != "The text was cut after its first 10 MB." {
		t.Errorf("kept %d bytes, note %q", len(doc.Text()), doc.Note)
	}
}

func TestTheCallerChoosesTheBound(t *testing.T) {
	const line = "twenty bytes of text"
	for name, data := range map[string][]byte{
		"a.txt":  []byte(strings.Repeat(line, 5)),
		"a.csv":  []byte(strings.Repeat(line+"\n", 5)),
		"a.html": []byte(strings.Repeat("<p>"+line, 5)),
		"a.docx": wordOf(t, strings.Repeat(para("", run(line)), 5), nil),
		"a.xlsx": workbookOf(t, strings.Repeat(`<row><c t="str"><v>`+line+`</v></c></row>`, 5)),
		"a.pdf":  pdfOf(textPage(line, line), textPage(line, line, line)),
	} {
		whole, err := reader.ReadWith(t.Context(), name, data, Options{Prose: true})
		must(t, err)
		size := 0
		for _, section := range whole.Sections {
			size += len(section.Text)
		}
		wantReadWith(t, Options{Prose: true, Whole: true, MaxText: size}, name, data, whole.Text(), "")
		for _, bound := range []int{size - 1, len(line), 1} {
			_, err = reader.ReadWith(t.Context(), name, data, Options{Prose: true, Whole: true, MaxText: bound})
			wantProblem(t, err, name, problem.TooLarge, "MB of text")
			doc, err := reader.ReadWith(t.Context(), name, data, Options{Prose: true, MaxText: bound})
			must(t, err)
			if !strings.HasPrefix(whole.Text(), doc.Text()) || doc.Text() == whole.Text() || !strings.Contains(doc.Note, "was cut") {
				t.Errorf("%s within %d: read %q, note %q", name, bound, doc.Text(), doc.Note)
			}
		}
	}

	rows := strings.Repeat("1\n", MaxRows+1)
	if doc, err := reader.ReadWith(t.Context(), "long.csv", []byte(rows), Options{Whole: true}); err != nil || doc.Text() != rows {
		t.Errorf("read whole, a long table gave %d bytes and %v", len(doc.Text()), err)
	}
}

func TestSectionsSayTheirFormat(t *testing.T) {
	for name, want := range map[string]Format{"a.MD": Markdown, "a.htm": Converted, "a.csv": CSV, "a.txt": Plain, "a.sh": Plain} {
		doc, err := reader.ReadWith(t.Context(), name, []byte("# one"), Options{Prose: true})
		if err != nil || doc.Sections[0].Format != want {
			t.Errorf("%s: read %+v, %v", name, doc, err)
		}
	}
}

func TestRefusalsNameTheFormat(t *testing.T) {
	padding := strings.Repeat("\x00", 64)
	for name, c := range map[string]struct{ data, says string }{
		"nothing.txt":  {"", "is empty"},
		"nothing.csv":  {"\uFEFF \r\n", "is empty"},
		"photo.jpg":    {"\x00\x00\x00\x18ftypheic" + padding, "HEIC"},
		"photo.avif":   {"\x00\x00\x00\x18ftypavif" + padding, "AVIF"},
		"scan.tif":     {"II*\x00" + padding, "TIFF"},
		"paint.bmp":    {"BM" + padding, "BMP"},
		"clip.mov":     {"\x00\x00\x00\x14ftypqt  " + padding, "audio or video"},
		"old.xls":      {oleMagic + padding, "old Office format"},
		"old.csv":      {oleMagic + padding, "old Office format"},
		"logs.gz":      {"\x1f\x8b\x08" + padding, "Unpack it"},
		"program":      {"\x7fELF" + padding, "is not an image"},
		"unmarked.txt": {inUTF16(binary.LittleEndian, "no byte-order mark"), "save it as UTF-8"},
		"files.zip":    {string(zipOf(t, map[string]string{"a.txt": "a"})), "Unpack it"},
		"talk.pptx":    {string(zipOf(t, map[string]string{"ppt/presentation.xml": ""})), "PowerPoint"},
		"sheet.ods":    {string(zipOf(t, map[string]string{"META-INF/manifest.xml": ""})), "OpenDocument"},
	} {
		wantRefusal(t, name, []byte(c.data), problem.BadRequest, c.says)
	}
}

func TestAnyBytesGiveCleanTextOrAProblem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word ", ",", ";", "\t", `"`, "\r", "\n", "\x00", "é", "\xe9", "\xff\xfe", "\uFEFF", "sep="}
	for range 3000 {
		var data []byte
		for range random.IntN(20) {
			data = append(data, pieces[random.IntN(len(pieces))]...)
		}
		for _, name := range []string{"a.txt", "a.csv"} {
			doc, err := reader.Read(t.Context(), name, data)
			text := doc.Text()
			if err != nil && !problem.Is(err, problem.BadRequest) || err == nil && (text == "" || !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r")) {
				t.Fatalf("%s %q: read %q, %v", name, data, text, err)
			}
		}
	}
}
