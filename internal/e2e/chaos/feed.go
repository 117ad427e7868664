package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fasthttp/websocket"

	"glassbox/internal/chat"
)

const (
	overSSE       = "SSE"
	overWebSocket = "WebSocket"
)

// feedViewer keeps every frame that it is sent, right or wrong, and resumes after the last.
type feedViewer struct {
	Feed
	client *client
	cursor atomic.Int64
}

func (v *feedViewer) path(route string) string {
	return "/v1/conversations/" + v.Conversation + "/" + route
}

// readEvents reads one connection to its end, as an EventSource would.
func (v *feedViewer) readEvents(ctx context.Context) {
	header := http.Header{}
	if cursor := v.cursor.Load(); cursor > 0 {
		header.Set("Last-Event-ID", fmt.Sprint(cursor))
	}
	response := v.client.do(ctx, request{method: http.MethodGet, path: v.path("stream?after=0"), header: header})
	if response == nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	v.Connections++
	for e := range events(response.Body) {
		if v.take([]byte(e.data)); e.id != strconv.FormatInt(v.cursor.Load(), 10) {
			v.client.surprise("an event of %s has the id %q: %s", v.Conversation, e.id, e.data)
		}
	}
}

// readSocket reads one connection to its end.
func (v *feedViewer) readSocket(ctx context.Context) {
	var socket *websocket.Conn
	path := v.path(fmt.Sprint("ws?after=", v.cursor.Load()))
	connected := v.client.persist(ctx, func(base string, wait time.Duration) bool {
		dialer := websocket.Dialer{NetDialContext: v.client.wire.dial, HandshakeTimeout: wait}
		conn, response, err := dialer.DialContext(ctx, "ws"+strings.TrimPrefix(base, "http")+path, //nolint:bodyclose // An upgrade has no body.
			http.Header{"Authorization": {"Bearer " + v.client.token}})
		if socket = conn; err != nil && response != nil {
			v.client.refused("GET "+path, response)
		}
		return err == nil
	})
	if !connected {
		return
	}
	defer func() { _ = socket.Close() }()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	v.Connections++
	for _, data, err := socket.ReadMessage(); err == nil; _, data, err = socket.ReadMessage() {
		v.take(data)
	}
}

func (v *feedViewer) take(data []byte) {
	var frame chat.Frame
	if err := json.Unmarshal(data, &frame); err != nil || frame.Seq == 0 {
		v.client.surprise("a viewer of %s was sent %s", v.Conversation, data)
		return
	}
	v.Frames = append(v.Frames, frame)
	v.cursor.Store(frame.Seq)
}
