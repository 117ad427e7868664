package chaos

import (
	"encoding/json"
	"slices"
	"strings"

	"glassbox/internal/chat"
)

func (c *checker) checkFeed(feed Feed) {
	who := "the " + feed.Transport + " viewer of " + feed.Conversation
	log := c.logs[feed.Conversation]
	if log == nil {
		c.fail(Stored, "%s watched a conversation that is gone", who)
		return
	}
	stored := map[int64]chat.Frame{}
	for _, frame := range log.Frames {
		stored[frame.Seq] = frame
	}
	var cursor int64
	for _, frame := range feed.Frames {
		// Nothing is deleted or pruned here, so every cursor can be served and a reset is a gap too.
		if frame.Seq != cursor+1 || frame.Type == "reset" {
			c.fail(InOrder, "%s got %s %d after %d", who, frame.Type, frame.Seq, cursor)
		}
		cursor = frame.Seq
		if want := stored[frame.Seq]; frame.Type != "reset" && !same(frame, want) {
			c.fail(Stored, "%s got %s, and the log has %s", who, encode(frame), encode(want))
		}
	}
	if cursor != log.Head {
		c.fail(CaughtUp, "%s ended at %d of %d", who, cursor, log.Head)
	}
}

// same is quick for tokens, which hold no pointers.
func same(a, b chat.Frame) bool { return a == b || encode(a) == encode(b) }

func encode(frame chat.Frame) string {
	text, _ := json.Marshal(frame) // It came from JSON.
	return string(text)
}

func (c *checker) checkPage(page Page) {
	who := "the page of " + page.Conversation
	log := c.logs[page.Conversation]
	if log == nil {
		c.fail(Stored, "%s showed a conversation that is gone", who)
		return
	}
	for _, id := range page.Misses {
		c.fail(PagesTrue, "%s was sent a patch for %s, which it lacks", who, id)
	}
	read, unread := reading{messages: map[string]*Message{}}, log.Frames
	readThrough := func(seq int64) []Article {
		for ; len(unread) > 0 && unread[0].Seq <= seq; unread = unread[1:] {
			read.add(unread[0])
		}
		return read.transcript()
	}
	var last View
	for _, view := range page.Views {
		switch want := readThrough(view.Seq); {
		case view.Seq < last.Seq:
			c.fail(InOrder, "%s went back from %d to %d", who, last.Seq, view.Seq)
		case view.Seq > log.Head:
			c.fail(Stored, "%s showed %d of %d", who, view.Seq, log.Head)
		case !slices.Equal(view.Articles, want):
			got, want := firstDifference(view.Articles, want)
			c.fail(PagesTrue, "at %d %s showed %.400v, and the log has %.400v", view.Seq, who, got, want)
		}
		last = view
	}
	if want := readThrough(log.Head); !slices.Equal(last.Articles, want) {
		got, want := firstDifference(last.Articles, want)
		c.fail(CaughtUp, "%s ended at %d of %d with %.400v, and the log has %.400v", who, last.Seq, log.Head, got, want)
	}
}

// transcript is what a page should show.
func (r *reading) transcript() (articles []Article) {
	for m := r.messages[r.leaf]; m != nil; m = r.messages[m.Parent] {
		articles = append(articles, Article{ID: m.ID, Words: squeeze(m.Reasoning + " " + m.Text), Outcome: m.Outcome})
	}
	slices.Reverse(articles)
	return articles
}

func firstDifference(a, b []Article) (fromA, fromB []Article) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	return a[:min(1, len(a))], b[:min(1, len(b))]
}

func (c *checker) checkSends() {
	type place struct{ conversation, reply string }
	turns, copies := map[string]place{}, map[string]int{}
	for _, log := range c.Logs {
		for _, turn := range log.Turns {
			turns[turn.Key] = place{log.ID, turn.Reply}
		}
		for _, row := range log.Rows {
			if row.Role == chat.User {
				copies[row.Text]++
			}
		}
	}
	for _, send := range c.Sends {
		if copies[send.Prompt] > 1 {
			c.fail(SentOnce, "%s is stored %d times", send.Prompt, copies[send.Prompt])
		}
		turn := turns[send.Key]
		for _, stream := range send.Streams {
			reply := c.messages[turn.reply]
			if reply == nil || turn.conversation != stream.Conversation || send.Prompt != "" && copies[send.Prompt] == 0 {
				c.fail(Stored, "%s was accepted in %s, which does not hold it", send.Key, stream.Conversation)
				continue
			}
			c.checkStream("a stream of "+send.Key, stream, reply)
		}
	}
}

func (c *checker) checkStream(who string, stream Stream, reply *Message) {
	if !strings.HasPrefix(reply.Text, stream.Text) || !strings.HasPrefix(reply.Reasoning, stream.Reasoning) {
		c.fail(Stored, "%s gave %.400q, and the log has %.400q", who, stream.Reasoning+stream.Text, reply.Reasoning+reply.Text)
		return
	}
	closing := strings.Join(stream.Closing, " ")
	want := "incomplete done meta"
	switch {
	case stream.Outcome == "" && slices.Contains(stream.Closing, "meta"), reply.Outcome == chat.Errored:
		// A stream that can no longer follow its reply says so with an error.
		want = "error meta"
	case reply.Outcome == chat.Complete:
		want = "done meta"
	}
	if stream.Outcome == "" {
		// It broke off, perhaps among its last events.
		if !strings.HasPrefix(want, closing) && closing != "error" {
			c.fail(SentOnce, "%s broke off after %q, and its reply is %s", who, closing, reply.Outcome)
		}
		return
	}
	if stream.Reply != reply.ID || stream.Outcome != reply.Outcome {
		c.fail(Stored, "%s said that %s is %s, and the log that %s is %s", who, stream.Reply, stream.Outcome, reply.ID, reply.Outcome)
	} else if closing != want {
		c.fail(SentOnce, "%s ended with %q, and its reply is %s", who, closing, reply.Outcome)
	}
	if stream.Text != reply.Text || stream.Reasoning != reply.Reasoning {
		c.fail(CaughtUp, "%s ended after %d of %d bytes", who, len(stream.Reasoning+stream.Text), len(reply.Reasoning+reply.Text))
	}
}
