// Package budgets serves the page on which admins limit spending.
package budgets

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"glassbox/db/gatewaydb"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/views/usageview"
)

const mostOfALimit = 1_000_000

// Handlers serve /admin/budgets.
type Handlers struct {
	Store *gatewaydb.Store
	Auth  *auth.Service
	// Models lists those that are open to a role, or with no role all that can be asked.
	Models func(ctx context.Context, role string) ([]provider.Model, error)
}

// Mount adds the routes.
func (h Handlers) Mount(root fiber.Router) {
	budgets := root.Group(usageview.BudgetsRoute, web.SignedIn, web.Require(account.Admin))
	budgets.Get("", h.show)
	budgets.Post("", h.set)
	budgets.Post("/remove", h.remove)
	budgets.Post("/limits", h.setLimits)
}

// budgetForm reads a posted form, or the query of a link that fills the form in.
func budgetForm(c *fiber.Ctx) usageview.BudgetForm {
	return usageview.BudgetForm{Subject: c.FormValue("subject"), Period: c.FormValue("period"), Limit: c.FormValue("limit")}
}

func (h Handlers) show(c *fiber.Ctx) error {
	return h.render(c, fiber.StatusOK, usageview.Budgets{Form: budgetForm(c)})
}

func (h Handlers) render(c *fiber.Ctx, status int, page usageview.Budgets) (err error) {
	ctx := c.UserContext()
	if page.All, err = h.Store.Budgets(ctx); err != nil {
		return err
	}
	if page.Users, err = h.Auth.Users(ctx); err != nil {
		return err
	}
	if page.Tokens, err = h.Store.Tokens(ctx); err != nil {
		return err
	}
	models, err := h.Models(ctx, "")
	if err != nil {
		return err
	}
	page.Unpriced = slices.DeleteFunc(models, func(model provider.Model) bool { return model.Prices.Known() })
	if page.Limits.Fault.Message == "" {
		limits, err := h.Store.Limits(ctx)
		if err != nil {
			return err
		}
		page.Limits.RequestsAMinute, page.Limits.ConcurrentTurns = strconv.Itoa(limits.RequestsAMinute), strconv.Itoa(limits.ConcurrentTurns)
	}
	return web.Render(c, status, usageview.BudgetsPage(web.Page(c, "Budgets"), page))
}

func (h Handlers) set(c *fiber.Ctx) error {
	form := budgetForm(c)
	err := h.save(c.UserContext(), form)
	if err == nil {
		return done(c, "The budget is saved. It applies from the next request.")
	}
	fault, status, ok := web.Fault(err)
	if !ok {
		return err
	}
	form.Fault = fault
	return h.render(c, status, usageview.Budgets{Form: form})
}

func (h Handlers) save(ctx context.Context, form usageview.BudgetForm) error {
	subject, period, err := identify(form)
	if err != nil {
		return err
	}
	limit, err := ledger.ParseLimit(form.Limit)
	if err != nil {
		return err
	}
	if err = h.Store.SetBudget(ctx, subject, period, limit); problem.Is(err, problem.NotFound) {
		return problem.Invalid("subject", "That %s has been deleted. Choose another from this list.", subject.Scope)
	}
	return err
}

func (h Handlers) remove(c *fiber.Ctx) error {
	subject, period, err := identify(budgetForm(c))
	if err != nil {
		return err
	}
	if err := h.Store.RemoveBudget(c.UserContext(), subject, period); err != nil {
		return err
	}
	return done(c, "The "+period.Adjective()+" budget is removed.")
}

// identify finds which budget a form is about.
func identify(form usageview.BudgetForm) (subject ledger.Subject, period ledger.Period, err error) {
	scope, text, _ := strings.Cut(form.Subject, ":")
	subject.Scope = ledger.Scope(scope)
	switch id, err := uuid.Parse(text); {
	case (subject.Scope == ledger.User || subject.Scope == ledger.Token) && err == nil:
		subject.ID = id.String()
	case (subject.Scope == ledger.Instance || subject.Scope == ledger.Members) && text == "":
	default:
		return subject, "", problem.Invalid("subject", "Choose from this list whom the budget applies to.")
	}
	period, err = ledger.ParsePeriod(form.Period)
	return subject, period, err
}

func (h Handlers) setLimits(c *fiber.Ctx) error {
	form := usageview.LimitsForm{RequestsAMinute: c.FormValue("requests_a_minute"), ConcurrentTurns: c.FormValue("concurrent_turns")}
	var limits ledger.Limits
	var err error
	if limits.RequestsAMinute, err = wholeLimit("requests_a_minute", form.RequestsAMinute); err == nil {
		limits.ConcurrentTurns, err = wholeLimit("concurrent_turns", form.ConcurrentTurns)
	}
	if err != nil {
		form.Fault, _, _ = web.Fault(err)
		return h.render(c, fiber.StatusBadRequest, usageview.Budgets{Limits: form})
	}
	if err := h.Store.SetLimits(c.UserContext(), limits); err != nil {
		return err
	}
	return done(c, "The limits for each user are saved.")
}

func wholeLimit(field, text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 1 || n > mostOfALimit {
		return 0, problem.Invalid(field, "Give a whole number from 1 to a million.")
	}
	return n, nil
}

func done(c *fiber.Ctx, message string) error {
	web.Flash(c, message)
	return web.Redirect(c, usageview.BudgetsRoute)
}
