package chat

import (
	"cmp"
	"strings"
)

// The limits on attachments.
const (
	MaxFileBytes   = 25 << 20
	MaxAttachments = 10
)

// FileKind says how a file reaches a model.
type FileKind string

// The kinds of file.
const (
	ImageFile FileKind = "image"
	TextFile  FileKind = "text"
)

// Attachment refers to a file, with all that a page shows of it and all that planning a context needs.
type Attachment struct {
	// ID is empty where only the name is known, as in some imports.
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Kind      FileKind `json:"kind"`
	MediaType string   `json:"media_type,omitempty"`
	Size      int64    `json:"size"`
	// Note is what a person should know about how it was read.
	Note   string `json:"note,omitempty"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	// Characters is the length of its text, and Tokens an estimate of what all of it takes of a window.
	Characters int `json:"characters,omitempty"`
	Tokens     int `json:"tokens,omitempty"`
}

// File is an attachment with its bytes as uploaded, and the text that was read from them.
type File struct {
	Attachment
	Data []byte
	Text string
}

// Allowance is how much of the attachments on its path a reply's model was given. Which part of
// which file follows from it and the path, so its size doesn't grow with theirs.
type Allowance struct {
	Tokens   int      `json:"tokens"`
	NoImages NoImages `json:"no_images,omitempty"`
}

// NoImages is why a model got no images.
type NoImages string

// The reasons.
const (
	TextOnlyModel NoImages = "text_only"
	ImagesRefused NoImages = "refused"
)

// Attachments are the message's files, in order.
func (m *Message) Attachments() (files []*Attachment) {
	for _, part := range m.Parts {
		if part.File != nil {
			files = append(files, part.File)
		}
	}
	return files
}

// FileIDs are the ids of those of its files that have one.
func (m *Message) FileIDs() (ids []string) {
	for _, file := range m.Attachments() {
		if file.ID != "" {
			ids = append(ids, file.ID)
		}
	}
	return ids
}

// Gist is the message's text, or with none the names of its files.
func (m *Message) Gist() string {
	var names []string
	for _, file := range m.Attachments() {
		names = append(names, file.Name)
	}
	return cmp.Or(m.Text(), strings.Join(names, ", "))
}
