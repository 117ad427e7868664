package receiptview

import (
	"slices"
	"strconv"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/ledger"
)

// span is one bar of the timeline, counted from when the reply was queued.
type span struct {
	label    string
	kind     string
	from, to time.Duration
}

// timeline lays out the reply's time. The last span is its end.
func (r Receipt) timeline() []span {
	reply := r.Reply
	since := func(at time.Time) time.Duration { return max(0, at.Sub(reply.CreatedAt)) }
	end := since(r.Now)
	if !reply.Open() {
		end = since(reply.EndedAt)
	}
	queued := end
	if len(r.Requests) > 0 {
		queued = min(end, since(r.Requests[0].StartedAt))
	}
	spans := []span{{"Queued", "wait", 0, queued}}
	for _, row := range r.Requests {
		spans = append(spans, requestSpans(row, min(end, since(row.StartedAt)), end, reply, since)...)
	}
	for _, call := range reply.Calls() {
		if call.State == nil || call.State.StartedAt.IsZero() {
			continue
		}
		from, to := min(end, since(call.State.StartedAt)), end
		if result, answered := reply.ResultOf(call.ID); answered {
			to = min(end, from+time.Duration(result.Result.DurationMS)*time.Millisecond)
		}
		spans = append(spans, span{"Tool: " + call.Title(), "tool", from, to})
	}
	slices.SortStableFunc(spans, func(a, b span) int { return int(a.from - b.from) })
	label := "End: " + r.outcome()
	if reply.Open() {
		label = "Now"
	} else if reply.Outcome == chat.Interrupted {
		label = "Found interrupted"
	}
	return append(spans, span{label, "end", end, end})
}

func requestSpans(row ledger.Row, from, end time.Duration, reply *chat.Message, since func(time.Time) time.Duration) []span {
	to, first := end, time.Duration(-1)
	if row.Latency != nil {
		to = min(end, from+*row.Latency)
	}
	if row.FirstToken != nil {
		first = min(to, from+*row.FirstToken)
	} else if row.Latency == nil && !reply.FirstTokenAt.IsZero() && since(reply.FirstTokenAt) >= from {
		// The row is still open, or its process died: the reply itself knows.
		first = since(reply.FirstTokenAt)
	}
	switch {
	case row.Purpose == ledger.PurposeEmbedding && row.Status != ledger.Error:
		return []span{{"Embedding of the search", "wait", from, to}}
	case first >= 0:
		return []span{{"Wait for the first token", "wait", from, first}, {"Output", "output", first, to}}
	case row.Status == ledger.Error:
		return []span{{"Attempt " + strconv.Itoa(row.Attempt) + " failed", "failed", from, to}}
	}
	return []span{{"Wait for the first token", "wait", from, to}}
}

// bar is a span's place in a drawing 100 wide. The shortest span stays visible.
func (s span) bar(total time.Duration) (x, width string) {
	const least = 1.5
	scale := 100 / float64(max(total, time.Millisecond))
	w := max(least, float64(s.to-s.from)*scale)
	return strconv.FormatFloat(min(100-w, float64(s.from)*scale), 'f', 1, 64), strconv.FormatFloat(w, 'f', 1, 64)
}
