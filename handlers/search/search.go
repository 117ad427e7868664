// Package search serves the page that finds one's own conversations and messages.
package search

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/chatdb"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/search"
	"glassbox/views/searchview"
)

const hitsPerPage = 20

// Handlers serve the search page.
type Handlers struct {
	Chats *chatdb.Store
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
	return web.Render(c, fiber.StatusOK, searchview.Page(web.Page(c, "Search"), results))
}
