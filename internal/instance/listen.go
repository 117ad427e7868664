package instance

import (
	"fmt"
	"net"
)

// Listen takes the address, or says how to choose another.
func Listen(addr string) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with GLASSBOX_ADDR", err)
	}
	return listener, nil
}
