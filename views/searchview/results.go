// Package searchview renders the search page.
package searchview

import (
	"cmp"
	"fmt"

	"glassbox/internal/chat"
	"glassbox/internal/search"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// Route is where the page is served.
const Route = "/search"

// Results are what a query found, with a field for each group that the page lists.
type Results struct {
	Typed string
	Query search.Query
	// Cursor is where this page of Conversations starts.
	Cursor        string
	Conversations chat.Hits
	// Things has no empty group.
	Things []Things
}

func (r Results) none() bool { return len(r.Conversations.Hits) == 0 && len(r.Things) == 0 }

func (r Results) pageURL(p ui.Page, cursor string) string {
	return p.To(Route, "q", r.Typed, "cursor", cursor)
}

// tally claims no total, since nothing counts past a page.
func (r Results) tally() string {
	count := len(r.Conversations.Hits)
	switch {
	case r.Cursor != "":
		return ui.Count(count, "older result")
	case r.Conversations.NextCursor != "":
		return fmt.Sprintf("The newest %d results", count)
	}
	return ui.Count(count, "result")
}

func hitURL(p ui.Page, hit chat.Hit) string {
	if hit.Message == nil {
		return p.To("/c/" + hit.ConversationID)
	}
	return p.To("/c/"+hit.ConversationID, "leaf", hit.Message.ID) + "#" + chatview.ArticleID(hit.Message.ID)
}

// source says what matched: the title, or who wrote the message.
func source(hit chat.Hit) string {
	switch {
	case hit.Message == nil:
		return "Title"
	case hit.Message.Role == chat.Operator:
		return cmp.Or(hit.Message.Author, "Someone") + " (operator)"
	case hit.Message.Role == chat.Assistant:
		return "Assistant"
	}
	return "You"
}

func title(hit chat.Hit) string { return chatview.Title(chat.Conversation{Title: hit.Title}) }
