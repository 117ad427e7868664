package document

import (
	"bytes"
	"image"
	_ "image/gif" // Each of these registers its format with package image.
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp"
)

func isImage(mediaType string) bool {
	switch mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return true
	}
	return false
}

// readImage decodes only the header, so a small file that claims a vast picture costs nothing.
func readImage(name string, data []byte) (Document, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || config.Width == 0 || config.Height == 0 {
		return Document{}, refuse(name, "is a damaged image. Save it again as PNG or JPEG.")
	}
	return Document{Kind: Image, MediaType: "image/" + format, Width: config.Width, Height: config.Height}, nil
}
