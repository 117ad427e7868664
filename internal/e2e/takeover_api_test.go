package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

// openTurn sends a message, and returns the turn's stream and the path of its conversation.
func openTurn(api *app.Client, body app.Object) (turn *app.Stream, path string) {
	turn = api.Stream(http.MethodPost, "/v1/chat", body)
	return turn, "/v1/conversations/" + turn.Header.Get("X-Session-Id")
}

func accepted(t *testing.T, api *app.Client, method, path string, body any) app.Response {
	t.Helper()
	answer := api.Do(method, path, body)
	if answer.Status != http.StatusOK {
		t.Fatalf("%s %s: status %d: %s", method, path, answer.Status, answer.Body)
	}
	return answer
}

// wholeLog reads a conversation's frames up to its head.
func wholeLog(api *app.Client, path string) app.Events {
	head := api.Get(path).JSON("seq").String()
	frames := api.Stream(http.MethodGet, path+"/stream", nil)
	defer frames.Close()
	frames.UntilFunc(func(e app.Event) bool { return e.ID == head })
	return frames.Seen
}

// changesOf lists, as JSON, each value that the frames give a field.
func changesOf(frames app.Events, field string) (values []string) {
	for _, frame := range frames {
		if value := frame.JSON(field); value.Exists() {
			values = append(values, value.Raw)
		}
	}
	return values
}

// waitCancelled waits for every request to the provider to end. One that hangs ends only by being cancelled.
func waitCancelled(t *testing.T, server *app.Server) {
	t.Helper()
	for _, request := range server.Provider.Requests() {
		select {
		case <-request.Gone:
		case <-time.After(time.Minute):
			t.Fatalf("the provider's request for %q is still open", request.Last())
		}
	}
}

func byMessage(replies map[string]scripted.Reply) app.Option {
	return app.Script(func(r scripted.Request) scripted.Reply {
		// A message that follows one with no reply is joined to it.
		return replies[r.Last()[strings.LastIndex(r.Last(), "\n")+1:]]
	})
}

func TestNoTokenLandsAfterATakeoverOnAnotherProcess(t *testing.T) {
	t.Parallel()
	var flood []scripted.Step
	for i := range 30_000 {
		flood = append(flood, scripted.Text(strconv.Itoa(i)+" "), scripted.Pause(time.Millisecond))
	}
	holder := program.Serve(t, byMessage(map[string]scripted.Reply{
		"Flood": scripted.Stream(append(flood, scripted.Wait(nil))...),
		// With no token to be refused, the holder has only its lease to tell it.
		"Hang": scripted.Stream(scripted.Text("0 "), scripted.Wait(nil)),
	}))
	other := holder.StartPeer()
	token := holder.Token(holder.AddUser("member"))
	owner, operator := holder.Client(token), other.API(other.AddUser("operator"))

	heard, heads := map[string]string{}, map[string]int{}
	for round, message := range []string{"Hang", "Flood", "Flood", "Flood", "Flood", "Flood"} {
		turn, path := openTurn(owner, app.Object{"message": message, "supervised": true})
		for range 1 + 7*round {
			turn.Until("chunk")
		}
		taken := accepted(t, operator, http.MethodPost, path+"/takeover", nil)
		equal(t, "the state", taken.JSON("[handler,status,needs]").Raw, `["human","waiting",null]`)
		events := turn.ToEnd()
		equal(t, "the turn's last events", events[len(events)-3:].Types(), []string{"incomplete", "done", "meta"})
		equal(t, "its outcome", events.Join("meta", "outcome"), "stopped")
		waitCancelled(t, holder)
		heard[path], heads[path] = events.Join("chunk", "text"), int(taken.JSON("seq").Int())
	}

	// Once the holder has shut down, it has written all that it ever will.
	holder.Stop()
	owner = other.Client(token)
	for path, text := range heard {
		frames := wholeLog(owner, path)
		cut := slices.IndexFunc(frames, func(e app.Event) bool { return e.JSON("outcome").Str == "stopped" })
		equal(t, "the log's length", len(frames), heads[path])
		equal(t, "tokens after the cut", frames[cut:].Join("message_update", "text_delta"), "")
		equal(t, "tokens before it", frames[:cut].Join("message_update", "text_delta"), text)
		equal(t, "the attempt that stays", owner.Get(path+"/messages").JSON(`messages.#(role=="assistant")#.[outcome,text]`).Raw, fmt.Sprintf(`[["stopped",%q]]`, text))
	}
	equal(t, "ledger rows: all, and still open", owner.Get("/v1/ledger").JSON(`[rows.#,rows.#(status=="open")#]`).Raw, "[6,[]]")
}

func TestOfTwoOperatorsOnlyOneTakesOver(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Always(scripted.Stream(scripted.Text("One"), scripted.Wait(nil))))
	peer := server.StartPeer()
	server.AddUserAs("second@example.com", "operator")
	owner := server.API(server.AddUser("member"))
	operators := []*app.Client{server.API(server.AddUser("operator")), peer.API("second@example.com")}

	const tries = 6
	for range 8 {
		turn, path := openTurn(owner, app.Object{"message": "Hi", "supervised": true})
		turn.Until("chunk")
		var statuses [2][tries]int
		var racers sync.WaitGroup
		start := make(chan struct{})
		for i := range 2 * tries {
			racers.Go(func() {
				<-start
				statuses[i%2][i/2] = operators[i%2].Do(http.MethodPost, path+"/takeover", nil).Status
			})
		}
		close(start)
		racers.Wait()

		winner, loser := 0, 1
		if statuses[0][0] != http.StatusOK {
			winner, loser = 1, 0
		}
		equal(t, "the winner's answers", statuses[winner][:], slices.Repeat([]int{http.StatusOK}, tries))
		equal(t, "the loser's answers", statuses[loser][:], slices.Repeat([]int{http.StatusConflict}, tries))
		refused(t, "the loser's reply", operators[loser].Do(http.MethodPost, path+"/messages", app.Object{"text": "Me"}), http.StatusForbidden, "forbidden")
		refused(t, "the loser's release", operators[loser].Do(http.MethodPost, path+"/release", nil), http.StatusForbidden, "forbidden")
		accepted(t, operators[winner], http.MethodPost, path+"/messages", app.Object{"text": "Me"})
		frames := wholeLog(owner, path)
		equal(t, "handlers in the log", changesOf(frames, "handler"), []string{`"human"`})
		equal(t, "endings in the log", changesOf(frames, "outcome"), []string{`"stopped"`})
	}
}

func TestAnOperatorAnswersAndHandsBack(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, inTurn(scripted.Stream(scripted.Text("Let me"), scripted.Wait(nil)), scripted.Say("Back again")))
	owner, operator := server.API(server.AddUser("member")), server.StartPeer().API(server.AddUser("operator"))
	turn, path := openTurn(owner, app.Object{"message": "Where is my order?", "supervised": true})
	id := turn.Header.Get("X-Session-Id")
	turn.Until("chunk")
	answer := app.Object{"text": "It ships on Monday."}
	refused(t, "a reply before taking over", operator.Do(http.MethodPost, path+"/messages", answer), http.StatusForbidden, "forbidden")
	name := accepted(t, operator, http.MethodPost, path+"/takeover", nil).JSON("handler_name").Str

	keyed, followUp := owner.WithHeader("Idempotency-Key", "once"), app.Object{"message": "Hello?", "session_id": id}
	left := keyed.Chat(followUp)
	equal(t, "a message for the operator", left.Types(), []string{"done", "meta"})
	equal(t, "its meta", left[1].JSON("[session_id,message_id,outcome,provider,model,usage,cost]").Raw, `["`+id+`",null,null,null,null,null,null]`)
	equal(t, "its repeat", keyed.Chat(followUp), left)
	refused(t, "its key with another body", keyed.Do(http.MethodPost, "/v1/chat", app.Object{"message": "Other", "session_id": id}), http.StatusBadRequest, "bad_request")

	refused(t, "an empty reply", operator.Do(http.MethodPost, path+"/messages", app.Object{"text": " "}), http.StatusBadRequest, "bad_request")
	for range 2 {
		accepted(t, operator.WithHeader("Idempotency-Key", "once"), http.MethodPost, path+"/messages", answer)
	}
	equal(t, "the handler after release", accepted(t, operator, http.MethodPost, path+"/release", nil).JSON("handler").Str, "ai")
	refused(t, "a reply after release", operator.Do(http.MethodPost, path+"/messages", answer), http.StatusForbidden, "forbidden")
	equal(t, "the repeat after release", keyed.Chat(followUp), left)
	messages := owner.Get(path + "/messages")
	equal(t, "the messages", messages.JSON("messages.#.[role,outcome,text]").Raw, `[["user","complete","Where is my order?"],`+
		`["assistant","stopped","Let me"],["user","complete","Hello?"],["operator","complete","It ships on Monday."]]`)
	equal(t, "the reply's author", []string{name, messages.JSON("messages.3.author").Str}, []string{"operator", "operator"})
	equal(t, "requests to the provider so far", len(server.Provider.Requests()), 1)

	equal(t, "the AI's next reply", owner.Chat(app.Object{"message": "Thanks", "session_id": id}).Join("chunk", "text"), "Back again")
	equal(t, "its context", server.Provider.Requests()[1].Messages, []scripted.Message{
		{Role: "user", Text: "Where is my order?"}, {Role: "assistant", Text: "Let me"}, {Role: "user", Text: "Hello?"},
		{Role: "assistant", Text: "[A human operator answered in your place:]\nIt ships on Monday."}, {Role: "user", Text: "Thanks"},
	})
}

func TestAnOperatorStopsAPrivateReplyOnlyWhileItIsStuck(t *testing.T) {
	t.Parallel()
	// Keep-alives are no progress.
	idling := slices.Repeat([]scripted.Step{scripted.KeepAlive(), scripted.Pause(50 * time.Millisecond)}, 3000)
	patient := program.Serve(t, app.Always(scripted.Stream(append([]scripted.Step{scripted.Text(replyMarker)}, idling...)...)), app.Env("GLASSBOX_STUCK_AFTER", "1h"))
	hasty := patient.StartPeer(app.Env("GLASSBOX_STUCK_AFTER", "500ms"))
	token, operator := patient.Token(patient.AddUser("member")), patient.API(patient.AddUser("operator"))

	healthy, path := openTurn(patient.Client(token), app.Object{"message": messageMarker})
	healthy.Until("chunk")
	refused(t, "stopping a healthy reply", operator.Do(http.MethodPost, path+"/stop", nil), http.StatusForbidden, "forbidden")
	equal(t, "its outcome", patient.Client(token).Get(path+"/messages").JSON("messages.1.outcome").Raw, "null")
	accepted(t, patient.Client(token), http.MethodPost, path+"/stop", nil)

	stuck, path := openTurn(hasty.Client(token), app.Object{"message": messageMarker})
	stuck.Until("chunk")
	operator.WaitJSON(path, "[needs,waiting_on]", `["stuck","next_token"]`)
	refused(t, "reading it", operator.Do(http.MethodGet, path+"/messages", nil), http.StatusForbidden, "forbidden")
	refused(t, "taking it over", operator.Do(http.MethodPost, path+"/takeover", nil), http.StatusForbidden, "forbidden")
	stopped := accepted(t, operator, http.MethodPost, path+"/stop", nil)
	equal(t, "the state", stopped.JSON("[title,status,needs,supervised]").Raw, `[null,"waiting",null,false]`)
	equal(t, "a marker in the answer", strings.Contains(stopped.Body, markerPrefix), false)
	equal(t, "what the owner is told", stuck.ToEnd().Join("incomplete", "text"), "operator stopped the reply.")
	waitCancelled(t, patient)
	refused(t, "stopping it again", operator.Do(http.MethodPost, path+"/stop", nil), http.StatusForbidden, "forbidden")
}

func TestAWatchersStreamEndsWithTheirPermission(t *testing.T) {
	t.Parallel()
	proceed := make(chan struct{})
	server := program.Serve(t, app.Always(scripted.Stream(scripted.Text("Seen "), scripted.Wait(proceed), scripted.Text(replyMarker))))
	peer := server.StartPeer()
	owner, token := server.API(server.AddUser("member")), server.Token(server.AddUser("operator"))
	admin := newPlainClient(t, server).signIn(server.AddUser("admin"))
	watchers := []*app.Client{server.Client(token), peer.Client(token)}

	// The operator watches a reply from both processes, and loses the right to in the middle of it.
	loseSight := func(how string, refusal int, end func(path string)) {
		turn, path := openTurn(owner, app.Object{"message": "Hi", "supervised": true})
		var streams []*app.Stream
		for _, watcher := range watchers {
			frames := watcher.Stream(http.MethodGet, path+"/stream", nil)
			frames.UntilFunc(func(e app.Event) bool { return e.JSON("text_delta").Str == "Seen " })
			streams = append(streams, frames)
		}
		end(path)
		for _, watcher := range watchers {
			equal(t, how+": a new stream", watcher.Do(http.MethodGet, path+"/stream", nil).Status, refusal)
		}
		proceed <- struct{}{}
		equal(t, how+": the owner's reply", turn.ToEnd().Join("chunk", "text"), "Seen "+replyMarker)
		for _, frames := range streams {
			equal(t, how+": a marker in the stream", strings.Contains(fmt.Sprint(frames.ToEnd()), markerPrefix), false)
		}
	}
	loseSight("supervision ends", http.StatusForbidden, func(path string) {
		accepted(t, owner, http.MethodDelete, path+"/supervision", nil)
	})
	turn, path := openTurn(owner, app.Object{"message": "Hi", "supervised": true})
	turn.Until("chunk")
	operatorID := accepted(t, watchers[0], http.MethodPost, path+"/takeover", nil).JSON("handler_id").Str
	waitCancelled(t, server)
	equal(t, "ending supervision under a handler", accepted(t, owner, http.MethodDelete, path+"/supervision", nil).JSON("[handler,supervised]").Raw, `["ai",false]`)
	loseSight("the operator is demoted", http.StatusNotFound, func(string) {
		equal(t, "the demotion", admin.do("POST /admin/people/"+operatorID+"/role role=member").status, http.StatusSeeOther)
	})
}

func TestStuckFollowsProgress(t *testing.T) {
	t.Parallel()
	resume := make(chan struct{})
	// Each half lasts longer than the threshold.
	var slow []scripted.Step
	for _, step := range []scripted.Step{scripted.Reasoning("hm "), scripted.Text("so ")} {
		slow = append(slow, slices.Repeat([]scripted.Step{step, scripted.Pause(400 * time.Millisecond)}, 10)...)
	}
	server := program.Serve(t, app.Env("GLASSBOX_STUCK_AFTER", "3s"), byMessage(map[string]scripted.Reply{
		"Slow":  scripted.Stream(slow...),
		"Stall": scripted.Stream(scripted.Text("One"), scripted.Wait(resume), scripted.Text(" two"), scripted.Wait(resume)),
	}))
	owner := server.API(server.AddUser("member"))
	slowTurn, slowPath := openTurn(owner, app.Object{"message": "Slow"})
	stalled, path := openTurn(owner, app.Object{"message": "Stall"})

	frames := owner.Stream(http.MethodGet, path+"/stream", nil)
	frames.UntilFunc(func(e app.Event) bool { return e.JSON("needs").Str == "stuck" })
	equal(t, "while stuck", owner.Get(path).JSON("[status,needs]").Raw, `["thinking","stuck"]`)
	resume <- struct{}{}
	frames.UntilFunc(func(e app.Event) bool { return e.JSON("needs").Raw == "null" })
	equal(t, "the reply once it is no longer stuck", owner.WaitJSON(path+"/messages", "messages.1.text", "One two").JSON("messages.1.outcome").Raw, "null")
	close(resume)
	equal(t, "its outcome", stalled.ToEnd().Join("meta", "outcome"), "complete")

	equal(t, "the slow reply's outcome", slowTurn.ToEnd().Join("meta", "outcome"), "complete")
	equal(t, "its needs", changesOf(wholeLog(owner, slowPath), "needs"), nil)
}

func TestNeedsShowInTheirPrecedence(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.Env("GLASSBOX_STUCK_AFTER", "500ms"), byMessage(map[string]scripted.Reply{
		"Fail": scripted.Stream(scripted.Text("Some"), scripted.Error("boom", "It broke")),
		"Hang": scripted.Stream(scripted.Wait(nil)),
		"Fine": scripted.Say("Yes"),
	}))
	owner, operator := server.API(server.AddUser("member")), server.API(server.AddUser("operator"))
	finished := func(message string) (id, path string) {
		id = owner.Chat(app.Object{"message": message}).Join("meta", "session_id")
		return id, "/v1/conversations/" + id
	}
	id, path := finished("Fail")
	needsAfter := func(api *app.Client, method, action, want string) {
		t.Helper()
		equal(t, "needs after "+method+" "+action, accepted(t, api, method, path+action, nil).JSON("needs").Str, want)
	}
	needsAfter(owner, http.MethodGet, "", "failed")
	needsAfter(owner, http.MethodPost, "/ask", "asked")
	needsAfter(owner, http.MethodDelete, "/ask", "failed")
	needsAfter(owner, http.MethodPost, "/ask", "asked")
	openTurn(owner, app.Object{"message": "Hang", "session_id": id})
	owner.WaitJSON(path, "needs", "stuck")

	// These are newer, so only precedence can put them below.
	_, asked := finished("Fine")
	accepted(t, owner, http.MethodPost, asked+"/ask", nil)
	_, failed := finished("Fail")
	finished("Fine")
	equal(t, "an operator's list", operator.Get("/v1/conversations?scope=all").JSON("conversations.#.needs").Raw, `["stuck","asked","failed",null]`)
	equal(t, "those that asked", operator.Get("/v1/conversations?scope=all&needs=asked").JSON("conversations.#").Int(), 1)
	equal(t, "a dismissed failure", accepted(t, operator, http.MethodPost, failed+"/dismiss", nil).JSON("needs").Raw, "null")

	needsAfter(operator, http.MethodPost, "/stop", "asked")
	// Nothing is left beneath: the second turn cleared the failure.
	needsAfter(operator, http.MethodPost, "/takeover", "")
}
