package turn

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/completion"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
)

// recall readies a turn that answers an application's message. A retry sends its request again, on its token.
func (j *job) recall(ctx context.Context, tx *chatdb.Tx) error {
	if !j.written || tx.Conversation.Application == "" {
		return nil
	}
	messageID := string(j.replies[0].ParentID)
	if j.sent == nil {
		stored, err := tx.Request(ctx, messageID)
		if err != nil || len(stored.Pieces) == 0 {
			return err
		}
		if j.sent, err = completion.Restore(stored.Pieces); err != nil {
			return err
		}
		j.tokenID = stored.TokenID
	}
	// The request is the whole context.
	j.history = []*chat.Message{}
	for _, reply := range j.replies {
		reply.plan = reply.plan.Requiring(gateway.Needs{Images: j.sent.HasImages, Tools: len(j.sent.Tools) > 0})
		if j.sent.Unread != "" {
			reply.plan = reply.plan.RequiringVerbatim(j.sent.Unread)
		}
	}
	return restoreReplays(ctx, tx, messageID, j.sent.Messages)
}

// restoreReplays gives the replies that called tools what their provider wants back with them, which OpenAI's format has no place for.
func restoreReplays(ctx context.Context, tx *chatdb.Tx, messageID string, history []llm.Message) error {
	if !slices.ContainsFunc(history, func(m llm.Message) bool { return len(m.ToolCalls) > 0 }) {
		return nil
	}
	path, err := tx.Context(ctx, messageID)
	byLastCall := map[string]*llm.Replay{}
	for _, message := range path {
		for i, part := range message.Parts {
			if part.Replay != nil && i > 0 && message.Parts[i-1].Call != nil {
				byLastCall[message.Parts[i-1].Call.ID] = &llm.Replay{Model: part.Replay.Model, Data: json.RawMessage(part.Replay.Data)}
			}
		}
	}
	for i, message := range history {
		if calls := message.ToolCalls; len(calls) > 0 {
			history[i].Replay = byLastCall[calls[len(calls)-1].ID]
		}
	}
	return err
}

func (j *job) forwarded(about *reply) gateway.Call {
	call := j.call(about, ledger.PurposeChat, about.Category, j.sent.Messages)
	call.Options, call.MaxOutputTokens, call.UnreadTokens, call.Hold = j.sent.Options, j.sent.MaxOutputTokens, j.sent.UnreadTokens, about.hold
	return call
}

func (r *Runner) reserveForwarded(ctx context.Context, sql *sqlx.Tx, j *job) (err error) {
	for _, reply := range j.replies {
		if j.written && reply.plan.Budgeted && err == nil {
			reply.hold, err = r.gateway.Reserve(ctx, sql, reply.plan, j.forwarded(reply))
		}
	}
	return err
}

// forward sends an application's request as it came: nothing is added, summarised or left out. The application runs the tools.
func (a *asker) forward(ctx context.Context, cancel context.CancelCauseFunc) (gateway.Answer, error) {
	a.update(chat.Frame{Sent: &chat.Sent{At: chat.Now(), Digest: a.job.sent.Digest()}})
	call := a.job.forwarded(a.reply)
	answer, err := a.runner.gateway.Walk(a.reply.plan, a.failover, func(route gateway.Route) (gateway.Answer, error) {
		call.Route = route
		a.pulse.use(route.Model)
		return a.runner.gateway.Chat(ctx, call, a.observer(ctx, cancel))
	})
	if a.written > maxReplyBytes {
		return answer, errRunaway
	}
	if answer.AtCap && answer.Incomplete != chat.CapReason {
		answer.Incomplete = strings.TrimSpace(chat.CapReason + " " + answer.Incomplete)
	}
	for _, call := range answer.ToolCalls {
		a.update(chat.Frame{Part: &chat.Part{Kind: chat.ToolCallPart, Call: &chat.ToolCall{
			ID: chat.Clean(call.ID), Name: chat.Clean(call.Name), Arguments: chat.Clean(string(call.Arguments)),
		}}})
	}
	if replay := answer.Replay; replay != nil && len(answer.ToolCalls) > 0 {
		a.update(chat.Frame{Part: &chat.Part{Kind: chat.ReplayPart, Replay: &chat.Replay{Model: replay.Model, Data: chat.Clean(string(replay.Data))}}})
	}
	answer.ToolCalls = nil
	return answer, err
}

// sentWith reads the request behind a reply, or gives nil if no application asked for it.
func (r *Runner) sentWith(ctx context.Context, ownerID string, reply *chat.Message) (*completion.Request, error) {
	if reply.Sent == nil || reply.ParentID == "" {
		return nil, nil
	}
	stored, err := r.store.Request(ctx, ownerID, string(reply.ParentID))
	if err != nil || len(stored.Pieces) == 0 {
		return nil, err
	}
	return completion.Restore(stored.Pieces)
}
