// Package receiptview shows where a reply came from: its route, context, requests, cost and timeline.
package receiptview

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/paths"
	"glassbox/views/chatview"
	"glassbox/views/ui"
)

// Receipt is all that is known of one reply.
type Receipt struct {
	Paths paths.Paths
	Reply *chat.Message
	Cited chatview.Cited
	// RunID is set if the reply is a step of one of the viewer's own runs.
	RunID string
	// Requests are its ledger rows, oldest first.
	Requests []ledger.Row
	Context  []llm.Message
	// Offered are the tools that the model could call.
	Offered []llm.Tool
	// Exact says that Context matches the digest recorded when it was sent.
	Exact bool
	// Now ends the timeline of a reply that is still running.
	Now time.Time
}

func (r Receipt) outcome() string {
	return cmp.Or(string(r.Reply.Outcome), "still running at "+r.Now.Format("15:04:05")+" UTC")
}

func (r Receipt) tokens() string {
	u := r.Reply.Usage
	if u == nil {
		return "unknown"
	}
	text := fmt.Sprintf("%d in, %d out", u.Input, u.Output)
	if u.CacheRead > 0 {
		text += fmt.Sprintf(", %d read from cache", u.CacheRead)
	}
	if u.CacheWrite > 0 {
		text += fmt.Sprintf(", %d written to cache", u.CacheWrite)
	}
	return text
}

func (r Receipt) tools() string {
	var names []string
	for _, part := range r.Reply.Parts {
		if part.Call != nil {
			names = append(names, part.Call.Title())
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func money(cost *decimal.Decimal) string {
	if cost == nil {
		return "unknown"
	}
	return ui.Dollars(*cost)
}

func requestCost(row ledger.Row) string {
	if row.Unserved {
		return "not served"
	} else if row.Estimate != nil {
		return ui.Dollars(*row.Estimate) + " (estimate)"
	}
	return money(row.Cost)
}

// requestModel says what a request was for, unless it was for the reply itself.
func requestModel(row ledger.Row) string {
	if row.Purpose == ledger.PurposeEmbedding {
		return row.Model.String() + " (search)"
	}
	return row.Model.String()
}

func requestResult(row ledger.Row) string {
	if row.ErrorCode != "" {
		return string(row.Status) + ": " + row.ErrorCode
	}
	return string(row.Status)
}

func latency(d *time.Duration) string {
	if d == nil {
		return "unknown"
	}
	return ui.Duration(*d)
}

func size(message llm.Message) string {
	text := strconv.Itoa(utf8.RuneCountInString(message.Text)) + " characters"
	if len(message.Images) > 0 {
		text += " and " + ui.Count(len(message.Images), "image")
	}
	if len(message.ToolCalls) > 0 {
		text += " and " + ui.Count(len(message.ToolCalls), "tool call")
	}
	return text
}
