package provider

import (
	"maps"
	"slices"
)

// MaxChain bounds a chain, and with it the wait for a request that every model fails.
const MaxChain = 20

// Chains holds every category, with the models to try for it in order.
type Chains map[string][]Ref

// EnvironmentRef stands in a stored chain for whichever model GLASSBOX_MODEL names.
func EnvironmentRef() Ref { return Ref{Provider: EnvironmentName} }

func builtIn() []string { return append(Categories(), EmbeddingCategory) }

// BuiltIn reports whether every instance has a category.
func BuiltIn(category string) bool { return slices.Contains(builtIn(), category) }

// NewChains has the built-in categories, with no models.
func NewChains() Chains {
	chains := Chains{}
	for _, category := range builtIn() {
		chains[category] = nil
	}
	return chains
}

// Clone is a copy that shares nothing.
func (c Chains) Clone() Chains {
	clone := make(Chains, len(c))
	for category, chain := range c {
		clone[category] = slices.Clone(chain)
	}
	return clone
}

// Names lists the built-in categories and then the others, sorted.
func (c Chains) Names() []string {
	return append(builtIn(), slices.DeleteFunc(slices.Sorted(maps.Keys(c)), BuiltIn)...)
}

// Holding lists the categories whose chains hold a model.
func (c Chains) Holding(ref Ref) []string {
	return slices.DeleteFunc(c.Names(), func(category string) bool { return !slices.Contains(c[category], ref) })
}

// MakeDefault gives a model the place of the former default, which leads the first category. It replaces
// the former where that stood alone, and goes ahead of it in a longer chain. A chain that another model
// leads was an admin's choice, and stays.
func (c Chains) MakeDefault(categories []string, ref Ref) {
	former := EnvironmentRef()
	if chain := c[categories[0]]; len(chain) > 0 {
		former = chain[0]
	}
	for _, category := range categories {
		switch chain := c[category]; {
		case len(chain) > 0 && chain[0] != former:
		case len(chain) > 1:
			c[category] = slices.Insert(slices.DeleteFunc(chain, func(other Ref) bool { return other == ref }), 0, ref)
		case ref == EnvironmentRef():
			// It answers wherever there is no chain.
			c[category] = nil
		default:
			c[category] = []Ref{ref}
		}
	}
}
