package tools

import (
	"context"
	"slices"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// Toolset is a group of tools that is picked as one.
type Toolset struct {
	// Key is what a chat.Kit holds. It has no space in it.
	Key, Name string
	// About says in a few words where it comes from, or what it is for.
	About string
}

// Builtin is a toolset that needs no server.
type Builtin struct {
	Toolset
	Tools []Tool
}

// Box knows the toolsets that each person can pick.
type Box struct{ builtins []Builtin }

// NewBox makes a box.
func NewBox(builtins ...Builtin) *Box { return &Box{builtins: builtins} }

// Toolsets lists those that a user can pick, without contacting any server.
func (b *Box) Toolsets(_ context.Context, _ string) (sets []Toolset, err error) {
	for _, builtin := range b.builtins {
		sets = append(sets, builtin.Toolset)
	}
	return sets, nil
}

// Named is the kit of the user's toolsets with these names.
func (b *Box) Named(ctx context.Context, userID string, names []string) (chat.Kit, error) {
	if len(names) == 0 {
		return "", nil
	}
	sets, err := b.Toolsets(ctx, userID)
	if err != nil {
		return "", err
	}
	keys := make([]string, len(names))
	for i, name := range names {
		at := slices.IndexFunc(sets, func(set Toolset) bool { return set.Name == name })
		if at < 0 {
			return "", problem.Invalid("mcp_servers", "mcp_servers names %.100q, which is not one of your servers.", name)
		}
		keys[i] = sets[at].Key
	}
	return chat.KitOf(keys...), nil
}

// Open gets the tools of a user's kit ready for one turn.
func (b *Box) Open(_ context.Context, _ string, kit chat.Kit) (open Open) {
	for _, builtin := range b.builtins {
		if kit.Has(builtin.Key) {
			open.Tools = append(open.Tools, builtin.Tools...)
		}
	}
	return open
}
