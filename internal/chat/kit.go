package chat

import (
	"slices"
	"strings"
)

// Kit is a set of toolsets, as their keys in order with a space between. A toolset is one MCP server's
// tools, a group of built-in ones, or a knowledge base to search.
type Kit string

const basePrefix = "kb:"

// BaseKey is the key under which a kit holds a knowledge base.
func BaseKey(id string) string { return basePrefix + id }

// KitOf makes a kit of keys, or of other kits.
func KitOf[T ~string](keys ...T) Kit {
	var all []string
	for _, key := range keys {
		all = append(all, strings.Fields(Clean(string(key)))...)
	}
	slices.Sort(all)
	return Kit(strings.Join(slices.Compact(all), " "))
}

// Keys lists its toolsets.
func (k Kit) Keys() []string { return strings.Fields(string(k)) }

// Has reports whether it holds a toolset.
func (k Kit) Has(key string) bool { return slices.Contains(k.Keys(), key) }

// Bases lists the ids of its knowledge bases.
func (k Kit) Bases() (ids []string) {
	for _, key := range k.Keys() {
		if id, isBase := strings.CutPrefix(key, basePrefix); isBase {
			ids = append(ids, id)
		}
	}
	return ids
}

// Persona is the assistant that gave a reply, as it was then.
type Persona struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Avatar string `json:"avatar,omitempty"`
}
