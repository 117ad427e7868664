package logging

import (
	"log/slog"

	"glassbox/internal/ledger"
)

// FailedRequests returns a hook that logs each request that a provider failed, whether or not another made up for it.
func FailedRequests(log *slog.Logger) func(ledger.Request, ledger.Outcome) {
	return func(request ledger.Request, outcome ledger.Outcome) {
		if outcome.Status == ledger.Error {
			log.Warn("a provider's request failed", "provider", request.Model.Provider, "model", request.Model.Model, "code", outcome.ErrorCode,
				"purpose", request.Purpose, "attempt", request.Attempt, "conversation", request.ConversationID, "row", request.ID)
		}
	}
}
