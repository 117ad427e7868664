package gateway

import (
	"context"
	"slices"

	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// environmentRef is zero if the variables describe no provider.
func (s *Setup) environmentRef() provider.Ref {
	if models := s.catalog.environment.Models; len(models) > 0 {
		return models[0].Ref
	}
	return provider.Ref{}
}

// shown names the environment's model in a stored chain, or drops it if there is none now.
func (s *Setup) shown(chain []provider.Ref) []provider.Ref {
	return slices.DeleteFunc(replaced(chain, provider.EnvironmentRef(), s.environmentRef()), provider.Ref.IsZero)
}

func (s *Setup) storable(chain ...provider.Ref) []provider.Ref {
	return replaced(chain, s.environmentRef(), provider.EnvironmentRef())
}

func replaced(chain []provider.Ref, from, to provider.Ref) []provider.Ref {
	chain = slices.Clone(chain)
	if at := slices.Index(chain, from); at >= 0 {
		chain[at] = to
	}
	return chain
}

// Chains lists every category with its own chain, which may be empty.
func (s *Setup) Chains(ctx context.Context) (provider.Chains, error) {
	chains, err := s.store.Chains(ctx)
	for category, chain := range chains {
		chains[category] = s.shown(chain)
	}
	return chains, err
}

// Default is the model that a new conversation uses, or zero if there is none.
func (s *Setup) Default(ctx context.Context) (provider.Ref, error) {
	chains, err := s.Chains(ctx)
	if chain := chains[provider.Categories()[0]]; len(chain) > 0 {
		return chain[0], err
	}
	return s.environmentRef(), err
}

// SetDefault makes a model the default of the built-in chat categories. No chain loses its fallbacks.
func (s *Setup) SetDefault(ctx context.Context, ref provider.Ref) error {
	if _, err := s.catalog.picked(ctx, ref); err != nil {
		return err
	}
	return s.store.SetRoutes(ctx, provider.Categories(), s.storable(ref)[0])
}

// SetChain replaces a category's chain, and adds the category if it is new.
func (s *Setup) SetChain(ctx context.Context, category string, chain []provider.Ref) error {
	return s.editChain(ctx, category, func([]provider.Ref, bool) ([]provider.Ref, error) { return chain, nil })
}

// EditChain changes the chain of a category that exists, as it is at that moment.
func (s *Setup) EditChain(ctx context.Context, category string, edit func([]provider.Ref) ([]provider.Ref, error)) error {
	return s.editChain(ctx, category, func(chain []provider.Ref, exists bool) ([]provider.Ref, error) {
		if !exists {
			return nil, NoSuchCategory()
		}
		return edit(chain)
	})
}

// AddCategory adds a category, which starts with the default model so that it can answer at once.
func (s *Setup) AddCategory(ctx context.Context, name string) error {
	first, err := s.Default(ctx)
	if err != nil {
		return err
	}
	return s.editChain(ctx, name, func(_ []provider.Ref, exists bool) ([]provider.Ref, error) {
		if exists {
			return nil, problem.Invalid("category", "There is already a category named %s.", name)
		} else if first.IsZero() {
			return nil, nil
		}
		return []provider.Ref{first}, nil
	})
}

// RemoveCategory removes a category that an admin added, with its chain.
func (s *Setup) RemoveCategory(ctx context.Context, name string) error {
	if provider.BuiltIn(name) {
		return problem.New(problem.BadRequest, "The %s category is built in, so it cannot be removed.", name)
	}
	return s.store.EditChains(ctx, func(chains provider.Chains) error {
		if _, exists := chains[name]; !exists {
			return NoSuchCategory()
		}
		delete(chains, name)
		return nil
	})
}

// NoSuchCategory is the problem of a category that does not exist.
func NoSuchCategory() error {
	return problem.New(problem.NotFound, "There is no category of that name. It may have been removed.")
}

func (s *Setup) editChain(ctx context.Context, category string, edit func(chain []provider.Ref, exists bool) ([]provider.Ref, error)) error {
	if err := provider.CheckCategory(category); err != nil {
		return err
	}
	models, err := s.catalog.Models(ctx)
	if err != nil {
		return err
	}
	return s.store.EditChains(ctx, func(chains provider.Chains) error {
		former, exists := chains[category]
		chain, err := edit(s.shown(former), exists)
		if err != nil {
			return err
		}
		chains[category] = s.storable(chain...)
		return checkChain(category, chain, len(former), models)
	})
}

// checkChain lets any model stand in the embedding chain, as some servers embed with their chat model.
func checkChain(category string, chain []provider.Ref, formerLength int, models []provider.Model) error {
	// A new default can have taken a full chain past the limit, and it must still be possible to shorten it.
	if len(chain) > max(provider.MaxChain, formerLength) {
		return problem.Invalid("chain", "A chain can hold up to %d models.", provider.MaxChain)
	}
	for i, ref := range chain {
		at := slices.IndexFunc(models, func(m provider.Model) bool { return m.Ref == ref })
		switch {
		case at < 0:
			return problem.Invalid("chain", "The model %.100q is not set up, or it was removed.", ref)
		case slices.Contains(chain[:i], ref):
			return problem.Invalid("chain", "%s can be in the chain only once.", ref)
		case models[at].Embeds && category != provider.EmbeddingCategory:
			return problem.Invalid("chain", "%s makes embeddings, and cannot chat.", ref)
		}
	}
	return nil
}
