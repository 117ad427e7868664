package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

const proxyFlag = "proxy-to"

// startProxy runs the bare proxy in a process of its own, so that its CPU can be read apart.
func startProxy(target string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return startServer(exec.Command(self, "-"+proxyFlag, target))
}

func serveProxy(target string) error {
	handler, err := bareProxy(target)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	fmt.Println("The bare proxy" + readyWords + "http://" + listener.Addr().String())
	if err := http.Serve(listener, handler); ctx.Err() == nil {
		return err
	}
	return nil
}

// bareProxy does the least that any gateway must: it passes each write on at once, unread.
func bareProxy(target string) (http.Handler, error) {
	upstream, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.FlushInterval = -1
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Without this, the first flush can close the request's body under the transport, which cuts the reply.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}), nil
}
