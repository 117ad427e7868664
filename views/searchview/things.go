package searchview

import (
	"fmt"

	"glassbox/internal/search"
	"glassbox/views/kindview"
	"glassbox/views/ui"
)

const thingsShown = 20

// Things are the matches among one kind of thing in the workspace.
type Things struct {
	Kind  kindview.Kind
	Items []kindview.Item
}

// Matching keeps the items that hold every term in their name, their handle or their text.
func Matching(query search.Query, kind kindview.Kind, items []kindview.Item) Things {
	found := Things{Kind: kind}
	for _, item := range items {
		if query.Matches(item.Name + "\n" + item.Code + "\n" + item.About) {
			found.Items = append(found.Items, item)
		}
	}
	return found
}

func (t Things) shown() []kindview.Item { return t.Items[:min(len(t.Items), thingsShown)] }

func (t Things) tally() string {
	if len(t.Items) > thingsShown {
		return fmt.Sprintf("The first %d of %s", thingsShown, ui.Count(len(t.Items), t.Kind.Noun))
	}
	return ui.Count(len(t.Items), t.Kind.Noun)
}

// route is where the most of an item can be seen.
func (t Things) route(item kindview.Item) string {
	switch {
	case item.Page:
		return t.Kind.At(item.ID)
	case item.ReadOnly:
		return t.Kind.Route
	}
	return t.Kind.At(item.ID) + "/edit"
}
