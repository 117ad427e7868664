package stream

import (
	"context"
	"sync"
	"sync/atomic"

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
	events   atomic.Int64

	mu sync.Mutex
	// What wasn't asked for during a whole generation is forgotten.
	recent, older map[renderKey]rendered
	recentBytes   int
}

type renderKey struct {
	partID string
	seq    int64
	cites  bool
}

// rendered keeps its source, since ids from a remote backend prove nothing.
type rendered struct {
	source, html string
	cited        []int
}

// NewRenders makes an empty cache.
func NewRenders(renderer *markdown.Renderer) *Renders {
	return &Renders{markdown: renderer, recent: map[renderKey]rendered{}}
}

// Events counts the events of conversations that have been rendered. One that viewers share counts once.
func (r *Renders) Events() int64 { return r.events.Load() }

// Transcript prepares a branch for a page.
func (r *Renders) Transcript(scope chatview.Scope, branch chat.Branch) []chatview.Message {
	messages := make([]chatview.Message, len(branch.Messages))
	for i := range branch.Messages {
		messages[i] = r.message(scope, branch, i)
		messages[i].HTML = r.parts(scope, branch.Messages[i])
	}
	return messages
}

// message is a branch's message at an index, with all that its footer shows.
func (r *Renders) message(scope chatview.Scope, branch chat.Branch, index int) chatview.Message {
	message := chatview.MessageAt(scope, branch, index)
	if !message.Open() {
		message.Cited = r.Cited(scope, message.Message)
	}
	return message
}

// Cited is what a reply cites, as its Markdown reads.
func (r *Renders) Cited(scope chatview.Scope, reply *chat.Message) chatview.Cited {
	if !scope.Cites(reply) {
		return chatview.Cited{}
	}
	numbers := make([][]int, len(reply.Parts))
	for i, part := range reply.Parts {
		if part.Kind == chat.TextPart {
			numbers[i] = r.part(scope, reply, i).cited
		}
	}
	return chatview.CitedIn(reply, numbers)
}

// Earlier renders a page's worth of the messages that end at one, for a reader who goes back.
func (r *Renders) Earlier(ctx context.Context, source ConversationSource, ticket Ticket, upto string) (templ.Component, error) {
	branch, err := source.Snapshot(ctx, ticket.Viewer, ticket.ConversationID, chat.View{Leaf: upto, Upto: true, Limit: chat.PageLength})
	// None of them is the page's leaf.
	branch.Tip = ""
	return chatview.Articles(r.Transcript(ticket.Scope, branch)), err
}

// parts gives the HTML of each part of a reply. People's messages are plain text and have none.
func (r *Renders) parts(scope chatview.Scope, message *chat.Message) []string {
	if message.Role == chat.User {
		return nil
	}
	html := make([]string, len(message.Parts))
	for i, part := range message.Parts {
		if !part.Prose() {
			continue
		} else if message.Open() {
			stream := r.markdown.Stream(chatview.PartID(message.ID, i))
			stream.Cite(scope.Sources(message, i))
			stream.Write(part.Text)
			html[i] = stream.HTML()
		} else {
			html[i] = r.part(scope, message, i).html
		}
	}
	return html
}

// part renders the prose at an index of a reply as a whole.
func (r *Renders) part(scope chatview.Scope, reply *chat.Message, index int) rendered {
	key := renderKey{chatview.PartID(reply.ID, index), reply.Seq, scope.Cites(reply)}
	return r.finished(key, reply.Parts[index].Text, scope.Sources(reply, index))
}

func (r *Renders) finished(key renderKey, source string, sources markdown.Sources) rendered {
	r.mu.Lock()
	known, isRecent := r.recent[key]
	if !isRecent {
		known = r.older[key]
	}
	r.mu.Unlock()
	if known.source != source {
		known.source, isRecent = source, false
		known.html, known.cited = r.markdown.RenderCited(key.partID, source, sources)
	}
	if !isRecent {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.recentBytes += len(known.source) + len(known.html) + len(key.partID); r.recentBytes > generationBytes {
			r.older, r.recent, r.recentBytes = r.recent, map[renderKey]rendered{}, 0
		}
		r.recent[key] = known
	}
	return known
}
