package knowledge

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"glassbox/db/knowledgedb"
	"glassbox/internal/corpus"
	"glassbox/internal/problem"
	"glassbox/internal/scripted"
)

func TestAQuestionFindsPassagesWithSomeOfItsWords(t *testing.T) {
	f := newFixture(t)
	var text strings.Builder
	for _, passage := range []string{
		"Chatter|What is it that we do, and how do we do it, when there is so much of it?",
		"Offices|The company has offices. The company has staff. The company has a company car.",
		"Money|A refund is paid within thirty days.",
		"Rules|Each company policy is reviewed yearly.",
		"Clock|The company opens at nine. Time off is elsewhere, and so is the zone.",
		"Travel|Set your time zone before you fly.",
		"Helpdesk|Ask IT about error ERR-4012 in C++.",
		"Deutsch|Der Vertrag wird in München geprüft.",
		"Русский|Договор подписывает директор.",
		"中文|退款政策适用于所有订单。",
	} {
		heading, body, _ := strings.Cut(passage, "|")
		fmt.Fprintf(&text, "# %s\n\n%s\n\n", heading, body)
	}
	f.reaches(f.add("all.md", text.String()).ID, corpus.Ready)
	for question, heading := range map[string]string{
		"How do we get refunds from the company?": "Money",
		"who reviews policies":                    "Rules",
		"time zone":                               "Travel",
		"what is it that we do":                   "Chatter",
		"4012":                                    "Helpdesk",
		`'c++' & !(\ :* <-> ` + "\x00\xff":        "Helpdesk",
		"Wo sind die Verträge?":                   "Deutsch",
		"MUNCHEN":                                 "Deutsch",
		"кто отвечает за договоры": "Русский",
		"请问退款怎么办":                  "中文",
		"订":                        "中文",
	} {
		f.equal(question, f.best(question).Heading, heading)
	}
	result := f.find("What is the zeppelin?")
	f.equal("a question about something else", result, corpus.Result{TextOnly: true, Note: "Searched by text only. No embedding model is set up."})
	f.equal("hits for no words", len(f.find("?!").Hits), 0)
	_, err := f.Search(t.Context(), f.query(" "))
	f.refused("a blank query", err, problem.BadRequest)
}

func TestWordsThatAreTooCommonToListStillRank(t *testing.T) {
	f := newFixture(t)
	_, err := f.db.Exec(`UPDATE knowledge_indexes SET max_tokens = 32`)
	f.ok(err)
	half := matchBudget * 5 / 4
	text := strings.Repeat("north wind over hills\n\n", half) + "north and south meet\n\n" + strings.Repeat("south wind over lakes\n\n", half) + "a lone heron in wind\n\n"
	f.reaches(f.add("winds.txt", text).ID, corpus.Ready)
	if common := f.count(`knowledge_chunks WHERE lexemes::text LIKE '%south%'`); common < matchBudget*11/10 {
		t.Fatalf("only %d passages hold a word that is meant to be too common", common)
	}
	f.holds("two common words", f.best("north south").Text, "meet")
	f.holds("a rare word among common ones", f.best("wind over north heron").Text, "heron")
	f.equal("hits for common words that never meet", len(f.find("hills lakes").Hits), corpus.DefaultHits)
}

func TestVectorsJoinInWhateverTheCacheHolds(t *testing.T) {
	f := newFixture(t)
	f.route("wide")
	for n := range 4 {
		f.add(fmt.Sprintf("%d.md", n), topics(20+n))
	}
	f.add("stock.txt", "the the the of of of")
	f.add("rare.txt", "Invoice zq77 and a long tail one two three four five six seven eight nine ten eleven twelve")
	f.settle()
	hits := f.find("the of zeppelin").Hits
	f.equal("a passage that only its vector finds", []any{hits[0].Document, hits[0].TextRank, hits[0].VectorRank}, []any{"stock.txt", 0, 1})
	f.equal("the only passage with a rare word", f.best("topic code zq77").Document, "rare.txt")

	const room = 4000
	small, _ := f.process(room)
	for range 2 {
		result, err := small.Search(t.Context(), f.query("code k7z"))
		f.ok(err)
		f.equal("hits through a cache that is too small", result, f.find("code k7z"))
		if size := small.vectors.size; size == 0 || size > room {
			t.Fatalf("the cache holds %d bytes, and has room for %d", size, room)
		}
	}
}

func TestTheOldIndexServesUntilTheNewModelsIsWhole(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.add("mill.txt", strings.Repeat("The river runs past the mill. ", 30))
	f.add("barn.txt", "Owls nest in the barn.")
	f.settle()
	f.route("wide")
	f.settle()
	cited := f.best("river")
	f.equal("after the first model", []any{f.readBase().Model, cited.VectorRank, f.readBase().Passages}, []any{"acme/wide", 1, 2})

	reached, release := f.hold(func(r scripted.EmbeddingRequest) bool { return r.Model == "narrow" && mentions("Owls")(r) })
	f.route("narrow")
	f.await("the new model is asked", reached)
	late := f.add("pond.txt", "Frogs live in the pond.")
	f.reaches(late.ID, corpus.Ready)
	f.until("the others are done", func() bool { return f.readBase().Reindex.Done == 2 })
	f.equal("the move", *f.readBase().Reindex, corpus.Reindex{Model: "acme/narrow", Done: 2, Total: 3})
	f.equal("the hit meanwhile", f.best("river"), cited)
	f.equal("who embedded the query", []int{f.sent("wide")["river"], f.sent("narrow")["river"]}, []int{2, 0})
	f.equal("a document that came meanwhile", f.best("frogs").DocumentID, late.ID)

	var held knowledgedb.Job
	f.ok(f.db.Get(&held, `SELECT id, epoch FROM knowledge_documents WHERE name = 'barn.txt'`))
	f.ok(f.store.Fail(ctx, knowledgedb.Task{Job: held, BaseID: f.base}, "It kept failing."))
	f.equal("a move that gave up on a document", []any{f.readBase().Reindex.Stopped, f.readBase().Reindex.Waiting}, []any{true, "It kept failing."})
	f.ok(f.StopReindex(ctx, f.owner, f.base))
	f.until("the stopped move has let go", func() bool { return f.count(`ledger WHERE status = 'incomplete'`) == 1 })
	release()
	f.equal("a stopped move", []any{f.readBase().Busy(), f.readBase().Model}, []any{false, "acme/wide"})
	f.ok(f.ResumeReindex(ctx, f.owner, f.base))
	f.settle()
	result := f.find("river")
	f.equal("after the move", []any{f.readBase().Model, result.Note, f.sent("narrow")["river"], f.count("knowledge_indexes")}, []any{"acme/narrow", "", 1, 1})
	for text := range f.sent("narrow") {
		if len(text) > 200 {
			t.Errorf("%d bytes went to a model with a window of 200", len(text))
		}
	}
	passage, err := f.Passage(ctx, f.owner, cited.Place)
	f.ok(err)
	f.equal("what was cited before", passage.Text, cited.Text)

	paid := len(f.provider.EmbeddingRequests())
	f.route()
	f.reaches(f.add("field.txt", "Hares cross the field.").ID, corpus.Ready)
	f.equal("with no model", []any{f.find("hares").TextOnly, f.readBase().Model, len(f.provider.EmbeddingRequests())}, []any{true, "", paid})
	f.route("narrow")
	f.until("the gap is filled", func() bool { return f.count(`knowledge_entries WHERE embedded < chunks`) == 0 })
	f.equal("requests for that", len(f.provider.EmbeddingRequests()), paid+1)

	_, err = f.db.Exec(`UPDATE models SET context_window = 8192`)
	f.ok(err)
	after := f.reaches(f.add("lane.txt", strings.Repeat("The lane leads to the ford. ", 30)).ID, corpus.Ready)
	f.equal("passages and requests once the window is raised", []int{after.Passages, len(f.provider.EmbeddingRequests())}, []int{1, paid + 2})
}

func TestAnotherModelBehindTheSameNameIsNeverCompared(t *testing.T) {
	f := newFixture(t)
	f.route("wide")
	f.reaches(f.add("barn.txt", "Owls nest in the barn.").ID, corpus.Ready)
	f.impostor.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"data": [{"embedding": [1, 2, 3]}]}`)
	})))
	result := f.find("owls")
	f.equal("the search that notices", []any{len(result.Hits), result.TextOnly}, []any{1, true})
	f.holds("its note", result.Note, "another size")
	f.settle()
	f.equal("afterwards", []int{f.best("owls").VectorRank, f.count(`knowledge_indexes WHERE dimensions = 3`)}, []int{1, 1})
}

func TestPackedVectorsKeepTheirCosine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 7, 64, 769, 4096} {
		a, b := make([]float32, size), make([]float32, size)
		var dot, aa, bb float64
		for i := range a {
			x := random.NormFloat64()
			y := 1e6 * (x + random.NormFloat64())
			a[i], b[i], dot, aa, bb = float32(x), float32(y), dot+x*y, aa+x*x, bb+y*y
		}
		if got, want := float64(cosine(pack(a), pack(b))), dot/math.Sqrt(aa*bb); math.Abs(got-want) > 0.01 {
			t.Errorf("in %d dimensions the cosine is %f, not %f", size, got, want)
		}
		if got := cosine(pack(a), pack(make([]float32, size))); got != 0 {
			t.Errorf("the cosine with a blank vector is %f", got)
		}
	}
}

func TestFormsOfAWordShareAStemThatOthersLack(t *testing.T) {
	var stems []string
	for forms := range strings.SplitSeq("policy policies|refund refunds refunded refunding|run runs running|note notes noted|not|use uses used using|"+
		"box boxes|class classes|status statuses|pay payment payments paying|cancel cancelled cancellation|terminate terminated termination|"+
		"employee employees|city cities|need needs needed|thing things|car cars|care|rechnung rechnungen|factura facturas|книга книги книгами|a1s|a1", "|") {
		words := strings.Fields(forms)
		for _, word := range words {
			if stem(word) != stem(words[0]) || slices.Contains(stems, stem(word)) {
				t.Errorf("%s has the stem %s, and %s has %s", word, stem(word), words[0], stem(words[0]))
			}
		}
		stems = append(stems, stem(words[0]))
	}
}
