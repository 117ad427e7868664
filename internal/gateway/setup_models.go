package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// Discover lists a provider's models with all that it and its preset know of them. Its error is an *llm.Error.
func (s *Setup) Discover(ctx context.Context, p provider.Provider) ([]provider.Model, error) {
	listed, err := s.List(ctx, p)
	models := make([]provider.Model, len(listed))
	for i, entry := range listed {
		models[i] = Describe(p, entry)
	}
	return models, err
}

// Describe makes a new model from a provider's entry for it, which may hold no more than the id.
func Describe(p provider.Provider, entry llm.ListedModel) provider.Model {
	model := provider.Model{
		Ref: provider.Ref{Provider: p.Name, Model: entry.ID}, Embeds: entry.Embeds,
		TakesImages: ability(entry.TakesImages), TakesTools: ability(entry.TakesTools),
	}
	preset, _ := provider.FindPreset(p.Preset)
	// Such a server lists the model's maximum, not the window that it runs it with.
	if !preset.DropsHistory && entry.ContextWindow <= provider.MaxTokens {
		model.ContextWindow = entry.ContextWindow
	}
	// The cap is sent with every request and counts against the window, so one near the window's size would fail them all.
	if entry.MaxOutputTokens <= provider.MaxTokens && (model.ContextWindow == 0 || entry.MaxOutputTokens <= model.ContextWindow/2) {
		model.MaxOutputTokens = entry.MaxOutputTokens
	}
	prices := provider.Prices{Input: entry.InputPrice, Output: entry.OutputPrice, CacheRead: entry.CacheReadPrice, CacheWrite: entry.CacheWritePrice}
	model.SetPrices(prices, provider.PricedByProvider, time.Now())
	if preset.Local {
		model.SetPrices(provider.Prices{Input: new(decimal.Zero), Output: new(decimal.Zero)}, provider.PricedAsLocal, time.Now())
		model.FirstTokenAfter = provider.LocalFirstToken
	}
	return model
}

func ability(listed *bool) provider.Ability {
	switch {
	case listed == nil:
		return provider.Unknown
	case *listed:
		return provider.Yes
	}
	return provider.No
}

// AddModels stores those of a provider's models that are new, untested. While there is no default, the first chat model becomes it.
func (s *Setup) AddModels(ctx context.Context, models []provider.Model) (added []provider.Model, err error) {
	err = s.store.UpdateModels(ctx, func(providers []provider.Provider) []provider.Model {
		stored := map[provider.Ref]bool{}
		for _, p := range providers {
			for _, model := range p.Models {
				stored[model.Ref] = true
			}
		}
		added = slices.DeleteFunc(slices.Clone(models), func(m provider.Model) bool { return stored[m.Ref] })
		return added
	})
	first := firstForChat(added)
	if err != nil || first.IsZero() {
		return added, err
	}
	if current, err := s.Default(ctx); err != nil || !current.IsZero() {
		return added, err
	}
	return added, s.SetDefault(ctx, first)
}

func firstForChat(models []provider.Model) provider.Ref {
	for _, model := range models {
		if !model.Embeds {
			return model.Ref
		}
	}
	return provider.Ref{}
}

// Refreshed holds the ids of the models that a refresh changed, and of those that their provider does not list.
type Refreshed struct{ Changed, Unlisted []string }

// Refresh brings a provider's stored models up to date with its list, but for what an admin typed.
func (s *Setup) Refresh(ctx context.Context, p provider.Provider) (report Refreshed, err error) {
	if p.Models, err = s.Discover(ctx, p); err != nil {
		return report, err
	}
	err = s.store.UpdateModels(ctx, func(providers []provider.Provider) (fresh []provider.Model) {
		at := slices.IndexFunc(providers, func(stored provider.Provider) bool { return stored.Name == p.Name })
		if at < 0 {
			return nil
		}
		for _, model := range providers[at].Models {
			if listed, ok := p.Model(model.Model); !ok {
				report.Unlisted = append(report.Unlisted, model.Model)
			} else if model.Refresh(listed) {
				report.Changed = append(report.Changed, model.Model)
			}
			fresh = append(fresh, model)
		}
		return fresh
	})
	return report, err
}

// Put adds a provider or replaces the one of its name, without contacting it. Of each model it takes the id,
// window, prices and Embeds; a model that stays keeps its other settings and its places in chains.
// An empty key keeps the stored one, if the address is the same.
func (s *Setup) Put(ctx context.Context, p provider.Provider, key string) (stored provider.Provider, err error) {
	if err := provider.CheckName(p.Name); err != nil {
		return stored, err
	}
	if p.Kind != provider.OpenAI && p.Kind != provider.Anthropic {
		return stored, problem.Invalid("kind", "Give %q or %q.", provider.OpenAI, provider.Anthropic)
	}
	// With no preset yet, no key is demanded before the stored one has been looked for.
	if p, err = s.Connect(p, Connection{BaseURL: p.BaseURL, Key: key}); err != nil {
		return stored, err
	}
	if len(p.Models) == 0 {
		return stored, problem.Invalid("models", "Give at least one model.")
	}
	err = s.store.PutProvider(ctx, p.Name, func(former provider.Provider, chains provider.Chains) provider.Provider {
		stored = replacing(former, p)
		stays := func(ref provider.Ref) bool {
			_, kept := stored.Model(ref.Model)
			return kept || ref.Provider != p.Name
		}
		routed := slices.ContainsFunc(provider.Categories(), func(category string) bool { return slices.ContainsFunc(s.shown(chains[category]), stays) })
		if first := firstForChat(stored.Models); !routed && s.environmentRef().IsZero() && !first.IsZero() {
			for _, category := range provider.Categories() {
				chains[category] = []provider.Ref{first}
			}
		}
		return stored
	})
	return stored, err
}

func replacing(former, p provider.Provider) provider.Provider {
	p.Preset, p.Disabled = provider.PresetAt(p.BaseURL), former.Disabled
	if former.BaseURL == p.BaseURL && former.Kind == p.Kind {
		p.Preset = former.Preset
	}
	if former.BaseURL == p.BaseURL && p.SealedKey == nil {
		p.SealedKey, p.KeyLost = former.SealedKey, former.KeyLost
	}
	p.Models = slices.Clone(p.Models)
	for i, given := range p.Models {
		model, _ := former.Model(given.Model)
		model.Ref, model.ContextWindow, model.Embeds = given.Ref, given.ContextWindow, model.Embeds || given.Embeds
		model.MarkTyped(provider.FactWindow, given.ContextWindow > 0)
		model.SetPrices(given.Prices, provider.PricedByHand, time.Now())
		p.Models[i] = model
	}
	return p
}
