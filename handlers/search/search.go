// Package search serves the page that finds one's own conversations and messages, and what is in one's workspace.
package search

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/handlers/kinds"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/search"
	"glassbox/views/searchview"
)

const hitsPerPage = 20

// Handlers serve the search page.
type Handlers struct {
	Chats *chatdb.Store
	// Kinds are searched too, and listed in this order above the newest conversations.
	Kinds []kinds.Lister
}

// Mount adds the routes.
func (h Handlers) Mount(router fiber.Router) {
	router.Get(searchview.Route, web.SignedIn, h.show)
}

func (h Handlers) show(c *fiber.Ctx) (err error) {
	results := searchview.Results{Typed: strings.TrimSpace(chat.Clean(c.Query("q"))), Cursor: c.Query("cursor")}
	results.Query = search.Parse(results.Typed)
	results.Conversations, err = h.Chats.Search(c.UserContext(), web.Viewer(c), results.Query, results.Cursor, hitsPerPage)
	if err != nil {
		return err
	}
	if results.Cursor == "" && !results.Query.Empty() {
		if results.Things, err = h.things(c, results.Query); err != nil {
			return err
		}
	}
	return web.Render(c, fiber.StatusOK, searchview.Page(web.Page(c, "Search"), results))
}

func (h Handlers) things(c *fiber.Ctx, query search.Query) (groups []searchview.Things, err error) {
	for _, list := range h.Kinds {
		kind, items, err := list(c.UserContext(), web.User(c).ID)
		if err != nil {
			return nil, err
		}
		if found := searchview.Matching(query, kind, items); len(found.Items) > 0 {
			groups = append(groups, found)
		}
	}
	return groups, nil
}
