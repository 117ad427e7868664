package api_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fasthttp/websocket"
	"github.com/tidwall/gjson"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/handlers/api/apitest"
	"glassbox/internal/account"
	"glassbox/internal/chat"
)

// patience bounds every wait, and costs time only on failure.
const patience = time.Minute

func TestMain(m *testing.M) { dbtest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func titled(title chat.Optional) chat.Frame { return chat.Update(chat.Change{Title: chat.To(title)}) }

func supervised(on bool) chat.Frame { return chat.Update(chat.Change{Supervised: chat.To(on)}) }

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

// answer is the answer to a GET, read event by event or whole.
type answer struct {
	status int
	body   *bufio.Reader
}

func get(t *testing.T, server *apitest.Server, token, path string) answer {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil))
	request.Header = bearer(token)
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // Cancelling the context closes it.
	return answer{status: response.StatusCode, body: bufio.NewReader(response.Body)}
}

func (a answer) next() gjson.Result {
	for {
		if data, found := strings.CutPrefix(must(a.body.ReadString('\n')), "data: "); found {
			return gjson.Parse(strings.TrimSpace(data))
		}
	}
}

func (a answer) rest() string { return strings.TrimSpace(string(must(io.ReadAll(a.body)))) }

// dial gives either a socket, or the status and error code of the refusal.
func dial(t *testing.T, server *apitest.Server, token, path string) (socket *websocket.Conn, refusal string) {
	socket, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(server.URL, "http")+path, bearer(token)) //nolint:bodyclose // The dialer has closed it.
	if errors.Is(err, websocket.ErrBadHandshake) {
		return nil, fmt.Sprint(response.StatusCode, " ", gjson.GetBytes(must(io.ReadAll(response.Body)), "error"))
	}
	_ = must(socket, err).SetReadDeadline(time.Now().Add(patience))
	t.Cleanup(func() { _ = socket.Close() })
	return socket, ""
}

func read(socket *websocket.Conn) string {
	_, data, err := socket.ReadMessage()
	return string(must(data, err))
}

// closeCode fails if anything comes before the closing message.
func closeCode(t *testing.T, socket *websocket.Conn) int {
	t.Helper()
	_, data, err := socket.ReadMessage()
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok || closed.Text == "" {
		t.Fatalf("got %q, %v, want a closing message with a reason", data, err)
	}
	return closed.Code
}

func TestSocketCarriesTheStreamsFrames(t *testing.T) {
	t.Parallel()
	server := apitest.Serve(t)
	owner, token := server.Person("owner", account.Member)
	reply := &chat.Message{ID: chatdb.NewID(), Role: chat.Assistant}
	id := server.Create(owner, titled("One"), chat.Frame{Type: chat.MessageFrame, Message: reply})
	path := "/v1/conversations/" + id
	socket, _ := dial(t, server, token, path+"/ws?after=1")
	events := get(t, server, token, path+"/stream?after=1")
	server.Append(id, chat.Delta(reply.ID, "a\r\nb", ""), chat.Became(chat.Replying, ""))
	for _, want := range []string{`[2,"message"]`, `[3,"message_update","a\r\nb"]`, `[4,"ai_status","replying"]`} {
		frame := read(socket)
		equal(t, "the frame", gjson.Get(frame, "[seq,type,text_delta,status]").Raw, want)
		equal(t, "the stream's frame", events.next().Raw, frame)
	}

	future, _ := dial(t, server, token, path+"/ws?after=99")
	equal(t, "a cursor from the future", read(future), `{"seq":4,"type":"reset"}`)
	pongs := 0
	future.SetPongHandler(func(string) error { pongs++; return nil })
	equal(t, "sending a ping", future.WriteMessage(websocket.PingMessage, nil), nil)
	equal(t, "sending what is ignored", future.WriteMessage(websocket.TextMessage, make([]byte, 64<<10)), nil)
	equal(t, "leaving", future.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")), nil)
	_, _, err := future.ReadMessage()
	equal(t, "the pongs", pongs, 1)
	equal(t, "the server's answer to leaving", websocket.IsCloseError(err, websocket.CloseNormalClosure), true)
	// The server hangs up only once the stream has ended, and no frame is coming that would end it.
	equal(t, "what follows", len(must(io.ReadAll(future.NetConn()))), 0)

	server.Append(id, titled("Two"))
	equal(t, "the other socket's next frame", gjson.Get(read(socket), "title").String(), "Two")
}

func TestRefusalsComeBeforeTheUpgrade(t *testing.T) {
	t.Parallel()
	server := apitest.Serve(t)
	owner, ownerToken := server.Person("owner", account.Member)
	_, strangerToken := server.Person("stranger", account.Member)
	_, operatorToken := server.Person("operator", account.Operator)
	path := "/v1/conversations/" + server.Create(owner, titled("Mine")) + "/ws"
	for want, request := range map[string][2]string{
		"400 bad_request": {ownerToken, path + "?after=-1"}, "401 unauthorized": {"wrong", path},
		"403 forbidden": {operatorToken, path}, "404 not_found": {strangerToken, path},
	} {
		_, got := dial(t, server, request[0], request[1])
		equal(t, "the refusal", got, want)
	}
	equal(t, "no handshake", gjson.Get(get(t, server, ownerToken, path).rest(), "error").String(), "bad_request")
	equal(t, "a member's scope=all", get(t, server, ownerToken, "/v1/events?scope=all").status, http.StatusForbidden)
	equal(t, "an unknown scope", get(t, server, operatorToken, "/v1/events?scope=some").status, http.StatusBadRequest)
}

func TestOpenStreamsEndWithTheirPermissionAndSayWhy(t *testing.T) {
	t.Parallel()
	server := apitest.Serve(t)
	owner, _ := server.Person("owner", account.Member)
	for name, test := range map[string]struct {
		end       func(ctx context.Context, operatorID, id string)
		code      string
		closeCode int
		endsList  bool
	}{
		"supervision": {func(_ context.Context, _, id string) { server.Append(id, supervised(false), titled("Secret")) }, "forbidden", 4403, false},
		"role":        {func(ctx context.Context, user, _ string) { must(server.Auth.SetRole(ctx, user, account.Member)) }, "forbidden", 4403, true},
		"token": {func(ctx context.Context, user, _ string) {
			must(server.Auth.RevokeToken(ctx, user, must(server.Auth.Tokens(ctx, user))[0].ID))
		}, "unauthorized", 4401, true},
	} {
		operator, token := server.Person(name, account.Operator)
		id := server.Create(owner, supervised(true))
		socket, _ := dial(t, server, token, "/v1/conversations/"+id+"/ws")
		streams := []answer{get(t, server, token, "/v1/conversations/"+id+"/stream")}
		if test.endsList {
			streams = append(streams, get(t, server, token, "/v1/events?scope=all"))
		}
		read(socket)
		for _, stream := range streams {
			stream.next()
		}
		test.end(t.Context(), operator.ID, id)
		equal(t, name+": the close code", closeCode(t, socket), test.closeCode)
		for _, stream := range streams {
			before, end, _ := strings.Cut(stream.rest(), "event: end\ndata: ")
			equal(t, name+": the last event", gjson.Get(end, "[type,error.code]").Raw, `["error","`+test.code+`"]`)
			equal(t, name+": a private title got out", strings.Contains(before, "Secret"), false)
		}
	}
}

func TestEventsTellEachChangeToThoseWhoMayListIt(t *testing.T) {
	t.Parallel()
	server := apitest.Serve(t)
	owner, ownerToken := server.Person("owner", account.Member)
	stranger, strangerToken := server.Person("stranger", account.Member)
	_, operatorToken := server.Person("operator", account.Operator)
	id := server.Create(owner, titled("Secret"))
	own, all := get(t, server, ownerToken, "/v1/events"), get(t, server, operatorToken, "/v1/events?scope=all")
	others := get(t, server, strangerToken, "/v1/events")
	expect := func(what, ownerSees, operatorSees string) {
		t.Helper()
		equal(t, what+", to the owner", own.next().Get("[title,status]").Raw, ownerSees)
		event := all.next()
		equal(t, what+", to an operator", event.Get("[title,status]").Raw, operatorSees)
		equal(t, what+", beside the route", event.Raw, get(t, server, operatorToken, "/v1/conversations/"+id).rest())
	}
	expect("the first page", `["Secret","waiting"]`, `[null,"waiting"]`)
	server.Append(id, chat.Became(chat.Thinking, chat.OnFirstToken))
	expect("a status", `["Secret","thinking"]`, `[null,"thinking"]`)
	server.Append(id, supervised(true))
	expect("supervision", `["Secret","thinking"]`, `["Secret","thinking"]`)
	server.Append(id, supervised(false))
	expect("its end", `["Secret","thinking"]`, `[null,"thinking"]`)
	server.Hub.Notice(db.Notice{Kind: db.NoticeMissed})
	expect("the first page again", `["Secret","thinking"]`, `[null,"thinking"]`)

	socket, _ := dial(t, server, operatorToken, "/v1/conversations/"+server.Create(owner, supervised(true))+"/ws")
	watched := gjson.Get(read(socket), "conversation_id").String()
	must(server.Auth.Delete(t.Context(), owner.ID))
	server.Hub.Hint(chatdb.Hint{ConversationID: watched, OwnerID: owner.ID})
	event := all.next()
	for !event.Get("deleted").Exists() {
		event = all.next()
	}
	equal(t, "a deletion", event.Raw, `{"id":"`+watched+`","deleted":true}`)
	equal(t, "its frame", gjson.Get(read(socket), "[seq,deleted]").Raw, "[2,true]")
	equal(t, "its close code", closeCode(t, socket), websocket.CloseNormalClosure)

	theirs := server.Create(stranger, titled("Theirs"))
	equal(t, "another member's first event", others.next().Get("id").String(), theirs)
}

func TestBurstOfChangesIsCoalescedAndLosesNoConversation(t *testing.T) {
	t.Parallel()
	server := apitest.Serve(t)
	owner, token := server.Person("owner", account.Member)
	var ids []string
	for range 60 {
		ids = append(ids, server.Create(owner))
	}
	events := get(t, server, token, "/v1/events")
	for range 50 {
		events.next()
	}
	const hintsEach = 100
	for range hintsEach {
		for _, id := range ids {
			server.Hub.Hint(chatdb.Hint{ConversationID: id, OwnerID: owner.ID})
		}
	}
	for _, id := range ids {
		server.Append(id, titled("Last"))
	}
	sent := 0
	for waiting := slices.Clone(ids); len(waiting) > 0; sent++ {
		event := events.next()
		waiting = slices.DeleteFunc(waiting, func(id string) bool { return event.Get("[id,title]").Raw == `["`+id+`","Last"]` })
	}
	if sent > len(ids)*hintsEach/10 {
		t.Errorf("%d changes made %d events", len(ids)*hintsEach, sent)
	}
}
