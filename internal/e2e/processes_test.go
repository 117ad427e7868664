package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
	"glassbox/internal/tools/mcptest"
)

// fleet is four processes on one database. Each but the last meets a fate of its own.
type fleet struct {
	t                                 *testing.T
	model                             counter
	killed, frozen, drained, survivor *app.Server
	token                             string
	// thawing holds back the frozen process's provider and tool until it has been given up.
	thawing  chan struct{}
	toolRuns atomic.Int32
}

func (f *fleet) answer(r scripted.Request) scripted.Reply {
	switch last := r.Messages[len(r.Messages)-1]; {
	case r.IsTitle() && strings.Contains(last.Text, "Title me late"):
		return scripted.Stream(scripted.Wait(f.thawing), scripted.Text("Too late"), scripted.Usage(1, 2))
	case r.IsTitle():
		return scripted.Say(app.Title)
	case last.Role == "tool":
		return scripted.Say("It gave " + last.Text)
	case last.Text == "Call late":
		return scripted.Stream(scripted.Text("Wait."), scripted.Wait(f.thawing), scripted.ToolCall("c", "work", `{}`))
	case strings.HasPrefix(last.Text, "Call "):
		return scripted.Stream(scripted.ToolCall("c", "work", strings.TrimPrefix(last.Text, "Call ")))
	}
	return f.model.answer(r)
}

// newFleet starts them at the same moment, on an empty database.
func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t, thawing: make(chan struct{})}
	tools := mcptest.Start(t, "tools")
	type order struct {
		Slowly bool `json:"slowly,omitempty"`
	}
	mcp.AddTool(tools.MCP, &mcp.Tool{Name: "work"}, func(_ context.Context, _ *mcp.CallToolRequest, in order) (*mcp.CallToolResult, any, error) {
		if f.toolRuns.Add(1); in.Slowly {
			select {
			case <-f.thawing:
			case <-t.Context().Done():
			}
		}
		return mcptest.Text("a result"), nil, nil
	})
	f.survivor = program.Prepare(t, app.ScriptAll(f.answer), app.Env("GLASSBOX_STUCK_AFTER", "1h"))
	f.killed, f.frozen, f.drained = f.survivor.PreparePeer(), f.survivor.PreparePeer(), f.survivor.PreparePeer()
	all := []*app.Server{f.survivor, f.killed, f.frozen, f.drained}
	for _, server := range all {
		server.Launch()
	}
	for _, server := range all {
		server.WaitReady()
	}
	equal(t, "migrations applied twice", f.survivor.QuerySQL(`SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version`), "0")
	f.token = f.survivor.Token(f.survivor.AddUser("admin"))
	f.survivor.ExecSQL(`WITH s AS (INSERT INTO mcp_servers (owner_id, url, public) SELECT id, $1, false FROM users RETURNING *)
		INSERT INTO mcp_uses (user_id, server_id, name, url) SELECT owner_id, id, 'tools', url FROM s`, tools.URL)
	return f
}

// call sends on one process, and allows the tool for the conversation on the survivor.
func (f *fleet) call(on *app.Server, arguments string) (*app.Stream, string) {
	turn, path := openTurn(on.Client(f.token), app.Object{"message": "Call " + arguments, "mcp_servers": []string{"tools"}})
	id := turn.Until("permission_request").JSON("permission.id").Str
	accepted(f.t, f.survivor.Client(f.token), http.MethodPost, "/v1/permissions/"+id, app.Object{"decision": "conversation"})
	return turn, path
}

// actOnAnother sends on one process, and watches, stops, takes over and approves on the survivor.
func (f *fleet) actOnAnother() {
	t, there, here := f.t, f.killed.Client(f.token), f.survivor.Client(f.token)
	operator := f.survivor.API(f.survivor.AddUser("operator"))
	for action, client := range map[string]*app.Client{"/stop": here, "/takeover": operator} {
		reply := f.model.start(t, there, "Count until "+action, countingPace)
		watcher := client.Stream(http.MethodGet, reply.path+"/stream?after=0", nil)
		watcher.UntilFunc(func(e app.Event) bool { return e.JSON("text_delta").Str == "2 " })
		accepted(t, client, http.MethodPost, reply.path+action, nil)
		watcher.UntilFunc(endsReply)
		events := reply.ToEnd()
		equal(t, "the outcome after "+action, events.Join("meta", "outcome"), "stopped")
		equal(t, "what its watcher saw", watcher.Seen.Join("message_update", "text_delta"), events.Join("chunk", "text"))
	}
	waitCancelled(t, f.survivor)
	turn, _ := f.call(f.killed, `{}`)
	equal(t, "the reply after an approval", turn.ToEnd().Join("chunk", "text"), "It gave a result")
}

// occupyFrozen leaves the process that will freeze about to write a token, run a tool, ask its provider again and set a title.
func (f *fleet) occupyFrozen() (reply counting, running []string, untitled string) {
	api := f.frozen.Client(f.token)
	reply = f.model.start(f.t, api, "Count until frozen", countingPace)

	allowed, calls := f.call(f.frozen, `{}`)
	id := allowed.ToEnd().Join("meta", "session_id")
	api.WaitJSON(calls, "title", app.Title)
	api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": "Call late", "session_id": id, "mcp_servers": []string{"tools"}}).Until("chunk")

	runs := f.toolRuns.Load()
	_, waits := f.call(f.frozen, `{"slowly":true}`)
	f.frozen.WaitUntil("run the slow tool", func() bool { return f.toolRuns.Load() > runs })

	untitled = "/v1/conversations/" + api.Chat(app.Object{"message": "Title me late"}).Join("meta", "session_id")
	f.frozen.WaitUntil("asked for a title", func() bool {
		requests := f.survivor.Provider.Requests()
		return requests[len(requests)-1].IsTitle() && strings.Contains(requests[len(requests)-1].Last(), "Title me late")
	})
	return reply, []string{reply.path, calls, waits}, untitled
}

// traces is all that a process could leave behind in some conversations.
func (f *fleet) traces(paths []string) (all []string) {
	api := f.survivor.Client(f.token)
	for _, path := range paths {
		all = append(all, api.Get(path).Body, api.Get("/v1/ledger?session_id="+strings.TrimPrefix(path, "/v1/conversations/")).Body)
	}
	return append(all, fmt.Sprint(f.toolRuns.Load(), " tool runs, ", len(f.survivor.Provider.Requests()), " provider requests"))
}

// The three fates share one wait, which is the 30 s that a stopping process gives its replies.
func TestProcessesShareTheWorkAndOutliveEachOther(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	api := f.survivor.Client(f.token)
	const lastOutcome = "messages.@reverse.0.outcome"

	draining := f.drained.Client(f.token)
	finishes := f.model.start(t, draining, "Count past SIGTERM", countingPace)
	endless := f.model.start(t, draining, "Count for ever", countingPace)
	signalled := time.Now().Truncate(time.Millisecond)
	f.drained.Signal(syscall.SIGTERM)
	f.drained.WaitLog("stopping once running replies have finished")
	// An unknown conversation starts nothing, in the moment between that line and the first refusal.
	f.drained.WaitUntil("refused a turn", func() bool {
		answer := draining.Do(http.MethodPost, "/v1/chat", app.Object{"message": "Hi", "session_id": "unknown"})
		return answer.Status == http.StatusServiceUnavailable && strings.Contains(answer.Body, "restarting")
	})
	equal(t, "the health of a stopping process", draining.Get("/health").Body, `{"status":"ok"}`)
	ready := draining.Do(http.MethodGet, "/ready", nil)
	equal(t, "what it tells a load balancer", fmt.Sprint(ready.Status, ready.Body), `503{"status":"stopping"}`)
	finishes.finish()
	finishes.wantWhole(t, "a reply that ends within the grace")
	api.WaitJSON(finishes.path, "title", app.Title)

	f.actOnAnother()
	bystander := f.model.start(t, api, "Count through it all", countingPace)
	lost := f.model.start(t, f.killed.Client(f.token), "Count until killed", countingPace)
	watcher := api.Stream(http.MethodGet, lost.path+"/stream?after=0", nil)
	stalled, running, untitled := f.occupyFrozen()

	f.killed.Kill()
	f.frozen.Signal(syscall.SIGSTOP)
	lap := stopwatch(t, "kill -9 and SIGSTOP")
	equal(t, "the killed reply's outcome", watcher.UntilFunc(endsReply).JSON("outcome").Str, "interrupted")
	lap("the killed process's reply was marked interrupted")
	api.WaitJSON(lost.path, "needs", "failed")
	stored := api.Get(lost.path + "/messages")
	equal(t, "what its watcher saw", watcher.Seen.Join("message_update", "text_delta"), stored.JSON("messages.1.text").Str)
	equal(t, "all that its sender saw is stored", strings.HasPrefix(stored.JSON("messages.1.text").Str, lost.ToEnd().Join("chunk", "text")), true)
	for _, path := range running {
		api.WaitJSON(path+"/messages", lastOutcome, "interrupted")
	}
	for _, path := range []string{lost.path, running[0], running[1], untitled} {
		api.WaitJSON("/v1/ledger?session_id="+strings.TrimPrefix(path, "/v1/conversations/"), "rows.0.status", "incomplete")
	}
	lap("so were the frozen one's, and the ledger rows of both were closed")

	// All that it was waiting for is there when it wakes.
	before := f.traces(append(running, untitled))
	stalled.finish()
	close(f.thawing)
	f.frozen.Signal(syscall.SIGCONT)
	equal(t, "the outcome that the frozen process streams", stalled.ToEnd().Join("meta", "outcome"), "interrupted")
	equal(t, "its health", f.frozen.Client("").Get("/health").Body, `{"status":"ok"}`)
	// Once it has exited, it has written all that it ever will.
	equal(t, "its exit code", f.frozen.Stop(), 0)
	equal(t, "its traces after the thaw", f.traces(append(running, untitled)), before)
	equal(t, "it blamed the database for its own silence", strings.Contains(f.frozen.Log(), "lost the database"), false)

	events := endless.ToEnd()
	equal(t, "the exit code after SIGTERM", f.drained.WaitExit(), 0)
	frames := wholeLog(api, endless.path)
	grace := frames[slices.IndexFunc(frames, endsReply)].JSON("at").Time().Sub(signalled)
	t.Logf("%.1f s after SIGTERM: the reply that was still running ended", grace.Seconds())
	equal(t, "it got its 30 s", grace >= 30*time.Second, true)
	equal(t, "its ending", events.Join("meta", "outcome")+": "+events.Join("incomplete", "text"), "interrupted: Glassbox was shut down before the reply ended.")
	equal(t, "what is stored of it", api.Get(endless.path+"/messages").JSON("messages.1.text").Str, events.Join("chunk", "text"))

	bystander.finish()
	bystander.wantWhole(t, "the survivor's own reply")
	api.WaitJSON(bystander.path, "title", app.Title)
	equal(t, "ledger rows: all, and still open", api.Get("/v1/ledger").JSON(`[rows.#,rows.#(status=="open")#]`).Raw,
		fmt.Sprintf("[%d,[]]", len(f.survivor.Provider.Requests())))
}
