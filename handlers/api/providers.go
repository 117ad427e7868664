package api

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/shopspring/decimal"

	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/gateway"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

const maxProviderModels = 1000

// Providers serves the admin's routes for providers and their chains.
type Providers struct{ Setup *gateway.Setup }

// Mount adds the routes. It goes before Handlers.Mount, whose guard would check the token a second time.
func (h Providers) Mount(router fiber.Router) {
	router.Post("/v1/providers", web.Bearer, web.Require(account.Admin), namingField(h.put))
	router.Put("/v1/routes/:category", web.Bearer, web.Require(account.Admin), namingField(h.route))
}

// namingField starts a message with its field: these are worded for forms, which show them beside it.
func namingField(handle fiber.Handler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		err := handle(c)
		if fault, _, ok := web.Fault(err); ok && fault.Field != "" {
			return problem.Invalid(fault.Field, "%s: %s", fault.Field, fault.Message)
		}
		return err
	}
}

// modelFields is a model as it is posted, with raw prices, and as it is answered.
type modelFields[Price any] struct {
	ID              string `json:"id"`
	ContextWindow   *int   `json:"context_window"`
	Embeds          bool   `json:"embeds"`
	InputPrice      Price  `json:"input_price"`
	OutputPrice     Price  `json:"output_price"`
	CacheReadPrice  Price  `json:"cache_read_price"`
	CacheWritePrice Price  `json:"cache_write_price"`
}

func (h Providers) put(c *fiber.Ctx) error {
	var body struct {
		Name    string                         `json:"name"`
		Kind    provider.Kind                  `json:"kind"`
		BaseURL string                         `json:"base_url"`
		APIKey  string                         `json:"api_key"`
		Models  []modelFields[json.RawMessage] `json:"models"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	if len(body.Models) > maxProviderModels {
		return problem.Invalid("models", "A provider can be given up to %d models at once.", maxProviderModels)
	}
	p := provider.Provider{Name: body.Name, Kind: body.Kind, BaseURL: body.BaseURL}
	for i, fields := range body.Models {
		model, err := postedModel(p, fields)
		if err != nil {
			fault := problem.From(err)
			return problem.Invalid(fmt.Sprintf("models[%d].%s", i, fault.Field), "%s", fault.Message)
		}
		p.Models = append(p.Models, model)
	}
	stored, err := h.Setup.Put(c.UserContext(), p, body.APIKey)
	if err != nil {
		return err
	}
	models := make([]modelFields[*decimal.Decimal], len(stored.Models))
	for i, m := range stored.Models {
		models[i] = modelFields[*decimal.Decimal]{
			ID: m.Model, Embeds: m.Embeds, InputPrice: m.Prices.Input, OutputPrice: m.Prices.Output,
			CacheReadPrice: m.Prices.CacheRead, CacheWritePrice: m.Prices.CacheWrite,
		}
		if m.ContextWindow > 0 {
			models[i].ContextWindow = &m.ContextWindow
		}
	}
	return c.JSON(fiber.Map{
		"name": stored.Name, "kind": stored.Kind, "base_url": stored.BaseURL,
		"has_key": stored.SealedKey != nil, "disabled": stored.Disabled, "models": models,
	})
}

// postedModel reads the next model of a provider.
func postedModel(p provider.Provider, fields modelFields[json.RawMessage]) (provider.Model, error) {
	model := provider.Model{Ref: provider.Ref{Provider: p.Name, Model: fields.ID}, Embeds: fields.Embeds}
	if err := provider.CheckModelID(fields.ID); err != nil {
		return model, problem.Invalid("id", "%s", problem.From(err).Message)
	} else if _, twice := p.Model(fields.ID); twice {
		return model, problem.Invalid("id", "Give each model once.")
	}
	if fields.ContextWindow != nil {
		if model.ContextWindow = *fields.ContextWindow; model.ContextWindow < 0 || model.ContextWindow > provider.MaxTokens {
			return model, problem.Invalid("context_window", "Give a number of tokens up to %d, or leave it out.", provider.MaxTokens)
		}
	}
	var bad error
	price := func(field string, raw json.RawMessage) *decimal.Decimal {
		if raw == nil || string(raw) == "null" {
			return nil
		}
		price, ok := provider.ParsePrice(strings.Trim(string(raw), `"`))
		if !ok && bad == nil {
			bad = problem.Invalid(field, `Give US dollars for a million tokens, such as "2.50": 0 or more, and below a million.`)
		}
		return price
	}
	model.Prices = provider.Prices{
		Input: price("input_price", fields.InputPrice), Output: price("output_price", fields.OutputPrice),
		CacheRead: price("cache_read_price", fields.CacheReadPrice), CacheWrite: price("cache_write_price", fields.CacheWritePrice),
	}
	return model, bad
}

func (h Providers) route(c *fiber.Ctx) error {
	var body struct {
		Chain []struct {
			Provider string `json:"provider"`
			Model    string `json:"model"`
		} `json:"chain"`
	}
	if err := decode(c, &body); err != nil {
		return err
	}
	if body.Chain == nil {
		return problem.Invalid("chain", `Give a list of {"provider", "model"}, or [] to clear it.`)
	}
	chain := make([]provider.Ref, len(body.Chain))
	for i, link := range body.Chain {
		chain[i] = provider.Ref(link)
	}
	if err := h.Setup.SetChain(c.UserContext(), c.Params("category"), chain); err != nil {
		return err
	}
	return c.JSON(fiber.Map{"category": c.Params("category"), "chain": body.Chain})
}
