package mcpclient

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// session is one connection. It starts apart from whoever asked for it, so a slow starter is ready when they ask again.
type session struct {
	target Target
	life   context.Context
	end    context.CancelCauseFunc
	// ready is closed once client is set.
	ready  chan struct{}
	client *mcp.ClientSession
	// listeners holds a func(string) for each running call's progress token.
	listeners sync.Map

	// The pool's lock guards these.
	holders int
	idle    *time.Timer
}

func newSession(ctx context.Context, target Target) *session {
	s := &session{target: target, ready: make(chan struct{})}
	s.life, s.end = context.WithCancelCause(ctx)
	return s
}

// run connects, and returns once the session has ended and given everything back.
func (s *session) run(patience time.Duration, log *slog.Logger) {
	transport, stop, err := s.transport(log)
	if err != nil {
		s.end(err)
		return
	}
	defer stop()
	late := time.AfterFunc(patience, func() { s.end(errLate) })
	s.client, err = mcp.NewClient(&mcp.Implementation{Name: "Glassbox", Version: "1"}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		// Left on, the SDK would send a call again when a server asks it to.
		MultiRoundTrip:              &mcp.MultiRoundTripOptions{Disabled: true},
		ProgressNotificationHandler: s.progressed,
	}).Connect(s.life, transport, nil)
	if late.Stop(); err != nil {
		if s.target.Command != nil && (errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed)) {
			err = errExited
		}
		s.end(err)
		return
	}
	close(s.ready)
	go func() { s.end(errors.Join(s.client.Wait(), io.EOF)) }()
	<-s.life.Done()
	// A child that has stopped reading would block a write, and Close with it.
	if s.target.Command != nil {
		stop()
	}
	_ = s.client.Close()
}

func (s *session) transport(log *slog.Logger) (mcp.Transport, func(), error) {
	if s.target.Command != nil {
		return startChild(s.target.Command, s.connected, s.end, log)
	}
	return overHTTP(s.target, s.end)
}

func (s *session) connected() bool {
	select {
	case <-s.ready:
		return true
	default:
		return false
	}
}

func (s *session) await(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-s.life.Done():
		return context.Cause(s.life)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// send makes one request of a connected session. It returns as soon as ctx ends, even if a write is blocked.
func send[T any](ctx context.Context, s *session, request func(context.Context, *mcp.ClientSession) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() {
		// Where the connection itself ended, the request has its own answer or error.
		if cause := context.Cause(s.life); !errors.Is(cause, io.EOF) {
			cancel(cause)
		}
	})()
	var answer T
	done := make(chan error, 1)
	go func() {
		var err error
		// The SDK dereferences what a server lists, which may be null.
		defer func() {
			if recover() != nil {
				err = failure("Its answer was malformed.")
			}
			done <- err
		}()
		answer, err = request(ctx, s.client)
	}()
	select {
	case err := <-done:
		if err != nil && ctx.Err() != nil {
			return none, context.Cause(ctx)
		} else if err != nil && errors.Is(context.Cause(s.life), errTooLarge) {
			return none, errTooLarge
		}
		return answer, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
