package tools

import (
	"context"
	"slices"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/toolserver"
)

// Toolset is what is picked as one: a group of tools, or a knowledge base.
type Toolset struct {
	// Key is what a chat.Kit holds. It has no space in it.
	Key, Name string
	// About says in a few words where it comes from, or what it is for.
	About string
	// Knowledge says that it is a knowledge base, whose key is a chat.BaseKey.
	Knowledge bool
}

// Split parts toolsets into the two sorts, each in its order.
func Split(sets []Toolset) (tools, bases []Toolset) {
	for _, set := range sets {
		if set.Knowledge {
			bases = append(bases, set)
		} else {
			tools = append(tools, set)
		}
	}
	return tools, bases
}

// Builtin is a toolset that needs no server.
type Builtin struct {
	Toolset
	Tools []Tool
}

// Box knows the toolsets that each person can pick.
type Box struct {
	builtins []Builtin
	// servers and library are nil in a box of built-in tools alone.
	servers *Servers
	library Library
}

// NewBox makes a box.
func NewBox(builtins ...Builtin) *Box { return &Box{builtins: builtins} }

// WithServers is a box that also has MCP servers.
func (b *Box) WithServers(servers *Servers) *Box {
	return &Box{builtins: b.builtins, servers: servers, library: b.library}
}

// WithLibrary is a box that also has knowledge bases.
func (b *Box) WithLibrary(library Library) *Box {
	return &Box{builtins: b.builtins, servers: b.servers, library: library}
}

// known lists the servers that a user has or could add.
func (b *Box) known(ctx context.Context, userID string) ([]toolserver.Server, error) {
	if b.servers == nil {
		return nil, nil
	}
	return b.servers.List(ctx, userID)
}

// Toolsets lists those that a user can pick, knowledge bases last, without contacting any server.
func (b *Box) Toolsets(ctx context.Context, userID string) ([]Toolset, error) {
	sets, err := b.groups(ctx, userID)
	if err != nil {
		return nil, err
	}
	bases, err := b.bases(ctx, userID)
	return append(sets, bases...), err
}

// groups lists the toolsets that are not knowledge bases.
func (b *Box) groups(ctx context.Context, userID string) (sets []Toolset, err error) {
	for _, builtin := range b.builtins {
		sets = append(sets, builtin.Toolset)
	}
	servers, err := b.known(ctx, userID)
	for _, server := range servers {
		if server.Added {
			sets = append(sets, Toolset{Key: server.ID, Name: server.Name, About: server.Origin()})
		}
	}
	return sets, err
}

// Named is the kit of the user's toolsets with these names.
func (b *Box) Named(ctx context.Context, userID string, names []string) (chat.Kit, error) {
	if len(names) == 0 {
		return "", nil
	}
	sets, err := b.groups(ctx, userID)
	if err != nil {
		return "", err
	}
	// A server's name wins over a built-in toolset's.
	slices.Reverse(sets)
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
