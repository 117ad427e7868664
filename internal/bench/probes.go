package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"glassbox/internal/chat"
	"glassbox/internal/scripted"
)

const (
	probePrefix = "probe "
	// probeCount fits on the dashboard's first page.
	probeCount  = 45
	probeTokens = 12
	// A probe rests in each status for longer than the dwell and the target together, so that each is due on show.
	probeRest   = time.Second
	probeSpread = time.Second
	// probeLead lets the load get under way first.
	probeLead = 3 * time.Second
)

var rowStatus = regexp.MustCompile(`(?s)<li id="r-([^"]+)".*?data-status="(\w+)"`)

// probes are replies that change status all the time: each token makes one replying, and the silence after it thinking.
type probes struct {
	ids []string

	mu sync.Mutex
	// made holds each probe's changes, as the provider caused them, and shown each row's, as they arrived.
	made  [][]statusChange
	shown map[string][]statusChange
}

type statusChange struct {
	status chat.Status
	at     time.Time
}

// statusDelays times status changes on their way to an open dashboard, while the standard load's replies stream throughout.
func (g *instance) statusDelays(ctx context.Context, operator *http.Client, provider *stage) (delays []time.Duration, unshown int, err error) {
	p := &probes{made: make([][]statusChange, probeCount), shown: map[string][]statusChange{}}
	provider.probes.Store(p)
	for range probeCount {
		id, err := g.addProbe(ctx)
		if err != nil {
			return nil, 0, err
		}
		p.ids = append(p.ids, id)
	}
	events, err := fetch(ctx, operator, http.MethodGet, g.url+"/dashboard/events", nil, "")
	if err != nil {
		return nil, 0, err
	}
	var watcher, players sync.WaitGroup
	watcher.Go(func() { p.watch(events.Body) })

	background := standardLoad()
	background.tokens = int((probeLead + probeTokens*(chat.ReplyingFor+probeRest+probeSpread)) / background.interval())
	t := provider.next(background)
	var played [probeCount + 1]error
	players.Go(func() { _, played[probeCount] = g.play(ctx, t) })
	for number, id := range p.ids {
		players.Go(func() { _, played[number] = g.chatIn(ctx, id, probePrefix+strconv.Itoa(number), func(string) {}) })
	}
	players.Wait()
	_ = events.Body.Close()
	watcher.Wait()
	failures := played[:]
	if streaming := t.overlapping(); streaming < background.replies {
		failures = append(failures, fmt.Errorf("only %d replies streamed at once", streaming))
	}
	delays, unshown = p.delays()
	return delays, unshown, errors.Join(failures...)
}

// addProbe makes a conversation that has asked for a human, which keeps it above the history's failures in the list.
func (g *instance) addProbe(ctx context.Context) (id string, err error) {
	if id, err = g.chat(ctx, probePrefix+"to be", func(string) {}); err != nil {
		return "", err
	}
	response, err := fetch(ctx, http.DefaultClient, http.MethodPost, g.url+"/v1/conversations/"+id+"/ask", http.Header{"Authorization": {"Bearer " + g.token}}, "")
	if err != nil {
		return "", err
	}
	return id, response.Body.Close()
}

// script spaces a probe's tokens at random, so that they fall anywhere in the dashboard's own rhythm.
func (p *probes) script(request scripted.Request) scripted.Reply {
	number, err := strconv.Atoi(strings.TrimPrefix(request.Last(), probePrefix))
	if err != nil {
		return scripted.Say("Ready")
	}
	random := rand.New(rand.NewPCG(3, uint64(number)))
	steps := []scripted.Step{scripted.Pause(probeLead)}
	for range probeTokens {
		steps = append(steps,
			scripted.Pause(time.Duration(random.Int64N(int64(probeSpread)))),
			scripted.Call(func() {
				now := time.Now()
				p.mu.Lock()
				defer p.mu.Unlock()
				p.made[number] = append(p.made[number], statusChange{chat.Replying, now}, statusChange{chat.Thinking, now.Add(chat.ReplyingFor)})
			}),
			scripted.Text("word "),
			scripted.Pause(chat.ReplyingFor+probeRest))
	}
	return scripted.Stream(steps...)
}

// watch reads a dashboard's stream until it is closed.
func (p *probes) watch(body io.Reader) {
	var event strings.Builder
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		if event.WriteString(line); line == "\n" {
			p.note(event.String(), time.Now())
			event.Reset()
		}
	}
}

func (p *probes) note(html string, at time.Time) {
	rows := rowStatus.FindAllStringSubmatch(html, -1)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, row := range rows {
		id, status := row[1], chat.Status(row[2])
		if seen := p.shown[id]; len(seen) == 0 || seen[len(seen)-1].status != status {
			p.shown[id] = append(seen, statusChange{status, at})
		}
	}
}

// delays pairs each change with the first time after it that its row turned to that status.
func (p *probes) delays() (delays []time.Duration, unshown int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for number, changes := range p.made {
		shown := p.shown[p.ids[number]]
		for _, change := range changes {
			if i := slices.IndexFunc(shown, func(s statusChange) bool { return s.status == change.status && s.at.After(change.at) }); i >= 0 {
				delays = append(delays, shown[i].at.Sub(change.at))
			} else {
				unshown++
			}
		}
	}
	return delays, unshown
}
