package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/db/workspacedb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/live"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
	"glassbox/internal/tools"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// rig is the engine with one toolset, and one conversation once something has been sent.
type rig struct {
	*testing.T
	*Runner
	db          *db.DB
	provider    *scripted.Provider
	providerURL string
	owner       chat.Viewer
	id          string
}

// callsThenAnswer makes the calls that the person's message names, and then repeats their results.
// A conversation that starts with "again" never stops calling.
func callsThenAnswer(r scripted.Request) scripted.Reply {
	var steps []scripted.Step
	var results []string
	for _, message := range slices.Backward(r.Messages) {
		if message.Role != "tool" {
			break
		}
		results = append([]string{message.Text}, results...)
	}
	if r.IsTitle() || len(r.Tools) == 0 || len(results) > 0 && r.Messages[0].Text != "again" {
		return scripted.Say("Got " + strings.Join(results, "+"))
	}
	names := r.Last()
	if len(results) > 0 {
		names = "again"
	}
	for i, name := range strings.Fields(names) {
		steps = append(steps, scripted.ToolCall(fmt.Sprint("c", i), name, `{"n":1}`))
	}
	return scripted.Stream(slices.Concat([]scripted.Step{scripted.Text("Looking.")}, steps, []scripted.Step{scripted.Finish("tool_calls"), scripted.Usage(1, 2)})...)
}

func newRig(t *testing.T, offered ...tools.Tool) *rig {
	t.Parallel()
	r := &rig{T: t, db: dbtest.New(t), provider: scripted.New(callsThenAnswer)}
	server := httptest.NewServer(r.provider)
	t.Cleanup(server.Close)
	r.providerURL = server.URL + "/v1"
	r.ok(r.db.Get(&r.owner.ID, `INSERT INTO users (email, name, role) VALUES ('m@example.com', 'M', 'member') RETURNING id`))
	log, models, store := slog.New(slog.DiscardHandler), gatewaydb.New(r.db), chatdb.New(r.db)
	catalog, err := gateway.NewCatalog(models, secret.NewBox(strings.Repeat("k", 32)), gateway.Environment{ProviderURL: r.providerURL, Model: "m", StuckAfter: time.Second})
	r.ok(err)
	hub := live.NewHub(store)
	writer := live.NewWriter(store, hub)
	for i := range offered {
		offered[i].Key, offered[i].Label, offered[i].Schema = offered[i].Name, offered[i].Name, json.RawMessage(`{"type":"object"}`)
	}
	box := tools.NewBox(tools.Builtin{Toolset: tools.Toolset{Key: "test"}, Tools: offered})
	r.Runner = NewRunner(store, hub, writer, catalog, gateway.New(models, "instance", log), workspacedb.New(r.db), box, log)
	ctx, stop := context.WithCancel(context.Background())
	go writer.Run(ctx)
	t.Cleanup(func() {
		r.Drain(0)
		stop()
	})
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) same(what string, got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (r *rig) exec(statement string, args ...any) {
	r.Helper()
	_, err := r.db.Exec(statement, args...)
	r.ok(err)
}

func (r *rig) start(req Request) {
	r.Helper()
	req.ConversationID = r.id
	started, err := r.Start(r.T.Context(), r.owner, req)
	r.ok(err)
	r.id = started.ConversationID
}

func (r *rig) send(text string) { r.start(Request{Action: Send, Text: text, Tools: "test"}) }

func (r *rig) until(what string, holds func(chat.Branch) bool) chat.Branch {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		branch, err := r.store.Branch(r.T.Context(), r.owner, r.id, chat.View{})
		if r.ok(err); holds(branch) {
			return branch
		} else if time.Now().After(deadline) {
			r.Fatalf("never saw %s: %+v, %+v", what, branch.Conversation, branch.Leaf())
		}
	}
}

func (r *rig) reply() *chat.Message {
	r.Helper()
	return r.until("the reply's end", func(b chat.Branch) bool { return !b.Conversation.Busy() }).Leaf()
}

// asking waits for so many requests, and returns their states.
func (r *rig) asking(count int) (states []*chat.CallState) {
	r.Helper()
	r.until("a request", func(b chat.Branch) bool {
		states = nil
		for _, call := range b.Leaf().Calls() {
			if call.State != nil && call.State.Phase == chat.Asking {
				states = append(states, call.State)
			}
		}
		return len(states) == count && b.Conversation.Needs == chat.NeedsApproval && b.Conversation.WaitingOn == chat.OnApproval
	})
	return states
}

func (r *rig) decide(state *chat.CallState, decision chat.Decision) {
	r.Helper()
	_, err := r.Decide(r.T.Context(), r.owner, state.Permission, decision)
	r.ok(err)
}

func giving(name, text string) tools.Tool {
	return tools.Tool{Name: name, Run: func(context.Context, json.RawMessage, func(string)) tools.Result { return tools.Result{Text: text} }}
}

func TestCallsRunSideBySideAndTheirFaultsAreResults(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	meet := tools.Tool{Name: "meet", Run: func(_ context.Context, _ json.RawMessage, progress func(string)) tools.Result {
		for range 10_000 {
			progress("chatter")
		}
		both.Done()
		both.Wait()
		return tools.Result{Text: "met"}
	}}
	crash := tools.Tool{Name: "crash", Run: func(context.Context, json.RawMessage, func(string)) tools.Result { panic("boom") }}
	r := newRig(t, meet, crash, giving("huge", strings.Repeat("word ", 1<<20)))
	r.exec(`INSERT INTO instructions VALUES ($1, 'Be brief.')`, r.owner.ID)
	r.send("meet meet crash unknown")
	reply := r.reply()
	r.same("the reply", reply.Text(), "Looking.\n\nGot met+met+The tool failed within Glassbox.+There is no tool of that name.")
	r.same("its outcome and input over both steps", fmt.Sprint(reply.Outcome, reply.Usage.Input > 1), "completetrue")
	if reply.Seq > 60 {
		r.Errorf("a chatty tool made %d frames", reply.Seq)
	}

	r.send("huge")
	reply = r.reply()
	result, _ := reply.ResultOf(reply.Calls()[0].ID)
	r.same("a huge result is cut, and says so", len(result.Text) < 200_000 && strings.HasSuffix(result.Text, "of 5242880 bytes.]"), true)
	r.same("an id that an earlier turn used is replaced", reply.Calls()[0].ID != "c0", true)
	branch := r.until("the branch", func(chat.Branch) bool { return true })
	given, err := r.Context(t.Context(), branch.Conversation, branch.Messages[:3], reply)
	r.ok(err)
	r.same("the receipt", fmt.Sprint(given.Exact, given.Messages[0].Text, len(given.Tools)), "trueBe brief.3")

	r.start(Request{Action: Regenerate, Target: reply.ID})
	r.same("calls of a retry, which keeps its tools", len(r.reply().Calls()), 1)
	r.start(Request{Action: Send, Text: "meet"})
	r.same("a message with no tools picked", r.reply().Text(), "Got ")
}

func TestLoopStopsAtItsLimit(t *testing.T) {
	r := newRig(t, giving("again", "again"))
	r.send("again")
	reply := r.reply()
	r.same("the end", fmt.Sprint(reply.Outcome, len(reply.Calls()), strings.Contains(reply.Reason, "limit of 16 steps")), "incomplete16 true")
}

func TestToolAsksBeforeItRuns(t *testing.T) {
	var runs atomic.Int32
	r := newRig(t, tools.Tool{Name: "risky", Asks: true, Run: func(context.Context, json.RawMessage, func(string)) tools.Result {
		return tools.Result{Text: fmt.Sprint("run ", runs.Add(1))}
	}})
	r.send("risky risky")
	asked := r.asking(2)
	time.Sleep(1500 * time.Millisecond)
	r.same("while it waits past the stuck threshold", r.until("it", func(chat.Branch) bool { return true }).Conversation.Concerns, chat.Concerns{Approval: true})
	_, err := r.Decide(t.Context(), chat.Viewer{ID: chatdb.NewID(), Operator: true}, asked[0].Permission, chat.AllowOnce)
	r.same("an operator's decision", problem.From(err).Code, problem.NotFound)
	r.decide(asked[0], chat.AllowOnce)
	r.decide(asked[1], chat.Deny)
	r.same("the reply", r.reply().Text(), "Looking.\n\nGot run 1+The user denied this call.")

	r.send("risky")
	asked = r.asking(1)
	r.exec(`UPDATE permissions SET deadline = now() + interval '1 minute' WHERE decision IS NULL`)
	r.until("a warning", func(b chat.Branch) bool { return b.Leaf().Calls()[0].State.Warned })
	_, err = r.Extend(t.Context(), r.owner, asked[0].Permission)
	r.ok(err)
	r.same("an extension", fmt.Sprint(r.asking(1)[0].Warned, time.Until(r.asking(1)[0].Deadline).Round(time.Minute)), "false 10m0s")
	r.exec(`UPDATE permissions SET deadline = now() WHERE decision IS NULL`)
	r.same("after the deadline", strings.HasSuffix(r.reply().Text(), "counts as denied."), true)
	_, err = r.Decide(t.Context(), r.owner, asked[0].Permission, chat.AllowOnce)
	r.same("a late decision", problem.From(err).Code, problem.BadRequest)

	r.send("risky risky")
	r.decide(r.asking(2)[0], chat.AllowInConversation)
	r.reply()
	r.send("risky")
	r.same("once allowed for the conversation", r.reply().Text(), "Looking.\n\nGot run 4")
}

func TestStopCancelsACallAndACrashMakesItAsk(t *testing.T) {
	cancelled := make(chan struct{}, 1)
	r := newRig(t, tools.Tool{Name: "slow", Run: func(ctx context.Context, _ json.RawMessage, progress func(string)) tools.Result {
		progress("half way")
		<-ctx.Done()
		cancelled <- struct{}{}
		return tools.Result{}
	}})
	r.send("slow")
	r.until("a silent tool called stuck", func(b chat.Branch) bool {
		c := b.Conversation
		return c.Needs == chat.NeedsUnstick && c.WaitingOn == chat.OnTool && c.Tool == "slow" && b.Leaf().Calls()[0].State.Progress == "half way"
	})
	seen, err := r.store.Conversation(t.Context(), chat.AnyOperator(), r.id)
	r.ok(err)
	r.same("the tool's name, to an operator", seen.Tool, "")
	r.ok(r.Stop(t.Context(), r.owner, r.id))
	<-cancelled

	r.start(Request{Action: Regenerate, Target: r.reply().ID})
	r.same("a retry of a call that was cut off asks again", r.asking(1)[0].Again, true)
}

func TestAnAllowedToolAsksOnceAfterACrashAndForAnotherPersonsAssistant(t *testing.T) {
	r := newRig(t, giving("pay", "paid"))
	r.send("pay")
	r.reply()
	r.exec(`UPDATE messages SET outcome = 'interrupted' WHERE role = 'assistant'`)
	r.send("pay")
	r.decide(r.asking(1)[0], chat.AllowOnce)
	r.reply()
	r.send("pay")
	r.same("once let run again", r.reply().Text(), "Looking.\n\nGot paid")

	r.exec(`WITH author AS (INSERT INTO users (email, name, role) VALUES ('a@example.com', 'A', 'member') RETURNING id)
		INSERT INTO assistants (owner_id, name, handle, tools, shared) SELECT id, 'Theirs', 'theirs', 'test', true FROM author`)
	r.start(Request{Action: Send, Text: "@theirs pay"})
	r.same("it asks as if for the first time", r.asking(1)[0].Again, false)
}

func TestResultsShrinkAsTheWindowFills(t *testing.T) {
	r := newRig(t, giving("again", strings.Repeat("word ", 10_000)))
	r.exec(`WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('small', 'other', $1))
		INSERT INTO models (provider, id, context_window) VALUES ('small', 'm', 8000)`, r.providerURL)
	r.start(Request{Action: Send, Text: "again", Tools: "test", Model: provider.Ref{Provider: "small", Model: "m"}})
	r.same("calls before the step limit", len(r.reply().Calls()), maxSteps)
	for _, request := range r.provider.Requests() {
		words := 0
		for _, message := range request.Messages {
			words += len(strings.Fields(message.Text))
		}
		if words > 8000 {
			t.Fatalf("a request held %d words", words)
		}
	}
}
