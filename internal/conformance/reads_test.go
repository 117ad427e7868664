package conformance

import (
	"regexp"
	"testing"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

func TestSnapshotIsOneBranchWithStreamingTextFoldedIn(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("Title", true)
		snapshot := func(leaf string) chat.Branch {
			branch, err := w.source.Snapshot(w.ctx, w.operator, s.id, chat.View{Leaf: leaf})
			w.ok(err)
			w.equal("the snapshot's seq", branch.Conversation.Seq, s.seq())
			return branch
		}
		w.equal("an empty conversation", len(snapshot("").Messages), 0)
		question := s.ask("", "Why?")
		first := s.end(s.reply(question, "Because."), chat.Complete)
		s.ask(first, "And?")
		second := s.reply(question, "Well", ", ")
		s.write(chat.Delta(second, "", "hm"))

		branch := snapshot("")
		w.equal("the branch", texts(branch.Messages), []string{"Why?", "Well, "})
		w.equal("its leaf", []any{branch.Leaf().Open(), branch.Leaf().Reasoning(), branch.Leaf().Seq}, []any{true, "hm", s.seq()})
		siblings := branch.Siblings[branch.Leaf().ID]
		if len(siblings) != 2 || siblings[1] != branch.Leaf().ID {
			w.t.Fatalf("the siblings of %q are %q", branch.Leaf().ID, siblings)
		}
		w.equal("the other branch", texts(snapshot(siblings[0]).Messages), []string{"Why?", "Because.", "And?"})
		w.equal("ids fit for a selector", regexp.MustCompile(`^[\w-]+$`).MatchString(s.id+siblings[0]+siblings[1]), true)

		s.write(chat.Delta(second, "no.", ""))
		s.end(second, chat.Stopped)
		ended := snapshot("").Leaf()
		w.equal("the ended reply", []any{ended.Text(), ended.Outcome}, []any{"Well, no.", chat.Stopped})
		w.equal("the earlier snapshot", branch.Leaf().Text(), "Well, ")
		_, err := w.source.Snapshot(w.ctx, w.operator, s.id, chat.View{Leaf: w.newMessageID()})
		w.refused("an unknown leaf", err, problem.NotFound)
	})
}

func TestMessagesAfterASeqComeWhole(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("Title", true)
		var leaf string
		for range 3 {
			leaf = s.end(s.reply(s.ask(leaf, "Go on."), "Done."), chat.Complete)
		}
		open := s.reply(leaf, "One")
		midway := s.readAll(chat.State{})
		w.equal("all messages", describe(midway), describe(s.log))

		s.ask("", "Another root")
		s.write(chat.Delta(open, " two", ""), chat.Became(chat.Replying, ""))
		changes, err := w.source.MessagesAfter(w.ctx, w.operator, s.id, midway.Conversation.Seq)
		w.ok(err)
		w.equal("the changes, in the order of the last", texts(changes.Messages), []string{"Another root", "One two"})
		w.equal("their seq", []any{changes.Seq, changes.More}, []any{s.seq(), false})
		w.equal("the state that they make", describe(chat.Cover(midway, changes)), describe(s.log))
		for _, after := range []int64{s.seq(), s.seq() + 100} {
			changes, err = w.source.MessagesAfter(w.ctx, w.operator, s.id, after)
			w.ok(err)
			w.equal("from the head on", []any{changes.Seq, len(changes.Messages)}, []any{s.seq(), 0})
		}
	})
}

// readErrors tries each way of reading a conversation's messages.
func (w *world) readErrors(viewer chat.Viewer, id string) map[string]error {
	errs := map[string]error{}
	_, errs["Snapshot"] = w.source.Snapshot(w.ctx, viewer, id, chat.View{})
	_, errs["MessagesAfter"] = w.source.MessagesAfter(w.ctx, viewer, id, 0)
	feed, err := w.source.Subscribe(w.ctx, viewer, id, 0)
	if errs["Subscribe"] = err; err == nil {
		feed.Close()
	}
	_, leave, err := w.source.Attend(w.ctx, viewer, id)
	if errs["Attend"] = err; err == nil {
		leave()
	}
	return errs
}

func (w *world) unknown(viewer chat.Viewer, id string) {
	w.t.Helper()
	errs := w.readErrors(viewer, id)
	_, errs["Conversation"] = w.source.Conversation(w.ctx, viewer, id)
	for read, err := range errs {
		w.refused(read+" of "+id, err, problem.NotFound)
	}
}

func TestUnknownIDsAreNotFound(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("Title", true)
		for _, id := range []string{"0198c0de-0000-7000-8000-000000000000", "", "..", "no/such?id#", s.id + "/messages"} {
			w.unknown(w.operator, id)
		}
		w.unknown(w.stranger, s.id)
	})
}

func TestOperatorReadsOnlyWhileSupervised(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("Secret", false, chat.Became(chat.Thinking, chat.OnFirstToken))
		s.ask("", "Hush")
		for _, supervised := range []bool{false, true, false} {
			s.write(chat.Update(chat.Change{Supervised: chat.To(supervised)}))
			c, err := w.source.Conversation(w.ctx, w.operator, s.id)
			w.ok(err)
			w.equal("its state and whether it has a title", []any{c.Status, c.Title != ""}, []any{chat.Thinking, supervised})
			for _, viewer := range []chat.Viewer{w.operator, chat.AnyOperator()} {
				for read, err := range w.readErrors(viewer, s.id) {
					if supervised {
						w.ok(err)
					} else {
						w.refused(read, err, problem.Forbidden)
					}
				}
			}
		}
	})
}
