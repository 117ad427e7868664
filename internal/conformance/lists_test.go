package conformance

import (
	"slices"
	"testing"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// titles pages through a list as the dashboard does. A private conversation's title is empty.
func (w *world) titles(viewer chat.Viewer, filter chat.Filter) (titles []string) {
	for filter.Everyone, filter.Triage, filter.Limit = true, true, 2; ; {
		listing, err := w.source.List(w.ctx, viewer, filter)
		w.ok(err)
		if len(listing.Conversations) > filter.Limit {
			w.t.Errorf("a page holds %d", len(listing.Conversations))
		}
		for _, c := range listing.Conversations {
			titles = append(titles, string(c.Title))
		}
		if filter.Cursor = string(listing.NextCursor); filter.Cursor == "" {
			return titles
		}
	}
}

func TestListsPutNeedsFirstFilterPageAndCount(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		thinking := chat.Became(chat.Thinking, chat.OnFirstToken)
		// Neither this order nor its reverse is the list's.
		w.begin("Failed plan", true, chat.Concerned(chat.Concerns{Failed: true}))
		w.begin("Idle plan", true)
		w.begin("Stuck", true, thinking, chat.Concerned(chat.Concerns{Stuck: true}))
		w.begin("Replying", true, chat.Became(chat.Replying, ""))
		w.begin("Approval", true, thinking, chat.Concerned(chat.Concerns{Approval: true}))
		w.begin("Private plan", false)
		w.begin("Taken over", true, chat.Update(chat.Change{Handler: chat.To(chat.ByHuman)}))
		w.begin("Asked", true, chat.Concerned(chat.Concerns{Asked: true}))

		all := w.titles(w.operator, chat.Filter{})
		// The order of the idle is the source's own.
		slices.Sort(all[min(6, len(all)):])
		w.equal("the list", all, []string{"Approval", "Stuck", "Asked", "Failed plan", "Taken over", "Replying", "", "Idle plan"})
		for filter, want := range map[chat.Filter][]string{
			{Status: chat.Thinking}:                          {"Approval", "Stuck"},
			{Needs: chat.NeedsHuman}:                         {"Asked"},
			{Status: chat.Replying, Needs: chat.NeedsRepair}: nil,
			{Query: "PLAN"}:                                  {"Failed plan", "Idle plan"},
			{Query: "plan", Needs: chat.NeedsRepair}:         {"Failed plan"},
			{Query: "Private"}:                               nil,
		} {
			w.equal("a filtered list", w.titles(w.operator, filter), want)
		}
		_, err := w.source.List(w.ctx, w.operator, chat.Filter{Everyone: true, Cursor: "nonsense", Limit: 2})
		w.refused("a made-up cursor", err, problem.BadRequest)

		counts, err := w.source.Counts(w.ctx, w.operator, true)
		w.ok(err)
		w.equal("the counts", counts, chat.Counts{
			Statuses: map[chat.Status]int{chat.Thinking: 2, chat.Replying: 1, chat.Waiting: 5},
			Needs:    map[chat.Need]int{chat.NeedsApproval: 1, chat.NeedsUnstick: 1, chat.NeedsHuman: 1, chat.NeedsRepair: 1},
		})

		w.equal("another member's list", w.titles(w.stranger, chat.Filter{}), []string(nil))
		counts, err = w.source.Counts(w.ctx, w.stranger, true)
		w.ok(err)
		w.equal("another member's counts", counts.Needy()+counts.Statuses[chat.Waiting], 0)
		own, err := w.source.List(w.ctx, w.operator, chat.Filter{Limit: 10})
		w.ok(err)
		w.equal("the operator's own", len(own.Conversations), 0)
	})
}

func TestWatchTellsOfEachChangeToTheList(t *testing.T) {
	inEveryWorld(t, func(w *world) {
		s := w.begin("First", true)
		watch, strangers := w.source.Watch(w.operator, true), w.source.Watch(w.stranger, true)
		defer watch.Close()
		defer strangers.Close()
		// Like a page, this reads the list again only when it is told to.
		await := func(id string, filter chat.Filter, want ...string) {
			for told := false; !told || !slices.Equal(w.titles(w.operator, filter), want); {
				select {
				case <-watch.Changed():
				case <-w.ctx.Done():
					w.t.Fatalf("never told of %q", want)
				}
				ids, all := watch.Take()
				told = all || slices.Contains(ids, id)
			}
		}
		w.equal("the list", w.titles(w.operator, chat.Filter{}), []string{"First"})
		s.write(chat.Became(chat.Thinking, chat.OnFirstToken))
		await(s.id, chat.Filter{Status: chat.Thinking}, "First")
		second := w.begin("Second", true, chat.Concerned(chat.Concerns{Asked: true}))
		await(second.id, chat.Filter{}, "Second", "First")
		s.write(chat.Update(chat.Change{Supervised: chat.To(false)}))
		await(s.id, chat.Filter{}, "Second", "")

		ids, _ := strangers.Take()
		w.equal("ids told to another member", len(ids), 0)
	})
}
