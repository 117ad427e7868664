package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"glassbox/db/gatewaydb"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/secret"
)

const defaultStuckAfter = 30 * time.Second

// Environment is what the server's variables say about providers. Any of it may be empty.
type Environment struct {
	// ProviderURL, ProviderKey and Model describe the provider named "default".
	ProviderURL, ProviderKey, Model string
	// StuckAfter is the threshold of models that have none of their own.
	StuckAfter time.Duration
}

// Catalog knows which models there are and which one answers for each task.
// It caches nothing, so a change in any process applies to the next request in all of them.
type Catalog struct {
	store      *gatewaydb.Store
	box        *secret.Box
	stuckAfter time.Duration
	// environment has no models when the variables describe no provider.
	environment provider.Provider
}

// NewCatalog makes a Catalog. Its error names the variable that is wrong.
func NewCatalog(store *gatewaydb.Store, box *secret.Box, env Environment) (*Catalog, error) {
	catalog := &Catalog{store: store, box: box, stuckAfter: cmp.Or(env.StuckAfter, defaultStuckAfter)}
	key, model := strings.TrimSpace(env.ProviderKey), strings.TrimSpace(env.Model)
	if env.ProviderURL == "" && key == "" && model == "" {
		return catalog, nil
	}
	baseURL, err := provider.CleanBaseURL(env.ProviderURL)
	if err != nil {
		return nil, badVariable("GLASSBOX_PROVIDER_URL", err)
	}
	if err := provider.CheckKey(key); err != nil {
		return nil, badVariable("GLASSBOX_PROVIDER_KEY", err)
	}
	if err := provider.CheckModelID(model); err != nil {
		return nil, badVariable("GLASSBOX_MODEL", err)
	}
	catalog.environment = provider.Provider{
		Name: provider.EnvironmentName, Preset: provider.PresetAt(baseURL), BaseURL: baseURL, SealedKey: catalog.seal(key),
		Models: []provider.Model{{Ref: provider.Ref{Provider: provider.EnvironmentName, Model: model}}},
	}
	return catalog, nil
}

func badVariable(name string, err error) error {
	return problem.New(problem.BadRequest, "%s is missing or not valid. %s", name, problem.From(err).Message)
}

// Route is a model and the way to reach it.
type Route struct {
	// Model has both thresholds filled in, and FirstTokenAfter is never less than StuckAfter.
	Model provider.Model
	// Why tells a person why this model was chosen.
	Why string

	// endpoint is a pointer so that printing a Route cannot print the key.
	endpoint *llm.Endpoint
	keyLost  bool
}

// Models lists every model that can be picked, the environment's first.
func (c *Catalog) Models(ctx context.Context) ([]provider.Model, error) {
	stored, err := c.store.Models(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(c.environment.Models, stored), nil
}

// Route chooses the picked model, else the category's route, else the environment's provider.
// An unknown category or model is a bad_request that names its field. Having no model at all is
// unavailable, which waiting does not cure.
func (c *Catalog) Route(ctx context.Context, category string, picked provider.Ref) (Route, error) {
	if !slices.Contains(provider.Categories(), category) {
		return Route{}, problem.Invalid("task_category", "There is no such task category. Use one of: %s.", strings.Join(provider.Categories(), ", "))
	}
	if !picked.IsZero() {
		return c.picked(ctx, picked)
	}
	routed, err := c.store.Routed(ctx, category)
	switch {
	case err == nil:
		return c.route(routed, routed.Models[0], fmt.Sprintf("It is the model for the %s category.", category)), nil
	case !problem.Is(err, problem.NotFound):
		return Route{}, err
	case len(c.environment.Models) == 0:
		return Route{}, problem.New(problem.Unavailable, "No default model is set up. An admin can add a provider and pick one on the Providers page.")
	}
	why := fmt.Sprintf("The %s category has no model of its own, so the one in GLASSBOX_MODEL answers.", category)
	return c.route(c.environment, c.environment.Models[0], why), nil
}

func (c *Catalog) picked(ctx context.Context, ref provider.Ref) (Route, error) {
	const why = "It was picked for this message."
	if model, ok := c.environment.Model(ref.Model); ok && model.Ref == ref {
		return c.route(c.environment, model, why), nil
	}
	found, err := c.store.Find(ctx, ref)
	if problem.Is(err, problem.NotFound) {
		return Route{}, problem.Invalid("model", "The model %.100s is not set up, or it was removed. Pick another, or Auto.", ref)
	} else if err != nil {
		return Route{}, err
	}
	return c.route(found, found.Models[0], why), nil
}

func (c *Catalog) route(p provider.Provider, model provider.Model, why string) Route {
	model.StuckAfter = cmp.Or(model.StuckAfter, c.stuckAfter)
	model.FirstTokenAfter = max(model.FirstTokenAfter, model.StuckAfter)
	endpoint, ok := c.endpoint(p)
	return Route{Model: model, Why: why, endpoint: &endpoint, keyLost: !ok}
}

// Hint finds the model that "provider/model" or a bare model id names, and is zero if there is none.
// Where several providers have the id, the first in the order of Models wins.
func (c *Catalog) Hint(ctx context.Context, hint string) (provider.Ref, error) {
	if hint == "" {
		return provider.Ref{}, nil
	}
	models, err := c.Models(ctx)
	if err != nil {
		return provider.Ref{}, err
	}
	var byID provider.Ref
	for _, model := range models {
		if model.String() == hint {
			return model.Ref, nil
		}
		if model.Model == hint && byID.IsZero() {
			byID = model.Ref
		}
	}
	return byID, nil
}
