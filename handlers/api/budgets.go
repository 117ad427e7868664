package api

import (
	"encoding/json"
	"net/url"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/shopspring/decimal"

	"glassbox/db/gatewaydb"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

// Budgets serves /v1/budgets.
type Budgets struct {
	Store *gatewaydb.Store
	Auth  *auth.Service
}

// Mount adds the routes. Mount them before Handlers, whose group would check the token once more.
func (h Budgets) Mount(router fiber.Router) {
	router.Get("/v1/budgets", web.Bearer, h.own)
	router.Put("/v1/budgets/:email", web.Bearer, web.Require(account.Admin), h.set)
}

type budgetStanding struct {
	Scope     ledger.Scope    `json:"scope"`
	Period    ledger.Period   `json:"period"`
	Limit     decimal.Decimal `json:"limit"`
	Spent     decimal.Decimal `json:"spent"`
	Reserved  decimal.Decimal `json:"reserved"`
	Remaining decimal.Decimal `json:"remaining"`
	State     string          `json:"state"`
	ResetsAt  time.Time       `json:"resets_at"`
}

func (h Budgets) own(c *fiber.Ctx) error {
	under, err := h.Store.Standings(c.UserContext(), web.User(c).ID, web.Credential(c).TokenID)
	if err != nil {
		return err
	}
	budgets := make([]budgetStanding, len(under))
	for i, s := range under {
		budgets[i] = budgetStanding{
			Scope: s.Scope, Period: s.Period, Limit: s.Limit, Spent: s.Spent, Reserved: s.Reserved, Remaining: s.Unspent(), State: "ok", ResetsAt: s.ResetsAt.UTC(),
		}
		if s.Exhausted() {
			budgets[i].State = "spent"
		} else if s.Warns() {
			budgets[i].State = "warning"
		}
	}
	return c.JSON(fiber.Map{"budgets": budgets})
}

func (h Budgets) set(c *fiber.Ctx) error {
	var body struct {
		Period string          `json:"period"`
		Limit  json.RawMessage `json:"limit"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	period, err := ledger.ParsePeriod(body.Period)
	if err != nil {
		return err
	}
	limit, err := budgetLimit(body.Limit)
	if err != nil {
		return err
	}
	email, err := url.PathUnescape(c.Params("email"))
	if err != nil {
		return problem.Invalid("email", "The email in the address is not escaped properly.")
	}
	user, err := h.Auth.UserByEmail(c.UserContext(), email)
	if err != nil {
		return err
	}
	subject := ledger.Subject{Scope: ledger.User, ID: user.ID}
	if limit == nil {
		err = h.Store.RemoveBudget(c.UserContext(), subject, period)
	} else {
		err = h.Store.SetBudget(c.UserContext(), subject, period, *limit)
	}
	if err != nil {
		return err
	}
	return c.JSON(fiber.Map{"email": user.Email, "period": period, "limit": limit})
}

// budgetLimit is nil only for a null that was sent, so that a misspelt field removes no budget.
func budgetLimit(raw json.RawMessage) (*decimal.Decimal, error) {
	text := string(raw)
	switch {
	case text == "":
		return nil, problem.Invalid("limit", "The limit is missing. Give it in US dollars, or null to remove the budget.")
	case text == "null":
		return nil, nil
	case raw[0] == '"':
		if err := json.Unmarshal(raw, &text); err != nil {
			return nil, err
		}
	}
	limit, err := ledger.ParseLimit(text)
	return &limit, err
}
