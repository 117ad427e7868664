package web

import (
	"errors"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/views/ui"
)

// apiError is the body of every error under /v1.
type apiError struct {
	Code      problem.Code `json:"error"`
	Message   string       `json:"message"`
	SessionID string       `json:"session_id,omitempty"`
}

// handleError answers in the form that the caller reads: JSON under /v1, plain text for a script,
// and otherwise a page. An X-Session-Id header that the handler has set becomes the JSON's session_id.
func (s *site) handleError(c *fiber.Ctx, err error) error {
	// A request that could not be read has passed no middleware.
	if c.Locals(visitKey{}) == nil {
		s.begin(c)
	}
	p, status := describe(err)
	switch {
	case p.Code == problem.Unavailable && p.Cause != nil:
		// A line for each request would flood the log in an outage, and none would hide a full disk, which is no outage.
		s.refusals.Do(func() { s.Log.Warn("requests are getting 503", "route", routeOf(c), "error", err) })
	case p.Code != problem.Unavailable && status >= fiber.StatusInternalServerError:
		s.Log.Error("request failed", "route", routeOf(c), "error", err)
	}
	if p.Code == problem.Unavailable {
		c.Set(fiber.HeaderRetryAfter, "2")
	} else if p.RetryAfter > 0 {
		c.Set(fiber.HeaderRetryAfter, strconv.Itoa(int(p.RetryAfter.Seconds())+1))
	}
	c.Response().ResetBody()
	c.Response().Header.Del(fiber.HeaderContentEncoding)
	c.Set(fiber.HeaderCacheControl, "no-store")
	c.Status(status)

	switch {
	case strings.HasPrefix(c.Path()+"/", s.Paths.To("/v1/")):
		if p.Code == problem.Unauthorized {
			c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
		}
		if s.speaksOpenAI(c.Path()) {
			return c.JSON(OpenAIErrorOf(p, status))
		}
		return c.JSON(apiError{Code: p.Code, Message: p.Message, SessionID: c.GetRespHeader("X-Session-Id")})
	case isScripted(c):
		c.Set(fiber.HeaderContentType, fiber.MIMETextPlainCharsetUTF8)
		return c.SendString(p.Message)
	case c.Request().PostArgs().Has(ui.DraftField):
		draft := chat.Clean(string(c.Request().PostArgs().Peek(ui.DraftField)))
		return Render(c, status, ui.UnsentPage(Page(c, "Your message was not sent"), p.Message, draft, p.Code == problem.Unauthorized))
	case p.Code == problem.Unauthorized:
		return s.askToSignIn(c)
	}
	if status < fiber.StatusInternalServerError {
		// Only for the navigation: without a session the page does without it.
		_ = loadSession(c)
	}
	v := visitOf(c)
	v.csrf = v.session.CSRF
	retry := !isSafe(c) || status >= fiber.StatusInternalServerError
	return Render(c, status, ui.ErrorPage(Page(c, errorTitle(p.Code)), p.Message, retry))
}

func (s *site) askToSignIn(c *fiber.Ctx) error {
	next := currentPage(c)
	if next == s.Paths.To("/") {
		next = ""
	}
	if !isSafe(c) {
		Flash(c, "Your sign-in had ended, so that form was not sent. Sign in to return to it.")
	}
	return Redirect(c, "/login", "next", next)
}

// describe words Fiber's own errors too, whose text can quote the request.
func describe(err error) (*problem.Error, int) {
	p := problem.From(err)
	own, ok := errors.AsType[*fiber.Error](err)
	if !ok || p.Code != problem.Internal {
		return p, p.Code.Status()
	}
	switch own.Code {
	case fiber.StatusNotFound:
		p = &problem.Error{Code: problem.NotFound, Message: "There is nothing at this address."}
	case fiber.StatusMethodNotAllowed:
		p = &problem.Error{Code: problem.BadRequest, Message: "This address does not take that kind of request."}
	case fiber.StatusRequestEntityTooLarge:
		p = problem.From(errTooLarge)
	case fiber.StatusRequestHeaderFieldsTooLarge:
		p = &problem.Error{Code: problem.TooLarge, Message: "The request's headers are too large. Shorten the address, or clear this site's cookies."}
	default:
		if own.Code < fiber.StatusInternalServerError {
			p = &problem.Error{Code: problem.BadRequest, Message: "The request could not be read."}
		}
	}
	return p, own.Code
}

func errorTitle(code problem.Code) string {
	switch code {
	case problem.NotFound:
		return "Not found"
	case problem.Forbidden:
		return "Not allowed"
	case problem.TooLarge:
		return "Too large"
	case problem.Unavailable:
		return "Unavailable for now"
	case problem.Internal:
		return "Something went wrong"
	default:
		return "That did not work"
	}
}
