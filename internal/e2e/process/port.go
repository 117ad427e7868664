package process

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// FreeAddr returns a loopback address on which nothing listens. Its port lies below the range that the
// system hands out unasked, so no other connection takes it before a server starts, or while one restarts.
func FreeAddr(t testing.TB) string {
	t.Helper()
	const first, count = 11000, 21000
	var err error
	for range 20 {
		addr := fmt.Sprintf("127.0.0.1:%d", first+rand.IntN(count))
		var listener net.Listener
		if listener, err = net.Listen("tcp", addr); err == nil {
			_ = listener.Close()
			return addr
		}
	}
	t.Fatalf("finding a free port: %v", err)
	return ""
}
