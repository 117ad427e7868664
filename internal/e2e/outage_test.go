package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"glassbox/db/private"
	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/scripted"
)

const (
	databaseAway = "Glassbox cannot reach its database."
	// pastTheLease also outlasts these tests' threshold for "stuck".
	pastTheLease = 11 * time.Second
)

// counter is a model whose replies count aloud, five numbers a second, until they are told to say the rest.
type counter struct{ replies sync.Map }

// counting is one of its replies, as the API streams it.
type counting struct {
	*app.Stream
	path, whole string
	finish      func()
}

func (c *counter) answer(r scripted.Request) scripted.Reply {
	if reply, known := c.replies.Load(r.Last()); known {
		return reply.(scripted.Reply)
	}
	return scripted.Say("You said: " + r.Last())
}

// prepare makes the reply to a message. A pace of 0 falls silent after the first number.
func (c *counter) prepare(t *testing.T, message string, pace time.Duration) (whole string, finish func()) {
	next, finished := make(chan struct{}), make(chan struct{})
	var steps []scripted.Step
	for i := range 500 {
		whole += strconv.Itoa(i) + " "
		steps = append(steps, scripted.Text(strconv.Itoa(i)+" "), scripted.Wait(next))
	}
	c.replies.Store(message, scripted.Stream(append(steps, scripted.Usage(12, 500))...))
	go func() {
		defer close(next)
		for ticks := time.Tick(pace); ; {
			select {
			case <-finished:
				return
			case <-ticks:
			}
			select {
			case next <- struct{}{}:
			default:
			}
		}
	}()
	finish = sync.OnceFunc(func() { close(finished) })
	t.Cleanup(finish)
	return whole, finish
}

const countingPace = 200 * time.Millisecond

func (c *counter) start(t *testing.T, api *app.Client, message string, pace time.Duration) (reply counting) {
	reply.whole, reply.finish = c.prepare(t, message, pace)
	reply.Stream, reply.path = openTurn(api, app.Object{"message": message, "supervised": true})
	reply.Until("chunk")
	return reply
}

// wantWhole reads the reply to its end.
func (c counting) wantWhole(t *testing.T, what string) {
	t.Helper()
	events := c.ToEnd()
	equal(t, what+": the text", events.Join("chunk", "text"), c.whole)
	equal(t, what+": the outcome", events.Join("meta", "outcome"), "complete")
}

func endsReply(e app.Event) bool {
	return e.Type() == "message_update" && e.JSON("outcome").Str != ""
}

// stopwatch logs how long things took. No test holds them to a limit, since machines differ.
func stopwatch(t *testing.T, since string) (lap func(what string)) {
	began := time.Now()
	return func(what string) {
		t.Helper()
		t.Logf("%.1f s after %s: %s", time.Since(began).Seconds(), since, what)
	}
}

// outages is two servers on one database, which a test takes away.
type outages struct {
	t            *testing.T
	model        *counter
	server, peer *app.Server
	email, token string
}

func newOutages(t *testing.T, database app.Option) *outages {
	o := &outages{t: t, model: &counter{}}
	o.server = program.Prepare(t, database, app.Script(o.model.answer), app.Env("GLASSBOX_STUCK_AFTER", "10s"))
	o.peer = o.server.PreparePeer()
	return o
}

func (o *outages) waitReady() {
	o.server.WaitReady()
	o.peer.WaitReady()
	o.email = o.server.AddUser("member")
	o.token = o.server.Token(o.email)
}

// rideOut streams replies through one outage of at least some length, and checks all that the API shows of it.
func (o *outages) rideOut(name string, length time.Duration, fail func() (mend func()), meanwhile func()) {
	t, api, peer := o.t, o.server.Client(o.token), o.peer.Client(o.token)
	ends := o.model.start(t, api, name+", ends during it", countingPace)
	outlasts := o.model.start(t, peer, name+", outlasts it", countingPace)
	watcher := peer.Stream(http.MethodGet, ends.path+"/stream?after=0", nil)
	list := peer.Stream(http.MethodGet, "/v1/events", nil)
	silent := o.model.start(t, api, name+", is silent", 0)

	mend := fail()
	defer mend()
	over, lap := time.After(length), stopwatch(t, name+" began")
	ends.finish()
	// More than the pool has connections, and before the server can know.
	var caught sync.WaitGroup
	for range 20 {
		caught.Go(func() {
			equal(t, "a request that the outage caught", api.Do(http.MethodGet, ends.path, nil).Status, http.StatusServiceUnavailable)
		})
	}
	caught.Wait()
	lap("the requests that it caught had their 503")
	for _, client := range []*app.Client{api, peer} {
		equal(t, "the status of /health", client.WaitJSON("/health", "status", "degraded").Status, http.StatusServiceUnavailable)
		equal(t, "the status of /ready", client.Do(http.MethodGet, "/ready", nil).Status, http.StatusServiceUnavailable)
	}
	lap("/health said degraded")
	send, message := api.WithHeader("Idempotency-Key", name), app.Object{"message": name + ", refused at first"}
	asked := stopwatch(t, "a send during "+name)
	refused := send.Do(http.MethodPost, "/v1/chat", message)
	asked("it was refused")
	equal(t, "the refusal", fmt.Sprint(refused.Status, refused.JSON("error"), refused.Header.Values("Retry-After")), "503 unavailable [2]")
	equal(t, "its message names the database", strings.HasPrefix(refused.JSON("message").Str, databaseAway), true)
	meanwhile()
	<-over

	mend()
	lap = stopwatch(t, name+" ended")
	silent.finish()
	o.server.ExecSQL(`INSERT INTO river_job (kind, args, max_attempts) VALUES ('chore', jsonb_build_object('name', $1::text), 1)`, name)
	api.WaitJSON("/health", "status", "ok")
	peer.WaitJSON("/health", "status", "ok")
	lap("/health said ok")
	for range 20 {
		caught.Go(func() { equal(t, "a request after it", api.Do(http.MethodGet, ends.path, nil).Status, http.StatusOK) })
	}
	caught.Wait()
	ends.wantWhole(t, "the reply that ended during "+name)
	silent.wantWhole(t, "the reply that was silent through "+name)
	watcher.UntilFunc(endsReply)
	equal(t, "what the other process showed", watcher.Seen.Join("message_update", "text_delta"), ends.whole)
	lap("requests worked, and the held replies were whole on both processes")
	resent := send.Chat(message)
	equal(t, "the refused message, sent again", resent.Join("chunk", "text"), "You said: "+name+", refused at first")
	// Only a notice tells one process of a conversation that began on another.
	list.UntilFunc(func(e app.Event) bool { return e.JSON("id").Str == resent.Join("meta", "session_id") })
	list.Close()
	lap("a new turn had run, and LISTEN had told the other process")
	o.server.WaitSQL(`SELECT state FROM river_job WHERE args->>'name' = $1`, "completed", name)
	lap("a background job had run")

	o.server.WaitSQL(`SELECT bool_and(lease_until > now()) FROM (
		SELECT lease_until FROM turns WHERE ended_at IS NULL UNION ALL SELECT lease_until FROM ledger WHERE status = 'open') leases`, "true")
	outlasts.finish()
	outlasts.wantWhole(t, "the reply that outlasted "+name)
	for _, reply := range []counting{ends, outlasts, silent} {
		needs := slices.DeleteFunc(changesOf(wholeLog(api, reply.path), "needs"), func(need string) bool { return need == "null" })
		equal(t, "what a conversation needed", strings.Join(needs, " "), "")
	}
}

// wantLedgerWhole waits for a closed row, with its usage, for each request that the provider saw.
func wantLedgerWhole(server *app.Server, api *app.Client) {
	server.WaitUntil("a whole ledger", func() bool {
		counts := api.Get("/v1/ledger").JSON(`[rows.#,rows.#(status=="ok")#|#(output_tokens>0)#|#]`).Raw
		return counts == fmt.Sprintf("[%d,%[1]d]", len(server.Provider.Requests()))
	})
}

func TestPostgresStopsAndStartsWhileRepliesStream(t *testing.T) {
	t.Parallel()
	o := newOutages(t, app.OwnPostgres())
	server := o.server
	start := server.StopPostgres(private.Fast)
	for _, early := range []*app.Server{server, o.peer} {
		early.Launch()
		early.WaitLog("waiting for the database")
	}
	equal(t, "the exit code of a server that is stopped while it waits", o.peer.Stop(), 0)
	o.peer.Launch()
	start()
	o.waitReady()

	tab, plain := signIn(t, server, o.email), signIn(t, server, o.email, browser.WithoutJavaScript())
	tab.AllowErrors("Error Code 503")
	_, finish := o.model.prepare(t, "Count", countingPace)
	say(tab, "Count")
	tab.WaitTextIn(lastArticle, "0 1")
	o.rideOut("a fast shutdown", pastTheLease, func() func() { return server.StopPostgres(private.Fast) }, func() {
		finish()
		tab.WaitTextIn(browser.CSS("#connection"), databaseAway)
		say(tab, "Sent with htmx")
		tab.WaitText(databaseAway + " Try again in a moment.")
		equal(t, "the draft", tab.Value(messageBox), "Sent with htmx")
		tab.Screenshot("a refused send")

		plain.Fill(messageBox, "Sent as a form")
		equal(t, "the form's status", plain.Follow(browser.Button("Send")), http.StatusServiceUnavailable)
		plain.WaitText(databaseAway)
		equal(t, "the form's draft", plain.Value(browser.Field("What you wrote")), "Sent as a form")
		plain.Screenshot("a refused form")
		equal(t, "a page's status", plain.Open("/settings"), http.StatusServiceUnavailable)
		plain.WaitText(databaseAway)
		plain.Screenshot("a page")
	})
	equal(t, "that page, loaded again", plain.Follow(browser.Link("Load the page again")), http.StatusOK)
	equal(t, "its path", plain.Path(), "/settings")
	tab.WaitTextIn(lastArticle, "498 499 Retry")
	tab.WaitTextGone("Reconnecting")
	tab.Click(browser.Button("Send"))
	tab.WaitTextIn(lastArticle, "You said: Sent with htmx")
	waitIdle(tab, 4)

	o.rideOut("an immediate shutdown", 0, func() func() { return server.StopPostgres(private.Immediate) }, func() {})
	wantLedgerWhole(server, server.Client(o.token))

	defer server.StopPostgres(private.Immediate)()
	equal(t, "the exit codes without a database", [2]int{server.Stop(), o.peer.Stop()}, [2]int{})
}

func TestDatabaseFreezesOrItsConnectionsGoHalfOpen(t *testing.T) {
	t.Parallel()
	o := newOutages(t, app.DatabaseBehindProxy())
	o.server.Launch()
	o.peer.Launch()
	o.waitReady()
	proxy := o.server.DatabaseProxy
	o.rideOut("a freeze", pastTheLease, proxy.Freeze, func() {})
	// The old connections stay half-open for good.
	o.rideOut("a partition", 0, func() func() { proxy.BlackHole(); return proxy.Restore }, func() {})
	wantLedgerWhole(o.server, o.server.Client(o.token))

	proxy.BlackHole()
	o.peer.Signal(syscall.SIGTERM)
	equal(t, "the exit codes while the database is silent", [2]int{o.server.Stop(), o.peer.WaitExit()}, [2]int{})
}

func TestPrivatePostgresIsKilledWhileAReplyStreams(t *testing.T) {
	t.Parallel()
	var model counter
	server := program.Serve(t, app.PrivatePostgres(), app.Script(model.answer))
	api := server.API(server.AddUser("member"))
	reply := model.start(t, api, "Count", countingPace)

	pidFile, err := os.ReadFile(server.DataDir + "/postgres/postmaster.pid")
	var pid int
	if err == nil {
		_, err = fmt.Sscan(string(pidFile), &pid)
	}
	if err != nil || pid <= 1 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("could not kill Postgres, process %d: %v", pid, err)
	}
	lap := stopwatch(t, "kill -9 of the private Postgres")
	server.WaitLog("starting it again")
	reply.finish()
	reply.wantWhole(t, "the reply")
	lap("the reply was whole")
	api.WaitJSON("/health", "status", "ok")
	api.WaitJSON(reply.path, "title", app.Title)
	wantLedgerWhole(server, api)
}
