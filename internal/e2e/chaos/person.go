package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

const (
	turnsPerConversation = 5
	// boredAfter is the silence after which a person stops a reply or walks away from it.
	boredAfter = 1500 * time.Millisecond
)

// person sends, stops and regenerates through the API, and repeats a request whose stream breaks with the same key.
type person struct {
	load   *load
	client *client
	turns  int
	sends  []*Send
	// audience is that of their conversation, once it exists. listening is the same while a reply streams.
	audience  *audience
	listening atomic.Pointer[audience]
	replies   []string
}

func (p *person) talk() {
	for p.load.talking.Err() == nil {
		p.audience, p.replies = nil, nil
		linger := time.Second
		for range turnsPerConversation {
			if p.load.talking.Err() != nil {
				break
			}
			if !p.turn() {
				// Long enough to see the reply swept, or to come out of a stall.
				linger = pastLease + 2*time.Second
				break
			}
		}
		if p.audience != nil {
			p.load.dismiss(p.audience, linger)
		}
	}
}

// turn reports whether the person stays in the conversation.
func (p *person) turn() (stays bool) {
	p.turns++
	send, r, flooded := p.compose()
	p.sends = append(p.sends, send)
	stopAfter := 0
	if p.turns%6 == 0 && !flooded {
		stopAfter = 1 + p.client.random.IntN(8)
	}
	for p.load.ctx.Err() == nil {
		stream, silent := p.listen(send, r, stopAfter)
		if stream.Outcome != "" {
			p.replies = append(p.replies, stream.Reply)
			return !flooded
		}
		if !silent {
			sleep(p.load.ctx, retryPause)
			continue
		}
		// Every other reply that falls silent is left to its process, or to the sweeper.
		if p.load.silences.Add(1)%2 == 1 {
			return false
		}
		p.stop(p.client.random.Uint64())
	}
	return false
}

func (p *person) compose() (send *Send, r request, flooded bool) {
	n := p.load.prompts.Add(1)
	send = &Send{Key: fmt.Sprint("key", n)}
	r = request{method: http.MethodPost, path: "/v1/chat", header: http.Header{"Idempotency-Key": {send.Key}}}
	if p.turns%4 == 0 && len(p.replies) > 0 {
		r.path = "/v1/messages/" + p.replies[p.client.random.IntN(len(p.replies))] + "/regenerate"
		return send, r, false
	}
	send.Prompt = fmt.Sprint("prompt", n)
	fields := map[string]string{}
	if p.audience != nil {
		fields["session_id"] = p.audience.id
		select {
		case stall := <-p.load.floods:
			send.Prompt, flooded = send.Prompt+" "+floodWord, true
			for _, w := range p.audience.wires() {
				w.stall(stall)
			}
		default:
		}
	}
	fields["message"] = send.Prompt
	body, _ := json.Marshal(fields) // Strings always encode.
	r.body = string(body)
	return send, r, flooded
}

// listen makes the request and reads one stream of its turn, until that ends, breaks or falls silent.
func (p *person) listen(send *Send, r request, stopAfter int) (stream Stream, silent bool) {
	ctx, cancel := context.WithCancel(p.load.ctx)
	defer cancel()
	// Each earlier turn was seen to end, so a conflict would be a false one.
	response := p.client.do(ctx, r)
	if response == nil {
		return stream, false
	}
	defer func() { _ = response.Body.Close() }()
	if stream.Conversation = response.Header.Get("X-Session-Id"); p.audience == nil {
		p.audience = p.load.gather(stream.Conversation, p.client.random.Uint64())
	}
	boredom := time.AfterFunc(boredAfter, cancel)
	defer p.listening.Store(nil)
	var text, reasoning []byte
	for e := range events(response.Body) {
		boredom.Reset(boredAfter)
		data := gjson.Parse(e.data)
		switch kind := data.Get("type").Str; kind {
		case "chunk":
			text = append(text, data.Get("text").Str...)
			p.load.lastToken.Store(time.Now().UnixNano())
			p.listening.Store(p.audience)
			if stopAfter--; stopAfter == 0 {
				p.stop(p.client.random.Uint64())
				boredom.Reset(boredAfter)
			}
		case "reasoning_chunk":
			reasoning = append(reasoning, data.Get("text").Str...)
		case "meta":
			stream.Reply, stream.Outcome = data.Get("message_id").Str, chat.Outcome(data.Get("outcome").Str)
			fallthrough
		case "incomplete", "done", "error":
			stream.Closing = append(stream.Closing, kind)
		}
	}
	boredom.Stop()
	stream.Text, stream.Reasoning = string(text), string(reasoning)
	send.Streams = append(send.Streams, stream)
	return stream, ctx.Err() != nil
}

// stop uses a connection of its own, so that the reply's stays the one that faults hit.
func (p *person) stop(seed uint64) {
	r := request{method: http.MethodPost, path: "/v1/conversations/" + p.audience.id + "/stop"}
	if response := p.load.site.client(seed).do(p.load.ctx, r); response != nil {
		_ = response.Body.Close()
	}
}
