package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"glassbox/db"
	"glassbox/db/dbseed"
	"glassbox/views/chatview"
	"glassbox/views/markdown"
)

const (
	htmlCPUTarget     = 4  // times the proxy's
	htmlLatencyTarget = 80 // milliseconds at p99

	// historyEach gives even the person with the fewest conversations a full sidebar.
	historyEach = 150

	htmlAbout = "the same load as markdown (prose, lists, highlighted code, tables), for 200 signed-in people with full sidebars.\n" +
		"  Each has the new-chat page open, sends, and follows the page's HTML stream. CPU runs from the sends to the stored titles.\n" +
		"  " + pageTiming
	pageTiming = "A token is timed to the first event that covers its frame, unless it changes nothing yet, like half a table row."
)

func markdownLoad() load {
	l := standardLoad()
	l.markdown = true
	return l
}

func htmlScenario(ctx context.Context, opts options) ([]row, error) {
	provider, l := newStage(), markdownLoad()
	defer provider.Close()
	rows, bareCPU, err := proxyRows(ctx, provider, l)
	if err != nil {
		return nil, err
	}
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if err := g.seed(ctx, dbseed.History{People: l.replies, Conversations: historyEach * l.replies, Turns: 1}); err != nil {
			return err
		}
		cookies, err := g.sessions(ctx, l.replies)
		if err != nil {
			return err
		}
		first := warmUp()
		first.markdown = true
		if _, _, err := g.playOnPages(ctx, provider.next(first), cookies); err != nil {
			return err
		}
		t := provider.next(l)
		tabs, spent, err := g.playOnPages(ctx, t, cookies)
		if err != nil {
			return err
		}
		pages, err := g.pageRows(ctx, t, tabs)
		rows = slices.Concat(rows, t.delivery("Glassbox"), pages,
			[]row{t.latency("Glassbox", 50), t.latency("Glassbox", 99).atMost(htmlLatencyTarget).profiled()},
			g.costRows(t, spent), []row{spent.beside(bareCPU).atMost(htmlCPUTarget).profiled()})
		return err
	})
	return rows, err
}

// playOnPages has one person ask for each reply, and returns their closed tabs.
func (g *instance) playOnPages(ctx context.Context, t *trial, cookies map[string]string) (tabs []*tab, spent cost, err error) {
	for n := range t.replies {
		tabs = append(tabs, &tab{site: g.url, cookie: cookies[dbseed.PersonID(n)]})
	}
	defer closeTabs(tabs)
	err = openTabs(tabs, func(tab *tab) error {
		if err := tab.load(ctx, "/"); err != nil {
			return err
		}
		return tab.connect(ctx)
	})
	if err != nil {
		return tabs, spent, err
	}
	spent, err = g.costOf(ctx, func() error {
		err := t.play(ctx, func(ctx context.Context, message string, _ func(string)) error {
			number, _ := strconv.Atoi(message)
			tab := tabs[number]
			if err := tab.send(ctx, message); err != nil {
				return err
			}
			return tab.stream.await(ctx, tab.stream.answered)
		})
		if err != nil {
			return err
		}
		return t.awaitTitles(ctx)
	})
	return tabs, spent, err
}

type textFrame struct {
	Seq           int64
	Message, Text string
}

// pageRows gives each reply the times at which its closed tab got its frames, and checks what the tab's events add up to.
func (g *instance) pageRows(ctx context.Context, t *trial, tabs []*tab) ([]row, error) {
	renderer, logs := markdown.New(), map[string][]textFrame{}
	var wrong, held, events, bytes, lists int
	err := g.withDatabase(ctx, func(pool *db.DB) error {
		for i, tab := range tabs {
			r, frames := t.replies[i], logs[tab.conversation()]
			if frames == nil {
				err := pool.SelectContext(ctx, &frames, `SELECT seq, message_id AS message, text_delta AS text FROM frames
					WHERE conversation_id = $1 AND text_delta <> '' ORDER BY seq`, tab.conversation())
				if err != nil || len(frames) == 0 {
					return errors.Join(err, fmt.Errorf("found no reply in %s", tab.path))
				}
				logs[tab.conversation()], r.held = frames, heldBack(renderer, r.tokens)
			} else {
				r.held = t.replies[i-1].held
			}
			if part := chatview.PartID(frames[0].Message, 0); !holds(transcriptAfter(tab.stream.events), part, renderer.Render(part, r.sent())) {
				wrong++
			}
			for _, event := range tab.stream.events {
				for ; len(frames) > 0 && frames[0].Seq <= event.seq; frames = frames[1:] {
					r.receive(frames[0].Text, event.at.Sub(t.start))
				}
				bytes += len(event.html)
			}
			events, lists = events+len(tab.stream.events), lists+int(tab.stream.lists.Load())
			held += len(slices.DeleteFunc(slices.Clone(r.held), func(held bool) bool { return !held }))
		}
		return nil
	})
	each := func(total int) float64 { return float64(total) / float64(len(tabs)) }
	return []row{
		figure("Glassbox: whose swaps add up to other HTML", float64(wrong), "pages").atMost(0),
		figure("Glassbox: sent to each page", each(events), "events"),
		figure("  holding", each(bytes)/1e3, "KB"),
		figure("  and beside them", each(lists), "sidebars"),
		figure("Glassbox: tokens that change nothing yet", 100*each(held)/float64(t.tokens), "%"),
	}, err
}
