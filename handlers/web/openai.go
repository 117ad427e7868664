package web

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// The routes that speak OpenAI's format, errors included.
const (
	CompletionsRoute = "/v1/chat/completions"
	EmbeddingsRoute  = "/v1/embeddings"
	ModelsRoute      = "/v1/models"
)

func (s *site) speaksOpenAI(path string) bool {
	under := func(route string) bool { return strings.HasPrefix(path+"/", s.Paths.To(route)+"/") }
	return under(CompletionsRoute) || under(EmbeddingsRoute) || under(ModelsRoute)
}

// OpenAIError is the body of an error in OpenAI's format.
type OpenAIError struct {
	Error struct {
		Message string        `json:"message"`
		Type    string        `json:"type"`
		Param   chat.Optional `json:"param"`
		Code    string        `json:"code"`
	} `json:"error"`
}

// OpenAIErrorOf words a problem that is answered with a status. Where clients know a code of OpenAI's for it, it has that.
func OpenAIErrorOf(p *problem.Error, status int) (body OpenAIError) {
	e := &body.Error
	e.Message, e.Type, e.Param, e.Code = p.Message, "invalid_request_error", chat.Optional(p.Field), string(p.Code)
	switch {
	case status == fiber.StatusUnauthorized:
		e.Code = "invalid_api_key"
	case status == fiber.StatusPaymentRequired:
		e.Type = "insufficient_quota"
	case status == fiber.StatusNotFound && p.Field == "model":
		e.Code = "model_not_found"
	case status == fiber.StatusTooManyRequests:
		e.Type, e.Code = "rate_limit_error", "rate_limit_exceeded"
	case status >= fiber.StatusInternalServerError:
		e.Type = "server_error"
	}
	return body
}
