package stream

import (
	"bytes"
	"context"
	"net"
	"strconv"
	"sync"
	"time"
)

// writeTimeout drops a viewer who has stopped reading. They resume from their cursor.
const writeTimeout = 10 * time.Second

// NoID marks an event that doesn't move the viewer's cursor.
const NoID = -1

// AppendEvent encodes a server-sent event. No line break in data, CR included, can start a field.
func AppendEvent(buffer []byte, name string, id int64, data []byte) []byte {
	if name != "" {
		buffer = append(append(append(buffer, "event: "...), name...), '\n')
	}
	if id != NoID {
		buffer = append(strconv.AppendInt(append(buffer, "id: "...), id, 10), '\n')
	}
	for {
		buffer = append(buffer, "data: "...)
		end := bytes.IndexAny(data, "\r\n")
		if end < 0 {
			return append(append(buffer, data...), '\n', '\n')
		}
		buffer = append(append(buffer, data[:end]...), '\n')
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			end++
		}
		data = data[end+1:]
	}
}

// Writer sends encoded events to one viewer. A failed write ends the stream's context.
type Writer struct {
	conn   net.Conn
	cancel context.CancelCauseFunc

	mu        sync.Mutex
	lastWrite time.Time
	// deadlineSet is when the write deadline was last moved. Moving it for each token is costly.
	deadlineSet time.Time
}

// Send writes events in one piece.
func (w *Writer) Send(events []byte) {
	if len(events) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastWrite = time.Now()
	if w.lastWrite.Sub(w.deadlineSet) > time.Second {
		w.deadlineSet = w.lastWrite
		_ = w.conn.SetWriteDeadline(w.lastWrite.Add(writeTimeout)) // On a closed connection the write fails too.
	}
	if _, err := w.conn.Write(events); err != nil {
		w.cancel(err)
		// Part of an event may have gone out, and whatever followed would be read as its rest.
		_ = w.conn.Close()
	}
}

// KeepAlive sends beat whenever nothing else has been sent for a period, until ctx ends.
func (w *Writer) KeepAlive(ctx context.Context, period time.Duration, beat func() []byte) {
	var timer *time.Timer
	w.mu.Lock()
	defer w.mu.Unlock()
	timer = time.AfterFunc(period, func() {
		w.mu.Lock()
		wait := period - time.Since(w.lastWrite)
		w.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		if wait <= 0 {
			w.Send(beat())
			wait = period
		}
		timer.Reset(wait)
	})
}
