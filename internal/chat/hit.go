package chat

import (
	"strings"
	"time"
)

// Hit is a title or a message that a search found.
type Hit struct {
	ConversationID string    `json:"conversation_id"`
	Title          Optional  `json:"title"`
	Archived       bool      `json:"archived"`
	At             time.Time `json:"at"`
	// Message is nil where the title matched. Of its parts it holds only the text.
	Message *Message `json:"message"`
}

// Hits are a page of hits, newest first.
type Hits struct {
	Hits       []Hit
	NextCursor string
}

// Searchable is what search sees of a message. A tool call between two texts does not join their words.
func (m *Message) Searchable() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Kind == TextPart {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}
