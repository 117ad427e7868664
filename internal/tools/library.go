package tools

import "context"

// Library holds the knowledge bases.
type Library interface {
	// Bases lists those that a user may read.
	Bases(ctx context.Context, userID string) ([]Toolset, error)
}

func (b *Box) bases(ctx context.Context, userID string) ([]Toolset, error) {
	if b.library == nil {
		return nil, nil
	}
	return b.library.Bases(ctx, userID)
}
