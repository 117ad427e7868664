package document

import (
	"bytes"
	"crypto/md5"
	"crypto/rc4"
	"fmt"
	"strings"
)

// What a page can draw.
const (
	blankPage = ""
	scanPage  = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "
	// missingPage stands for a page whose object is not in the file.
	missingPage = "missing"
)

func textPage(lines ...string) string {
	return "BT /F1 12 Tf 14 TL 72 700 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET "
}

// testPDF builds a small PDF.
type testPDF struct {
	pages []string
	// field is the value of a form field on the first page.
	field string
	// bookmarks are dictionaries that become objects 3 onward. The first is the root's first child.
	bookmarks []string
	// encrypted sets an owner's password; userPassword is then needed to open the file, if it isn't empty.
	encrypted    bool
	userPassword string
}

func pdfOf(pages ...string) []byte { return testPDF{pages: pages}.bytes() }

func (p testPDF) bytes() []byte {
	objects := append([]string{"catalog", "pages"}, p.bookmarks...)
	add := func(object string) int {
		objects = append(objects, object)
		return len(objects)
	}
	var key []byte
	var trailer string
	if p.encrypted {
		var dictionary string
		key, dictionary = standardSecurity("owner", p.userPassword)
		trailer = fmt.Sprintf("/Encrypt %d 0 R /ID [(id) (id)]", add(dictionary))
	}
	stream := func(entries, content string) int {
		data := []byte(content)
		if p.encrypted {
			objectKey := md5.Sum(append(bytes.Clone(key), byte(len(objects)+1), 0, 0, 0, 0))
			data = withRC4(objectKey[:10], data)
		}
		return add(fmt.Sprintf("<< %s /Length %d >>\nstream\n%s\nendstream", entries, len(data), data))
	}

	// The font's ~ stands for a character outside the basic plane, and its ^ for a Chinese one.
	letters := stream("", "begincmap 2 beginbfchar <7E> <D83DDE00> <5E> <4E2D> endbfchar endcmap")
	resources := fmt.Sprintf("/Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding /ToUnicode %d 0 R >> >> >>", letters)
	var form, annotations, kids string
	if p.field != "" {
		look := stream("/Subtype /Form /BBox [0 0 200 20] "+resources, "BT /F1 12 Tf 2 5 Td ("+p.field+") Tj ET")
		widget := add(fmt.Sprintf("<< /Subtype /Widget /FT /Tx /T (name) /V (%s) /F 4 /Rect [72 600 272 620] /AP << /N %d 0 R >> >>", p.field, look))
		form, annotations = fmt.Sprintf("/AcroForm << /Fields [%d 0 R] >>", widget), fmt.Sprintf("/Annots [%d 0 R]", widget)
	}
	for _, content := range p.pages {
		page := 9999
		if content != missingPage {
			page = add(fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] %s %s /Contents %d 0 R >>", resources, annotations, stream("", content)))
		}
		kids += fmt.Sprintf("%d 0 R ", page)
		annotations = ""
	}
	var outline string
	if len(p.bookmarks) > 0 {
		outline = " /Outlines << /First 3 0 R >>"
	}
	objects[0] = "<< /Type /Catalog /Pages 2 0 R " + form + outline + " >>"
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] >>", len(p.pages), kids)

	file := []byte("%PDF-1.4\n")
	index := fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n", index, len(objects)+1, trailer, len(file))
}

// standardSecurity is revision 2 of PDF's standard security handler, with copying forbidden.
func standardSecurity(ownerPassword, userPassword string) (key []byte, dictionary string) {
	const padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
	padded := func(password string) []byte { return []byte(password + padding)[:32] }
	ownerKey := md5.Sum(padded(ownerPassword))
	owner := withRC4(ownerKey[:5], padded(userPassword))
	fileKey := md5.Sum(fmt.Appendf(nil, "%s%s\xc0\xff\xff\xffid", padded(userPassword), owner))
	key = fileKey[:5]
	return key, fmt.Sprintf("<< /Filter /Standard /V 1 /R 2 /P -64 /O <%x> /U <%x> >>", owner, withRC4(key, []byte(padding)))
}

func withRC4(key, data []byte) []byte {
	cipher, err := rc4.NewCipher(key)
	if err != nil {
		panic(err)
	}
	out := make([]byte, len(data))
	cipher.XORKeyStream(out, data)
	return out
}
