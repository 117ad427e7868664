// Package mcpclient talks to MCP servers through the official SDK, over guarded HTTP or to a child process.
package mcpclient

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"sync"
	"time"

	"glassbox/internal/toolserver"
)

// Target is a server, as one person reaches it.
type Target struct {
	UserID, ServerID string
	// Either Command or URL is set.
	Command *toolserver.Command
	URL     string
	Headers http.Header
	// Trusted lets URL be at a private address.
	Trusted bool
}

type sessionKey struct{ userID, serverID string }

func (t Target) key() sessionKey { return sessionKey{t.UserID, t.ServerID} }

// Limits are how long things may take.
type Limits struct {
	// Start is for connecting, and Answer for a list or a prompt.
	Start, Answer time.Duration
	// A call may go for Silence without progress, and for Call in all.
	Silence, Call time.Duration
	// Idle is how long a session that nobody uses is kept.
	Idle time.Duration
}

// DefaultLimits are those that the manual states.
func DefaultLimits() Limits {
	return Limits{Start: time.Minute, Answer: 10 * time.Second, Silence: time.Minute, Call: 10 * time.Minute, Idle: 5 * time.Minute}
}

// Pool keeps one session for each person and server.
type Pool struct {
	limits Limits
	log    *slog.Logger
	life   context.Context
	end    context.CancelCauseFunc
	open   sync.WaitGroup

	mu       sync.Mutex
	sessions map[sessionKey]*session
}

// NewPool makes a pool, which must be closed.
func NewPool(limits Limits, log *slog.Logger) *Pool {
	p := &Pool{limits: limits, log: log, sessions: map[sessionKey]*session{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Run closes the pool once ctx ends.
func (p *Pool) Run(ctx context.Context) {
	<-ctx.Done()
	p.Close()
}

// Close returns once every session and child process has ended.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end(errClosed)
	p.mu.Unlock()
	p.open.Wait()
}

// Hold keeps a target's session, and whatever its server remembers, until release is called.
func (p *Pool) Hold(target Target) (release func()) {
	s := p.acquire(target)
	return func() { p.release(s) }
}

// Forget ends a person's session with a server, as soon as nobody uses it.
func (p *Pool) Forget(userID, serverID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.sessions[sessionKey{userID, serverID}]; s != nil {
		p.retire(s)
	}
}

// acquire starts a session if there is no live one for exactly this target. It does not wait for it.
func (p *Pool) acquire(target Target) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.sessions[target.key()]
	if s != nil && (s.life.Err() != nil || !reflect.DeepEqual(s.target, target)) {
		p.retire(s)
		s = nil
	}
	if s == nil {
		s = newSession(p.life, target)
		if p.life.Err() == nil {
			p.sessions[target.key()] = s
			p.open.Go(func() {
				s.run(p.limits.Start, p.log)
				p.discard(s)
			})
		}
	}
	if s.holders++; s.idle != nil {
		s.idle.Stop()
	}
	return s
}

func (p *Pool) release(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.holders--; p.sessions[s.target.key()] != s {
		p.retire(s)
	} else if s.holders == 0 {
		s.idle = time.AfterFunc(p.limits.Idle, func() { p.discard(s) })
	}
}

func (p *Pool) discard(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire(s)
}

// retire gives a session to nobody new, and ends it if nobody holds it.
func (p *Pool) retire(s *session) {
	if p.sessions[s.target.key()] == s {
		delete(p.sessions, s.target.key())
	}
	if s.holders == 0 {
		s.end(errClosed)
	}
}
