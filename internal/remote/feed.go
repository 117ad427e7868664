package remote

import (
	"context"
	"errors"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

const (
	// quietFor is how long a feed makes no progress before it asks for the log's head.
	quietFor = time.Second
	// A socket that keeps failing is dialled ever more slowly, between these.
	minRedial, maxRedial = 100 * time.Millisecond, 2 * time.Second
	maxQueued            = 256
)

// feed passes on a socket's frames as they come, and leaves their order to the gate. While they don't
// come it polls the head, which shows a lost last frame and a half-open socket alike.
type feed struct {
	client     *client
	id         string
	deliveries chan chat.Delivery
	life       context.Context
	cancel     context.CancelCauseFunc
	// distrust drops what is remembered of the conversation.
	distrust func()

	mu sync.Mutex
	// cursor is the highest seq passed on. The gate fills any hole below it.
	cursor int64
	hangUp context.CancelFunc
}

func newFeed(client *client, id string, after int64, distrust func()) *feed {
	f := &feed{client: client, id: id, cursor: after, distrust: distrust, deliveries: make(chan chat.Delivery, maxQueued), hangUp: func() {}}
	f.life, f.cancel = context.WithCancelCause(context.Background())
	return f
}

func (f *feed) start() {
	go f.listen()
	go f.poll()
}

func (f *feed) end(cause error) {
	f.distrust()
	f.cancel(cause)
}

func (f *feed) Close() { f.cancel(nil) }

// Next gathers all that has arrived into one delivery.
func (f *feed) Next(ctx context.Context) (chat.Delivery, error) {
	select {
	case <-ctx.Done():
		return chat.Delivery{}, ctx.Err()
	case <-f.life.Done():
		return chat.Delivery{}, context.Cause(f.life)
	case delivery := <-f.deliveries:
		for range len(f.deliveries) {
			more := <-f.deliveries
			delivery.Frames, delivery.Head = append(delivery.Frames, more.Frames...), max(delivery.Head, more.Head)
		}
		return delivery, nil
	}
}

func (f *feed) position() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.cursor
}

func (f *feed) deliver(seq int64, delivery chat.Delivery) {
	f.mu.Lock()
	f.cursor = max(f.cursor, seq)
	f.mu.Unlock()
	select {
	case f.deliveries <- delivery:
	case <-f.life.Done():
	}
}

// listen keeps a socket open from the cursor.
func (f *feed) listen() {
	for wait := minRedial; ; wait = min(2*wait, maxRedial) {
		connection, hangUp := context.WithCancel(f.life)
		f.mu.Lock()
		from := f.cursor
		f.hangUp = hangUp
		f.mu.Unlock()
		err := f.client.frames(connection, f.id, from, f.receive)
		hangUp()
		if errors.Is(err, errPrivate) {
			f.end(err)
		}
		if f.position() > from {
			wait = minRedial
		}
		if !pause(f.life, wait) {
			return
		}
	}
}

func (f *feed) receive(data []byte) {
	switch frame, usable := decodeFrame(data); {
	case f.life.Err() != nil:
	case frame.Type == resetFrame:
		// The gate subscribes again at once, and a backend may answer that with another reset.
		pause(f.life, minRedial)
		f.end(chat.ErrCursor)
	case frame.Deleted:
		f.end(errUnknown)
	case frame.Seq <= 0:
	case usable:
		frame.ConversationID = f.id
		f.deliver(frame.Seq, chat.Delivery{Frames: []chat.Frame{frame}})
	default:
		// The gate fetches whatever it did.
		f.deliver(frame.Seq, chat.Delivery{Head: frame.Seq})
	}
}

func (f *feed) poll() {
	for cursor := f.position(); pause(f.life, quietFor); cursor = f.position() {
		if f.position() != cursor {
			continue
		}
		switch head, err := f.client.conversation(f.life, f.id); {
		case problem.Is(err, problem.NotFound), problem.Is(err, problem.Forbidden):
			f.end(err)
		case err != nil:
			f.redial()
		case head.Seq < cursor:
			f.end(chat.ErrCursor)
		case head.Seq > cursor && f.position() == cursor:
			f.deliver(head.Seq, chat.Delivery{Head: head.Seq})
			f.redial()
		}
	}
}

func (f *feed) redial() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hangUp()
}
