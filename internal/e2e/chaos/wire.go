package chaos

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"
)

// wire makes one reader's connections, one at a time, so that a fault can cut or stall it.
type wire struct {
	mu      sync.Mutex
	conn    *wireConn
	resumes time.Time
}

type wireConn struct {
	net.Conn
	wire    *wire
	closed  context.Context
	closing context.CancelFunc
}

func (w *wire) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Control: narrow}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c := &wireConn{Conn: conn, wire: w}
	c.closed, c.closing = context.WithCancel(context.Background())
	w.mu.Lock()
	defer w.mu.Unlock()
	w.conn = c
	return c, nil
}

// narrow makes a socket like one across a network. Loopback's would buffer megabytes, and no stall would reach the server.
func narrow(_, _ string, socket syscall.RawConn) (err error) {
	controlErr := socket.Control(func(fd uintptr) {
		err = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 16<<10)
		// Only Linux takes this before a connection is made.
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_MAXSEG, 1400)
	})
	return errors.Join(controlErr, err)
}

// cut reports whether there was a connection to cut.
func (w *wire) cut() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.conn != nil && w.conn.closed.Err() == nil && w.conn.Close() == nil
}

// stall stops reading for a while, and reports whether there is a connection to stall.
func (w *wire) stall(d time.Duration) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.resumes = time.Now().Add(d)
	return w.conn != nil && w.conn.closed.Err() == nil
}

func (c *wireConn) Read(p []byte) (int, error) {
	c.wire.mu.Lock()
	wait := time.Until(c.wire.resumes)
	c.wire.mu.Unlock()
	if wait > 0 {
		sleep(c.closed, wait)
	}
	return c.Conn.Read(p)
}

// Close may follow a cut, which the WebSocket library would log as a failure.
func (c *wireConn) Close() error {
	c.closing()
	_ = c.Conn.Close()
	return nil
}

// event is one server-sent event.
type event struct{ id, name, data string }

// events yields whole events until the stream ends or breaks.
func events(stream io.Reader) iter.Seq[event] {
	return func(yield func(event) bool) {
		var next event
		var data []string
		for lines := bufio.NewReader(stream); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":")
			switch value = strings.TrimPrefix(value, " "); {
			case field == "id":
				next.id = value
			case field == "event":
				next.name = value
			case field == "data":
				data = append(data, value)
			case line == "\n":
				if next.data = strings.Join(data, "\n"); data != nil && !yield(next) {
					return
				}
				next, data = event{}, nil
			}
		}
	}
}
