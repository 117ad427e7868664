package remote

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/fasthttp/websocket"
	"github.com/tidwall/gjson"

	"glassbox/internal/chat"
)

// eventSilence replaces an event stream that has said nothing, not even a keep-alive, for this long.
const eventSilence = 45 * time.Second

func scopeQuery(ownOnly bool) url.Values {
	if ownOnly {
		return url.Values{}
	}
	return url.Values{"scope": {"all"}}
}

func afterQuery(seq int64) url.Values { return url.Values{"after": {strconv.FormatInt(seq, 10)}} }

// with copies a query and sets a value, unless that is empty.
func with(query url.Values, name, value string) url.Values {
	if query = maps.Clone(query); value != "" {
		query.Set(name, value)
	}
	return query
}

func (c *client) list(ctx context.Context, query url.Values, cursor string, limit int) (chat.Listing, error) {
	var page struct {
		Conversations chat.Field[[]conversation] `json:"conversations"`
		NextCursor    json.RawMessage            `json:"next_cursor"`
	}
	err := c.get(ctx, "/conversations", with(with(query, "cursor", cursor), "limit", strconv.Itoa(limit)), &page)
	if errors.Is(err, errUnknown) || err == nil && !page.Conversations.Set {
		err = errMalformed
	}
	// A cursor is opaque, so it may as well be a number.
	listing := chat.Listing{NextCursor: chat.Optional(gjson.ParseBytes(page.NextCursor).String())}
	for _, listed := range page.Conversations.Value {
		listing.Conversations = append(listing.Conversations, listed.Conversation)
	}
	return listing, err
}

func (c *client) conversation(ctx context.Context, id string) (chat.Conversation, error) {
	var found conversation
	err := c.get(ctx, pathOf(id), nil, &found)
	if errors.Is(err, errRefused) || err == nil && found.deleted {
		return chat.Conversation{}, errUnknown
	}
	return found.Conversation, err
}

// messages reads a page of changes, whose Conversation is zero unless the backend sends it along.
func (c *client) messages(ctx context.Context, id string, after int64) (chat.Changes, error) {
	var page struct {
		Seq          *int64          `json:"seq"`
		Messages     []message       `json:"messages"`
		Deleted      []string        `json:"deleted"`
		More         bool            `json:"more"`
		Conversation json.RawMessage `json:"conversation"`
	}
	if err := c.get(ctx, pathOf(id)+"/messages", afterQuery(after), &page); err != nil {
		return chat.Changes{}, err
	}
	if page.Seq == nil || page.More && *page.Seq <= after {
		return chat.Changes{}, errMalformed
	}
	changes := chat.Changes{Seq: *page.Seq, More: page.More}
	for i := range page.Messages {
		changes.Messages = append(changes.Messages, &page.Messages[i].Message)
	}
	for _, deleted := range page.Deleted {
		changes.Deleted = append(changes.Deleted, messageID(deleted))
	}
	if along := (conversation{}); json.Unmarshal(page.Conversation, &along) == nil {
		changes.Conversation = along.Conversation
	}
	return changes, nil
}

// changes is messages with the conversation on its last page. Read afterwards, the conversation can be ahead
// of the page. It takes the page's seq all the same: the frames in between only set what is already set.
func (c *client) changes(ctx context.Context, id string, after int64) (chat.Changes, error) {
	changes, err := c.messages(ctx, id, after)
	if errors.Is(err, errRefused) {
		err = errUnknown
	}
	if err != nil || changes.More {
		return changes, err
	}
	if changes.Conversation.ID == "" {
		changes.Conversation, err = c.conversation(ctx, id)
	}
	changes.Conversation.Seq = changes.Seq
	changes.Conversation.ForkSeq = min(changes.Conversation.ForkSeq, changes.Seq)
	return changes, err
}

// events calls opened once the stream is open, and then each for every conversation in it, until it ends.
func (c *client) events(ctx context.Context, opened func(), each func(conversation)) error {
	return c.read(ctx, c.url("/events", scopeQuery(c.ownOnly.Load())), "text/event-stream", eventSilence, func(body io.Reader) error {
		opened()
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxEventBytes)
		var data []byte
		for lines.Scan() && len(data) <= maxEventBytes {
			if value, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:")); isData {
				data = append(append(data, value...), '\n')
			} else if len(lines.Bytes()) == 0 {
				if changed := (conversation{}); json.Unmarshal(data, &changed) == nil {
					each(changed)
				}
				data = data[:0]
			}
		}
		return lines.Err()
	})
}

// frames calls each for every message on a conversation's socket, until that fails or ctx ends.
func (c *client) frames(ctx context.Context, id string, after int64, each func([]byte)) error {
	dialer := websocket.Dialer{HandshakeTimeout: patience}
	address := "ws" + strings.TrimPrefix(c.url(pathOf(id)+"/ws", afterQuery(after)), "http")
	socket, response, err := dialer.DialContext(ctx, address, c.header) //nolint:bodyclose // The dialer has read and closed it.
	if err != nil && response != nil && response.StatusCode == http.StatusForbidden {
		return errPrivate
	} else if err != nil {
		return errUnreachable
	}
	defer func() { _ = socket.Close() }()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	socket.SetReadLimit(maxEventBytes)
	for {
		_, data, err := socket.ReadMessage()
		if err != nil {
			return errUnreachable
		}
		each(data)
	}
}
