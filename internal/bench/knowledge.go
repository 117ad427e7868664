package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"glassbox/db/dbseed"
)

const (
	knowledgeAbout  = "search through the API over 50,000 uploaded passages of 768 dimensions, with a provider that answers at once"
	knowledgeTarget = 200 // milliseconds at p95

	knowledgeDocuments, passagesEach, passageWords = 100, 500, 150
	knowledgeDimensions                            = 768
	questionsOfKind                                = 25
)

// library is a knowledge base of made-up text whose words follow Zipf's law.
type library struct {
	*instance
	path     string
	random   *rand.Rand
	passages []string
}

func knowledgeScenario(ctx context.Context, opts options) (rows []row, err error) {
	provider := httptest.NewServer(http.HandlerFunc(serveWordVectors))
	defer provider.Close()
	err = withInstance(ctx, opts, provider.URL, func(g *instance) error {
		l := &library{instance: g, random: rand.New(rand.NewPCG(5, 6))}
		start := time.Now()
		passages, err := l.fill(ctx, provider.URL)
		if err != nil {
			return err
		}
		rows = append(rows, figure("Passages", float64(passages), "").atLeast(knowledgeDocuments*passagesEach), figure("Uploading and indexing", time.Since(start).Seconds(), "s"))
		cold, err := l.search(ctx, dbseed.Word(100), "")
		if err != nil {
			return err
		}
		ownBefore, postgresBefore, err := g.cpu()
		if err != nil {
			return err
		}
		rows = append(rows, figure("  CPU until then, with Postgres", (ownBefore+postgresBefore).Seconds(), "s"))
		var all []time.Duration
		var byKind []row
		for _, kind := range l.questionKinds() {
			var times []time.Duration
			for range questionsOfKind {
				question, source := kind.ask()
				took, err := l.search(ctx, question, source)
				if err != nil {
					return fmt.Errorf("%s: %w", kind.name, err)
				}
				times = append(times, took)
			}
			all, byKind = append(all, times...), append(byKind, figure("  "+kind.name+", p95", millisecondsAt(95, times), "ms"))
		}
		rows = append(append(rows, figure("First search, cold", cold.Seconds()*1e3, "ms"),
			figure("Warm search, p50", millisecondsAt(50, all), "ms"), figure("Warm search, p95", millisecondsAt(95, all), "ms").atMost(knowledgeTarget)), byKind...)
		own, postgres, err := g.cpu()
		rows = append(rows, figure("Glassbox's CPU for a search", (own-ownBefore).Seconds()*1e3/float64(len(all)), "ms"),
			figure("Postgres's CPU for a search", (postgres-postgresBefore).Seconds()*1e3/float64(len(all)), "ms"))
		return err
	})
	return rows, err
}

// questionKind makes questions of one sort, each with the passage that must be among its hits, if one must.
type questionKind struct {
	name string
	ask  func() (question, source string)
}

func (l *library) questionKinds() []questionKind {
	words := func(count, from, to int) (text string) {
		for range count {
			text += dbseed.Word(from+l.random.IntN(to-from)) + " "
		}
		return text
	}
	quote := func(count int) (question, source string) {
		source = l.passages[l.random.IntN(len(l.passages))]
		return words(3, 0, 20) + strings.Join(strings.Fields(source)[:count], " "), source
	}
	return []questionKind{
		{"a rare word", func() (string, string) { return words(1, 20_000, dbseed.Words), "" }},
		{"a word of nearly every passage", func() (string, string) { return words(1, 0, 5), "" }},
		{"eight common words", func() (string, string) { return words(8, 0, 50), "" }},
		{"an ordinary question", func() (string, string) { return words(4, 0, 30) + words(3, 30, 1000) + words(1, 1000, 20_000), "" }},
		{"a sentence of a passage", func() (string, string) { return quote(20) }},
		{"a pasted paragraph", func() (string, string) { return quote(100) }},
	}
}

// fill makes the base as a person would, and counts its passages once all are indexed.
func (l *library) fill(ctx context.Context, providerURL string) (passages int64, err error) {
	_, err = l.call(ctx, http.MethodPost, "/v1/providers", "", `{"name": "lab", "kind": "openai", "base_url": "`+providerURL+`/v1", "models": [{"id": "words", "context_window": 8192}]}`)
	if err != nil {
		return 0, err
	}
	if _, err := l.call(ctx, http.MethodPut, "/v1/routes/embedding", "", `{"chain": [{"provider": "lab", "model": "words"}]}`); err != nil {
		return 0, err
	}
	base, err := l.call(ctx, http.MethodPost, "/v1/knowledgebases", "", `{"name": "Library"}`)
	if err != nil {
		return 0, err
	}
	l.path = "/v1/knowledgebases/" + base.Get("id").Str
	var body strings.Builder
	form, ranks := multipart.NewWriter(&body), rand.NewZipf(l.random, 1.1, 2, dbseed.Words-1)
	for n := range knowledgeDocuments {
		file, _ := form.CreateFormFile("file", fmt.Sprintf("volume-%d.md", n)) // A strings.Builder takes everything.
		for topic := range passagesEach {
			words := make([]string, passageWords)
			for i := range words {
				words[i] = dbseed.Word(int(ranks.Uint64()))
			}
			l.passages = append(l.passages, strings.Join(words, " "))
			_, _ = fmt.Fprintf(file, "# Topic %d\n\n%s.\n\n", topic, l.passages[len(l.passages)-1])
		}
	}
	_ = form.Close()
	listed, err := l.call(ctx, http.MethodPost, l.path+"/documents", form.FormDataContentType(), body.String())
	for ; err == nil && listed.Get(`documents.#(status=="ready")#|#`).Int() < knowledgeDocuments; listed, err = l.call(ctx, http.MethodGet, l.path+"/documents", "", "") {
		if stuck := listed.Get(`documents.#(detail%"?*")`); stuck.Exists() {
			return 0, fmt.Errorf("a document was not indexed: %s", stuck.Raw)
		}
		time.Sleep(500 * time.Millisecond)
	}
	for _, embedded := range listed.Get("documents.#.embedded").Array() {
		passages += embedded.Int()
	}
	return passages, err
}

func (l *library) search(ctx context.Context, question, source string) (time.Duration, error) {
	start := time.Now()
	found, err := l.call(ctx, http.MethodGet, l.path+"/search?q="+url.QueryEscape(question), "", "")
	took := time.Since(start)
	if err == nil && (found.Get("note").Str != "" || found.Get("hits.#").Int() == 0 || !strings.Contains(found.Get("hits").Raw, source)) {
		err = errors.New("a search did not find what it should, so its time would mean nothing. " + found.Get("note").Str)
	}
	return took, err
}

func (l *library) call(ctx context.Context, method, path, contentType, body string) (gjson.Result, error) {
	response, err := fetch(ctx, http.DefaultClient, method, l.url+path, http.Header{"Authorization": {"Bearer " + l.token}, "Content-Type": {contentType}}, body)
	if err != nil {
		return gjson.Result{}, err
	}
	answer, err := io.ReadAll(response.Body)
	return gjson.ParseBytes(answer), errors.Join(err, response.Body.Close())
}

// serveWordVectors embeds each text as the sum of a direction for each of its distinct words.
func serveWordVectors(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	data := make([]map[string]any, len(request.Input))
	for i, text := range request.Input {
		var vector [knowledgeDimensions]float32
		seen := map[uint32]bool{}
		for word := range strings.FieldsSeq(text) {
			if hash := crc32.ChecksumIEEE([]byte(word)); !seen[hash] {
				seen[hash] = true
				vector[hash/2%knowledgeDimensions] += float32(hash%2) - 0.5
			}
		}
		packed := make([]byte, 0, 4*len(vector))
		for _, value := range vector {
			packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(value))
		}
		data[i] = map[string]any{"index": i, "embedding": packed}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}
