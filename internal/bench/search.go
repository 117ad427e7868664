package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"glassbox/db"
	"glassbox/db/dbseed"
)

const (
	searchTarget   = 200 // milliseconds at p95
	searchMessages = 1_000_000
	searchesOfKind = 30
	minorEmail     = "minor@example.com"
)

// searchKind makes queries of one sort.
type searchKind struct {
	name  string
	query func() string
	// findsNothing says that no query of the kind may have a hit. Of any other kind, some must.
	findsNothing bool
}

func searchKinds() []searchKind {
	random := rand.New(rand.NewPCG(3, 4))
	word := func(from, to int) string { return dbseed.Word(from + random.IntN(to-from)) }
	han := func(from, to int) string { return dbseed.HanWord(from + random.IntN(to-from)) }
	return []searchKind{
		{name: "a common word", query: func() string { return word(0, 50) }},
		{name: "a middling word", query: func() string { return word(500, 5000) }},
		{name: "a rare word", query: func() string { return word(20_000, dbseed.Words) }},
		{name: "a word of last year", query: func() string { return dbseed.OldTopic }},
		{name: "a word's start", query: func() string { return word(100, 5000)[:4] }},
		{name: "three words", query: func() string { return word(0, 20) + " " + word(20, 300) + " " + word(100, 2000) }},
		{name: "rare, then common", query: func() string { return word(5000, 50_000) + " " + word(0, 20) }},
		{name: "a quoted phrase", query: func() string { return `"` + word(0, 30) + " " + word(0, 300) + `"` }},
		{name: "no match", query: func() string { return word(0, 50) + " x" + word(0, 5000) }, findsNothing: true},
		{name: "one Chinese character", query: func() string { return string([]rune(han(0, 3000))[:1]) }},
		{name: "Chinese words", query: func() string { return han(0, 20) + han(100, 1000) }},
	}
}

func searchScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := newStage()
	defer provider.Close()
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		if err := g.addUser(minorEmail, "member"); err != nil {
			return err
		}
		start, corpus := time.Now(), dbseed.Corpus{Messages: searchMessages, Major: email, Minor: minorEmail}
		if err := g.withDatabase(ctx, func(pool *db.DB) error { return corpus.Fill(ctx, pool) }); err != nil {
			return err
		}
		rows = append(rows, figure("Seeding", time.Since(start).Seconds(), "s"))
		for _, owner := range []struct{ name, email string }{{"Owner of 98%", email}, {"Owner of 2%", minorEmail}} {
			browser, err := g.signIn(ctx, owner.email)
			if err != nil {
				return err
			}
			var all []time.Duration
			var byKind []row
			for _, kind := range searchKinds() {
				times, err := g.searchTimes(ctx, browser, kind)
				if err != nil {
					return fmt.Errorf("%s, %s: %w", owner.name, kind.name, err)
				}
				all, byKind = append(all, times...), append(byKind, figure("  "+kind.name+", p95", millisecondsAt(95, times), "ms"))
			}
			rows = append(append(rows,
				figure(owner.name+": GET /search, p50", millisecondsAt(50, all), "ms"),
				figure(owner.name+": GET /search, p95", millisecondsAt(95, all), "ms").atMost(searchTarget)), byKind...)
		}
		return nil
	})
	return rows, err
}

func (g *instance) searchTimes(ctx context.Context, browser *http.Client, kind searchKind) (times []time.Duration, err error) {
	found := false
	for range searchesOfKind {
		address, start := g.url+"/search?q="+url.QueryEscape(kind.query()), time.Now()
		page, err := download(ctx, browser, address, "gzip")
		if err != nil {
			return nil, err
		}
		times, found = append(times, time.Since(start)), found || strings.Contains(page.text, "<mark>")
	}
	if found == kind.findsNothing {
		return nil, errors.New("the pages do not hold the hits that they should, so their time would mean nothing")
	}
	return times, nil
}
