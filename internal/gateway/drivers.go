package gateway

import (
	"context"
	"net/http"

	"glassbox/internal/gateway/llm"
	"glassbox/internal/gateway/openai"
)

// drivers gives each request to the driver that speaks its provider's format.
type drivers struct {
	openai *openai.Driver
}

func newDrivers(client *http.Client) drivers {
	return drivers{openai: openai.New(client)}
}

// Models lists a provider's models, sorted by id.
func (d drivers) Models(ctx context.Context, endpoint llm.Endpoint) ([]llm.ListedModel, error) {
	return d.openai.Models(ctx, endpoint)
}

// answer makes one attempt at a call.
func (d drivers) answer(ctx context.Context, call Call, outputCap int, emit func(llm.Delta)) (llm.Result, error) {
	endpoint := *call.Route.endpoint
	if call.embedding != nil {
		return d.openai.Embed(ctx, endpoint, call.Route.Model.Model, *call.embedding)
	}
	return d.openai.Stream(ctx, endpoint, call.outgoing(outputCap), emit)
}
