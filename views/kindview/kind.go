// Package kindview renders the list, form and delete pages that every kind of thing in the workspace shares.
package kindview

import "glassbox/views/ui"

// Kind is the words and the address of one kind of thing.
type Kind struct {
	// Route is its list, like /workspace/prompts.
	Route string
	// Title heads the list, like "Prompts". Noun is one of them within a sentence, like "prompt".
	Title, Noun string
	// About says what the kind is for, and how many one can have. Empty says what to do where there is none.
	About, Empty string
}

// At is the route of one record.
func (k Kind) At(id string) string { return k.Route + "/" + id }

// Item is a record as a list shows it.
type Item struct {
	ID, Name string
	// Avatar goes before the name, and Code, like @handle, after it.
	Avatar, Code string
	// About is a line or two under the name. What doesn't fit is cut.
	About string
	// Facts are short, like who shared it.
	Facts  []string
	Badges []Badge
	// Group, if set, is the heading that it is listed under. The items of one group must be neighbours.
	Group string
	// Page says that it has a page of its own, at Kind.At. Its name leads there, and so does saving it.
	Page bool
	// ReadOnly is someone else's: it can't be edited or deleted.
	ReadOnly bool
	// Actions come before Edit and Delete.
	Actions []Action
}

// Badge is a word or two of an item's state.
type Badge struct {
	Tone ui.Tone
	Text string
}

// Action is a link to a route, with pairs of name and value as its query. With Post it is a button that posts there.
type Action struct {
	Label, Route string
	Query        []string
	Post         bool
}

func groups(items []Item) (grouped [][]Item) {
	for i, item := range items {
		if i == 0 || item.Group != items[i-1].Group {
			grouped = append(grouped, nil)
		}
		grouped[len(grouped)-1] = append(grouped[len(grouped)-1], item)
	}
	return grouped
}

// excerpt keeps long instructions from weighing down a list.
func excerpt(text string) string {
	count := 0
	for at := range text {
		if count++; count > 200 {
			return text[:at] + "…"
		}
	}
	return text
}
