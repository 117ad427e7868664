package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func readText(d *draft, name string, data []byte) (Document, error) {
	text, note, err := decode(name, data)
	if err != nil {
		return Document{}, err
	}
	d.note(misnamed(name))
	d.note(note)
	section := Section{Text: text}
	switch extension(name) {
	case ".md", ".markdown", ".mdx":
		section.Format = Markdown
	}
	d.add(section)
	return d.document("text/plain"), nil
}

// misnamed has a note for text whose name promises another format.
func misnamed(name string) string {
	switch ext := extension(name); ext {
	case ".pdf", ".xlsx", ".xls", ".docx", ".doc", ".png", ".jpg", ".jpeg", ".gif", ".webp":
		// Often an error page that a download saved under the file's name.
		return fmt.Sprintf("Its name ends in %s, but it holds text and was read as text.", ext)
	}
	return ""
}

// decode turns a file into printable text, with a note if its letters are in doubt.
// It refuses a file that is empty or is not text.
func decode(name string, data []byte) (text, note string, err error) {
	encoding, label, certain := charset.DetermineEncoding(encodingSample(data), "")
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	if err != nil || looksBinary(decoded) {
		return "", "", refuseBinary(name, data)
	}
	text = printable(string(decoded))
	switch {
	case strings.TrimSpace(text) == "":
		return "", "", refuse(name, "is empty. Check that it was saved, and choose it again.")
	case !certain && label != "utf-8" && !bytes.Equal(decoded, data):
		note = "It is not UTF-8, so it was read as Windows-1252. If letters look wrong, save it as UTF-8."
	case strings.ContainsRune(text, utf8.RuneError):
		note = "Some characters are unreadable and show as \uFFFD. Save the original as UTF-8 to keep them."
	}
	return text, note, nil
}

// encodingSample picks the 1,024 bytes that the sniffer looks at. They start where ASCII ends, since ASCII
// tells it nothing. It would obey a <meta> tag that the text merely quotes, and it ignores the last letter.
func encodingSample(data []byte) []byte {
	sample := bytes.TrimLeftFunc(data, func(r rune) bool { return r < utf8.RuneSelf })
	sample = sample[:min(len(sample), 1024)]
	return append(bytes.ReplaceAll(sample, []byte("<"), []byte(" ")), '\n')
}

// looksBinary allows the stray control characters of a log. In compressed data they are one byte in ten.
func looksBinary(decoded []byte) bool {
	controls := 0
	for _, b := range decoded {
		if isBinary(rune(b)) {
			controls++
		}
	}
	return controls > 1+len(decoded)/50
}
