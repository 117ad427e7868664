package dashview

import (
	"glassbox/internal/chat"
	"glassbox/internal/gateway/llm"
)

// afterFailure says why a turn failed from its code alone, since the provider's own words are private.
func afterFailure(code string) string {
	switch code {
	case llm.CodeAuth:
		return "after the provider refused its key"
	case llm.CodeUnknownModel:
		return "after the provider did not know the model"
	case llm.CodeUnreachable:
		return "after the provider could not be reached"
	case llm.CodeRateLimited:
		return "after the provider's rate limit"
	case llm.CodeQuota:
		return "after the provider's credit ran out"
	case llm.CodeOverflow:
		return "after the model's window overflowed"
	case llm.CodeTimeout:
		return "after the provider took too long"
	case llm.CodeRejected:
		return "after the provider refused the request"
	case llm.CodeProviderError:
		return "after the provider failed"
	case llm.CodeBudget:
		return "after a budget ran out"
	case string(chat.Interrupted):
		return "after the reply was interrupted"
	}
	return "after an error"
}
