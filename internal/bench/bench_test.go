package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"glassbox/internal/chat"
	"glassbox/views/markdown"
)

func TestATrialNoticesLostAndDoubledTokens(t *testing.T) {
	provider := newStage()
	defer provider.Close()
	handler, err := bareProxy(provider.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(handler)
	defer proxy.Close()

	trial := provider.next(load{replies: 3, tokens: 20, perSecond: 1000})
	copies := map[string]int{"0": 0, "1": 1, "2": 2}
	err = trial.play(t.Context(), func(ctx context.Context, message string, receive func(string)) error {
		events := 0
		return proxyChat(proxy.URL)(ctx, message, func(text string) {
			if events++; events == 5 {
				text = strings.Repeat(text, copies[message])
			}
			receive(text)
		})
	})
	if whole := trial.replies[1]; err != nil || trial.damaged() != 2 || whole.text.String() != whole.sent() || len(whole.read) != 20 {
		t.Errorf("%d replies were found damaged, with error %v; want 2", trial.damaged(), err)
	}
}

func TestEachTokenIsTimedWhenItHasArrivedWhole(t *testing.T) {
	trial := newTrial(load{replies: 1, tokens: 4, perSecond: 1})
	r := trial.replies[0]
	r.tokens = []string{"aa", "bb", "cc", "dd"}
	for i := range r.written {
		r.written[i].Store(int64(time.Duration(i) * time.Millisecond))
	}
	r.receive("aabbc", 10*time.Millisecond)
	r.receive("cdd", 50*time.Millisecond)
	if p50, p99 := trial.latency("", 50).value, trial.latency("", 99).value; p50 != 10 || p99 != 48 {
		t.Errorf("p50 is %v and p99 is %v; want 10 and 48", p50, p99)
	}
}

func TestAStatusChangeIsTimedToTheEventThatFirstShowsIt(t *testing.T) {
	start := time.Now()
	at := func(milliseconds int) time.Time { return start.Add(time.Duration(milliseconds) * time.Millisecond) }
	p := &probes{ids: []string{"a"}, shown: map[string][]statusChange{}, made: [][]statusChange{
		{{chat.Replying, at(100)}, {chat.Thinking, at(2100)}, {chat.Replying, at(4000)}},
	}}
	for _, event := range []statusChange{{chat.Thinking, at(0)}, {chat.Thinking, at(110)}, {chat.Replying, at(400)}, {chat.Thinking, at(2150)}} {
		p.note(`<li id="r-other"><span data-status="waiting"></span></li><li id="r-a"><span data-status="`+string(event.status)+`">`, event.at)
	}
	if delays, unshown := p.delays(); !slices.Equal(delays, []time.Duration{300 * time.Millisecond, 50 * time.Millisecond}) || unshown != 1 {
		t.Errorf("the delays are %v, with %d never shown", delays, unshown)
	}
}

func TestAMissIsReported(t *testing.T) {
	for value, missed := range map[float64]bool{3: false, 3.001: true, math.NaN(): true} {
		rows := []row{figure("CPU", value, "times").atMost(3)}
		if strings.Contains(table(rows), "MISSED") != missed || (misses(rows) != nil) != missed {
			t.Errorf("%v gave %s", value, table(rows))
		}
	}
}

func TestWeighFollowsEveryKindOfReference(t *testing.T) {
	padding := strings.Repeat(" ", 10_000)
	files := map[string]string{
		"/c/1.html": `<link rel="stylesheet" href="/a.css"><link rel="canonical" href="/none"><a href="/none"></a><script type="module" src="/js/a.js"></script>`,
		"/a.css":    `a{background:url("b.svg")}b{background:url(data:,x)}`,
		"/b.svg":    padding,
		"/js/a.js":  `/** @type {import("./none.js").T} */ import {b} from "./b.js"; import '../c.js'`,
		"/js/b.js":  `export * from "./a.js"` + padding,
		"/c.js":     padding,
	}
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", types[path.Ext(r.URL.Path)])
		_, _ = io.WriteString(w, files[r.URL.Path])
	}))
	defer site.Close()
	got, err := weigh(t.Context(), site.Client(), site.URL+"/c/1.html", "gzip")
	if err != nil || got.files != len(files) || got.script/1000 != 20 || got.total/10_000 != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSwapsAddUpToTheReplyUnlessOneIsLost(t *testing.T) {
	renderer, r := markdown.New(), newTrial(load{replies: 1, tokens: 400, markdown: true}).replies[0]
	events := []pageEvent{{html: `<template hx-swap-oob="tail:#messages"><article id="m"><div id="p"></div></article></template>`}}
	draft := renderer.Stream("p")
	add := func(patches []markdown.Patch) {
		for _, p := range patches {
			events = append(events, pageEvent{html: fmt.Sprintf(`<template hx-swap-oob="%s:#%s">%s</template>`, p.Op, p.Target, p.HTML)})
		}
	}
	for _, token := range r.tokens {
		add(draft.Write(token))
	}
	add(draft.Finish())
	want := renderer.Render("p", r.sent())
	for _, tag := range []string{"<h", "<ol", "<pre", "<table", "<a ", "<strong"} {
		if !strings.Contains(want, tag) {
			t.Errorf("the reply has no %s", tag)
		}
	}
	if !holds(transcriptAfter(events), "p", want) || holds(transcriptAfter(events[:len(events)-1]), "p", want) {
		t.Error("all the swaps must give the reply, and fewer must not")
	}
}

func TestAReplyOfAnyShapeHasItsLengthAndEndsInItsLastWords(t *testing.T) {
	renderer := markdown.New()
	for _, shape := range []replyShape{mixedShape, proseShape, codeShape} {
		for tokens := 1000; tokens < 1400; tokens += 37 {
			text := shape.text(tokens)
			if len(text) != tokens*replyTokenBytes || !strings.Contains(renderer.Render("m", text), ">"+lastWords+"</p>") {
				t.Errorf("%s, %d tokens: %d bytes that end in %q", shape.name, tokens, len(text), text[len(text)-200:])
			}
		}
	}
}
