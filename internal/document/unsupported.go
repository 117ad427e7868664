package document

import (
	"archive/zip"
	"bytes"
	"net/http"
	"strings"
)

const (
	saveAsImage = ", which models can't view. Save it as JPEG or PNG."
	isArchive   = "is an archive. Unpack it and choose the files inside."
	// oleMagic starts Office files from before 2007, and newer ones that have a password.
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	// encryptedPackage names, in UTF-16, the stream that holds a locked Office file.
	encryptedPackage = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"
)

// refuseBinary says what a file is, as nearly as its first bytes tell, and what to do instead.
func refuseBinary(name string, data []byte) error {
	return refuse(name, "%s", binaryFault(data))
}

func binaryFault(data []byte) string {
	at := func(offset int, magics ...string) bool {
		for _, magic := range magics {
			if bytes.HasPrefix(data[min(offset, len(data)):], []byte(magic)) {
				return true
			}
		}
		return false
	}
	sniffed := http.DetectContentType(data)
	switch {
	case at(0, oleMagic) && bytes.Contains(data, []byte(encryptedPackage)):
		return "is locked with a password. Save a copy without the password."
	case at(0, oleMagic):
		return "is in an old Office format. Save it as DOCX, XLSX or PDF."
	case at(4, "ftypheic", "ftypheix", "ftyphevc", "ftypmif1", "ftypmsf1"):
		return "is a HEIC image" + saveAsImage
	case at(4, "ftypavif", "ftypavis"):
		return "is an AVIF image" + saveAsImage
	case at(0, "II*\x00", "MM\x00*"):
		return "is a TIFF image" + saveAsImage
	case sniffed == "image/bmp":
		return "is a BMP image" + saveAsImage
	case at(4, "ftyp"), strings.HasPrefix(sniffed, "audio/"), strings.HasPrefix(sniffed, "video/"), at(0, "OggS", "fLaC"):
		return "is audio or video, which Glassbox doesn't read. Use a transcript or a still image."
	case at(0, "\x1f\x8b", "Rar!", "7z\xbc\xaf", "BZh", "\xfd7zXZ", "PK\x05\x06"), at(257, "ustar"):
		return isArchive
	default:
		return "is not an image (PNG, JPEG, GIF, WebP), a PDF, a DOCX document, an XLSX workbook or readable text. " +
			"If it is text, save it as UTF-8."
	}
}

// refuseZIP names a ZIP file that is neither a workbook nor a Word document.
func refuseZIP(name string, archive *zip.Reader) error {
	for _, part := range archive.File {
		switch partName(part) {
		case "ppt/presentation.xml":
			return refuse(name, "is a PowerPoint presentation, which Glassbox doesn't read. Save it as PDF.")
		case "xl/workbook.bin":
			return refuse(name, "is a binary Excel workbook. Save it as XLSX.")
		case "meta-inf/manifest.xml":
			return refuse(name, "is an OpenDocument file. Save it as DOCX, XLSX or PDF.")
		case "index/document.iwa":
			return refuse(name, "is a Pages, Numbers or Keynote file. Export it as DOCX, XLSX or PDF.")
		}
	}
	return refuse(name, isArchive)
}
