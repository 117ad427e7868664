package db

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

var errAway = errors.New("the database is not answering")

// link holds every socket that a process has to its database, so that all can be cut when it stops
// answering. A cancelled context does not free a statement: the driver goes on reading from a
// half-open socket until TCP gives up.
type link struct {
	mu      sync.Mutex
	down    bool
	sockets map[*socket]struct{}
}

// cut fails all that waits on a socket, and every dial until mend.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = true
	for s := range l.sockets {
		_ = s.Conn.Close()
	}
	clear(l.sockets)
}

func (l *link) mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = false
}

func (l *link) isDown() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.down
}

// dialer makes the sockets of one pool.
type dialer struct {
	link *link
	// scout dials even while the link is down, to find out when it is back.
	scout bool
	// patience, if set, is the longest wait for an answer.
	patience time.Duration
}

func (d dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, connectTimeout)
}

func (d dialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	refusal := &net.OpError{Op: "dial", Net: network, Err: errAway}
	if !d.scout && d.link.isDown() {
		return nil, refusal
	}
	// The probes find a single connection that the network has dropped, while the others work.
	probes := net.KeepAliveConfig{Enable: true, Idle: probeEvery, Interval: probeEvery, Count: probeCount}
	conn, err := (&net.Dialer{Timeout: timeout, KeepAliveConfig: probes}).DialContext(context.Background(), network, address)
	if err != nil {
		return nil, err
	}
	d.link.mu.Lock()
	defer d.link.mu.Unlock()
	if !d.scout && d.link.down {
		_ = conn.Close()
		return nil, refusal
	}
	s := &socket{Conn: conn, dialer: d}
	d.link.sockets[s] = struct{}{}
	return s, nil
}

type socket struct {
	net.Conn
	dialer
	// connecting says that the driver's own deadline holds.
	connecting bool
}

func (s *socket) SetDeadline(deadline time.Time) error {
	s.connecting = !deadline.IsZero()
	return s.Conn.SetDeadline(deadline)
}

func (s *socket) Write(request []byte) (int, error) {
	if s.patience > 0 && !s.connecting {
		if err := s.Conn.SetDeadline(time.Now().Add(s.patience)); err != nil {
			return 0, err
		}
	}
	return s.Conn.Write(request)
}

func (s *socket) Close() error {
	s.link.mu.Lock()
	delete(s.link.sockets, s)
	s.link.mu.Unlock()
	return s.Conn.Close()
}
