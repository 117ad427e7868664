package stream

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestNothingFollowsAnEventThatWasCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, viewer := net.Pipe()
		ctx, cancel := context.WithCancelCause(t.Context())
		go func() {
			w := &Writer{conn: server, cancel: cancel}
			w.Send(AppendEvent(nil, "", 1, []byte("first")))
			w.Send(AppendEvent(nil, "", 2, []byte("second")))
			_ = server.Close()
		}()
		if _, err := io.ReadFull(viewer, make([]byte, len("id: 1\ndata: fi"))); err != nil {
			t.Fatal(err)
		}
		time.Sleep(writeTimeout + time.Second)
		if rest, _ := io.ReadAll(viewer); len(rest) > 0 || ctx.Err() == nil {
			t.Errorf("a viewer who stalled got %q, and the stream's context says %v", rest, ctx.Err())
		}
	})
}
