package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
	"glassbox/internal/turn"
)

const (
	lookEvery = time.Second
	// lookAt is how many of the latest conversations are followed: many more than the crowd keeps.
	lookAt = 200
	// kept is how many earlier conversations a user has beside a new one.
	kept       = 2
	faultPause = 15 * time.Second
)

// user is a simulated person.
type user struct {
	role
	viewer chat.Viewer
	// away is how long the user stays idle after lastBusy.
	away     time.Duration
	lastBusy time.Time
}

// crowd moves all the simulated users, from one goroutine.
type crowd struct {
	parts   Parts
	topics  []topic
	users   []*user
	threads map[string]*thread
	random  *rand.Rand
	// opened counts conversations, so that neighbours in the list have different topics.
	opened int
}

func newCrowd(ctx context.Context, parts Parts) (*crowd, error) {
	c := &crowd{parts: parts, topics: readTopics(), threads: map[string]*thread{}, random: rand.New(rand.NewPCG(1, 1))}
	for i, r := range roles() {
		added, err := addAccount(ctx, parts.Auth, fmt.Sprintf("Simulated user %d", i+1), fmt.Sprintf("simulated%d", i+1), account.Member)
		if err != nil {
			return nil, err
		}
		c.users = append(c.users, &user{role: r, viewer: chat.Viewer{ID: added.ID, Name: added.Name}, away: r.arrives})
	}
	return c, nil
}

// Run keeps the simulated users chatting until ctx ends.
func (c *crowd) Run(ctx context.Context) {
	start := time.Now()
	for _, u := range c.users {
		u.lastBusy = start
	}
	for ctx.Err() == nil {
		c.report(ctx, c.step(ctx, time.Now()))
		select {
		case <-ctx.Done():
		case <-time.After(lookEvery):
		}
	}
}

// step makes every move that is due. Old conversations count too, since an operator can take over any.
func (c *crowd) step(ctx context.Context, now time.Time) error {
	listing, err := c.parts.Chats.List(ctx, chat.AnyOperator(), chat.Filter{Everyone: true, Limit: lookAt})
	if err != nil {
		return err
	}
	remaining := map[string]*thread{}
	for _, conversation := range listing.Conversations {
		t := c.threads[conversation.ID]
		if t == nil {
			continue
		}
		remaining[conversation.ID] = t
		m := t.next(conversation, now)
		if m != rest {
			t.user.lastBusy = now
		}
		if err := c.play(ctx, t, conversation, m); err != nil {
			t.pausedUntil = now.Add(faultPause)
			c.report(ctx, err)
		}
	}
	c.threads = remaining
	for _, u := range c.users {
		if now.Sub(u.lastBusy) >= u.away {
			u.lastBusy, u.away = now, u.rests+time.Duration(c.random.Int64N(int64(u.rests)))
			c.report(ctx, c.open(ctx, u))
		}
	}
	return nil
}

// open starts a user's next conversation in place of their oldest.
func (c *crowd) open(ctx context.Context, u *user) error {
	// The reader is an admin, and may have shut this user out.
	if current, err := c.parts.Auth.User(ctx, u.viewer.ID); current.Disabled || problem.Is(err, problem.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// This writes no frame, but the new conversation's make every list refresh.
	if err := c.parts.History.Forget(ctx, u.viewer.ID, kept); err != nil {
		return err
	}
	t := &thread{user: u, topic: c.topics[c.opened%len(c.topics)], asked: 1, wantsHuman: u.asks}
	c.opened++
	started, err := c.parts.Runner.Start(ctx, u.viewer, turn.Request{
		Action: turn.Send, Text: t.topic.exchanges[0].question, Model: ref(u.first), Supervised: !u.private,
	})
	if err == nil {
		c.threads[started.ConversationID] = t
	}
	return err
}

func (c *crowd) play(ctx context.Context, t *thread, conversation chat.Conversation, m move) (err error) {
	runner, viewer, id := c.parts.Runner, t.user.viewer, conversation.ID
	// The model is always picked: the default may be a real one that the reader has added, and pays for.
	start := func(action turn.Action, text, model string) error {
		_, err := runner.Start(ctx, viewer, turn.Request{Action: action, ConversationID: id, Text: text, Model: ref(model)})
		return err
	}
	if m == retry || m == withdraw {
		// Whoever is watching may be about to step in.
		if audience, err := c.parts.Chats.Audience(ctx, viewer, id); err != nil || len(audience.Watching) > 0 {
			return err
		}
	}
	switch m {
	case askNext:
		if err = start(turn.Send, t.topic.exchanges[t.asked].question, t.user.later); err == nil {
			t.asked++
		}
	case askForHuman:
		err = runner.AskForHuman(ctx, viewer, id)
		t.wantsHuman = err != nil
	case thankOperator:
		err = start(turn.Send, thanks(string(conversation.HandlerName), t.thanked), healthy)
		t.thanked++
	case askForRecap:
		err = start(turn.Send, recap, healthy)
		t.takenOver = err != nil
	case retry:
		err = start(turn.Replace, "", healthy)
	case withdraw:
		err = runner.Withdraw(ctx, viewer, id)
	}
	return err
}

// report logs a failure, unless it comes of shutting down or of an operator moving first.
func (c *crowd) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil && !problem.Is(err, problem.Unavailable) && !problem.Is(err, problem.TurnInFlight) {
		c.parts.Log.Warn("a simulated user could not go on", "error", err)
	}
}
