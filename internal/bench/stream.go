package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/internal/scripted"
)

const (
	cpuTarget     = 3  // times the proxy's
	latencyTarget = 50 // milliseconds at p99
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

	bare, bareCPU, err := throughProxy(ctx, provider, standardLoad())
	if err != nil {
		return nil, fmt.Errorf("through the proxy: %w", err)
	}
	rows := append(bare.delivery("Proxy"), bare.latency("Proxy", 50), bare.latency("Proxy", 99), bare.perToken("Proxy: CPU a token", bareCPU))

	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if _, err := g.play(ctx, provider.next(warmUp())); err != nil {
			return err
		}
		t := provider.next(standardLoad())
		ownBefore, postgresBefore, beforeErr := g.cpu()
		ids, playErr := g.play(ctx, t)
		own, postgres, afterErr := g.cpu()
		if err := errors.Join(beforeErr, playErr, afterErr); err != nil {
			return err
		}
		own, postgres = own-ownBefore, postgres-postgresBefore
		misstored, err := g.misstored(ctx, t, ids)
		if err != nil {
			return err
		}
		rows = append(append(rows, t.delivery("Glassbox")...),
			figure("Glassbox: stored with other text", float64(misstored), "replies").atMost(0),
			t.latency("Glassbox", 50),
			t.latency("Glassbox", 99).atMost(latencyTarget),
			t.perToken("Glassbox: CPU a token", own+postgres),
			t.perToken("  in Glassbox itself", own),
			t.perToken("  in Postgres "+g.postgresVersion+", fsync on", postgres),
			figure("Glassbox: CPU beside the proxy's", float64(own+postgres)/float64(bareCPU), "times").atMost(cpuTarget))
		return nil
	})
	return rows, err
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
	ids = make([]string, len(t.replies))
	err = t.play(ctx, func(ctx context.Context, message string, receive func(string)) (err error) {
		number, _ := strconv.Atoi(message)
		ids[number], err = g.chat(ctx, message, receive)
		return err
	})
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(30 * time.Second); int(t.titles.Load()) < len(ids); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, fmt.Errorf("only %d of %d titles were asked for", t.titles.Load(), len(ids))
		}
	}
	time.Sleep(time.Second) // The last titles are still to be stored.
	return ids, nil
}

// misstored counts the conversations whose stored reply is not what the provider sent.
func (g *instance) misstored(ctx context.Context, t *trial, ids []string) (count int, err error) {
	for number, id := range ids {
		header := http.Header{"Authorization": {"Bearer " + g.token}}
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
