package faultproxy_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"glassbox/internal/e2e/faultproxy"
)

const (
	echoed = "echoed"
	silent = "silent"
	closed = "closed"
)

// start returns a proxy to an echo server, and the server's end of each connection.
func start(t *testing.T) (*faultproxy.Proxy, <-chan net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	accepted := make(chan net.Conn, 8)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted <- conn
			go func() { _, _ = io.Copy(conn, conn) }()
		}
	}()
	return faultproxy.Start(t, "tcp", listener.Addr().String()), accepted
}

func dial(t *testing.T, proxy *faultproxy.Proxy) net.Conn {
	conn, err := net.Dial("tcp", proxy.Addr())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// expect sends a byte and checks what comes of it.
func expect(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	wait := 30 * time.Second
	if want == silent {
		wait = 100 * time.Millisecond
	}
	_ = conn.SetDeadline(time.Now().Add(wait))
	_, _ = conn.Write([]byte{1})
	got := echoed
	if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		got = silent
	} else if err != nil {
		got = closed
	}
	if got != want {
		t.Fatalf("the connection was %s, want %s", got, want)
	}
}

func TestCutAndRefuse(t *testing.T) {
	proxy, _ := start(t)
	first := dial(t, proxy)
	expect(t, first, echoed)
	proxy.Cut()
	expect(t, first, closed)

	second := dial(t, proxy)
	expect(t, second, echoed)
	proxy.Refuse()
	expect(t, second, closed)
	expect(t, dial(t, proxy), closed)
	proxy.Restore()
	expect(t, dial(t, proxy), echoed)
}

func TestBlackHoleHidesEvenAHangUp(t *testing.T) {
	proxy, accepted := start(t)
	conn := dial(t, proxy)
	expect(t, conn, echoed)
	proxy.BlackHole()
	expect(t, conn, silent)
	expect(t, dial(t, proxy), silent)

	_ = (<-accepted).Close()
	proxy.Restore()
	expect(t, dial(t, proxy), echoed)
	expect(t, conn, silent)
	proxy.Cut()
	expect(t, conn, closed)
}

func TestAnAmbushCutsOneConnectionAtItsLastStage(t *testing.T) {
	for name, delivered := range map[string]bool{"before": false, "after": true} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = listener.Close() }()
			received := make(chan int64, 2)
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					go func() {
						n, _ := io.Copy(conn, conn)
						received <- n
					}()
				}
			}()
			proxy := faultproxy.Start(t, "tcp", listener.Addr().String())
			cut, want := proxy.CutBefore, int64(1)
			if delivered {
				cut, want = proxy.CutAfter, 2
			}
			anything := func([]byte) bool { return true }
			sprung := cut(anything, anything)

			victim, bystander := dial(t, proxy), dial(t, proxy)
			expect(t, victim, echoed)
			expect(t, bystander, echoed)
			expect(t, victim, closed)
			<-sprung
			if got := <-received; got != want {
				t.Errorf("the server received %d requests, want %d", got, want)
			}
			expect(t, bystander, echoed)
		})
	}
}
