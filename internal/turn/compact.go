package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
)

// Shares of a model's window, in per cent.
const (
	// compactAt leaves the rest for the answer.
	compactAt = 80
	// keptShare is for the latest messages, which stay word for word. The gap to compactAt makes compaction rare.
	keptShare    = 35
	summaryShare = 15
	// excerptShare is for the messages in one request for a summary.
	excerptShare = 55
)

const (
	maxSummaryTokens = 2000
	smallestWindow   = 128
	// codeTooLong ends a reply to a message that no compaction can make fit.
	codeTooLong = "message_too_long"

	summaryInstruction = "Summarise the conversation below for an assistant who will carry it on without seeing it. " +
		"Keep names, facts, figures, decisions and open questions. Write in its language, in at most %d words."
)

// room is how much of a window the context may take. Some providers count the output cap against it too.
func (a *asker) room(window int) int {
	outputCap := cmp.Or(a.job.setup.Assistant.MaxOutputTokens, a.route.Model.MaxOutputTokens)
	return max(window/2, min(window*compactAt/100, window-outputCap))
}

// fit compacts a past that nears the model's window, where that is known.
func (a *asker) fit(ctx context.Context, p past) (past, error) {
	window := a.route.Model.ContextWindow
	fits := func(p past) bool { return p.tokens()+a.reserve(p, window) <= a.room(window) }
	if window == 0 || fits(p) {
		return p, nil
	}
	// The estimate leans high, so only the provider may refuse a message that is near the limit.
	if p.latest().tokens() > 2*window {
		return p, a.tooLong(p)
	}
	var made *chat.Summary
	err := db.Persist(ctx, func() (err error) {
		made, err = a.runner.store.SummaryBeside(ctx, a.job.lease, string(a.reply.ParentID))
		return err
	})
	if err != nil {
		return p, err
	}
	if shorter := p.after(made); made != nil && shorter.summary == made && fits(shorter) {
		a.adopt(made)
		return shorter, nil
	}
	return a.compact(ctx, p, window)
}

func (a *asker) adopt(summary *chat.Summary) {
	a.summary = summary
	a.update(chat.Frame{Summary: summary})
}

// shrink compacts a past that the provider has refused as too long, whatever was thought of its window.
func (a *asker) shrink(ctx context.Context, p past, refusal error) (past, error) {
	a.retry(gateway.Retry{Code: llm.CodeOverflow, Reason: refusal.Error()})
	window := p.tokens() * 2 / 3
	if known := a.route.Model.ContextWindow; known > 0 {
		window = min(window, known)
	}
	return a.compact(ctx, p, max(window, smallestWindow))
}

func (a *asker) tooLong(p past) error {
	limit := "more than it takes"
	if window := a.route.Model.ContextWindow; window > 0 {
		limit = fmt.Sprintf("and its window is %d", window)
	}
	subject, latest := "This one message is", p.latest()
	if latest.preamble = p.preamble; len(a.parts) > 0 || latest.tokens() > 2*p.latest().tokens() {
		subject = "This message, with its instructions and tools, is"
	}
	advice := "Edit it to be shorter, or retry with a model that has a larger window."
	if a.job.step != nil {
		subject, advice = "This step, with its instructions and tools, is", "Give the agent less text, fewer tools or a model with a larger window, and start a new run."
	}
	return &llm.Error{Code: codeTooLong, Message: fmt.Sprintf("%s too big for %s: about %d tokens, %s. %s", subject, a.route.Model.Ref, latest.tokens(), limit, advice)}
}

// compact summarises all but the latest messages. A summary request that overflows shows the window to be smaller.
func (a *asker) compact(ctx context.Context, p past, window int) (past, error) {
	// The reservation was for the context as it stood, and would crowd the summary out.
	a.runner.gateway.Release(ctx, a.reply.hold)
	answering := *a.reply.Message
	answering.Provider, answering.Model = a.route.Model.Provider, a.route.Model.Model
	plan, err := a.runner.sidePlan(ctx, a.job.lease.OwnerID, "summarize", &answering)
	if err != nil {
		return p, err
	}
	for {
		older := p.messages[:p.keepFrom(window*keptShare/100)]
		if len(older) == 0 {
			return p, nil
		}
		summary, err := a.summarise(ctx, plan, p.summary, older, window)
		if overflowed(err) && window/2 >= smallestWindow {
			window /= 2
			continue
		} else if failure, failed := errors.AsType[*llm.Error](err); failed {
			return p, &llm.Error{Code: failure.Code, Retryable: failure.Retryable, Message: "The earlier messages could not be summarised to fit the model. " + failure.Message}
		} else if err != nil {
			return p, err
		}
		a.adopt(summary)
		return p.after(summary), nil
	}
}

// summarise folds the messages into the summary so far, as much at a time as the summariser takes.
func (a *asker) summarise(ctx context.Context, plan gateway.Plan, before *chat.Summary, messages []*chat.Message, window int) (*chat.Summary, error) {
	if own := plan.Routes[0].Model.ContextWindow; own > 0 {
		window = min(window, own)
	}
	summary := &chat.Summary{Covers: messages[len(messages)-1].Depth + 1}
	if before != nil {
		summary.Text = before.Text
	}
	// The files add at most one request.
	older, err := a.withFiles(ctx, past{messages: messages}, chat.Allowance{Tokens: window * excerptShare / 100, NoImages: chat.TextOnlyModel})
	if err != nil {
		return nil, err
	}
	var transcript strings.Builder
	for _, message := range older.dialogue() {
		fmt.Fprintf(&transcript, "%s: %s\n\n", message.Role, message.Text)
	}
	limit := min(window*summaryShare/100, maxSummaryTokens)
	for rest := transcript.String(); rest != ""; {
		excerpt := firstTokens(rest, window*excerptShare/100)
		if rest = rest[len(excerpt):]; summary.Text != "" {
			excerpt = "Summary so far: " + summary.Text + "\n\n" + excerpt
		}
		call := a.job.call(a.reply, ledger.PurposeSummary, "summarize", []llm.Message{
			{Role: "system", Text: fmt.Sprintf(summaryInstruction, limit/2)}, {Role: "user", Text: excerpt},
		})
		// The rest is room for a model that reasons first.
		call.MaxOutputTokens = max(limit, min(window/4, 4*maxSummaryTokens))
		var text strings.Builder
		answer, err := a.runner.gateway.Ask(ctx, plan, call, gateway.Observer{
			Sending: func() { a.pulse.await(chat.OnSummary) },
			Retry:   a.retry,
			Delta: func(delta llm.Delta) {
				if a.pulse.beat(); text.Len() < maxReplyBytes {
					text.WriteString(delta.Text)
				}
			},
		})
		if a.earlier.Add(answer.Bill); err != nil {
			return nil, err
		}
		summary.Text, summary.Model = firstTokens(chat.Clean(strings.TrimSpace(text.String())), limit), answer.Model.String()
		// One that ran to the cap has said as much as is kept anyway.
		if summary.Text == "" || answer.Incomplete != "" && (!answer.AtCap || gateway.EstimateText(summary.Text) < limit/2) {
			return nil, &llm.Error{Code: llm.CodeProviderError, Retryable: true, Message: strings.TrimSpace(summary.Model + " gave no whole summary. " + answer.Incomplete)}
		}
	}
	return summary, nil
}

// firstTokens is the start of a text that is estimated to hold at most so many tokens. It is never empty for a text that isn't.
func firstTokens(text string, tokens int) string {
	// No text has more than this many bytes to a token.
	const mostBytes = 5
	for end := min(len(text), tokens*mostBytes+utf8.UTFMax); ; {
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		estimate := gateway.EstimateText(text[:end])
		if estimate <= tokens || end <= 2*utf8.UTFMax {
			return text[:end]
		}
		end = max(utf8.UTFMax, end*tokens/estimate)
	}
}
