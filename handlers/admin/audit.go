package admin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"glassbox/db/chatdb"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/views/adminview"
)

const actsPerPage = 50

func (h Handlers) showAudit(c *fiber.Ctx) error {
	page := adminview.Audit{Kind: c.Query("kind"), Conversation: strings.TrimSpace(c.Query("c")), Before: c.Query("before")}
	status := fiber.StatusOK
	query, err := actQuery(page)
	if err != nil {
		page.Fault, status, _ = web.Fault(err)
	} else if page.Acts, err = h.Chats.Acts(c.UserContext(), web.Viewer(c), query); err != nil {
		return err
	}
	if len(page.Acts) > actsPerPage {
		page.Acts, page.More = page.Acts[:actsPerPage], true
	}
	return web.Render(c, status, adminview.AuditPage(web.Page(c, "Audit log"), page))
}

// actQuery asks for one act more than a page holds, to learn whether another page follows.
func actQuery(page adminview.Audit) (query chatdb.ActQuery, err error) {
	query = chatdb.ActQuery{Deed: chat.Deed(page.Kind), Limit: actsPerPage + 1}
	if query.Deed != "" && !slices.Contains(chat.Deeds(), query.Deed) {
		return query, problem.Invalid("kind", "The address names a kind that the log does not have. Choose one from this list.")
	}
	if page.Conversation != "" {
		id, err := uuid.Parse(page.Conversation)
		if err != nil {
			return query, problem.Invalid("c", "That is not a conversation's id. Copy the 36 characters after c= in its dashboard address.")
		}
		query.ConversationID = id.String()
	}
	if page.Before != "" {
		if query.Before, err = strconv.ParseInt(page.Before, 10, 64); err != nil || query.Before < 1 {
			return query, problem.New(problem.BadRequest, "The address names a page that the log does not have. Press Filter to start from the newest entries.")
		}
	}
	return query, nil
}
