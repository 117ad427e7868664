// Package knowledgeview renders knowledge bases, their documents and the passages in those.
package knowledgeview

import (
	"fmt"

	"glassbox/internal/corpus"
	"glassbox/views/kindview"
	"glassbox/views/ui"
)

// Bases is the kind.
var Bases = kindview.Kind{
	Route: "/knowledge", Title: "Knowledge bases", Noun: "knowledge base",
	About: fmt.Sprintf("A knowledge base holds documents that a model can search and cite. You can have up to %d.", corpus.MaxBases),
	Empty: "There are no knowledge bases. Make one, and upload the documents that you want to ask about.",
}

// Item is a base in a user's list.
func Item(b corpus.Base, userID string) kindview.Item {
	item := kindview.Item{ID: b.ID, Name: b.Name, About: b.Description, Page: true, Group: "Yours", Facts: []string{ui.Count(b.Documents, "document")}}
	if b.OwnerID != userID {
		item.ReadOnly, item.Group, item.Facts = true, "Shared by others", append(item.Facts, "Shared by "+b.OwnerName)
	} else if b.Shared {
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Info, Text: "Shared"})
	}
	if b.Busy() {
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Info, Text: "Indexing"})
	}
	if b.Failed > 0 && !item.ReadOnly {
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Warning, Text: fmt.Sprintf("%d failed or cancelled", b.Failed)})
	}
	return item
}

// Deleted says what deleting a base does.
func Deleted(b corpus.Base) string {
	said := "It goes with its " + ui.Count(b.Documents, "document") + ", and whatever it is attached to goes on without it. " + citationsLapse
	if b.Shared {
		said += " It is shared, so everyone else loses it too."
	}
	return said
}

const citationsLapse = "Replies keep the passages that they were given, but their citations of it no longer open."
