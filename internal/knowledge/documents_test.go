package knowledge

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"glassbox/db/accountdb"
	"glassbox/db/gatewaydb"
	"glassbox/internal/corpus"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
	"glassbox/internal/scripted"
)

var price = decimal.NewFromInt(1000)

// topics is a Markdown document with one short passage for each number.
func topics(count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "# Topic %d\n\nThe code of this topic is k%dz.\n\n", n, n)
	}
	return text.String()
}

func TestAFileIsStoredOnceReplacedSafelyAndDeletedWholly(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.route("wide")
	damaged, blank := f.add("broken.docx", "PK\x03\x04 not an archive"), f.add("blank.txt", " \n")
	const first = "# Leave\n\nParents get twelve weeks of leave."
	old := f.add("dir/leave.md", first)
	f.holds("the reason", f.reaches(damaged.ID, corpus.Failed).Reason, "broken.docx")
	f.holds("the reason", f.reaches(blank.ID, corpus.Failed).Reason, "blank.txt")
	f.reaches(old.ID, corpus.Ready)

	again := f.add("copy.md", first)
	f.equal("the same bytes again", []any{again.Duplicate, again.ID, again.Name}, []any{true, old.ID, "leave.md"})
	elsewhere, err := f.Add(ctx, f.owner, corpus.Upload{BaseID: f.newBase("Other"), Name: "leave.md", Data: []byte(first)})
	f.ok(err)
	f.equal("stored files", f.count("knowledge_files"), 3)
	_, err = f.Add(ctx, f.owner, corpus.Upload{BaseID: f.base, Name: "huge.txt", Data: make([]byte, corpus.MaxFileBytes+1)})
	f.refused("a file past the limit", err, problem.TooLarge)

	bad := f.reaches(f.add("leave.md", "\x00\x01\x02\x00\x00\x03").ID, corpus.Failed)
	f.holds("a failed replacement", bad.Detail(), "earlier version")
	f.equal("what serves after it", f.best("weeks of leave").DocumentID, old.ID)

	reached, release := f.hold(mentions("twenty"))
	next := f.add("leave.md", "# Leave\n\nParents get twenty weeks of leave.")
	f.await("the replacement is being embedded", reached)
	_, err = f.Document(ctx, f.owner, bad.ID)
	f.refused("the failed replacement", err, problem.NotFound)
	hits := f.find("weeks of leave").Hits
	f.equal("what serves meanwhile", []any{len(hits), hits[0].DocumentID, next.Replaces}, []any{1, old.ID, old.ID})
	release()
	f.equal("what it replaces once ready", f.reaches(next.ID, corpus.Ready).Replaces, "")
	hits = f.find("weeks of leave").Hits
	f.equal("what serves at last", []any{len(hits), hits[0].DocumentID}, []any{1, next.ID})
	file, err := f.File(ctx, f.owner, elsewhere.ID)
	f.ok(err)
	f.equal("the file that another base shared with the old version", string(file.Data), first)

	peer, _ := f.process(0)
	f.ok(peer.DeleteDocument(ctx, f.owner, next.ID))
	f.equal("hits after deleting", len(f.find("weeks of leave").Hits), 0)
	f.until("the cache has forgotten", func() bool {
		f.vectors.mu.Lock()
		defer f.vectors.mu.Unlock()
		return f.vectors.size == 0
	})
	f.equal("stored files", f.count("knowledge_files"), 3)
	f.reaches(elsewhere.ID, corpus.Ready)
	_, err = accountdb.New(f.db).DeleteUser(ctx, f.owner)
	f.ok(err)
	for _, table := range strings.Fields("bases files file_parts documents sections indexes entries chunks samples vectors") {
		f.equal("rows of "+table+" once the account has gone", f.count("knowledge_"+table), 0)
	}
}

func TestOnlyReadersSearchAndOnlyTheOwnerChanges(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	text := "# Café\n\n" + strings.Repeat("Déjà vu. ", 400) + "\n\n## Doors\n\nThe door code is 4711.\n\n# End\n\n" + strings.Repeat("é", 2000)
	id := f.reaches(f.add("codes.md", text).ID, corpus.Ready).ID
	hit := f.best("door code")
	reads := map[string]func() error{
		"Base":      func() error { _, err := f.Base(ctx, f.other, f.base); return err },
		"Documents": func() error { _, err := f.Documents(ctx, f.other, f.base, corpus.Pick{}); return err },
		"Passage":   func() error { _, err := f.Passage(ctx, f.other, hit.Place); return err },
		"File":      func() error { _, err := f.File(ctx, f.other, id); return err },
		"Search": func() error {
			_, err := f.Search(ctx, corpus.Query{UserID: f.other, BaseIDs: []string{f.base}, Text: "door"})
			return err
		},
	}
	changes := map[string]func() error{
		"SaveBase":       func() error { return f.SaveBase(ctx, f.other, &corpus.Base{ID: f.base, Name: "Mine"}) },
		"DeleteBase":     func() error { return f.DeleteBase(ctx, f.other, f.base) },
		"StopReindex":    func() error { return f.StopReindex(ctx, f.other, f.base) },
		"Cancel":         func() error { return f.Cancel(ctx, f.other, id) },
		"Retry":          func() error { return f.Retry(ctx, f.other, id) },
		"DeleteDocument": func() error { return f.DeleteDocument(ctx, f.other, id) },
		"Add": func() error {
			_, err := f.Add(ctx, f.other, corpus.Upload{BaseID: f.base, Name: "a.txt", Data: []byte("a")})
			return err
		},
	}
	for _, calls := range []map[string]func() error{reads, changes} {
		for name, call := range calls {
			f.refused(name+" of a private base", call(), problem.NotFound)
		}
	}
	f.ok(f.SaveBase(ctx, f.owner, &corpus.Base{ID: f.base, Name: "Handbook", Shared: true}))
	for _, read := range reads {
		f.ok(read())
	}
	for name, change := range changes {
		f.refused(name+" of a shared base", change(), problem.Forbidden)
	}
	_, err := f.Search(ctx, corpus.Query{UserID: f.other, BaseIDs: []string{f.base, f.newBase("Private")}, Text: "door"})
	f.refused("a private base among shared ones", err, problem.NotFound)
	bases, err := f.Bases(ctx, f.other)
	f.ok(err)
	f.equal("another's list", []any{len(bases), bases[0].OwnerName, bases[0].Documents}, []any{1, "owner", 1})

	passage, err := f.Passage(ctx, f.owner, hit.Place)
	f.ok(err)
	f.equal("the passage", []any{passage.Text, passage.Heading, passage.SectionBytes}, []any{hit.Text, "Café › Doors", len(text)})
	f.equal("its surroundings", passage.Before+passage.Text+passage.After, text[hit.From-len(passage.Before):hit.To+len(passage.After)])
	inLetter, err := f.Passage(ctx, f.owner, corpus.Place{DocumentID: id, From: 2, To: 6})
	f.ok(err)
	f.equal("a place that ends inside a letter", []any{inLetter.Text, inLetter.To, inLetter.After[:2]}, []any{"Caf", 5, "é"})
	for _, place := range []corpus.Place{{Section: 1}, {From: 5, To: 4}, {From: -1}, {From: len(text), To: len(text) + 1}, {From: 1 << 40, To: 1 << 40}} {
		place.DocumentID = id
		_, err := f.Passage(ctx, f.owner, place)
		f.refused(fmt.Sprint(place), err, problem.NotFound)
	}
}

func TestCancellingAndRetryingPaysOnlyForTheBatchInFlight(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.route("wide")
	reached, release := f.hold(mentions("k40z"))
	id := f.add("topics.md", topics(70)).ID
	f.await("the second batch is out", reached)
	d := f.reaches(id, corpus.Embedding)
	f.equal("progress", []int{d.Embedded, d.Passages}, []int{batchSize, 70})
	f.holds("a passage with no vector yet", f.best("k69z").Text, "k69z")
	f.holds("the note", f.find("k69z").Note, "Some passages were searched by text only")

	peer, _ := f.process(0)
	f.ok(peer.Cancel(ctx, f.owner, id))
	f.until("the request is given up", func() bool { return f.count(`ledger WHERE status = 'incomplete'`) == 1 })
	f.equal("hits of a cancelled document", len(f.find("k1z").Hits), 0)
	release()
	f.ok(f.Retry(ctx, f.owner, id))
	f.reaches(id, corpus.Ready)
	twice := 0
	for text, times := range f.sent("wide") {
		if strings.Contains(text, "Topic") {
			twice += times - 1
		}
	}
	f.equal("passages paid for twice, chunks and vectors", []int{twice, f.count("knowledge_chunks"), f.count("knowledge_vectors")}, []int{batchSize, 70, 70})
	f.equal("ledger rows", f.count(`ledger WHERE purpose = 'embedding' AND category = 'embedding' AND user_email = 'owner@example.com'`), len(f.provider.EmbeddingRequests()))
}

func TestTextServesWhileTheProviderOrTheBudgetHoldsEmbeddingsUp(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.route("wide", "narrow")
	f.answer(func(scripted.EmbeddingRequest) scripted.Reply {
		return scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "No")
	})
	id := f.add("fruit.txt", "Apples are kept in the cellar.").ID
	waiting := f.reaches(id, corpus.Waiting)
	f.holds("the detail", waiting.Detail(), "API key")
	result := f.find("apple")
	f.equal("a search meanwhile", []any{len(result.Hits), result.TextOnly, waiting.State.Status()}, []any{1, true, "indexing"})
	f.answer(func(scripted.EmbeddingRequest) scripted.Reply { return scripted.Reply{} })
	f.equal("the reason once it has gone on by itself", f.reaches(id, corpus.Ready).Reason, "")
	result = f.find("apples")
	f.equal("a search afterwards", []any{result.Hits[0].VectorRank, result.TextOnly, result.Note}, []any{1, false, ""})

	_, release := f.hold(mentions("slow"))
	impatient, _ := f.process(0)
	impatient.patience = queryPatience / 40
	result, err := impatient.Search(ctx, f.query("slow apples"))
	f.ok(err)
	release()
	f.equal("a search with a slow model", []any{len(result.Hits), result.TextOnly}, []any{1, true})
	f.holds("its note", result.Note, "did not answer")

	budgets, subject := gatewaydb.New(f.db), ledger.Subject{Scope: ledger.User, ID: f.owner}
	f.ok(budgets.SetBudget(ctx, subject, ledger.Month, decimal.RequireFromString("0.001")))
	id = f.add("more.txt", "Pears are kept in the attic.").ID
	f.holds("the reason", f.reaches(id, corpus.Waiting).Reason, "budget")
	f.holds("the note", f.find("pears").Note, "budget")
	f.ok(f.SaveBase(ctx, f.owner, &corpus.Base{ID: f.base, Name: "Handbook", Shared: true}))
	seen, err := f.Document(ctx, f.other, id)
	f.ok(err)
	f.equal("a reader is told of the owner's budget", strings.Contains(seen.Detail(), "budget"), false)
	f.ok(budgets.RemoveBudget(ctx, subject, ledger.Month))
	f.ok(f.Retry(ctx, f.owner, id))
	f.reaches(id, corpus.Ready)
	f.equal("texts sent to the chain's second model", len(f.sent("narrow")), 0)
}

func TestAModelThatRefusesGetsFewerAndShorterChunks(t *testing.T) {
	f := newFixture(t)
	f.route("unknown")
	f.answer(func(request scripted.EmbeddingRequest) scripted.Reply {
		for _, text := range request.Texts {
			if len(text) > unknownWindow {
				t.Errorf("a text of %d bytes went to a model of unknown window", len(text))
			} else if len(text) > 300 || len(request.Texts) > 4 || strings.Contains(text, "forbidden") {
				return scripted.Fail(http.StatusBadRequest, "invalid_request", "No")
			}
		}
		return scripted.Reply{}
	})
	long, filtered := f.add("long.txt", strings.Repeat("The river runs past the mill. ", 60)), f.add("filtered.md", "# A\n\nA forbidden word.\n\n# B\n\nA harmless one.")
	d := f.reaches(long.ID, corpus.Ready)
	f.equal("embedded and refused", []int{d.Embedded, d.Refused}, []int{d.Passages, 0})
	f.holds("the detail", f.reaches(filtered.ID, corpus.Ready).Detail(), "refused 1 of its 2")
	f.holds("the refused passage, by its words", f.best("forbidden").Text, "forbidden")
	f.equal("a long query is by text only", f.find(strings.Repeat("river mill ", 5000)).TextOnly, false)
}

func TestASilentModelIsSaidToHoldThingsUpAndGetsSmallerBatches(t *testing.T) {
	f := newFixture(t)
	_, err := f.db.Exec(`UPDATE models SET stuck_after_ms = 1000`)
	f.ok(err)
	f.route("wide")
	_, release := f.hold(func(scripted.EmbeddingRequest) bool { return true })
	// These take every worker.
	first, second := f.add("first.md", topics(40)), f.add("second.md", topics(41))
	f.add("fruit.txt", "Apples are kept in the cellar.")
	f.holds("the reason", f.reaches(first.ID, corpus.Waiting).Reason, "acme/wide gave no embeddings within 1 s.")
	f.reaches(second.ID, corpus.Waiting)
	f.until("a later document is found by its words", func() bool { return len(f.find("apples").Hits) == 1 })
	f.equal("the batch has shrunk", f.pace.batch("acme/wide") <= batchSize/4, true)
	asked := len(f.provider.EmbeddingRequests())
	release()
	f.settle()
	f.equal("the next request is smaller", len(f.provider.EmbeddingRequests()[asked].Texts) < batchSize, true)
	f.equal("vectors", f.count("knowledge_vectors"), 82)

	p := newPace()
	p.missed("slow", batchSize)
	var sizes []int
	for range 4 {
		sizes = append(sizes, p.batch("slow"))
		p.spared("slow", p.batch("slow"))
	}
	f.equal("batches once it keeps up", sizes, []int{8, 16, 32, 32})
}
