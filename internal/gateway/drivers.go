package gateway

import (
	"cmp"
	"context"
	"net/http"

	"glassbox/internal/gateway/anthropic"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/gateway/openai"
	"glassbox/internal/provider"
)

// driver speaks one wire format. It makes one attempt for each call.
type driver interface {
	Stream(context.Context, llm.Endpoint, llm.Request, func(llm.Delta)) (llm.Result, error)
	Models(context.Context, llm.Endpoint) ([]llm.ListedModel, error)
}

// drivers gives each request to the driver that speaks its provider's format.
type drivers struct {
	openai    *openai.Driver
	anthropic *anthropic.Driver
}

func newDrivers(client *http.Client) drivers {
	return drivers{openai: openai.New(client), anthropic: anthropic.New(client)}
}

func (d drivers) of(endpoint llm.Endpoint) driver {
	if speaksAnthropic(endpoint) {
		return d.anthropic
	}
	return d.openai
}

// speaksAnthropic goes by the preset for a provider with no kind of its own, such as the environment's.
func speaksAnthropic(endpoint llm.Endpoint) bool {
	preset, _ := provider.FindPreset(endpoint.Preset)
	return cmp.Or(provider.Kind(endpoint.Kind), preset.Kind) == provider.Anthropic
}

// Models lists a provider's models, sorted by id.
func (d drivers) Models(ctx context.Context, endpoint llm.Endpoint) ([]llm.ListedModel, error) {
	return d.of(endpoint).Models(ctx, endpoint)
}

// answer makes one attempt at a call.
func (d drivers) answer(ctx context.Context, call Call, outputCap int, emit func(llm.Delta)) (llm.Result, error) {
	endpoint := *call.Route.endpoint
	if call.embedding != nil {
		return d.openai.Embed(ctx, endpoint, call.Route.Model.Model, *call.embedding)
	}
	return d.of(endpoint).Stream(ctx, endpoint, call.outgoing(outputCap), emit)
}
