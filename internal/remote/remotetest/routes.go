package remotetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/fasthttp/websocket"

	"glassbox/internal/chat"
	"glassbox/internal/demo/simulation"
)

const messagesPerPage = 2

type object = map[string]any

func (b *Backend) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/conversations", b.answer(b.list))
	mux.HandleFunc("GET /v1/conversations/{id}", b.answer(b.conversation))
	mux.HandleFunc("GET /v1/conversations/{id}/messages", b.answer(b.messages))
	mux.HandleFunc("GET /v1/conversations/{id}/ws", b.socket)
	mux.HandleFunc("GET /v1/events", b.events)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		b.requests = append(b.requests, r.URL.RequestURI())
		b.mu.Unlock()
		switch {
		case !isMember(r) && r.Header.Get("Authorization") != "Bearer "+OperatorToken:
			// A careless backend echoes what it was sent.
			http.Error(w, `{"error":"unauthorized","message":"Not valid: `+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		case isMember(r) && r.FormValue("scope") == "all":
			w.WriteHeader(http.StatusForbidden)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (b *Backend) answer(read func(*http.Request) (object, int)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		body, status := read(r)
		b.mu.Unlock()
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func number(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
	return n
}

// list has the oldest first, whatever it needs.
func (b *Backend) list(r *http.Request) (object, int) {
	var found []object
	for _, l := range b.logs {
		c, query := l.state.Conversation, strings.ToLower(r.FormValue("q"))
		if !l.deleted && (isMember(r) || r.FormValue("scope") == "all") &&
			slices.Contains([]string{"", string(c.Status)}, r.FormValue("status")) &&
			slices.Contains([]string{"", string(c.Needs)}, r.FormValue("needs")) &&
			(query == "" || reads(r, l) && strings.Contains(strings.ToLower(string(c.Title)), query)) {
			found = append(found, conversationJSON(r, l))
		}
	}
	from := min(int(number(r, "cursor")), len(found))
	to := from + min(b.rowsPerPage, int(number(r, "limit")))
	if to >= len(found) {
		return object{"conversations": found[from:], "next_cursor": nil}, http.StatusOK
	}
	return object{"conversations": found[from:to], "next_cursor": strconv.Itoa(to)}, http.StatusOK
}

func (b *Backend) conversation(r *http.Request) (object, int) {
	if l := b.find(r.PathValue("id")); l != nil {
		return conversationJSON(r, l), http.StatusOK
	}
	return nil, http.StatusNotFound
}

func (b *Backend) readable(r *http.Request) (*log, int) {
	switch l := b.find(r.PathValue("id")); {
	case l == nil:
		return nil, http.StatusNotFound
	case !reads(r, l):
		return nil, http.StatusForbidden
	default:
		return l, http.StatusOK
	}
}

func (b *Backend) messages(r *http.Request) (object, int) {
	l, status := b.readable(r)
	if l == nil {
		return nil, status
	}
	changes := chat.ChangesOf(l.state, number(r, "after"), messagesPerPage)
	messages := []object{}
	for _, message := range changes.Messages {
		messages = append(messages, messageJSON(message))
	}
	for id, seq := range l.tombstones {
		if seq > number(r, "after") && seq <= changes.Seq {
			changes.Deleted = append(changes.Deleted, id)
		}
	}
	return object{"seq": changes.Seq, "messages": messages, "deleted": changes.Deleted, "more": changes.More}, http.StatusOK
}

// follow calls due under the lock, at once and after each change, and sends what it returns until it says to stop.
func (b *Backend) follow(ctx context.Context, due func() (records []object, more bool), send func([]byte)) {
	for more := true; more && ctx.Err() == nil; {
		var records []object
		b.mu.Lock()
		changed := b.changed
		records, more = due()
		b.mu.Unlock()
		for _, record := range records {
			data, _ := json.Marshal(record)
			send(data)
		}
		if more {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
}

// events sends no first page and no keep-alive, and its headers only with its first event.
func (b *Backend) events(w http.ResponseWriter, r *http.Request) {
	var sent int
	b.edit(func() { b.streams, sent = b.streams+1, len(b.changes) })
	defer b.edit(func() { b.streams-- })
	w.Header().Set("Content-Type", "text/event-stream")
	b.follow(r.Context(), func() (events []object, more bool) {
		for ; sent < len(b.changes) && !b.muted; sent++ {
			if l := b.find(b.changes[sent]); l != nil {
				events = append(events, conversationJSON(r, l))
			} else {
				events = append(events, object{"id": b.changes[sent], "deleted": true})
			}
		}
		return events, true
	}, func(data []byte) {
		_, _ = fmt.Fprintf(w, "data: %s\r\n\r\n", data)
		_ = http.NewResponseController(w).Flush()
	})
}

// socket sends no ping, and hangs up without a word when the conversation turns private.
func (b *Backend) socket(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	l, status := b.readable(r)
	b.mu.Unlock()
	if l == nil {
		w.WriteHeader(status)
		return
	}
	conn, err := (&websocket.Upgrader{}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	ctx, gone := context.WithCancel(r.Context())
	defer gone()
	go func() {
		_, _, _ = conn.NextReader()
		gone()
	}()
	sent := number(r, "after")
	var late []object
	b.follow(ctx, func() (frames []object, more bool) {
		head := l.state.Conversation.Seq
		if !reads(r, l) {
			return nil, false
		} else if sent > head {
			frames, sent = []object{{"type": "reset", "seq": head}}, head
		}
		for ; sent < head; sent++ {
			switch frame := frameJSON(l.frames[sent]); l.faults[sent+1] {
			case simulation.Drop:
			case simulation.Double:
				frames = append(frames, frame, frame)
			case simulation.Reorder:
				late = append(late, frame)
			default:
				frames, late = append(append(frames, frame), late...), nil
			}
		}
		return frames, !l.deleted
	}, func(data []byte) { _ = conn.WriteMessage(websocket.TextMessage, data) })
}

func conversationJSON(r *http.Request, l *log) object {
	c := l.state.Conversation
	if !reads(r, l) {
		c.Title = ""
	}
	return object{
		"id": c.ID, "seq": c.Seq, "title": c.Title, "status": c.Status, "needs": c.Needs,
		"handler": c.Handler, "supervised": c.Supervised, "current_leaf_id": c.CurrentLeafID,
	}
}

func messageJSON(m *chat.Message) object {
	return object{
		"id": m.ID, "seq": m.Seq, "parent_id": m.ParentID, "role": m.Role, "text": m.Text(), "reasoning": m.Reasoning(), "outcome": m.Outcome,
	}
}

func frameJSON(frame chat.Frame) (fields object) {
	data, _ := json.Marshal(frame)
	_ = json.Unmarshal(data, &fields)
	for _, extra := range []string{"concerns", "waiting_on", "ending"} {
		delete(fields, extra)
	}
	if frame.Message != nil {
		fields["message"] = messageJSON(frame.Message)
	}
	return fields
}
