package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/db"
	"glassbox/db/dbseed"
	"glassbox/internal/chat"
	"glassbox/internal/scripted"
)

const longAbout = "conversations of 50, 500 and 10,000 messages, timed in turn among 10,000 short ones.\n" +
	"Each is seeded by SQL up to its last 15 turns. Those are real, and the first summarises whatever does not fit the\n" +
	"model's window, which for the targets is 8,192 tokens. A page holds the latest 40 messages, and a turn reads back to the\n" +
	"latest summary. So a larger window costs more, and a model whose window is unknown is sent the whole path.\n" +
	"Storage is the size of the rows, without indexes, that real turns add to all tables, before any frames are pruned."

const (
	lengthTarget  = 1.5 // times what the shortest conversation takes
	storageTarget = 1.2 // times the bytes for each message of the shorter conversation

	// grownTurns leave a summarised conversation about halfway to its next summary.
	grownTurns = 15
	// coldRounds come first, unmeasured, while statements settle on their plans.
	coldRounds  = 10
	timedRounds = 40

	longQuestion = "And what should I do about the next step of the plan?"
)

var longAnswer = "Like this." + strings.Repeat(" It runs to about the length of an ordinary sentence.", 8)

// The models differ only in their windows.
const (
	smallWindow   = "windowed/small"
	largeWindow   = "windowed/large"
	unknownWindow = "windowed/unknown"
)

// subject is one conversation, and its times.
type subject struct {
	name, model, id string
	messages        int

	opens, starts []time.Duration
	// sent is how many messages the model was last given.
	sent int
}

// longRun is an instance with what times its conversations.
type longRun struct {
	*instance
	browser *http.Client
	sent    atomic.Int64
}

func longScenario(ctx context.Context, opts options) (rows []row, err error) {
	var run longRun
	provider := httptest.NewServer(scripted.New(func(request scripted.Request) scripted.Reply {
		run.sent.Store(int64(len(request.Messages)))
		return scripted.Say(longAnswer)
	}))
	defer provider.Close()

	err = withInstance(ctx, opts, provider.URL, func(g *instance) (err error) {
		run.instance = g
		if err = run.addModels(ctx, provider.URL+"/v1"); err != nil {
			return err
		}
		// One person sends every turn, as fast as they end.
		if err = g.withDatabase(ctx, func(pool *db.DB) error {
			_, err := pool.ExecContext(ctx, `UPDATE limits SET requests_a_minute = 100000`)
			return err
		}); err != nil {
			return err
		}
		if run.browser, err = g.signIn(ctx, email); err != nil {
			return err
		}
		if rows, err = run.storageRows(ctx); err != nil {
			return err
		}
		timed, err := run.timeRows(ctx)
		rows = append(timed, rows...)
		return err
	})
	return rows, err
}

func (r *longRun) timeRows(ctx context.Context) (rows []row, err error) {
	short := &subject{name: "50 messages", model: smallWindow, messages: 50}
	long := []*subject{{name: "500 messages", model: smallWindow, messages: 500}, {name: "10,000 messages", model: smallWindow, messages: 10_000}}
	targeted := append([]*subject{short}, long...)
	others := []*subject{
		{name: "10,000 messages, window of 128,000", model: largeWindow, messages: 10_000},
		{name: "10,000 messages, unknown window", model: unknownWindow, messages: 10_000},
	}
	if err := r.prepare(ctx, targeted, others); err != nil {
		return nil, err
	}
	if err := r.sample(ctx, targeted, coldRounds, timedRounds); err != nil {
		return nil, err
	}
	// The others get rounds of their own, since the garbage that they make would slow whichever came next.
	if err := r.sample(ctx, others, 1, timedRounds/4); err != nil {
		return nil, err
	}

	compare := func(what string, times func(*subject) []time.Duration) {
		base := millisecondsAt(50, times(short))
		rows = append(rows, figure(what+", p50: "+short.name, base, "ms"))
		for _, s := range long {
			p50 := millisecondsAt(50, times(s))
			rows = append(rows, figure(what+", p50: "+s.name, p50, "ms"), figure("  beside 50", p50/base, "times").atMost(lengthTarget))
		}
	}
	compare("Page and first event", func(s *subject) []time.Duration { return s.opens })
	compare("POST to first token", func(s *subject) []time.Duration { return s.starts })
	for _, s := range others {
		rows = append(rows, figure("POST to first token, p50: "+s.name, millisecondsAt(50, s.starts), "ms"))
	}
	for _, s := range append(targeted, others...) {
		rows = append(rows, figure("Sent to the model: "+s.name, float64(s.sent), "messages"))
	}
	return rows, nil
}

// prepare stores the conversations among many short ones, which is what misleads a generic plan.
func (r *longRun) prepare(ctx context.Context, groups ...[]*subject) error {
	subjects := slices.Concat(groups...)
	for _, s := range subjects {
		if err := r.seedConversation(ctx, s, s.messages-2*grownTurns); err != nil {
			return err
		}
	}
	if err := r.seed(ctx, dbseed.History{People: 100, Conversations: 10_000, Turns: 2}, dbseed.Messages); err != nil {
		return err
	}
	for _, s := range subjects {
		if err := r.grow(ctx, s, grownTurns); err != nil {
			return err
		}
	}
	return nil
}

// sample times each conversation once in every round, starting each round with the next.
func (r *longRun) sample(ctx context.Context, subjects []*subject, cold, timed int) error {
	for round := range cold + timed {
		for i := range subjects {
			s := subjects[(round+i)%len(subjects)]
			opened, err := r.open(ctx, s)
			if err != nil {
				return err
			}
			started, err := r.replyAndUndo(ctx, s)
			if err != nil {
				return err
			}
			if round >= cold {
				s.opens, s.starts = append(s.opens, opened), append(s.starts, started)
			}
		}
	}
	return nil
}

// open times a conversation's page, and then the first event of the stream that the page names.
func (r *longRun) open(ctx context.Context, s *subject) (time.Duration, error) {
	start := time.Now()
	page, err := download(ctx, r.browser, r.url+"/c/"+s.id, "gzip")
	if err != nil {
		return 0, err
	}
	took := time.Since(start)
	var stream *url.URL
	for element := range elements(page.text) {
		if address := attribute(element, "sse-connect"); address != "" {
			stream, err = page.url.Parse(address)
		}
	}
	if stream == nil || strings.Count(page.text, "<article id=") != chat.PageLength || !strings.Contains(page.text, fmt.Sprintf(">%d. <", s.messages)) {
		return 0, errors.Join(err, fmt.Errorf("the page of %s lacks its stream or its latest messages, so its time would mean nothing", s.name))
	}

	start = time.Now()
	events, err := fetch(ctx, r.browser, http.MethodGet, stream.String(), nil, "")
	if err != nil {
		return 0, err
	}
	defer func() { _ = events.Body.Close() }()
	for lines, patch := bufio.NewReader(events.Body), false; ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return 0, fmt.Errorf("the stream of %s ended before its first event: %w", s.name, err)
		}
		if patch = patch || line == "event: patch\n"; patch && line == "\n" {
			return took + time.Since(start), nil
		}
	}
}

// reply plays one turn, and times its first token.
func (r *longRun) reply(ctx context.Context, s *subject) (first time.Duration, err error) {
	body := fmt.Sprintf(`{"session_id":%q,"model_hint":%q,"message":%q}`, s.id, s.model, longQuestion)
	start := time.Now()
	last, err := postForEvents(ctx, r.url+"/v1/chat", r.token, body, func(data string) {
		if first == 0 && gjson.Get(data, "type").Str == "chunk" {
			first = time.Since(start)
		}
	})
	meta := gjson.Parse(last)
	if err == nil && (meta.Get("outcome").Str != "complete" || meta.Get("provider").Str+"/"+meta.Get("model").Str != s.model) {
		err = fmt.Errorf("a reply by %s ended with %s", s.model, last)
	}
	s.id, s.sent = meta.Get("session_id").Str, int(r.sent.Load())
	return first, err
}

func (r *longRun) grow(ctx context.Context, s *subject, turns int) error {
	for range turns {
		if _, err := r.reply(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// replyAndUndo deletes the turn again, so that every sample meets the same conversation.
func (r *longRun) replyAndUndo(ctx context.Context, s *subject) (time.Duration, error) {
	path := "/v1/conversations/" + s.id
	before, err := r.call(ctx, http.MethodGet, path, "")
	if err != nil {
		return 0, err
	}
	first, err := r.reply(ctx, s)
	if err != nil {
		return 0, err
	}
	added, err := r.call(ctx, http.MethodGet, path+"/messages?after="+before.Get("seq").Raw, "")
	if err == nil {
		_, err = r.call(ctx, http.MethodDelete, "/v1/messages/"+added.Get(`messages.#(role=="user").id`).Str, "")
	}
	return first, err
}

// call makes a request of the API, and returns the JSON of a successful answer.
func (g *instance) call(ctx context.Context, method, path, body string) (gjson.Result, error) {
	request, err := http.NewRequestWithContext(ctx, method, g.url+path, strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + g.token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.300q", method, path, response.Status, text)
	}
	return gjson.ParseBytes(text), err
}
