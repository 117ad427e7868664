package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/internal/scripted"
)

const (
	cpuTarget     = 2.5 // times the proxy's
	latencyTarget = 50  // milliseconds at p99
)

// stage is the one provider that all trials of a scenario share.
type stage struct {
	*httptest.Server
	current atomic.Pointer[trial]
	probes  atomic.Pointer[probes]
}

func newStage() *stage {
	s := &stage{}
	s.Server = httptest.NewServer(scripted.New(func(request scripted.Request) scripted.Reply {
		if strings.HasPrefix(request.Last(), probePrefix) {
			return s.probes.Load().script(request)
		}
		return s.current.Load().script(request)
	}))
	return s
}

func (s *stage) next(l load) *trial {
	s.current.Store(newTrial(l))
	return s.current.Load()
}

// warmUp is played first, unmeasured, so that neither side is charged for starting up.
func warmUp() load { return load{replies: 20, tokens: 50, perSecond: 100} }

func streamScenario(ctx context.Context, opts options) ([]row, error) {
	provider := newStage()
	defer provider.Close()

	rows, bareCPU, err := proxyRows(ctx, provider, standardLoad())
	if err != nil {
		return nil, err
	}
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		t, spent, delivery, err := g.measure(ctx, provider, standardLoad(), []string{g.token})
		if err != nil {
			return err
		}
		rows = slices.Concat(rows, delivery,
			[]row{t.latency("Glassbox", 50), t.latency("Glassbox", 99).atMost(latencyTarget).profiled()},
			g.costRows(t, spent), []row{spent.beside(bareCPU).atMost(cpuTarget).profiled()})
		return nil
	})
	return rows, err
}

// measure warms up and plays a load, whose replies the owners of the tokens ask for in turn.
func (g *instance) measure(ctx context.Context, provider *stage, l load, tokens []string) (t *trial, spent cost, delivery []row, err error) {
	if _, err := g.play(ctx, provider.next(warmUp())); err != nil {
		return nil, spent, nil, err
	}
	t = provider.next(l)
	var ids []string
	spent, err = g.costOf(ctx, func() (err error) {
		ids, err = g.playAs(ctx, t, tokens)
		return err
	})
	if err != nil {
		return nil, spent, nil, err
	}
	misstored, err := g.misstored(ctx, t, ids, tokens)
	return t, spent, append(t.delivery("Glassbox"), figure("Glassbox: stored with other text", float64(misstored), "replies").atMost(0)), err
}

func proxyRows(ctx context.Context, provider *stage, l load) (rows []row, cpu time.Duration, err error) {
	t, cpu, err := throughProxy(ctx, provider, l)
	if err != nil {
		return nil, 0, fmt.Errorf("through the proxy: %w", err)
	}
	return append(t.delivery("Proxy"), t.pace("Proxy"), t.latency("Proxy", 50), t.latency("Proxy", 99), t.perToken("Proxy: CPU a token", cpu)), cpu, nil
}

// throughProxy plays the load through a bare proxy, and returns the CPU time that the proxy took.
func throughProxy(ctx context.Context, provider *stage, l load) (t *trial, cpu time.Duration, err error) {
	proxy, err := startProxy(provider.URL)
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = errors.Join(err, proxy.stop()) }()
	if err := provider.next(warmUp()).play(ctx, proxyChat(proxy.url)); err != nil {
		return nil, 0, err
	}
	t = provider.next(l)
	before, beforeErr := processCPU(proxy.pid())
	playErr := t.play(ctx, proxyChat(proxy.url))
	after, afterErr := processCPU(proxy.pid())
	return t, after - before, errors.Join(beforeErr, playErr, afterErr)
}

// play returns each reply's conversation, once the titles that follow the replies are done too: they are part of a turn's work.
func (g *instance) play(ctx context.Context, t *trial) (ids []string, err error) {
	return g.playAs(ctx, t, []string{g.token})
}

func (g *instance) playAs(ctx context.Context, t *trial, tokens []string) (ids []string, err error) {
	ids = make([]string, len(t.replies))
	err = t.play(ctx, func(ctx context.Context, message string, receive func(string)) (err error) {
		number, _ := strconv.Atoi(message)
		ids[number], err = g.chatAs(ctx, tokens[number%len(tokens)], "", message, receive)
		return err
	})
	if err != nil {
		return nil, err
	}
	return ids, t.awaitTitles(ctx)
}

func (t *trial) awaitTitles(ctx context.Context) error {
	for deadline := time.Now().Add(time.Minute); int(t.titles.Load()) < len(t.replies); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return fmt.Errorf("only %d of %d titles were asked for", t.titles.Load(), len(t.replies))
		}
	}
	return pause(ctx, time.Second) // The last titles are still to be stored.
}

// misstored counts the conversations whose stored reply is not what the provider sent.
func (g *instance) misstored(ctx context.Context, t *trial, ids, tokens []string) (count int, err error) {
	for number, id := range ids {
		header := http.Header{"Authorization": {"Bearer " + tokens[number%len(tokens)]}}
		response, err := fetch(ctx, http.DefaultClient, http.MethodGet, g.url+"/v1/conversations/"+id+"/messages", header, "")
		if err != nil {
			return 0, err
		}
		body, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return 0, err
		}
		if gjson.GetBytes(body, `messages.#(role=="assistant").text`).Str != t.replies[number].sent() {
			count++
		}
	}
	return count, nil
}

func (t *trial) delivery(side string) []row {
	return []row{
		figure(side+": streaming at once", float64(t.overlapping()), "replies").atLeast(float64(len(t.replies))),
		figure(side+": with a token lost or doubled", float64(t.damaged()), "replies").atMost(0),
	}
}

func (t *trial) latency(side string, percentile int) row {
	return figure(fmt.Sprintf("%s: provider to client, p%d", side, percentile), millisecondsAt(percentile, t.latencies()), "ms")
}

func (t *trial) perToken(name string, cpu time.Duration) row {
	return figure(name, cpu.Seconds()*1e6/float64(len(t.replies)*t.tokens), "µs")
}
