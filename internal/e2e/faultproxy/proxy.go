// Package faultproxy is a TCP relay whose connections a test can break the way networks do.
package faultproxy

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

type mode int

const (
	relaying mode = iota
	refusing
	swallowing
)

// Proxy relays connections to one target.
type Proxy struct {
	listener net.Listener
	// network and target are what the proxy dials.
	network, target string
	// flow is held by Freeze.
	flow sync.RWMutex

	mu    sync.Mutex
	mode  mode
	links map[*link]struct{}

	ambush atomic.Pointer[ambush]
}

// link is one client's connection. Once swallowed it passes on nothing, not even a hang-up.
type link struct {
	client, server net.Conn
	swallowed      atomic.Bool
	// doom is the ambush that waits for the server's next answer.
	doom atomic.Pointer[ambush]
	// passed is how many stages of stalked the client has been through.
	stalked *ambush
	passed  int
}

// Start relays from a free loopback port to a "tcp" or "unix" target until the test ends.
func Start(t testing.TB, network, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("starting a proxy: %v", err)
	}
	p := &Proxy{listener: listener, network: network, target: target, links: map[*link]struct{}{}}
	go p.accept()
	t.Cleanup(func() {
		_ = listener.Close()
		p.Refuse()
	})
	return p
}

// Addr is the host and port that clients connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Cut closes every open connection, and changes nothing for new ones.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
	clear(p.links)
}

// Refuse closes every open connection, and each new one until Restore.
func (p *Proxy) Refuse() {
	p.setMode(refusing)
	p.Cut()
}

// BlackHole leaves every connection half-open, and each new one until Restore:
// what either side sends vanishes, and neither is told.
func (p *Proxy) BlackHole() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode = swallowing
	for l := range p.links {
		l.swallowed.Store(true)
	}
}

// Freeze holds back what either side sends until thaw is called, as a stalled peer would. Nothing is lost.
func (p *Proxy) Freeze() (thaw func()) {
	p.flow.Lock()
	return sync.OnceFunc(p.flow.Unlock)
}

// Restore relays new connections again. Half-open ones stay so, as when a router has
// forgotten them, and that includes those idle in a browser's pool; Cut ends them.
func (p *Proxy) Restore() { p.setMode(relaying) }

func (p *Proxy) setMode(m mode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode = m
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		if !p.connect(client) {
			_ = client.Close()
		}
	}
}

func (p *Proxy) connect(client net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.mode == refusing {
		return false
	}
	server, err := net.Dial(p.network, p.target)
	if err != nil {
		return false
	}
	l := &link{client: client, server: server}
	l.swallowed.Store(p.mode == swallowing)
	p.links[l] = struct{}{}
	go p.relay(l, client, server, l.cutsAnswer)
	go p.relay(l, server, client, func(request []byte) bool { return p.cutsRequest(l, request) })
	return true
}

func (p *Proxy) relay(l *link, to io.Writer, from io.Reader, cuts func([]byte) bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		p.flow.RLock()
		passes := n > 0 && !l.swallowed.Load()
		p.flow.RUnlock()
		if passes && cuts(buffer[:n]) {
			break
		}
		if passes {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			break
		}
	}
	if !l.swallowed.Load() {
		l.close()
	}
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}
