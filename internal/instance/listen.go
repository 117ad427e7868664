package instance

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

// Listen takes the address, or says how to choose another. With anyPort, a free port stands in for one that is taken.
func Listen(addr string, anyPort bool) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if anyPort && errors.Is(err, syscall.EADDRINUSE) {
		host, _, _ := net.SplitHostPort(addr) // It was good enough to be found in use.
		listener, err = net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with GLASSBOX_ADDR", err)
	}
	return listener, nil
}
