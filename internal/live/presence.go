package live

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

const (
	presenceTick = time.Second
	renewEvery   = 10 * time.Second
)

// Presence tells owners who is watching their conversations, and whether an operator is online.
type Presence struct {
	store *chatdb.Store
	hub   *Hub

	mu        sync.Mutex
	attending map[string]chatdb.Attendance
	left      []string
}

// NewPresence makes a Presence, which must Run.
func NewPresence(store *chatdb.Store, hub *Hub) *Presence {
	return &Presence{store: store, hub: hub, attending: map[string]chatdb.Attendance{}}
}

// attend shows the viewer to the conversation's owner until leave is called.
func (p *Presence) attend(ctx context.Context, viewer chat.Viewer, conversationID string) (leave func(), err error) {
	attendance := chatdb.Attendance{ID: chatdb.NewID(), UserID: viewer.ID, ConversationID: conversationID}
	if err := p.tell(p.store.Attend(ctx, []chatdb.Attendance{attendance})); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attending[attendance.ID] = attendance
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.attending, attendance.ID)
		p.left = append(p.left, attendance.ID)
	}), nil
}

// Run keeps the stored presence true until ctx ends. A step that fails is made up for by a later one,
// or by its rows lapsing.
func (p *Presence) Run(ctx context.Context) {
	var online []string
	var renewed time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(presenceTick):
		}
		p.mu.Lock()
		attending, left := slices.Collect(maps.Values(p.attending)), p.left
		p.left = nil
		p.mu.Unlock()
		if due := time.Since(renewed) >= renewEvery; due || len(left) > 0 {
			if p.tell(p.store.Attend(ctx, attending)) == nil && p.tell(p.store.Leave(ctx, left)) == nil {
				renewed = time.Now()
			}
		}
		if now, err := p.store.OperatorsOnline(ctx); err == nil && !slices.Equal(now, online) && p.tell(p.store.Asking(ctx)) == nil {
			online = now
		}
	}
}

func (p *Presence) tell(hints []chatdb.Hint, err error) error {
	for _, hint := range hints {
		p.hub.Hint(hint)
	}
	return err
}
