package chaos_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glassbox/internal/e2e/chaos"
)

// mutantVariable picks the mutant. Only the overlay reads it, so one build serves them all and the product has no switch.
const mutantVariable = "CHAOS_MUTANT"

// mutant is a fault put into the product on purpose.
type mutant struct {
	name, file string
	// edits are pairs of text that the file holds once, and its replacement. In that, MUTATED is true for this mutant.
	edits []string
	// breaks is the rule that must catch it. keeps are rules that it gives no cause to.
	breaks chaos.Rule
	keeps  []chaos.Rule
}

var (
	storageRules = []chaos.Rule{chaos.WholeLog, chaos.EndedOnce, chaos.ProvidersText, chaos.Ledgered}
	viewerRules  = []chaos.Rule{chaos.InOrder, chaos.Stored, chaos.PagesTrue, chaos.CaughtUp}
)

var mutants = []mutant{
	{
		name: "gate-replays-a-frame", file: "handlers/stream/gate.go", breaks: chaos.InOrder, keeps: storageRules,
		edits: []string{
			"feed, err := source.Subscribe(ctx, viewer, id, after)",
			"if MUTATED { after = max(0, after-1) }\nfeed, err := source.Subscribe(ctx, viewer, id, after)",
		},
	},
	{
		name: "page-misses-its-catch-up", file: "handlers/stream/screen.go", breaks: chaos.PagesTrue, keeps: append(storageRules, chaos.InOrder),
		edits: []string{"return m.Seq > cursor || m.Open()", "if MUTATED { return m.Position > cursor }; return m.Seq > cursor || m.Open()"},
	},
	{
		name: "publishes-before-commit", file: "db/chatdb/append.go", breaks: chaos.Stored,
		edits: []string{"verdicts, err := s.append(ctx, s.db, entries)", `
			var q sqlx.QueryerContext = s.db
			if MUTATED {
				tx, err := s.db.BeginTxx(ctx, nil)
				if err != nil { return nil, db.Translate(err) }
				q = tx
				defer later(tx.Commit)
			}
			verdicts, err := s.append(ctx, q, entries)`},
	},
	{
		name: "commit-is-not-durable", file: "db/db.go", breaks: chaos.Stored,
		edits: []string{`config.Runtime["jit"] =`, `if MUTATED { config.Runtime["synchronous_commit"] = "off" }; config.Runtime["jit"] =`},
	},
	{
		name: "retries-without-a-ticket", file: "db/chatdb/append.go", breaks: chaos.ProvidersText, keeps: append(viewerRules, chaos.WholeLog),
		edits: []string{"b.tickets = append(b.tickets, entry.Ticket)", "if MUTATED { entry.Ticket = 0 }; b.tickets = append(b.tickets, entry.Ticket)"},
	},
	{
		name: "batch-ignores-the-fence", file: "db/chatdb/append.go", breaks: chaos.EndedOnce, keeps: []chaos.Rule{chaos.InOrder, chaos.Ledgered},
		edits: []string{"const appendBatch =", "var appendBatch =", "l.epoch = e.epoch", "(l.epoch = e.epoch OR ` + inSQL(MUTATED) + `)"},
	},
	{
		name: "retry-has-no-ledger-row", file: "internal/gateway/ledger.go", breaks: chaos.Ledgered, keeps: append(viewerRules, chaos.WholeLog),
		edits: []string{"id = g.lease()", "id = g.lease(); if MUTATED && attempt > 1 { return id, granted, nil }"},
	},
}

// helpers is added to each package that has a mutant.
const helpers = `package %s

import ("os"; "strconv"; "time")

var mutation = os.Getenv(%q)

func inSQL(b bool) string { return strconv.FormatBool(b) }

func later(f func() error) { time.AfterFunc(15*time.Millisecond, func() { _ = f() }) }
`

// writeOverlay makes the file for go build's -overlay.
func writeOverlay(t *testing.T) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sources := map[string]string{}
	for _, m := range mutants {
		path, err := filepath.Abs(filepath.Join("../../..", m.file))
		check(err)
		if sources[path] == "" {
			original, err := os.ReadFile(path)
			check(err)
			sources[path] = string(original)
		}
		for i := 0; i < len(m.edits); i += 2 {
			if n := strings.Count(sources[path], m.edits[i]); n != 1 {
				t.Fatalf("the mutant %s needs %s to hold %q once, and it does %d times: make the mutant fit the code", m.name, m.file, m.edits[i], n)
			}
			replacement := strings.ReplaceAll(m.edits[i+1], "MUTATED", fmt.Sprintf("(mutation == %q)", m.name))
			sources[path] = strings.Replace(sources[path], m.edits[i], replacement, 1)
		}
		folder := filepath.Dir(path)
		sources[filepath.Join(folder, "mutation.go")] = fmt.Sprintf(helpers, filepath.Base(folder), mutantVariable)
	}
	folder, replace := t.TempDir(), map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(folder, fmt.Sprint(len(replace), ".go"))
		check(os.WriteFile(replace[path], []byte(source), 0o600))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	check(err)
	path := filepath.Join(folder, "overlay.json")
	check(os.WriteFile(path, overlay, 0o600))
	return path
}

func TestTheMutantsStillFitTheCode(t *testing.T) { writeOverlay(t) }
