package logging

import (
	"context"
	"log/slog"

	"glassbox/internal/chat"
)

// Replies returns a hook that logs each reply's end, with what an operator may see of a private conversation.
func Replies(log *slog.Logger) func(chat.Conversation, *chat.Message) {
	return func(conversation chat.Conversation, reply *chat.Message) {
		facts := []any{
			"conversation", conversation.ID, "reply", reply.ID, "user", conversation.OwnerID,
			"provider", reply.Provider, "model", reply.Model, "outcome", string(reply.Outcome),
		}
		if reply.Error != nil {
			facts = append(facts, "code", reply.Error.Code)
		}
		facts = append(facts, "duration_ms", reply.EndedAt.Sub(reply.CreatedAt).Milliseconds())
		if !reply.FirstTokenAt.IsZero() {
			facts = append(facts, "first_token_ms", reply.FirstTokenAt.Sub(reply.CreatedAt).Milliseconds())
		}
		if reply.Usage != nil {
			facts = append(facts, "input_tokens", reply.Usage.Input, "output_tokens", reply.Usage.Output)
		}
		if reply.Cost != nil {
			facts = append(facts, "cost", reply.Cost.String())
		}
		level := slog.LevelInfo
		if reply.Outcome == chat.Errored || reply.Outcome == chat.Interrupted {
			level = slog.LevelWarn
		}
		log.Log(context.Background(), level, "a reply ended", facts...)
	}
}
