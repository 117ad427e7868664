package api

import (
	"context"
	"errors"

	"github.com/gofiber/fiber/v2"

	"glassbox/handlers/stream"
	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

// eventEnd has a name, so that a client that listens only for plain events never sees it.
const eventEnd = "end"

// serveEvents streams what body sends, and then says why if the caller's permission has ended.
func (h Handlers) serveEvents(c *fiber.Ctx, body func(context.Context, *stream.Writer) error) error {
	return h.Streams.Serve(c, web.Pass(c), func(ctx context.Context, w *stream.Writer) {
		w.KeepAlive(ctx, keepAliveEvery, keepAlive)
		if refused := refusal(ctx, body(ctx, w)); refused != nil {
			failure := chat.Failure{Code: string(refused.Code), Message: refused.Message}
			w.Send(stream.AppendEvent(nil, eventEnd, stream.NoID, encode(event{Type: "error", Error: &failure})))
		}
	})
}

// refusal is why a stream's permission ended, or nil if it ended for another reason.
func refusal(ctx context.Context, err error) *problem.Error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch {
	case errors.Is(err, stream.ErrSignedOut):
		return &problem.Error{Code: problem.Unauthorized, Message: "The token was revoked, or its account was disabled."}
	case errors.Is(err, stream.ErrDemoted):
		return &problem.Error{Code: problem.Forbidden, Message: "The token no longer has the role that this stream was opened with."}
	case problem.Is(err, problem.Forbidden):
		return problem.From(err)
	}
	return nil
}
