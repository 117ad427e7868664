// Package toolview renders the pages of MCP servers.
package toolview

import (
	"glassbox/internal/toolserver"
	"glassbox/views/kindview"
	"glassbox/views/ui"
)

// Route is the list of servers.
const Route = "/workspace/tools"

// Kind is the words of the list.
func Kind() kindview.Kind {
	return kindview.Kind{
		Route: Route, Title: "Tools", Noun: "server",
		About: "MCP servers give a model tools, and you prompts. Tools are off until you pick them, and ask before they run. You can add up to 50 servers.",
		Empty: "You have no servers yet. Choose New server, and enter its address.",
	}
}

// Entered is a server in its form. The headers that were typed are not in it, since no page shows them.
type Entered struct {
	toolserver.Server
	TypedHeaders, DropHeaders bool
}

// Item is a server as the list shows it.
func Item(s toolserver.Server) kindview.Item {
	item := kindview.Item{ID: s.ID, Name: s.Name, About: s.URL, Group: "Your servers", Page: true, ReadOnly: !s.Own}
	use := kindview.Action{Label: "Edit", Route: Kind().At(s.ID) + "/add"}
	switch {
	case !s.Added:
		use.Label = "Add"
		item.Group, item.Page, item.Actions = "Public servers that you can add", false, []kindview.Action{use}
	case !s.Own && s.Command == nil:
		item.Actions = []kindview.Action{use, {Label: "Remove", Route: Kind().At(s.ID) + "/remove"}}
	case s.Public:
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Info, Text: "Public"})
	}
	if !s.Own {
		item.Facts = append(item.Facts, s.Origin())
	}
	if len(s.SealedHeaders) > 0 {
		item.Facts = append(item.Facts, "Sends your stored headers")
	}
	if s.Moved {
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Warning, Text: "Address changed"})
	} else if s.HeadersLost {
		item.Badges = append(item.Badges, kindview.Badge{Tone: ui.Warning, Text: "Needs its headers"})
	}
	return item
}

func (e Entered) headersHint() string {
	hint := "Optional. One on each line, like Authorization: Bearer TOKEN. They are encrypted, never shown again, and used only for you at this address."
	if len(e.SealedHeaders) > 0 {
		hint += " Leave this empty to keep the stored ones."
	}
	return hint
}

func addressHint(admin bool) string {
	if admin {
		return "Its streamable HTTP endpoint, like https://example.com/mcp."
	}
	return "Its streamable HTTP endpoint, like https://example.com/mcp. Only an admin's server can be at a private or local address."
}
