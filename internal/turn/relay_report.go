package turn

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

const (
	tabGone = "The browser tab that was getting this reply was closed, or lost its connection, before the reply ended."

	maxReportedTokens = 10_000_000
	maxReasonRunes    = 300
	maxErrorRunes     = 4000
)

// reportedCost is less than $1,000.
var reportedCost = regexp.MustCompile(`^\d{1,3}(\.\d{1,12})?$`)

// Report is how a browser says that its reply ended. Nothing in it can be verified, so all of it is bounded.
type Report struct {
	Outcome chat.Outcome `json:"outcome"`
	// Reason says why a reply is incomplete.
	Reason string `json:"reason"`
	// Status and Error are the provider's error answer. Both are empty for an error where none came.
	Status int         `json:"status"`
	Error  string      `json:"error"`
	Usage  *chat.Usage `json:"usage"`
	// Cost is in US dollars, or empty if unknown.
	Cost string `json:"cost"`
}

func (r Report) read() (chat.Outcome, chat.Ending, error) {
	ending := chat.Ending{Usage: r.Usage}
	if u := r.Usage; u != nil && (min(u.Input, u.Output, u.CacheRead, u.CacheWrite) < 0 || max(u.Input, u.Output, u.CacheRead, u.CacheWrite) > maxReportedTokens) {
		return "", ending, problem.Invalid("usage", "A count of tokens must be between 0 and %d.", maxReportedTokens)
	}
	if r.Cost != "" {
		if !reportedCost.MatchString(r.Cost) {
			return "", ending, problem.Invalid("cost", "The cost must be less than $1,000, with at most 12 decimal places.")
		}
		ending.Cost = new(decimal.RequireFromString(r.Cost))
	}
	switch r.Outcome {
	case chat.Complete:
	case chat.Incomplete:
		ending.Reason = cmp.Or(strings.Join(words(firstRunes(r.Reason, maxReasonRunes)), " "), "The answer ended early.")
	case chat.Stopped:
		ending.Reason = "The reply was stopped."
	case chat.Interrupted:
		ending.Reason = tabGone
	case chat.Errored:
		ending.Error = r.failure()
	default:
		return "", ending, problem.Invalid("outcome", "The outcome must be complete, incomplete, stopped, interrupted or error.")
	}
	return r.Outcome, ending, nil
}

func (r Report) failure() *chat.Failure {
	if r.Status == 0 && r.Error == "" {
		return &chat.Failure{
			Code: llm.CodeUnreachable, Retryable: true,
			Message: "The browser could not reach the provider. It may be down, or may not take requests from web pages (CORS).",
		}
	}
	failure := llm.Relayed(r.Status, firstRunes(r.Error, maxErrorRunes))
	return &chat.Failure{Code: failure.Code, Message: chat.Clean(failure.Message), Retryable: failure.Retryable}
}

// ledgerOutcome follows from a relayed reply as it was stored, whoever ended it, so no later batch can change it.
func ledgerOutcome(reply *chat.Message) ledger.Outcome {
	outcome := ledger.Outcome{Status: ledger.Incomplete, Tokens: (*ledger.Tokens)(reply.Usage), Cost: reply.Cost}
	switch {
	case reply.Outcome == chat.Complete:
		outcome.Status = ledger.OK
	case reply.Outcome == chat.Stopped:
		outcome.ErrorCode = ledger.CodeCancelled
	case reply.Outcome == chat.Interrupted:
		outcome.ErrorCode = ledger.CodeAbandoned
	case reply.Error != nil:
		outcome.Status, outcome.ErrorCode = ledger.Error, reply.Error.Code
		mayHaveRun := reply.Error.Code == llm.CodeProviderError || reply.Error.Code == llm.CodeTimeout
		outcome.Unserved = !mayHaveRun && len(reply.Parts) == 0 && reply.Usage == nil && reply.Cost == nil
	}
	// When an interrupted reply really ended is not known.
	if reply.Outcome != chat.Interrupted {
		outcome.Latency = new(max(0, reply.EndedAt.Sub(reply.CreatedAt)))
	}
	if !reply.FirstTokenAt.IsZero() {
		outcome.FirstToken = new(max(0, reply.FirstTokenAt.Sub(reply.CreatedAt)))
	}
	return outcome
}
