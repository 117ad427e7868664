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
	// unfit says why it must not be asked, if it must not.
	unfit *llm.Error
	// relieved says that another model can answer if this one doesn't.
	relieved bool
}

// Models lists every model, usable or not, the environment's first.
func (c *Catalog) Models(ctx context.Context) ([]provider.Model, error) {
	stored, err := c.store.Models(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(c.environment.Models, stored), nil
}

// Categories lists the task categories of chats. The first is the one that a new conversation starts with.
func (c *Catalog) Categories(ctx context.Context) ([]string, error) {
	asker, err := c.store.Asker(ctx, "")
	return append(provider.Categories(), asker.Categories...), err
}

// Ask is a request for a plan.
type Ask struct {
	// UserID is whose role decides which models are open.
	UserID   string
	Category string
	// Picked, if set, is the only model to ask: a person chose who reads their text.
	Picked provider.Ref
	// Hint, if it names a model, goes ahead of the category's chain.
	Hint string
	// HintedBy names whose hint it is, if not the request's.
	HintedBy string
}

// Plan lists the models to try. An unknown category or picked model is a bad_request that names its
// field. Having no model at all is unavailable, which waiting does not cure.
func (c *Catalog) Plan(ctx context.Context, ask Ask) (plan Plan, err error) {
	asker, err := c.store.Asker(ctx, ask.UserID)
	if err != nil {
		return plan, err
	}
	plan = Plan{Budgeted: asker.Budgeted, role: asker.Role}
	if categories := append(provider.Categories(), asker.Categories...); !slices.Contains(categories, ask.Category) {
		return plan, problem.Invalid("task_category", "There is no such task category. Use one of: %s.", strings.Join(categories, ", "))
	}
	if !ask.Picked.IsZero() {
		route, err := c.picked(ctx, ask.Picked)
		if plan.add(route); err == nil && plan.Routes[0].unfit != nil && plan.Routes[0].unfit.Code == llm.CodeClosed {
			err = problem.New(problem.Forbidden, "The model %s is not open to your role. Pick another, or Auto.", ask.Picked)
		}
		return plan, err
	}
	if err := c.addNamed(ctx, &plan, ask.Hint, cmp.Or(ask.HintedBy, "The request's model_hint")+" named it."); err != nil {
		return plan, err
	}
	plan.Routes = slices.DeleteFunc(plan.Routes, func(hinted Route) bool { return hinted.Model.Embeds })
	return plan, c.addChain(ctx, &plan, ask.Category)
}

// PlanNamed is Plan for another application, whose name for a model may be a category's. It also returns the category, if so.
func (c *Catalog) PlanNamed(ctx context.Context, userID, name string) (plan Plan, category string, err error) {
	asker, err := c.store.Asker(ctx, userID)
	if err != nil {
		return plan, "", err
	}
	plan = Plan{Budgeted: asker.Budgeted, role: asker.Role}
	if name == provider.EmbeddingCategory || slices.Contains(append(provider.Categories(), asker.Categories...), name) {
		return plan, name, c.addChain(ctx, &plan, name)
	}
	if err = c.addNamed(ctx, &plan, name, "The request named it."); err == nil && len(plan.Routes) == 0 {
		err = &problem.Error{Code: problem.NotFound, Field: "model", Message: fmt.Sprintf("There is no model or category named %.100q.", name)}
	}
	return plan, "", err
}

// addNamed adds the model that provider/model, an alias or a bare id names, if there is one.
func (c *Catalog) addNamed(ctx context.Context, plan *Plan, name, why string) error {
	if name == "" || name != strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", ""), "") {
		return nil
	}
	for _, model := range c.environment.Models {
		if name == model.String() || name == model.Model {
			plan.add(c.route(c.environment, model, why))
			return nil
		}
	}
	named, err := c.store.Named(ctx, name)
	if len(named) > 0 {
		plan.add(c.route(named[0], named[0].Models[0], why))
	}
	return err
}

func (c *Catalog) addChain(ctx context.Context, plan *Plan, category string) error {
	stored, err := c.store.Chain(ctx, category)
	if err != nil {
		return err
	}
	var chain []provider.Provider
	for _, p := range stored {
		if p.Name == provider.EnvironmentName {
			p = c.environment
		}
		// The variables may have been unset since their model was put in the chain.
		if len(p.Models) > 0 {
			chain = append(chain, p)
		}
	}
	for i, p := range chain {
		why := fmt.Sprintf("It is the model for the %s category.", category)
		if len(chain) > 1 {
			why = fmt.Sprintf("It is number %d of %d in the chain for the %s category.", i+1, len(chain), category)
		}
		plan.add(c.route(p, p.Models[0], why))
	}
	if len(chain) == 0 && len(c.environment.Models) > 0 && category != provider.EmbeddingCategory {
		why := fmt.Sprintf("The %s category has no model of its own, so the one in GLASSBOX_MODEL answers.", category)
		plan.add(c.route(c.environment, c.environment.Models[0], why))
	}
	if len(plan.Routes) == 0 {
		return problem.New(problem.Unavailable, "No default model is set up for the %s category. An admin can add a provider on the Providers page, and give the category a model on the Routes page.", category)
	}
	return nil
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
	} else if found.Models[0].Embeds {
		return Route{}, problem.Invalid("model", "The model %s makes embeddings, and cannot chat. Pick another, or Auto.", ref)
	}
	return c.route(found, found.Models[0], why), nil
}

func (c *Catalog) route(p provider.Provider, model provider.Model, why string) Route {
	model.StuckAfter = cmp.Or(model.StuckAfter, c.stuckAfter)
	model.FirstTokenAfter = max(model.FirstTokenAfter, model.StuckAfter)
	endpoint, readable := c.endpoint(p)
	route := Route{Model: model, Why: why, endpoint: &endpoint}
	if p.Disabled {
		route.unfit = &llm.Error{Code: llm.CodeDisabled, Message: "An admin has disabled the provider " + p.Name + "."}
	} else if !readable {
		route.unfit = keyLost(p.Name)
	}
	return route
}
