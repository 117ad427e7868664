package api

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/fasthttp/websocket"
	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"glassbox/handlers/web"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

const (
	// socketWriteTimeout drops a client who has stopped reading. They resume from their cursor.
	socketWriteTimeout = 10 * time.Second
	// socketSilence drops a client who answers no ping.
	socketSilence = 3 * keepAliveEvery
	// closeWait is how long a client gets to answer the closing message.
	closeWait = time.Second
	// closeRefused plus an HTTP status is the close code of a stream whose permission has ended.
	closeRefused        = 4000
	maxCloseReasonBytes = 123
)

func (h Handlers) socket(c *fiber.Ctx) error {
	sub, err := h.subscription(c)
	if err != nil {
		return err
	}
	upgrader := websocket.FastHTTPUpgrader{
		// No browser adds a bearer token by itself, so another origin has nothing to ride on.
		CheckOrigin: func(*fasthttp.RequestCtx) bool { return true },
		// A refusal is answered below, in the API's own form.
		Error: func(*fasthttp.RequestCtx, int, error) {},
	}
	// Closing the upgraded connection does nothing; closing the one beneath it ends a read.
	pass, wire := web.Pass(c), c.Context().Conn()
	err = upgrader.Upgrade(c.Context(), func(conn *websocket.Conn) {
		defer func() { _ = wire.Close() }()
		h.Streams.Hold(pass, func(ctx context.Context, cancel context.CancelCauseFunc) {
			// The server reuses the connection's buffers once this returns, so nothing may still be reading.
			var helpers sync.WaitGroup
			defer func() {
				cancel(nil)
				defer time.AfterFunc(closeWait, func() { _ = wire.Close() }).Stop()
				helpers.Wait()
			}()
			helpers.Go(func() { cancel(awaitDeparture(conn)) })
			helpers.Go(func() { cancel(ping(ctx, conn)) })
			h.relaySocket(ctx, cancel, conn, sub)
		})
	})
	if err != nil {
		c.Set(fiber.HeaderSecWebSocketVersion, "13")
		return problem.New(problem.BadRequest, "This route takes a WebSocket handshake. /stream has the same frames over plain HTTP.")
	}
	return nil
}

func (h Handlers) relaySocket(ctx context.Context, cancel context.CancelCauseFunc, conn *websocket.Conn, sub subscription) {
	err := h.relayFrames(ctx, sub, func(frames []chat.Frame) {
		_ = conn.SetWriteDeadline(time.Now().Add(socketWriteTimeout)) // It only notes the time.
		for i := range frames {
			if err := conn.WriteMessage(websocket.TextMessage, encode(&frames[i])); err != nil {
				cancel(err)
				return
			}
		}
	})
	// A client who has gone needs no farewell.
	_ = conn.WriteControl(websocket.CloseMessage, farewell(ctx, err), time.Now().Add(closeWait))
}

// awaitDeparture answers pings, discards messages, and returns once the client has closed, broken off or fallen silent.
func awaitDeparture(conn *websocket.Conn) error {
	heard := func(string) error { return conn.SetReadDeadline(time.Now().Add(socketSilence)) }
	conn.SetPongHandler(heard)
	err := heard("")
	for err == nil {
		_, _, err = conn.NextReader()
	}
	return err
}

func ping(ctx context.Context, conn *websocket.Conn) error {
	for tick := time.Tick(keepAliveEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		if err := conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(socketWriteTimeout)); err != nil {
			return err
		}
	}
}

// farewell is the closing message of a stream that ended with err.
func farewell(ctx context.Context, err error) []byte {
	switch refused := refusal(ctx, err); {
	case refused != nil:
		reason := strings.ToValidUTF8(refused.Message[:min(len(refused.Message), maxCloseReasonBytes)], "")
		return websocket.FormatCloseMessage(closeRefused+refused.Code.Status(), reason)
	case err == nil:
		return websocket.FormatCloseMessage(websocket.CloseNormalClosure, "The conversation was deleted.")
	}
	return websocket.FormatCloseMessage(websocket.CloseGoingAway, "Connect again from your cursor.")
}
