package transform

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/db/gatewaydb"
	"glassbox/db/transformdb"
	"glassbox/db/workspacedb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/jobs"
	"glassbox/internal/live"
	"glassbox/internal/problem"
	"glassbox/internal/scripted"
	"glassbox/internal/secret"
	"glassbox/internal/tools"
	"glassbox/internal/turn"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const shoutCall = `fill_column {"column":"Loud","prompt":"Shout {{Name}}"}`

// rig is the service with one person, and one run once a file has been uploaded. Tests work the run's job themselves.
type rig struct {
	*testing.T
	*Service
	db          *db.DB
	provider    *scripted.Provider
	providerURL string
	box         *tools.Box
	owner       chat.Viewer
	agent       agent.Agent
	id          string

	mu sync.Mutex
	// fills answers a fill's request, and asked counts the requests that held each name.
	fills func([]scripted.FillRow) scripted.Reply
	asked map[string]int
}

func shout(row scripted.FillRow) string { return strings.ToUpper(row.Cells["Name"]) }

func shouts(rows []scripted.FillRow) scripted.Reply { return scripted.Fill(rows, shout) }

func newRig(t *testing.T, others ...tools.Tool) *rig {
	t.Parallel()
	r := &rig{T: t, db: dbtest.New(t), fills: shouts, asked: map[string]int{}}
	r.box = tools.NewBox(tools.Builtin{Toolset: tools.Toolset{Key: "others"}, Tools: others})
	r.provider = scripted.New(r.script)
	server := httptest.NewServer(r.provider)
	t.Cleanup(server.Close)
	r.providerURL = server.URL + "/v1"
	r.owner = r.user("member")
	r.Service = r.process()
	return r
}

// script makes, in one round, a call for each line of the prompt that reads "call: NAME ARGUMENTS". Like a
// careless model it makes them even where it is told that they are done. Its note repeats their results.
func (r *rig) script(request scripted.Request) scripted.Reply {
	if rows := request.FillRows(); rows != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, row := range rows {
			r.asked[row.Cells["Name"]]++
		}
		return r.fills(rows)
	}
	var steps []scripted.Step
	var results []string
	for _, message := range request.Messages {
		if message.Role == "tool" {
			results = append(results, message.Text)
		}
	}
	for line := range strings.Lines(request.Messages[1].Text) {
		if call, found := strings.CutPrefix(strings.TrimSpace(line), "call: "); call == "ramble" {
			return scripted.Stream(scripted.Text("Well"), scripted.Finish("length"))
		} else if call == "dither" {
			return scripted.Stream(scripted.ToolCall("c", "read_range", "{}"), scripted.Finish("tool_calls"))
		} else if found && results == nil {
			name, arguments, _ := strings.Cut(call, " ")
			steps = append(steps, scripted.Text("Aside. "), scripted.ToolCall(fmt.Sprint("c", len(steps)), name, arguments))
		}
	}
	if steps == nil {
		return scripted.Stream(scripted.Text("Noted: "+strings.Join(results, " ")), scripted.Finish("stop"), scripted.Usage(100, 0))
	}
	return scripted.Stream(append(steps, scripted.Finish("tool_calls"), scripted.Usage(100, 0))...)
}

// process is the service as another process on the same database has it.
func (r *rig) process() *Service {
	log, models, store := slog.New(slog.NewTextHandler(r.Output(), nil)), gatewaydb.New(r.db), chatdb.New(r.db)
	catalog, err := gateway.NewCatalog(models, secret.NewBox(strings.Repeat("k", 32)), gateway.Environment{ProviderURL: r.providerURL, Model: "m"})
	r.ok(err)
	queue, err := jobs.New(r.db, db.NewContact(r.db), log)
	r.ok(err)
	hub, gw := live.NewHub(store), gateway.New(models, "instance", log)
	writer := live.NewWriter(store, hub)
	runner := turn.NewRunner(store, hub, writer, catalog, gw, workspacedb.New(r.db), r.box, log)
	ctx, stop := context.WithCancel(context.Background())
	go writer.Run(ctx)
	r.Cleanup(func() {
		runner.Drain(0)
		stop()
	})
	return New(Parts{Store: transformdb.New(r.db), Chats: store, Runner: runner, Catalog: catalog, Gateway: gw, Queue: queue, Log: log})
}

func (r *rig) user(role string) chat.Viewer {
	viewer := chat.Viewer{Name: "The " + role, Operator: role != "member"}
	r.ok(r.db.Get(&viewer.ID, `INSERT INTO users (email, name, role) VALUES (gen_random_uuid() || '@example.com', $1, $2) RETURNING id`, viewer.Name, role))
	return viewer
}

// priced gives the agent a model at a dollar for a million tokens.
func (r *rig) priced(window int) {
	r.exec(`INSERT INTO providers (name, preset, base_url) VALUES ('p', 'custom', $1)`, r.providerURL)
	r.exec(`INSERT INTO models (provider, id, context_window, input_price, output_price) VALUES ('p', 'm', $1, 1, 1)`, window)
	r.agent.Model = "p/m"
}

func (r *rig) fillWith(fills func([]scripted.FillRow) scripted.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fills = fills
}

func calls(lines ...string) agent.Step {
	return agent.Step{Prompt: "call: " + strings.Join(lines, "\ncall: ")}
}

func gated(step agent.Step) agent.Step {
	step.Gate = true
	return step
}

// upload saves the agent, and drafts a run of a sheet whose rows are named n1, n2 and so on.
func (r *rig) upload(rows int, steps ...agent.Step) {
	r.Helper()
	r.agent.Name, r.agent.Context, r.agent.Steps = "Tidy", "The shared context.", steps
	r.ok(r.Store.SaveAgent(r.Context(), r.owner.ID, &r.agent))
	file := []byte("Name,Number\n")
	for n := 1; n <= rows; n++ {
		file = fmt.Appendf(file, "n%d,%d\n", n, n)
	}
	var err error
	r.id, err = r.Upload(r.Context(), r.owner, r.agent.ID, "names.csv", file)
	r.ok(err)
}

func (r *rig) start(rows int, steps ...agent.Step) {
	r.Helper()
	r.upload(rows, steps...)
	r.ok(r.Start(r.Context(), r.owner, r.id, false))
}

// workOn works the run's latest job in the background, and gives what River would be told.
func (r *rig) workOn(s *Service, attempt int) <-chan error {
	r.Helper()
	var encoded []byte
	queued := &river.Job[job]{JobRow: &rivertype.JobRow{Attempt: attempt}}
	r.ok(r.db.Get(&encoded, `SELECT args FROM river_job WHERE args ->> 'run_id' = $1 ORDER BY id DESC LIMIT 1`, r.id))
	r.ok(json.Unmarshal(encoded, &queued.Args))
	ended := make(chan error, 1)
	go func() { ended <- (&worker{Service: s}).Work(r.Context(), queued) }()
	return ended
}

// finish works the job to its end, which must leave the run in a state.
func (r *rig) finish(want agent.State) agent.Run {
	r.Helper()
	r.ok(<-r.workOn(r.Service, 1))
	run := r.run()
	if run.State != want {
		r.Fatalf("the run is %s, not %s: %s", run.State, want, run.Reason)
	}
	return run
}

func (r *rig) run() agent.Run {
	r.Helper()
	run, err := r.Store.Run(r.Context(), r.owner.ID, r.id)
	r.ok(err)
	return run
}

func (r *rig) whole() chat.State {
	r.Helper()
	state, err := r.Chats.Whole(r.Context(), r.owner, r.run().ConversationID)
	r.ok(err)
	return state
}

// standing is how the dashboard sees the run's conversation.
func (r *rig) standing() string {
	c := r.whole().Conversation
	return fmt.Sprintf("%s on=%s needs=%s", c.Status, c.WaitingOn, c.Needs)
}

func (r *rig) outcomes() (outcomes []chat.Outcome) {
	for _, message := range r.whole().Messages {
		if message.Role == chat.Assistant {
			outcomes = append(outcomes, message.Outcome)
		}
	}
	return outcomes
}

// table is the run's result, header first.
func (r *rig) table() [][]string {
	r.Helper()
	var out bytes.Buffer
	run := r.run()
	r.ok(r.WriteCSV(r.Context(), run, run.Result().Number, "", &out))
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(out.String(), "\uFEFF"))).ReadAll()
	r.ok(err)
	return rows
}

// unshouted lists the names whose last cell is not their own name in capitals, each with that cell.
func (r *rig) unshouted(rows int) (wrong []string) {
	r.Helper()
	table := r.table()[1:]
	r.same("the rows", len(table), rows)
	for _, row := range table {
		if last := row[len(row)-1]; last != strings.ToUpper(row[0]) {
			wrong = append(wrong, row[0]+":"+last)
		}
	}
	return wrong
}

// askedAgain counts the rows that were in more than one request.
func (r *rig) askedAgain() (rows int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, times := range r.asked {
		if times > 1 {
			rows++
		}
	}
	return rows
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("never saw %s: %+v", what, r.run())
		}
	}
}

func (r *rig) count(query string) (n int) {
	r.Helper()
	r.ok(r.db.Get(&n, `SELECT count(*) FROM `+query))
	return n
}

func (r *rig) exec(statement string, args ...any) {
	r.Helper()
	_, err := r.db.Exec(statement, args...)
	r.ok(err)
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) refused(what string, err error, code problem.Code) {
	r.Helper()
	if !problem.Is(err, code) {
		r.Errorf("%s: got %v, want %s", what, err, code)
	}
}

func (r *rig) same(what string, got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (r *rig) holds(what, text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}
