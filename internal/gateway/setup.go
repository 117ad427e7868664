package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"glassbox/db/gatewaydb"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

const (
	listTimeout = 15 * time.Second
	// testOutputTokens keeps a test cheap. OpenAI refuses a cap below 16.
	testOutputTokens = 16
)

// Setup is an admin's view of the catalog: it tries providers out and changes them.
type Setup struct {
	store   *gatewaydb.Store
	catalog *Catalog
	gateway *Gateway
}

// NewSetup makes a Setup.
func NewSetup(catalog *Catalog, gateway *Gateway) *Setup {
	return &Setup{store: catalog.store, catalog: catalog, gateway: gateway}
}

// StuckAfter is the threshold of models that have none of their own.
func (s *Setup) StuckAfter() time.Duration { return s.catalog.stuckAfter }

// Providers lists every provider, the environment's first.
func (s *Setup) Providers(ctx context.Context) ([]provider.Provider, error) {
	stored, err := s.store.Providers(ctx)
	if err != nil || len(s.catalog.environment.Models) == 0 {
		return stored, err
	}
	return slices.Insert(stored, 0, s.catalog.environment), nil
}

// Connection is what an admin typed to reach a provider.
type Connection struct {
	BaseURL string
	// Key is empty to keep the key that the provider has.
	Key string
	// NoKey drops the key that the provider has, unless Key replaces it.
	NoKey bool
}

// Connect returns the provider with a new address and key, without storing it. A key is kept only for
// the address that it was entered with. Its error names the field at fault.
func (s *Setup) Connect(p provider.Provider, typed Connection) (provider.Provider, error) {
	baseURL, err := provider.CleanBaseURL(typed.BaseURL)
	if err != nil {
		return p, err
	}
	key := strings.TrimSpace(typed.Key)
	if err := provider.CheckKey(key); err != nil {
		return p, err
	}
	preset, _ := provider.FindPreset(p.Preset)
	_, readable := s.catalog.endpoint(p)
	switch {
	case key != "":
		p.SealedKey = s.catalog.seal(key)
	case preset.NeedsKey && (typed.NoKey || p.SealedKey == nil):
		return p, problem.Invalid("api_key", "%s needs an API key.", preset.Label)
	case typed.NoKey:
		p.SealedKey = nil
	case !readable:
		return p, problem.Invalid("api_key", "Enter the key again: it was lost when the server's secret key changed.")
	case p.SealedKey != nil && baseURL != p.BaseURL:
		return p, problem.Invalid("api_key", "Enter the key again. Glassbox sends a key only to the address that it was entered with.")
	}
	p.BaseURL, p.KeyLost, p.Kind = baseURL, false, cmp.Or(p.Kind, preset.Kind)
	return p, nil
}

// List asks a provider for its chat and embedding models, sorted by id. Some providers list them for
// anyone, so this proves the address but not the key. Its error is an *llm.Error.
func (s *Setup) List(ctx context.Context, p provider.Provider) ([]llm.ListedModel, error) {
	endpoint, readable := s.catalog.endpoint(p)
	if !readable {
		return nil, keyLost(p.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	watched, wire := watch(ctx)
	models, err := s.gateway.driver.Models(watched, endpoint)
	if err != nil && ctx.Err() != nil {
		return nil, timedOut(listTimeout)
	} else if err != nil {
		return nil, wire.explain(err)
	}
	return slices.DeleteFunc(models, func(m llm.ListedModel) bool { return provider.CheckModelID(m.ID) != nil }), nil
}

// Test proves a key and a model, stored or not, with one short completion or embedding. It goes in the ledger
// under the user, and is not retried: a person is waiting. Its error is an *llm.Error.
func (s *Setup) Test(ctx context.Context, userID string, p provider.Provider, model provider.Model) error {
	// A provider is tested before it is enabled again.
	p.Disabled = false
	call := Call{
		Route: s.catalog.route(p, model, ""), UserID: userID, Purpose: ledger.PurposeTest,
		Messages: []llm.Message{{Role: "user", Text: "Reply with the word OK."}}, MaxOutputTokens: testOutputTokens,
	}
	if model.Embeds {
		call.embedding, call.MaxOutputTokens = &llm.EmbedRequest{Texts: []string{call.Messages[0].Text}}, 0
	}
	if err := call.unsendable(); err != nil {
		return err
	}
	// A short stuck threshold only raises a flag, and must not fail a test.
	patience := max(call.Route.Model.FirstTokenAfter, defaultStuckAfter)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, outcome, err := s.gateway.request(ctx, call, 1, Observer{})
	if _, failed := errors.AsType[*llm.Error](err); failed {
		return err
	}
	switch {
	case outcome.FirstToken != nil || result.Usage != nil || len(result.Embeddings) > 0:
		return nil
	case err != nil:
		return timedOut(patience)
	}
	return &llm.Error{Code: llm.CodeProviderError, Message: strings.TrimSpace("The provider accepted the request but sent no answer. " + result.Incomplete)}
}

func timedOut(after time.Duration) error {
	return &llm.Error{Code: llm.CodeTimeout, Message: fmt.Sprintf("The provider did not answer within %s.", spoken(after))}
}

// Draft is the provider that the user is adding, or not_found.
func (s *Setup) Draft(ctx context.Context, userID string) (provider.Provider, error) {
	draft, err := s.store.Draft(ctx, userID)
	preset, _ := provider.FindPreset(draft.Preset)
	draft.Kind = preset.Kind
	return draft, err
}

// SaveDraft holds a provider, with its key sealed, until the user has chosen its first model.
func (s *Setup) SaveDraft(ctx context.Context, userID string, p provider.Provider) error {
	return s.store.SaveDraft(ctx, userID, p)
}

// AddProvider stores the user's draft with its first model.
func (s *Setup) AddProvider(ctx context.Context, userID string, p provider.Provider, model provider.Model, makeDefault bool) error {
	if err := s.checkAliases(model); err != nil {
		return err
	}
	return s.store.AddProvider(ctx, userID, p, model, routesToTake(model, makeDefault))
}

// SaveConnection stores the address and key that Connect gave a provider.
func (s *Setup) SaveConnection(ctx context.Context, p provider.Provider) error {
	return s.store.UpdateConnection(ctx, p)
}

// SetDisabled keeps every request away from a provider, or lets them in again. Replies under way finish.
func (s *Setup) SetDisabled(ctx context.Context, name string, disabled bool) error {
	return s.store.SetDisabled(ctx, name, disabled)
}

// RemoveProvider removes a provider and its models. Their ledger rows stay.
func (s *Setup) RemoveProvider(ctx context.Context, name string) error {
	return s.store.DeleteProvider(ctx, name)
}

// SaveModel adds or replaces a model of a stored provider.
func (s *Setup) SaveModel(ctx context.Context, model provider.Model, makeDefault bool) error {
	if err := s.checkAliases(model); err != nil {
		return err
	}
	return s.store.SaveModel(ctx, model, routesToTake(model, makeDefault))
}

// checkAliases refuses the one name that the database cannot know to be taken.
func (s *Setup) checkAliases(model provider.Model) error {
	if id := s.environmentRef().Model; slices.Contains(model.Aliases, id) {
		return problem.Invalid("aliases", "%s is the model in GLASSBOX_MODEL. Choose another alias.", id)
	}
	return nil
}

// RemoveModel removes a model. Its ledger rows stay.
func (s *Setup) RemoveModel(ctx context.Context, ref provider.Ref) error {
	return s.store.DeleteModel(ctx, ref)
}

func routesToTake(model provider.Model, makeDefault bool) []string {
	if makeDefault && !model.Embeds {
		return provider.Categories()
	}
	return nil
}
