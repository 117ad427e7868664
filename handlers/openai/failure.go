package openai

import (
	"errors"
	"net/http"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/problem"
)

// retryHeader tells OpenAI's clients whether to try again by themselves, whatever the status.
const retryHeader = "X-Should-Retry"

// failure is why a request that was accepted has no whole reply.
type failure struct {
	status        int
	code, message string
	retryable     bool
}

func (f *failure) Error() string { return f.message }

func (f *failure) body() web.OpenAIError {
	return web.OpenAIErrorOf(&problem.Error{Code: problem.Code(f.code), Message: f.message}, f.status)
}

// providerFailure blames the caller only for what they can mend: a provider that refuses Glassbox's key is no 401.
func providerFailure(code, message string, retryable bool) *failure {
	f := &failure{status: http.StatusBadGateway, code: code, message: message, retryable: retryable}
	switch code {
	case llm.CodeOverflow:
		f.status, f.code = http.StatusBadRequest, "context_length_exceeded"
	case llm.CodeRejected, llm.CodeUnable:
		f.status = http.StatusBadRequest
	case llm.CodeBudget:
		f.status = http.StatusPaymentRequired
	case llm.CodeClosed:
		f.status = http.StatusForbidden
	case llm.CodeRateLimited:
		f.status = http.StatusTooManyRequests
	case llm.CodeDisabled, llm.CodeResting, string(problem.Unavailable):
		f.status = http.StatusServiceUnavailable
	case llm.CodeTimeout:
		f.status = http.StatusGatewayTimeout
	case string(problem.Internal):
		f.status = http.StatusInternalServerError
	}
	return f
}

// stopped is a person's decision, which a client must not undo by trying again.
func stopped(reason string) *failure {
	return &failure{status: http.StatusConflict, code: "reply_stopped", message: reason}
}

func failureOf(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	} else if f, ok := errors.AsType[*llm.Error](err); ok {
		return providerFailure(f.Code, f.Message, f.Retryable)
	}
	p := problem.From(err)
	switch {
	case errors.Is(err, stream.ErrSignedOut), errors.Is(err, stream.ErrDemoted):
		return &failure{status: http.StatusUnauthorized, message: "The token was revoked, or its account was changed."}
	case p.Code == problem.NotFound && p.Field == "":
		return stopped("The conversation was deleted before the reply ended.")
	case p.Code == problem.Internal:
		return providerFailure(string(problem.Unavailable), "Glassbox could not follow the reply to its end. Try again.", true)
	}
	return &failure{status: p.Code.Status(), code: string(p.Code), message: p.Message, retryable: p.Code == problem.Unavailable}
}
