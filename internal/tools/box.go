package tools

import (
	"context"
	"slices"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/toolserver"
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
type Box struct {
	builtins []Builtin
	// servers is nil in a box of built-in tools alone.
	servers *Servers
}

// NewBox makes a box.
func NewBox(builtins ...Builtin) *Box { return &Box{builtins: builtins} }

// WithServers is a box that also has MCP servers.
func (b *Box) WithServers(servers *Servers) *Box { return &Box{builtins: b.builtins, servers: servers} }

// known lists the servers that a user has or could add.
func (b *Box) known(ctx context.Context, userID string) ([]toolserver.Server, error) {
	if b.servers == nil {
		return nil, nil
	}
	return b.servers.List(ctx, userID)
}

// Toolsets lists those that a user can pick, without contacting any server.
func (b *Box) Toolsets(ctx context.Context, userID string) (sets []Toolset, err error) {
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
	sets, err := b.Toolsets(ctx, userID)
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
