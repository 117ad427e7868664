package remote

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

const (
	// keepFor is how long a conversation's messages are remembered after their last read.
	keepFor = 5 * time.Minute
	// messageOverhead is what a message counts for besides its text.
	messageOverhead = 1 << 10
)

// Snapshot reads one branch. It fetches only what changed since the last one, which also asks
// the backend whether the token may still read.
func (s *Source) Snapshot(ctx context.Context, viewer chat.Viewer, id string, view chat.View) (chat.Branch, error) {
	if err := s.admit(viewer, id); err != nil {
		return chat.Branch{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, errSilent)
	defer cancel()
	id = conversationID(foreignID(id))
	known := s.transcripts.recall(id)
	if known.tooLarge {
		return chat.Branch{}, errTooLarge
	}
	now, err := known.updated(ctx, s.client, id)
	if seq := known.Conversation.Seq; seq > 0 && (errors.Is(err, errUnknown) || err == nil && now.Conversation.Seq < seq) {
		// The backend's log has gone back, as after a restore.
		now, err = transcript{}.updated(ctx, s.client, id)
	}
	switch {
	case err == nil:
		s.transcripts.keep(id, now)
		return now.branch(view)
	case errors.Is(err, errTooLarge):
		s.transcripts.keep(id, transcript{tooLarge: true})
	case !problem.Is(err, problem.Unavailable):
		s.transcripts.forget(id)
	}
	return chat.Branch{}, err
}

// transcript holds every message of a conversation, oldest first. It is never altered.
type transcript struct {
	chat.State
	bytes int
	// tooLarge stands in for the rest, so that it isn't fetched over and over to no end.
	tooLarge bool
}

func (t transcript) updated(ctx context.Context, client *client, id string) (transcript, error) {
	messages, places := slices.Clone(t.Messages), make(map[string]int, len(t.Messages))
	for i, message := range messages {
		places[message.ID] = i
	}
	for page := (chat.Changes{Seq: t.Conversation.Seq, More: true}); page.More; t.Conversation = page.Conversation {
		var err error
		if page, err = client.changes(ctx, id, page.Seq); err != nil {
			return transcript{}, err
		}
		for _, message := range page.Messages {
			if _, seen := places[message.ID]; !seen {
				places[message.ID], messages = len(messages), append(messages, nil)
			}
			t.bytes += weight(message) - weight(messages[places[message.ID]])
			messages[places[message.ID]] = message
		}
		for _, deleted := range page.Deleted {
			if i, seen := places[deleted]; seen {
				t.bytes -= weight(messages[i])
				messages[i] = nil
			}
		}
		if t.bytes > maxBytes {
			return transcript{}, errTooLarge
		}
	}
	t.Messages = slices.DeleteFunc(messages, func(m *chat.Message) bool { return m == nil })
	// Without times, siblings stay in the order in which they were first seen.
	slices.SortStableFunc(t.Messages, func(a, b *chat.Message) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return t, nil
}

func weight(message *chat.Message) (bytes int) {
	if message == nil {
		return 0
	}
	for _, part := range message.Parts {
		bytes += len(part.Text)
	}
	return bytes + messageOverhead
}

func (t transcript) branch(view chat.View) (chat.Branch, error) {
	view.Leaf = messageID(foreignID(view.Leaf))
	if view.Leaf == "" && len(t.Messages) > 0 && t.Message(string(t.Conversation.CurrentLeafID)) == nil {
		// The leaf is unset, or newer than the messages.
		view.Leaf = t.Messages[len(t.Messages)-1].ID
	}
	branch, found := chat.BranchOf(t.State, view)
	if !found {
		return chat.Branch{}, problem.New(problem.NotFound, "That message does not exist on the remote backend, or it was deleted.")
	}
	return branch, nil
}

// transcripts remembers the conversations read of late, up to maxBytes in all.
type transcripts struct {
	mu sync.Mutex
	// kept has the least recently read first.
	kept []*kept
}

type kept struct {
	id string
	transcript
	expiry *time.Timer
}

func (ts *transcripts) recall(id string) transcript {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if i := slices.IndexFunc(ts.kept, func(k *kept) bool { return k.id == id }); i >= 0 {
		return ts.kept[i].transcript
	}
	return transcript{}
}

func (ts *transcripts) keep(id string, t transcript) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.drop(id)
	total := t.bytes
	for _, k := range ts.kept {
		total += k.bytes
	}
	for total > maxBytes {
		total -= ts.kept[0].bytes
		ts.drop(ts.kept[0].id)
	}
	ts.kept = append(ts.kept, &kept{id: id, transcript: t, expiry: time.AfterFunc(keepFor, func() { ts.forget(id) })})
}

func (ts *transcripts) forget(id string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.drop(id)
}

func (ts *transcripts) drop(id string) {
	if i := slices.IndexFunc(ts.kept, func(k *kept) bool { return k.id == id }); i >= 0 {
		ts.kept[i].expiry.Stop()
		ts.kept = slices.Delete(ts.kept, i, i+1)
	}
}
