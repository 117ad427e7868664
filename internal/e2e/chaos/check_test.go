package chaos_test

import (
	"maps"
	"slices"
	"testing"

	"glassbox/internal/chat"
	"glassbox/internal/e2e/chaos"
)

// sound is the record of one exchange in which nothing went wrong.
func sound() chaos.Record {
	frames := []chat.Frame{
		{Type: chat.MessageFrame, Message: &chat.Message{
			ID: "q", Role: chat.User, Outcome: chat.Complete, Parts: []chat.Part{{Kind: chat.TextPart, Text: "prompt1"}},
		}},
		{Type: chat.MessageFrame, Message: &chat.Message{ID: "a", ParentID: "q", Role: chat.Assistant}},
		chat.Became(chat.Replying, ""),
		chat.Delta("a", "one ", ""),
		chat.Delta("a", "two", ""),
		{Type: chat.MessageUpdate, MessageID: "a", Outcome: chat.Complete},
		chat.Became(chat.Waiting, ""),
	}
	for i := range frames {
		frames[i].Seq = int64(i + 1)
	}
	question := chaos.Article{ID: "q", Words: "prompt1", Outcome: chat.Complete}
	return chaos.Record{
		Logs: []*chaos.Log{{
			ID: "c", Head: 7, Status: chat.Waiting, Frames: frames, Turns: []chaos.Turn{{Key: "k", Reply: "a", Ended: true}},
			Rows: []chaos.Message{
				{ID: "q", Role: chat.User, Text: "prompt1", Outcome: chat.Complete},
				{ID: "a", Parent: "q", Role: chat.Assistant, Text: "one two", Outcome: chat.Complete},
			},
		}},
		Ledger: []chaos.LedgerRow{
			{Conversation: "c", Message: "a", Purpose: "chat", Status: "error"},
			{Conversation: "c", Message: "a", Purpose: "chat", Status: "ok"},
			{Conversation: "c", Purpose: "title", Status: "ok"},
		},
		Requests: []chaos.Request{{Prompt: "prompt1"}, {Prompt: "prompt1", Text: "one two", Whole: true}, {Prompt: "prompt1", Title: true}},
		Feeds:    []chaos.Feed{{Conversation: "c", Frames: slices.Clone(frames)}},
		Pages: []chaos.Page{{Conversation: "c", Views: []chaos.View{
			{Seq: 4, Articles: []chaos.Article{question, {ID: "a", Words: "one"}}},
			{Seq: 6, Articles: []chaos.Article{question, {ID: "a", Words: "one two", Outcome: chat.Complete}}},
		}}},
		Sends: []*chaos.Send{{Key: "k", Prompt: "prompt1", Streams: []chaos.Stream{
			{Conversation: "c", Text: "one "},
			{Conversation: "c", Reply: "a", Text: "one two", Outcome: chat.Complete, Closing: []string{"done", "meta"}},
		}}},
	}
}

// extend adds a frame to the log, and to the viewer's.
func extend(r *chaos.Record, frame chat.Frame) {
	log := r.Logs[0]
	log.Head++
	frame.Seq = log.Head
	log.Frames, r.Feeds[0].Frames = append(log.Frames, frame), append(r.Feeds[0].Frames, frame)
}

func TestEachDoctoredRecordBreaksItsRuleAlone(t *testing.T) {
	type record = *chaos.Record
	for rule, doctors := range map[chaos.Rule]map[string]func(record){
		chaos.WholeLog: {
			"a hole":            func(r record) { r.Logs[0].Frames, r.Feeds = slices.Delete(r.Logs[0].Frames, 2, 3), nil },
			"a head too far on": func(r record) { r.Logs[0].Head, r.Feeds = 8, nil },
			"a row that is cut": func(r record) { r.Logs[0].Rows[1].Text = "one " },
			"a stale status":    func(r record) { extend(r, chat.Became(chat.Thinking, "")) },
			"a stray frame":     func(r record) { extend(r, chat.Delta("nobody", "three", "")) },
		},
		chaos.EndedOnce: {
			"two endings":       func(r record) { extend(r, r.Logs[0].Frames[5]) },
			"a turn that lasts": func(r record) { r.Logs[0].Turns[0].Ended = false },
			"no ending": func(r record) {
				r.Logs[0].Frames[5].Outcome, r.Feeds, r.Pages, r.Sends = "", nil, nil, nil
			},
		},
		chaos.ProvidersText: {
			"complete but cut short":   func(r record) { r.Requests[1].Text = "one two three" },
			"complete with no end":     func(r record) { r.Requests[1].Whole = false },
			"a token that never was":   func(r record) { r.Requests[1].Text = "one " },
			"reasoning that went lost": func(r record) { r.Requests[1].Reasoning = "hm" },
			"stopped with other text": func(r record) {
				r.Logs[0].Frames[5].Outcome, r.Logs[0].Rows[1].Outcome, r.Requests[1].Text = chat.Stopped, chat.Stopped, "one three"
				r.Feeds, r.Pages, r.Sends = nil, nil, nil
			},
		},
		chaos.Ledgered: {
			"no row for a failure": func(r record) { r.Ledger = r.Ledger[1:] },
			"no row for a title":   func(r record) { r.Ledger = r.Ledger[:2] },
			"an open row":          func(r record) { r.Ledger[0].Status = "open" },
			"a swept row":          func(r record) { r.Ledger[1].Status = "incomplete" },
		},
		chaos.InOrder: {
			"a doubled frame": func(r record) { r.Feeds[0].Frames = slices.Insert(r.Feeds[0].Frames, 3, r.Feeds[0].Frames[3]) },
			"a missing frame": func(r record) { r.Feeds[0].Frames = slices.Delete(r.Feeds[0].Frames, 3, 4) },
			"swapped frames":  func(r record) { slices.Reverse(r.Feeds[0].Frames[3:5]) },
			"a reset":         func(r record) { r.Feeds[0].Frames[3] = chat.Frame{Type: "reset", Seq: 4} },
			"a page going back": func(r record) {
				views := r.Pages[0].Views
				r.Pages[0].Views = append(views, views...)
			},
		},
		chaos.Stored: {
			"another frame at that seq": func(r record) { r.Feeds[0].Frames[3].TextDelta = "uno " },
			"a page past the head":      func(r record) { r.Pages[0].Views[1].Seq = 8 },
			"other text in a stream":    func(r record) { r.Sends[0].Streams[0].Text = "one one " },
			"another outcome":           func(r record) { r.Sends[0].Streams[1].Outcome = chat.Stopped },
			"a turn that is gone":       func(r record) { r.Logs[0].Turns = nil },
			"a log that is gone":        func(r record) { r.Feeds[0].Conversation = "gone" },
		},
		chaos.PagesTrue: {
			"doubled words":     func(r record) { r.Pages[0].Views[0].Articles[1].Words = "one one" },
			"complete too soon": func(r record) { r.Pages[0].Views[0].Articles[1].Outcome = chat.Complete },
			"a patch that fell": func(r record) { r.Pages[0].Misses = []string{"m-a-0"} },
		},
		chaos.CaughtUp: {
			"a viewer behind": func(r record) { r.Feeds[0].Frames = r.Feeds[0].Frames[:6] },
			"a page behind":   func(r record) { r.Pages[0].Views = r.Pages[0].Views[:1] },
			"done too soon":   func(r record) { r.Sends[0].Streams[1].Text = "one " },
		},
		chaos.SentOnce: {
			"done twice": func(r record) { r.Sends[0].Streams[1].Closing = []string{"done", "done", "meta"} },
			"a message stored twice": func(r record) {
				again, row := *r.Logs[0].Frames[0].Message, r.Logs[0].Rows[0]
				again.ID, row.ID = "again", "again"
				extend(r, chat.Frame{Type: chat.MessageFrame, Message: &again})
				r.Logs[0].Rows, r.Pages = append(r.Logs[0].Rows, row), nil
			},
		},
		chaos.Excused: {
			"a 500": func(r record) { r.Surprises = []string{"status 500"} },
			"a failure of its own": func(r record) {
				r.Logs[0].Frames[5].Ending, r.Feeds = &chat.Ending{Error: &chat.Failure{Code: "internal"}}, nil
			},
		},
	} {
		for name, doctor := range doctors {
			doctored := sound()
			doctor(&doctored)
			broken := chaos.Report{Violations: chaos.Check(doctored)}.Broken()
			if !slices.Equal(slices.Collect(maps.Keys(broken)), []chaos.Rule{rule}) {
				t.Errorf("%s should break %q alone, and breaks %q", name, rule, broken)
			}
		}
	}
	if violations := chaos.Check(sound()); len(violations) > 0 {
		t.Errorf("the sound record breaks %q", violations)
	}
}

func TestARunInWhichLittleHappenedDoesNotPass(t *testing.T) {
	report := chaos.Report{Asked: 100, Faults: map[string]int{"any": 99}, Work: map[string]int{"replies: complete": 1000}}
	shortfalls := report.Shortfalls()
	for _, want := range []string{"only 99 of 100 faults landed while replies streamed", "replies: interrupted: 0, and it takes 1"} {
		if !slices.Contains(shortfalls, want) {
			t.Errorf("%q is not among %q", want, shortfalls)
		}
	}
	if report.Passed() {
		t.Error("it passed")
	}
}
