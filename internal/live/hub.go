// Package live commits frames and fans them out to the viewers in this process.
package live

import (
	"context"
	"sync"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/chat"
)

// polledAtOnce bounds what a poll costs, however many conversations are open.
const polledAtOnce = 1000

// Hub passes committed frames to feeds and tells list watchers what changed. It never waits for either.
type Hub struct {
	store *chatdb.Store

	mu      sync.Mutex
	topics  map[string]*topic
	watches map[string]map[*chat.Watch]struct{}
	// made counts topics, and polls the polls. missed says that the next poll must cover every topic.
	made, polls int
	missed      bool
}

type topic struct {
	feeds map[*feed]struct{}
	// told is the highest seq that the feeds have been told of.
	told int64
	// number decides in which polls it takes its turn.
	number int
}

// NewHub makes a hub.
func NewHub(store *chatdb.Store) *Hub {
	return &Hub{store: store, topics: map[string]*topic{}, watches: map[string]map[*chat.Watch]struct{}{}}
}

// Publish hands out one conversation's frames, which this process has committed.
func (h *Hub) Publish(ownerID string, frames []chat.Frame) {
	if len(frames) == 0 {
		return
	}
	id := frames[0].ConversationID
	h.mu.Lock()
	defer h.mu.Unlock()
	if topic := h.topics[id]; topic != nil {
		topic.told = max(topic.told, frames[len(frames)-1].Seq)
		for feed := range topic.feeds {
			feed.offer(frames)
		}
	}
	if chatdb.Lists(frames) {
		h.relist(ownerID, id)
	}
}

// Hint says that a conversation's log may hold frames that were not published here.
func (h *Hub) Hint(hint chatdb.Hint) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if topic := h.topics[hint.ConversationID]; topic != nil {
		topic.markStale()
	}
	if hint.OwnerID != "" {
		h.relist(hint.OwnerID, hint.ConversationID)
	}
}

// Notice acts on word from other processes.
func (h *Hub) Notice(notice db.Notice) {
	for _, hint := range h.store.Hints(notice) {
		h.Hint(hint)
	}
	if notice.Kind != db.NoticeMissed && notice.Kind != db.NoticeAccount {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.missed = h.missed || notice.Kind == db.NoticeMissed
	for owner, watches := range h.watches {
		for watch := range watches {
			// An account that is deleted takes its conversations along, without a frame.
			if notice.Kind == db.NoticeMissed || owner == anyOwner {
				watch.NoteAll()
			}
		}
	}
}

// Poll makes up for lost notices, with one query. Where very many conversations are watched they take
// turns, unless notices are known to have been lost.
func (h *Hub) Poll(ctx context.Context) error {
	ids, all := h.dueForPoll()
	if len(ids) == 0 {
		return nil
	}
	heads, err := h.store.Heads(ctx, ids)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		h.missed = h.missed || all
		return err
	}
	for _, id := range ids {
		head, exists := heads[id]
		if topic := h.topics[id]; topic != nil && (!exists || head > topic.told) {
			topic.told = head
			topic.markStale()
		}
	}
	return nil
}

func (h *Hub) dueForPoll() (ids []string, all bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	turns := 1 + len(h.topics)/polledAtOnce
	all, h.missed = h.missed, false
	h.polls++
	for id, topic := range h.topics {
		if all || topic.number%turns == h.polls%turns {
			ids = append(ids, id)
		}
	}
	return ids, all
}

func (t *topic) markStale() {
	for feed := range t.feeds {
		feed.markStale()
	}
}

// anyOwner is the owner of a watch of all conversations.
const anyOwner = "*"

func (h *Hub) watch(ownerID string) *chat.Watch {
	w := chat.NewWatch(func(w *chat.Watch) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.watches[ownerID], w); len(h.watches[ownerID]) == 0 {
			delete(h.watches, ownerID)
		}
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watches[ownerID] == nil {
		h.watches[ownerID] = map[*chat.Watch]struct{}{}
	}
	h.watches[ownerID][w] = struct{}{}
	return w
}

func (h *Hub) relist(ownerID, id string) {
	for _, owner := range [...]string{ownerID, anyOwner} {
		for watch := range h.watches[owner] {
			watch.Note(id)
		}
	}
}

// signal wakes a waiter without blocking. The channel has room for one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
