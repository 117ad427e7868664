package turn

import (
	"context"
	"fmt"
	"slices"

	"glassbox/db"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/live"
)

// openTools says in the status what it waits on, since a dead server takes seconds to give up on.
func (r *Runner) openTools(ctx context.Context, j *job, pen *live.Pen) error {
	pen.Write(chat.Update(chat.Change{WaitingOn: chat.To(chat.OnServers)}))
	defer pen.Write(chat.Update(chat.Change{WaitingOn: chat.To(chat.OnFirstToken)}))
	j.tools = r.box.Open(ctx, j.lease.OwnerID, j.setup.kit(), j.tools.Tools...)
	return db.Persist(ctx, func() (err error) {
		j.inDoubt, err = r.store.InDoubt(ctx, j.lease)
		return err
	})
}

// loop asks one model, runs the tools that it calls, and asks again, until it answers without a call.
func (a *asker) loop(ctx context.Context, cancel context.CancelCauseFunc, takesTools bool) (answer gateway.Answer, err error) {
	before := pastOf(a.job.history, nil)
	a.allowance = firstAllowance(a.route.Model, before)
	sent, err := a.prepare(ctx, &before, takesTools)
	if err != nil {
		return answer, err
	}
	used := &llm.Usage{}
	for step := 1; ; step++ {
		past := before.withSteps(a.reply.Message, a.parts)
		answer, err = a.askModel(ctx, cancel, past, sent)
		if step == 1 && a.refusesTools(answer, err) {
			a.retry(gateway.Retry{Reason: err.Error()})
			return a.loop(ctx, cancel, false)
		}
		used = sum(used, answer.Usage)
		// Once a tool has run, no other model can take the reply over.
		if answer.Usage, answer.Started = used, answer.Started || step > 1; err != nil || !a.offering || len(answer.ToolCalls) == 0 {
			return answer, err
		}
		a.endProse()
		calls := a.addCalls(answer, past)
		err = a.runCalls(ctx, calls, before.withSteps(a.reply.Message, a.parts))
		if answer.Bill, answer.Cost = a.earlier, a.earlier.Total(); err != nil {
			return answer, err
		}
		if step == maxSteps {
			answer.Incomplete = fmt.Sprintf("It stopped at the limit of %d steps of tool calls. Continue lets it go on.", maxSteps)
			if a.job.step != nil {
				answer.Incomplete = fmt.Sprintf("It stopped at the limit of %d rounds of tool calls. Resume lets it go on.", maxSteps)
			}
			return answer, nil
		}
	}
}

// prepare gives a past the system prompt, and the tools or else the passages, and begins the record of what is sent.
func (a *asker) prepare(ctx context.Context, p *past, takesTools bool) (sent chat.Sent, err error) {
	p.System, sent.Notes, sent.Cites = a.job.setup.System(), a.job.tools.Notes, a.sources.cites
	a.sources.renumber()
	a.sources.notes = nil
	if a.offering = len(a.job.tools.Tools) > 0 && takesTools; a.offering {
		p.Tools = offer(a.job.tools.Tools)
	} else if a.job.needsTools() {
		sent.Notes = append(slices.Clip(sent.Notes), "This model cannot use tools, so it answered without them.")
	}
	if !a.offering && a.job.tools.Search != nil {
		p.excerpts = a.searchFor(ctx, *p)
	}
	digest, text, err := p.encode()
	if sent.Preamble = digest; digest == "" || err != nil {
		return sent, err
	}
	return sent, db.Persist(ctx, func() error { return a.runner.store.SavePreamble(ctx, a.job.lease, digest, text) })
}

// sum is unknown if either is.
func sum(a, b *llm.Usage) *llm.Usage {
	if a == nil || b == nil {
		return nil
	}
	return &llm.Usage{Input: a.Input + b.Input, Output: a.Output + b.Output, CacheRead: a.CacheRead + b.CacheRead, CacheWrite: a.CacheWrite + b.CacheWrite}
}

// keep notes output for the next step's context. A later step's text begins a paragraph, so that the reply reads as one text.
func (a *asker) keep(delta llm.Delta) llm.Delta {
	if delta.Text != "" && a.text.Len() == 0 && slices.ContainsFunc(a.parts, func(part chat.Part) bool { return part.Kind == chat.TextPart }) {
		delta.Text = "\n\n" + delta.Text
	}
	a.text.WriteString(chat.Clean(delta.Text))
	a.reasoning.WriteString(chat.Clean(delta.Reasoning))
	return delta
}

// endProse makes parts of the step's output, as Apply has.
func (a *asker) endProse() {
	for _, part := range []chat.Part{{Kind: chat.ReasoningPart, Text: a.reasoning.String()}, {Kind: chat.TextPart, Text: a.text.String()}} {
		if part.Text != "" {
			a.parts = append(a.parts, part)
		}
	}
	a.text.Reset()
	a.reasoning.Reset()
}

func (a *asker) addPart(part chat.Part) {
	a.parts = append(a.parts, part)
	a.update(chat.Frame{Part: &part})
}
