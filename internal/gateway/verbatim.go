package gateway

import (
	"slices"

	"glassbox/internal/gateway/llm"
)

// RequiringVerbatim is the plan for a request that holds something, named by what, that only OpenAI's format
// can carry. Models that speak another are marked to be skipped.
func (p Plan) RequiringVerbatim(what string) Plan {
	p.Routes = slices.Clone(p.Routes)
	for i, route := range p.Routes {
		if route.unfit == nil && speaksAnthropic(*route.endpoint) {
			p.Routes[i].unfit = &llm.Error{Code: llm.CodeUnable, Message: "Glassbox cannot pass " + what + " on to an Anthropic model."}
		}
	}
	return p
}
