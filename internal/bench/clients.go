package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"glassbox/internal/scripted"
)

// proxyChat speaks OpenAI's API to the provider behind the proxy at url.
func proxyChat(url string) chatFunc {
	return func(ctx context.Context, message string, receive func(string)) error {
		body := fmt.Sprintf(`{"model":%q,"stream":true,"messages":[{"role":"user","content":%q}]}`, scripted.DefaultModel, message)
		last, err := postForEvents(ctx, url+"/v1/chat/completions", "", body, func(data string) {
			receive(gjson.Get(data, "choices.0.delta.content").Str)
		})
		if err == nil && last != "[DONE]" {
			err = fmt.Errorf("the stream ended with %s", last)
		}
		return err
	}
}

// chat starts a conversation through /v1/chat, and returns its id once the reply is complete.
func (g *instance) chat(ctx context.Context, message string, receive func(string)) (id string, err error) {
	return g.chatIn(ctx, "", message, receive)
}

// chatIn is chat in the given conversation.
func (g *instance) chatIn(ctx context.Context, conversation, message string, receive func(string)) (id string, err error) {
	return g.chatAs(ctx, g.token, conversation, message, receive)
}

// chatAs is chatIn for the owner of a token.
func (g *instance) chatAs(ctx context.Context, token, conversation, message string, receive func(string)) (id string, err error) {
	var fault string
	body := fmt.Sprintf(`{"session_id":%q,"message":%q}`, conversation, message)
	last, err := postForEvents(ctx, g.url+"/v1/chat", token, body, func(data string) {
		switch gjson.Get(data, "type").Str {
		case "chunk":
			receive(gjson.Get(data, "text").Str)
		case "error", "incomplete":
			fault = data
		}
	})
	meta := gjson.Parse(last)
	if err == nil && meta.Get("outcome").Str != "complete" {
		err = fmt.Errorf("the stream ended with %s %s", fault, last)
	}
	return meta.Get("session_id").Str, err
}

// postForEvents hands on the data of each event, and returns the last.
func postForEvents(ctx context.Context, url, token, body string, each func(data string)) (last string, err error) {
	header := http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	response, err := fetch(ctx, http.DefaultClient, http.MethodPost, url, header, body)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if data, ok := strings.CutPrefix(lines.Text(), "data:"); ok {
			last = strings.TrimSpace(data)
			each(last)
		}
	}
	return last, lines.Err()
}
