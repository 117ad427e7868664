package stream

import (
	"context"
	"errors"
	"sync/atomic"

	"glassbox/internal/chat"
)

// Step moves a viewer on to Seq in one of three ways.
type Step struct {
	Seq int64
	// Frames follow the last step with no hole.
	Frames []chat.Frame
	// Cover holds whole messages that stand in for frames that were lost.
	Cover *chat.Changes
	// Reset says that the viewer's state is of no use: it must read the conversation afresh.
	Reset bool
}

// Counts say what a gate has done.
type Counts struct {
	Passed, Dropped, Backfilled, Resets int64
}

// Gate lets each frame's effect through exactly once and in order, whatever its source delivers.
type Gate struct {
	source ConversationSource
	viewer chat.Viewer
	id     string
	feed   chat.Feed
	cursor int64
	// known is the highest seq that the source has shown to exist.
	known int64

	passed, dropped, backfilled, resets atomic.Int64
}

// OpenGate follows a conversation after a cursor.
func OpenGate(ctx context.Context, source ConversationSource, viewer chat.Viewer, id string, after int64) (*Gate, error) {
	feed, err := source.Subscribe(ctx, viewer, id, after)
	if err != nil {
		return nil, err
	}
	return &Gate{source: source, viewer: viewer, id: id, feed: feed, cursor: after}, nil
}

// Close ends the subscription.
func (g *Gate) Close() { g.feed.Close() }

// Counts reports the frames passed, dropped and backfilled so far. Any goroutine may call it.
func (g *Gate) Counts() Counts {
	return Counts{Passed: g.passed.Load(), Dropped: g.dropped.Load(), Backfilled: g.backfilled.Load(), Resets: g.resets.Load()}
}

// SkipTo moves the cursor on to state that the viewer has read by itself.
func (g *Gate) SkipTo(seq int64) { g.cursor = max(g.cursor, seq) }

// Next waits for the next step.
func (g *Gate) Next(ctx context.Context) (Step, error) {
	for {
		if g.known > g.cursor {
			return g.backfill(ctx)
		}
		delivery, err := g.feed.Next(ctx)
		if errors.Is(err, chat.ErrCursor) {
			return g.reset(ctx)
		} else if err != nil {
			return Step{}, err
		}
		g.known = max(g.known, delivery.Head)
		if frames := g.admit(delivery.Frames); len(frames) > 0 {
			return Step{Seq: g.cursor, Frames: frames}, nil
		}
	}
}

// admit returns the frames that are next in turn. The slice it is given may be shared.
func (g *Gate) admit(frames []chat.Frame) []chat.Frame {
	passed, intact := frames, true
	for i := range frames {
		seq := frames[i].Seq
		g.known = max(g.known, seq)
		if seq != g.cursor+1 {
			g.dropped.Add(1)
			if intact {
				passed, intact = frames[:i:i], false
			}
			continue
		}
		g.cursor++
		if !intact {
			passed = append(passed, frames[i])
		}
	}
	g.passed.Add(int64(len(passed)))
	return passed
}

func (g *Gate) backfill(ctx context.Context) (Step, error) {
	cover := chat.Changes{Seq: g.cursor, More: true}
	for cover.More {
		page, err := g.source.MessagesAfter(ctx, g.viewer, g.id, cover.Seq)
		if err != nil {
			return Step{}, err
		}
		if page.Seq <= cover.Seq && page.More || page.Seq <= g.cursor {
			// The source showed frames that its log doesn't hold.
			return g.reset(ctx)
		}
		page.Messages = append(cover.Messages, page.Messages...)
		page.Deleted = append(cover.Deleted, page.Deleted...)
		cover = page
	}
	g.backfilled.Add(cover.Seq - g.cursor)
	g.cursor = cover.Seq
	return Step{Seq: g.cursor, Cover: &cover}, nil
}

func (g *Gate) reset(ctx context.Context) (Step, error) {
	conversation, err := g.source.Conversation(ctx, g.viewer, g.id)
	if err != nil {
		return Step{}, err
	}
	feed, err := g.source.Subscribe(ctx, g.viewer, g.id, conversation.Seq)
	if err != nil {
		return Step{}, err
	}
	g.feed.Close()
	g.feed, g.cursor, g.known = feed, conversation.Seq, conversation.Seq
	g.resets.Add(1)
	return Step{Seq: g.cursor, Reset: true}, nil
}
