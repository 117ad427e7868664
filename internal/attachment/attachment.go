// Package attachment makes the record of a file that a message can carry.
package attachment

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"glassbox/internal/chat"
	"glassbox/internal/document"
	"glassbox/internal/gateway"
)

// A longer name loses its middle, so that it keeps its extension.
const nameStart, nameEnd = 120, 30

// Read makes a file ready to store. A fault of the file is a problem whose message names it.
func Read(ctx context.Context, reader *document.Reader, name string, data []byte) (chat.File, error) {
	name = CleanName(name)
	read, err := reader.Read(ctx, name, data)
	if err != nil {
		return chat.File{}, err
	}
	file := chat.File{Data: data, Text: read.Text(), Attachment: chat.Attachment{
		Name: name, Kind: chat.TextFile, MediaType: read.MediaType, Size: int64(len(data)), Note: read.Note, Width: read.Width, Height: read.Height,
	}}
	file.Characters, file.Tokens = utf8.RuneCountInString(file.Text), gateway.EstimateText(file.Text)
	if read.Kind == document.Image {
		file.Kind, file.Tokens = chat.ImageFile, gateway.EstimateImage(read.Width, read.Height)
	}
	return file, nil
}

// CleanName is a file's name on one short line, with no folder, and none of the marks that could reorder its extension.
func CleanName(name string) string {
	runes := []rune(strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])))
	if len(runes) > nameStart+nameEnd {
		return string(runes[:nameStart-1]) + "…" + string(runes[len(runes)-nameEnd:])
	}
	return cmp.Or(string(runes), "file")
}
