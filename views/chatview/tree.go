package chatview

import (
	"cmp"
	"slices"
	"strings"

	"glassbox/internal/chat"
)

const snippetRunes = 70

// Snippet is the start of a message, on one line.
func Snippet(message *chat.Message) string {
	text := strings.TrimSpace(message.Gist())
	line := []rune(strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), 8*snippetRunes)], "")), " "))
	if len(line) > snippetRunes {
		return string(line[:snippetRunes]) + "…"
	}
	return cmp.Or(string(line), "(no text)")
}

// TreeMap is a whole conversation, laid out as lines of messages with their other versions beneath.
type TreeMap struct {
	scope          Scope
	conversationID string
	tree           chat.Tree
	// shown holds the branch on the page, and size each message's count of descendants.
	shown map[string]bool
	size  map[string]int

	messages, leaves int
}

// TreeMapOf maps a state that holds every message. tip ends the branch on the page.
func TreeMapOf(scope Scope, state chat.State, tip string) TreeMap {
	t := TreeMap{
		scope: scope, conversationID: state.Conversation.ID, tree: chat.TreeOf(state.Messages),
		shown: map[string]bool{}, size: map[string]int{}, messages: len(state.Messages),
	}
	for _, message := range t.tree.Path(tip) {
		t.shown[message.ID] = true
	}
	for _, message := range slices.SortedFunc(slices.Values(state.Messages), func(a, b *chat.Message) int { return b.Depth - a.Depth }) {
		if t.size[string(message.ParentID)] += t.size[message.ID] + 1; t.size[message.ID] == 0 {
			t.leaves++
		}
	}
	return t
}

// stop is a message on a line, with the first messages of the lines that are its other versions.
type stop struct {
	*chat.Message
	others []*chat.Message
}

// line runs from the foremost of some siblings to a leaf. It keeps to the shown branch, or else to
// the largest, so that lines nest no deeper than the logarithm of the tree's size.
func (t TreeMap) line(siblings ...*chat.Message) (stops []stop) {
	for len(siblings) > 0 {
		next := slices.MaxFunc(siblings, func(a, b *chat.Message) int { return t.weight(a) - t.weight(b) })
		stops = append(stops, stop{next, slices.DeleteFunc(slices.Clone(siblings), func(m *chat.Message) bool { return m == next })})
		siblings = t.tree.Children(next.ID)
	}
	return stops
}

func (t TreeMap) weight(message *chat.Message) int {
	if t.shown[message.ID] {
		return t.messages
	}
	return t.size[message.ID]
}

func (t TreeMap) speaker(message *chat.Message) string {
	if message.Role == chat.Assistant && message.Model != "" {
		return message.Model
	}
	return Message{Message: message}.speaker()
}

func (t TreeMap) url(message *chat.Message) string {
	return t.scope.Paths.To("/c/"+t.conversationID, "leaf", message.ID) + "#" + ArticleID(message.ID)
}
