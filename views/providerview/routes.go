package providerview

import (
	"net/url"
	"slices"
	"strings"

	"glassbox/internal/provider"
	"glassbox/views/ui"
)

// RoutesRoot is the route of the list of categories.
const RoutesRoot = "/admin/routes"

func categoryRoute(name string) string { return RoutesRoot + "/" + url.PathEscape(name) }

// Routes is the list of categories with their chains.
type Routes struct {
	Chains    provider.Chains
	Providers []provider.Provider
	// Edited is the category that the last request was about. Result, or else Fault, is shown in it,
	// so that someone at the keyboard carries on from there. Without it, Fault is about NewName.
	Edited, Result string
	Fault          ui.Fault
	NewName        string
}

func (r Routes) faultIn(category string) ui.Fault {
	if r.Edited == category {
		return r.Fault
	}
	return ui.Fault{}
}

func (r Routes) find(ref provider.Ref) (provider.Provider, provider.Model) {
	for _, p := range r.Providers {
		if p.Name == ref.Provider {
			model, _ := p.Model(ref.Model)
			return p, model
		}
	}
	return provider.Provider{}, provider.Model{}
}

// obstacle says why a model of a chain will be passed over, if it will.
func (r Routes) obstacle(ref provider.Ref) string {
	switch p, model := r.find(ref); {
	case p.Disabled:
		return "Disabled"
	case p.KeyLost:
		return "Key lost"
	case len(model.ClosedTo) > 0:
		return "Closed to " + strings.Join(model.ClosedTo, ", ")
	}
	return ""
}

// candidates are the models that could be added to a category's chain.
func (r Routes) candidates(category string) []ui.Option {
	var options []ui.Option
	for _, p := range r.Providers {
		for _, model := range p.Models {
			if model.Embeds == (category == provider.EmbeddingCategory) && !slices.Contains(r.Chains[category], model.Ref) {
				options = append(options, ui.Option{Value: model.String(), Label: model.String()})
			}
		}
	}
	return options
}

func (r Routes) withoutChain(category string) string {
	switch {
	case category == provider.EmbeddingCategory:
		return "No chain, so requests for this category are refused. It takes the models that are marked as making embeddings."
	case len(r.Providers) > 0 && r.Providers[0].Name == provider.EnvironmentName:
		return "No chain, so " + r.Providers[0].Models[0].String() + " answers, from GLASSBOX_MODEL."
	}
	return "No chain, so Auto cannot answer in this category. Add a model."
}

func purpose(category string) string {
	return map[string]string{
		"coding":                   "New conversations start here.",
		"mini":                     "Also writes titles.",
		"summarize":                "Also summarises conversations that outgrow a window.",
		provider.EmbeddingCategory: "For embeddings. Different models' vectors cannot be compared, so chain only the same model at several providers.",
	}[category]
}
