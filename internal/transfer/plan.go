package transfer

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/google/uuid"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/provider"
	"glassbox/internal/transfer/formats"
)

// Imported ids derive from their source's and from the owner. So importing again finds what is
// here, and tombstones tell what was deleted, with no table of origins. Changing how they derive
// would double every earlier import.

// derive hashes a name into an id that starts with the first bytes of within.
func derive(within uuid.UUID, shared int, name string) string {
	sum := sha256.Sum256(append(within[:], name...))
	id := uuid.UUID(sum[:16])
	copy(id[:shared], within[:])
	id[6], id[8] = id[6]&0x0f|0x80, id[8]&0x3f|0x80 // Version 8.
	return id.String()
}

func conversationID(owner uuid.UUID, c *formats.Conversation) string {
	return derive(owner, 0, string(c.Source)+"\n"+c.ID)
}

// memberID starts as its conversation's id does, which keeps a conversation's rows together in indexes.
func memberID(conversation uuid.UUID, kind, sourceID string) string {
	return derive(conversation, 4, kind+"\n"+sourceID)
}

// originalID is the id that a conversation of our own export has here, if it came from here.
func originalID(c *formats.Conversation) (string, bool) {
	id, err := uuid.Parse(c.ID)
	return id.String(), err == nil && c.Source == formats.Glassbox
}

// plan is what an export's conversation adds to the one that is here.
type plan struct {
	source *formats.Conversation
	id     uuid.UUID
	// isFresh says that the conversation is not here at all.
	isFresh bool
	// added come parents first.
	added []*chat.Message
	// leaf is the export's, if it is among them.
	leaf string
	// exported are the messages here that the export has too.
	exported map[string]bool
	// deleted counts the export's messages that were deleted here, or are new below one that was.
	deleted int
	omitted map[string]int
}

// newPlan compares a conversation with what is held under its id, which may be nothing.
func newPlan(source *formats.Conversation, id string, held chatdb.Holding) *plan {
	p := &plan{source: source, id: uuid.MustParse(id), isFresh: held == nil, exported: map[string]bool{}, omitted: map[string]int{}}
	type place struct {
		id    chat.Optional
		depth int
	}
	places := make([]place, len(source.Messages))
	for i, m := range source.Messages {
		parent := place{depth: -1}
		if m.Parent >= 0 {
			parent = places[m.Parent]
		}
		id, depth, known := p.identify(m, held)
		switch {
		case known && depth != chatdb.Deleted:
			places[i], p.exported[id] = place{chat.Optional(id), depth}, true
		case known, m.Parent >= 0 && parent.id == "":
			p.deleted++
		default:
			message := m.Message
			message.ID, message.ParentID, message.Depth = id, parent.id, parent.depth+1
			places[i], p.added = place{chat.Optional(id), message.Depth}, append(p.added, &message)
			if p.omit(m.Omitted); i == source.Leaf {
				p.leaf = id
			}
		}
	}
	if p.isFresh {
		p.omit(source.Omitted)
	}
	return p
}

// identify finds a message among those held, or gives the id to add it under. A reply that was
// exported unfinished has an id of its own, so that its finished text can arrive later, as a sibling.
func (p *plan) identify(m *formats.Message, held chatdb.Holding) (id string, depth int, known bool) {
	finished, unfinished := memberID(p.id, "message", m.ID), memberID(p.id, "unfinished", m.ID)
	candidates := []string{finished, unfinished}
	if p.source.Source == formats.Glassbox {
		candidates = slices.Insert(candidates, 0, m.ID)
	}
	for _, id := range candidates {
		depth, known := held[id]
		if known && id == unfinished && !m.Unfinished && depth != chatdb.Deleted {
			p.exported[id] = true
		} else if known {
			return id, depth, true
		}
	}
	if m.Unfinished {
		return unfinished, 0, false
	}
	return finished, 0, false
}

func (p *plan) omit(things []string) {
	for _, thing := range things {
		p.omitted[thing]++
	}
}

// fresh is the conversation where none was held.
func (p *plan) fresh() chat.State {
	s := p.source
	c := chat.Conversation{
		ID: p.id.String(), Title: chat.Optional(s.Title), Pinned: s.Pinned, Archived: s.Archived,
		CurrentLeafID: chat.Optional(p.leaf), CreatedAt: s.CreatedAt, ActiveAt: s.ActiveAt,
	}
	if slices.Contains(provider.Categories(), s.Category) {
		c.Category = s.Category
	}
	for at := s.Leaf; at >= 0; at = s.Messages[at].Parent {
		c.Model = cmp.Or(c.Model, chat.Optional(s.Messages[at].Model))
	}
	return chat.State{Conversation: c, Messages: p.added}
}

// growth follows the export to its new leaf, unless the conversation has gone on here.
func (p *plan) growth(here chat.Conversation) chatdb.Growth {
	if here.Busy() || here.CurrentLeafID != "" && !p.exported[string(here.CurrentLeafID)] {
		return chatdb.Growth{Messages: p.added}
	}
	return chatdb.Growth{Messages: p.added, Leaf: p.leaf}
}
