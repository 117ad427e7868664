package stream

import (
	"context"
	"sync"

	"github.com/a-h/templ"

	"glassbox/internal/chat"
	"glassbox/views/chatview"
	"glassbox/views/markdown"
)

// generationBytes is half of what the cache holds at most.
const generationBytes = 8 << 20

// Renders turns messages into HTML, and remembers that of finished replies for every page and stream.
type Renders struct {
	markdown *markdown.Renderer

	mu sync.Mutex
	// What wasn't asked for during a whole generation is forgotten.
	recent, older map[renderKey]rendered
	recentBytes   int
}

type renderKey struct {
	partID string
	seq    int64
}

// rendered keeps its source, since ids from a remote backend prove nothing.
type rendered struct{ source, html string }

// NewRenders makes an empty cache.
func NewRenders(renderer *markdown.Renderer) *Renders {
	return &Renders{markdown: renderer, recent: map[renderKey]rendered{}}
}

// Transcript prepares a branch for a page.
func (r *Renders) Transcript(scope chatview.Scope, branch chat.Branch) []chatview.Message {
	messages := make([]chatview.Message, len(branch.Messages))
	for i := range branch.Messages {
		messages[i] = chatview.MessageAt(scope, branch, i)
		messages[i].HTML = r.parts(branch.Messages[i])
	}
	return messages
}

// Earlier renders a page's worth of the messages that end at one, for a reader who goes back.
func (r *Renders) Earlier(ctx context.Context, source ConversationSource, ticket Ticket, upto string) (templ.Component, error) {
	branch, err := source.Snapshot(ctx, ticket.Viewer, ticket.ConversationID, chat.View{Leaf: upto, Upto: true, Limit: chat.PageLength})
	// None of them is the page's leaf.
	branch.Tip = ""
	return chatview.Articles(r.Transcript(ticket.Scope, branch)), err
}

// parts gives the HTML of each part of a reply. People's messages are plain text and have none.
func (r *Renders) parts(message *chat.Message) []string {
	if message.Role == chat.User {
		return nil
	}
	html := make([]string, len(message.Parts))
	for i, part := range message.Parts {
		id := chatview.PartID(message.ID, i)
		if !part.Prose() {
			continue
		} else if message.Open() {
			stream := r.markdown.Stream(id)
			stream.Write(part.Text)
			html[i] = stream.HTML()
		} else {
			html[i] = r.finished(renderKey{id, message.Seq}, part.Text)
		}
	}
	return html
}

func (r *Renders) finished(key renderKey, source string) string {
	r.mu.Lock()
	known, isRecent := r.recent[key]
	if !isRecent {
		known = r.older[key]
	}
	r.mu.Unlock()
	if known.source != source {
		known, isRecent = rendered{source, r.markdown.Render(key.partID, source)}, false
	}
	if !isRecent {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.recentBytes += len(known.source) + len(known.html) + len(key.partID); r.recentBytes > generationBytes {
			r.older, r.recent, r.recentBytes = r.recent, map[renderKey]rendered{}, 0
		}
		r.recent[key] = known
	}
	return known.html
}
