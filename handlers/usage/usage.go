// Package usage serves the usage page and its export.
package usage

import (
	"log/slog"
	"time"

	"github.com/gofiber/fiber/v2"

	"glassbox/db/gatewaydb"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/ledger"
	"glassbox/views/usageview"
)

// Handlers serve what has been spent: everyone's to an admin, and to anyone else their own.
type Handlers struct {
	Store *gatewaydb.Store
	Log   *slog.Logger
}

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	root.Get(usageview.Route, web.SignedIn, h.show)
	root.Get(usageview.ExportRoute, web.SignedIn, h.export)
}

// confinedTo is the only user whose spending the request may read, or empty if it may read everyone's.
func confinedTo(c *fiber.Ctx) string {
	if user := web.User(c); user.Role != account.Admin {
		return user.ID
	}
	return ""
}

// read takes the filters from the URL. With a bad_request, the page still holds them and their choices.
func (h Handlers) read(c *fiber.Ctx) (page usageview.Usage, err error) {
	own := confinedTo(c)
	page = usageview.Usage{Everyone: own == "", Today: time.Now().UTC().Truncate(24 * time.Hour), Filter: usageview.Filter{
		From: c.Query("from"), To: c.Query("to"), User: c.Query("user"), Model: c.Query("model"),
		Category: c.Query("category"), Token: c.Query("token"), Measure: c.Query("measure"),
	}}
	if page.Choices, err = h.Store.UsageChoices(c.UserContext(), own); err != nil {
		return page, err
	}
	if own != "" {
		page.Filter.User = ""
	}
	if page.Selection, err = selection(page.Filter, page.Choices, page.Today); own != "" {
		page.Selection.UserID = own
	} else if err == nil {
		page.Filter.User = page.Selection.UserID
	}
	return page, err
}

func (h Handlers) show(c *fiber.Ctx) error {
	ctx, viewer, status := c.UserContext(), web.User(c), fiber.StatusOK
	page, err := h.read(c)
	if err == nil {
		page.Usage, err = h.Store.Usage(ctx, page.Selection)
	} else if fault, refusal, ok := web.Fault(err); ok {
		page.Fault, status, err = fault, refusal, nil
	}
	if err != nil {
		return err
	}
	under, err := h.Store.Standings(ctx, viewer.ID, "")
	if err != nil {
		return err
	}
	for _, standing := range under {
		page.Budgets = append(page.Budgets, ledger.Budget{Standing: standing})
	}
	ofTokens, err := h.Store.TokenBudgets(ctx, viewer.ID)
	if err != nil {
		return err
	}
	page.Budgets = append(page.Budgets, ofTokens...)
	return web.Render(c, status, usageview.Page(web.Page(c, "Usage"), page))
}
