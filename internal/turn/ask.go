package turn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/live"
	"glassbox/internal/provider"
)

// maxReplyBytes ends a model that never stops.
const maxReplyBytes = 4 << 20

var errRunaway = errors.New("the reply is too long")

// asker gets one reply from its model.
type asker struct {
	runner *Runner
	job    *job
	reply  *reply
	pen    *live.Pen
	pulse  *pulse

	// route leads to the model being tried, and summary is the widest made so far.
	route   gateway.Route
	summary *chat.Summary
	// written counts the output's bytes, and retries the attempts that failed.
	written, retries int
	// earlier is what the requests before the last have cost, those for summaries and by tools too.
	earlier gateway.Bill
	// allowance is the most that the files may take. Refusals lower it.
	allowance chat.Allowance
	sources   sources

	// Where tools are offered, parts are the reply's so far, and text and reasoning those of the step under way.
	offering        bool
	parts           []chat.Part
	text, reasoning strings.Builder
}

// ask streams the answer of the first model that gives one into the log.
func (a *asker) ask(ctx context.Context) (gateway.Answer, error) {
	defer a.pulse.stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if a.job.sent != nil {
		return a.forward(ctx, cancel)
	}
	if err := a.readSources(ctx); err != nil {
		return gateway.Answer{}, err
	}
	plan := a.reply.plan.Preferring(pastOf(a.job.history, nil).needs()).Preferring(gateway.Needs{Tools: a.job.needsTools()})
	return a.runner.gateway.Walk(plan, a.failover, func(route gateway.Route) (gateway.Answer, error) {
		a.route, a.earlier = route, gateway.Bill{}
		a.pulse.use(route.Model)
		return a.loop(ctx, cancel, route.Model.TakesTools != provider.No && !a.refusedTools())
	})
}

func (a *asker) failover(f gateway.Failover) {
	from, to := f.From.Model, f.To.Model
	if a.reply.hold.For(from.Ref) {
		// Unused, it would crowd out the next model's.
		a.runner.gateway.Release(a.runner.working, a.reply.hold)
	}
	a.update(chat.Frame{Failover: &chat.Failover{
		FromProvider: from.Provider, FromModel: from.Model, ToProvider: to.Provider, ToModel: to.Model,
		Code: f.Code, Reason: chat.Clean(f.Reason), Why: f.To.Why, Retries: a.retries,
	}})
	if a.reply == a.job.replies[0] {
		a.pen.Write(chat.Update(chat.Change{Model: chat.To(chat.Optional(to.String()))}))
	}
}

// askModel fits the context to one model. What its provider refuses is sent again with less:
// without its images, with fewer passages, with its files cut, or, once, compacted.
func (a *asker) askModel(ctx context.Context, cancel context.CancelCauseFunc, whole past, sent chat.Sent) (answer gateway.Answer, err error) {
	past, err := a.fit(ctx, whole.after(a.summary))
	for compacted := false; err == nil; {
		a.earlier.Add(answer.Bill)
		answer = gateway.Answer{}
		if past, err = a.furnish(ctx, past); err != nil {
			break
		}
		sent := sent
		sent.Notes = slices.Concat(withNotes(sent.Notes, a.sources.notes...), fileNotes(whole, past))
		if answer, err = a.send(ctx, cancel, past, sent); err == nil || answer.Started {
			break
		}
		switch files, excerpts := past.files.tokens(), past.excerptTokens(); {
		case past.files.holdImages() && a.refusesImages(err):
			a.retry(gateway.Retry{Reason: err.Error()})
			a.allowance.NoImages, err = chat.ImagesRefused, nil
		case !overflowed(err):
		case excerpts > files && (compacted || past.onlyLatest() || 2*excerpts > past.words()):
			a.retry(gateway.Retry{Reason: err.Error()})
			past.excerpts, err = a.excerpts(excerpts/2), nil
		case files > 0 && (compacted || past.onlyLatest() || files > past.words()):
			a.retry(gateway.Retry{Reason: err.Error()})
			a.cutFiles(past, err)
			err = nil
		case past.onlyLatest():
			err = a.tooLong(past)
		case !compacted:
			compacted = true
			past, err = a.shrink(ctx, past, err)
		}
	}
	if a.written > maxReplyBytes {
		err = errRunaway
	}
	a.earlier.Add(answer.Bill)
	answer.Bill, answer.Cost = a.earlier, a.earlier.Total()
	return answer, err
}

func overflowed(err error) bool {
	failure, failed := errors.AsType[*llm.Error](err)
	return failed && failure.Code == llm.CodeOverflow
}

func (a *asker) update(frame chat.Frame) {
	frame.Type, frame.MessageID = chat.MessageUpdate, a.reply.ID
	a.pen.Write(frame)
}

func (a *asker) retry(retry gateway.Retry) {
	a.pulse.backOff()
	a.retries++
	a.update(chat.Frame{Retry: &chat.Retry{Attempt: a.retries, BackoffMS: retry.Backoff.Milliseconds(), Reason: chat.Clean(retry.Reason)}})
}

func (a *asker) send(ctx context.Context, cancel context.CancelCauseFunc, past past, sent chat.Sent) (gateway.Answer, error) {
	messages := past.prompt()
	sent.At, sent.Digest, sent.Files, sent.Parts = chat.Now(), digest(messages), past.allowance, len(a.parts)
	sent.Excerpts = past.excerpts
	a.update(chat.Frame{Sent: &sent})
	call := a.job.call(a.reply, ledger.PurposeChat, a.reply.Category, messages)
	sampling := a.job.setup.Assistant.Sampling
	call.Route, call.Hold, call.MaxOutputTokens = a.route, a.reply.hold, sampling.MaxOutputTokens
	call.Tools, call.Temperature, call.TopP = past.Tools, sampling.Temperature, sampling.TopP
	return a.runner.gateway.Chat(ctx, call, a.observer(ctx, cancel))
}

// observer writes what a model does into the log.
func (a *asker) observer(ctx context.Context, cancel context.CancelCauseFunc) gateway.Observer {
	return gateway.Observer{
		Sending: a.pulse.sending,
		Retry:   a.retry,
		Delta: func(delta llm.Delta) {
			a.pulse.progress(delta)
			if delta == (llm.Delta{}) {
				return
			}
			if a.recall(delta); a.offering {
				delta = a.keep(delta)
			}
			if a.written += len(delta.Text) + len(delta.Reasoning); a.written > maxReplyBytes {
				cancel(errRunaway)
			} else if !a.pen.Write(chat.Delta(a.reply.ID, delta.Text, delta.Reasoning)) {
				a.pulse.pauseFor(func() { _ = a.pen.Flush(ctx) }) // A failure also cancels ctx.
			}
		},
	}
}
