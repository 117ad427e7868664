package turn

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

const (
	// smallestShare is the fewest tokens that are worth giving to a file that must be cut.
	smallestShare = 30
	// maxImageBytes bounds one request, whatever its window.
	maxImageBytes = 2 * chat.MaxFileBytes
	// namedInNote bounds a note on a path with many files.
	namedInNote = 10
)

// share is how much of one attachment a model is given.
type share struct {
	tokens, characters int
	// content is nil until it has been read, and stays so for a file that is not stored.
	content *chat.File
}

// shares holds the attachments that a model is given any of.
type shares map[*chat.Attachment]share

// divide shares out an allowance, the latest message first. Within a message an image goes whole or not
// at all, and documents split the rest evenly, the short ones passing on what they don't need.
// Receipts repeat it, so it depends on nothing else.
func divide(messages []*chat.Message, allowance chat.Allowance) shares {
	given, room, imageRoom := shares{}, allowance.Tokens, int64(maxImageBytes)
	for _, message := range slices.Backward(messages) {
		var documents []*chat.Attachment
		for _, file := range filesOf(message) {
			if file.Kind != chat.ImageFile {
				documents = append(documents, file)
			} else if allowance.NoImages == "" && file.Tokens <= room && file.Size <= imageRoom {
				given[file], room, imageRoom = share{tokens: file.Tokens}, room-file.Tokens, imageRoom-file.Size
			}
		}
		slices.SortStableFunc(documents, func(a, b *chat.Attachment) int { return cmp.Compare(a.Tokens, b.Tokens) })
		for i, file := range documents {
			if even := room / (len(documents) - i); file.Tokens <= even {
				given[file] = share{tokens: file.Tokens, characters: file.Characters}
			} else if even >= smallestShare {
				given[file] = share{tokens: even, characters: file.Characters * even / file.Tokens}
			}
			room -= given[file].tokens
		}
	}
	return given
}

// filesOf leaves out the files of an imported reply, which providers take only from the person.
func filesOf(messages ...*chat.Message) (files []*chat.Attachment) {
	for _, message := range messages {
		if message.Role == chat.User {
			files = append(files, message.Attachments()...)
		}
	}
	return files
}

func (s shares) tokens() (total int) {
	for _, share := range s {
		total += share.tokens
	}
	return total
}

func (s shares) holdImages() bool {
	for file, share := range s {
		if file.Kind == chat.ImageFile && share.content != nil {
			return true
		}
	}
	return false
}

// present is a message as its model gets it: its files, then its words.
func (s shares) present(message *chat.Message) (text string, images []llm.Image) {
	var pieces []string
	for _, file := range filesOf(message) {
		switch share := s[file]; {
		case share.content == nil:
			pieces = append(pieces, fmt.Sprintf("[The file %q was attached here, but you cannot see it.]", file.Name))
		case file.Kind == chat.ImageFile:
			pieces = append(pieces, fmt.Sprintf("[The image %q is attached.]", file.Name))
			images = append(images, llm.Image{ID: file.ID, Name: file.Name, MediaType: file.MediaType, Width: file.Width, Height: file.Height, Data: share.content.Data})
		default:
			pieces = append(pieces, delimited(file, share))
		}
	}
	if text := message.Text(); text != "" {
		pieces = append(pieces, text)
	}
	return strings.Join(pieces, "\n\n"), images
}

func delimited(file *chat.Attachment, share share) string {
	// No file can end its own block, and so pass for the person's words.
	text := strings.ReplaceAll(firstRunes(share.content.Text, share.characters), "</attachment", `<\/attachment`)
	if share.characters < file.Characters {
		text += fmt.Sprintf("\n[Cut here, after %d of its %d characters.]", share.characters, file.Characters)
	}
	var note string
	if file.Note != "" {
		note = fmt.Sprintf(" note=%q", file.Note)
	}
	return fmt.Sprintf("<attachment name=%q%s>\n%s\n</attachment>", file.Name, note, text)
}

// notes tell the person what of their files the model did not see.
func (s shares) notes(messages []*chat.Message, noImages chat.NoImages) (notes []string) {
	var unseen, unfit, lost []*chat.Attachment
	for _, file := range filesOf(messages...) {
		switch share, given := s[file]; {
		case file.Kind == chat.ImageFile && noImages != "":
			unseen = append(unseen, file)
		case !given:
			unfit = append(unfit, file)
		case share.content == nil:
			lost = append(lost, file)
		case share.characters < file.Characters:
			notes = append(notes, fmt.Sprintf("%s was cut to fit: the model saw only its first %s (%d of %d characters).",
				file.Name, percent(share.characters, file.Characters), share.characters, file.Characters))
		}
	}
	if noImages == chat.ImagesRefused {
		notes = noted(notes, "The provider refused the request with images, so the model did not see %s.", unseen)
	} else {
		notes = noted(notes, "This model does not take images, so it did not see %s.", unseen)
	}
	notes = noted(notes, "There was no room for %s, which the model did not see.", unfit)
	return noted(notes, "The model did not see %s, of which only the name is stored.", lost)
}

// noted adds a note about some files, if there are any. It names the latest of them.
func noted(notes []string, format string, files []*chat.Attachment) []string {
	if len(files) == 0 {
		return notes
	}
	earlier := max(0, len(files)-namedInNote)
	var names []string
	for _, file := range files[earlier:] {
		names = append(names, file.Name)
	}
	list := strings.Join(names, ", ")
	if earlier > 0 {
		list += fmt.Sprintf(" and %d more", earlier)
	}
	return append(notes, fmt.Sprintf(format, list))
}

func percent(part, whole int) string {
	if part*100 < whole {
		return "1% or less"
	}
	return strconv.Itoa(part*100/whole) + "%"
}
