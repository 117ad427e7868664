package e2e

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fasthttp/websocket"

	"glassbox/handlers"
	"glassbox/internal/chat"
	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
	"glassbox/internal/tools/mcptest"
	"glassbox/static"
)

// eventfulScript does what a message's first word says.
func eventfulScript() app.Option {
	var refusedOnce atomic.Bool
	return app.Script(func(r scripted.Request) scripted.Reply {
		switch word, rest, _ := strings.Cut(r.Last(), " "); {
		case r.Model == "broken":
			return scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "Refused: "+r.Last())
		case word == "retry" && !refusedOnce.Swap(true):
			return scripted.Fail(http.StatusServiceUnavailable, "overloaded", rest).WithHeader("Retry-After", "0")
		case word == "reject":
			return scripted.Fail(http.StatusBadRequest, "invalid_request_error", rest)
		case word == "fail":
			return scripted.Stream(scripted.Text(rest), scripted.Error("boom", rest))
		case word == "hang":
			return scripted.Stream(scripted.Text(rest), scripted.Wait(nil))
		case word == "call":
			name, arguments, _ := strings.Cut(rest, " ")
			return scripted.Stream(scripted.ToolCall("call", name, arguments))
		}
		return scripted.Stream(scripted.Reasoning(r.Last()), scripted.Text("You said: "+r.Last()+" [1]"), scripted.CachedUsage(10, 4, 5))
	})
}

// giveEveryoneServer adds a tool server to each account, as an admin's, who may name a loopback address.
func giveEveryoneServer(server *app.Server, name, url string) {
	server.ExecSQL(`WITH s AS (INSERT INTO mcp_servers (owner_id, url, public) SELECT id, $2, true FROM users WHERE role = 'admin' RETURNING *)
		INSERT INTO mcp_uses (user_id, server_id, name, url) SELECT u.id, s.id, $1, s.url FROM s, users u`, name, url)
}

func toEnd(s *app.Stream) { s.ToEnd() }

func TestOpenAPIDocumentHoldsAgainstTheProgram(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, eventfulScript())
	d := readAPIDocument(t, server)
	equal(t, "the server's URL", d.Get("servers.#.url").Raw, `["`+server.URL+`"]`)
	d.checkRoutes()
	d.checkRecords()

	admin, member := server.API(server.AddUser("admin")), server.API(server.AddUser("member"))
	giveEveryoneServer(server, "notes", mcptest.Start(t, "notes").URL)
	d.tourProviders(server, admin, member)
	base := d.tourKnowledge(member)
	d.tourTools(member, base)
	d.tourChat(server, admin, member)
	d.tourOpenAI(member)
	d.tourSpending(admin, member)
	d.call(member, "DELETE /v1/knowledgebases/"+base, nil, 204)
	for route := range d.operations {
		d.call(server.Client(""), routeParameter.ReplaceAllString(route, "x"), nil, 401)
		if !d.served[route] {
			t.Errorf("no answer of %s was held against the document", route)
		}
	}
}

func (d *apiDocument) checkRoutes() {
	everything, err := handlers.NewApp(handlers.Site{Assets: static.New()}, handlers.Areas{})
	mustSucceed(d.t, err)
	mounted, documented := map[string]bool{}, map[string]bool{}
	for _, route := range everything.GetRoutes(true) {
		if strings.HasPrefix(route.Path, "/v1/") && route.Method != http.MethodHead {
			mounted[routeShape(route.Method, route.Path)] = true
		}
	}
	for route := range d.operations {
		method, path, _ := strings.Cut(route, " ")
		documented[routeShape(method, path)] = true
	}
	equal(d.t, "the document's routes", slices.Sorted(maps.Keys(documented)), slices.Sorted(maps.Keys(mounted)))
}

// checkRecords covers the fields that are left out of an answer while they are empty.
func (d *apiDocument) checkRecords() {
	for name, record := range map[string]any{
		"Conversation": chat.Conversation{}, "ConversationFrame": chat.Change{}, "Concerns": chat.Concerns{}, "Message": chat.Message{},
		"Part": chat.Part{}, "ToolCall": chat.ToolCall{}, "CallState": chat.CallState{}, "ToolResult": chat.ToolResult{}, "Replay": chat.Replay{},
		"Attachment": chat.Attachment{}, "Source": chat.Source{}, "Sent": chat.Sent{}, "Summary": chat.Summary{}, "Ending": chat.Ending{}, "Usage": chat.Usage{},
	} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(record)) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && !d.Get("components.schemas."+name+".properties."+key).Exists() {
				d.t.Errorf("the document's %s has no %s", name, key)
			}
		}
	}
}

func (d *apiDocument) tourProviders(server *app.Server, admin, member *app.Client) {
	priced := app.Object{"context_window": 100000, "input_price": "1", "output_price": 2, "cache_read_price": "0.1"}
	good, broken := maps.Clone(priced), maps.Clone(priced)
	good["id"], broken["id"] = "good", "broken"
	lab := app.Object{"name": "lab", "kind": "openai", "base_url": server.ProviderURL, "api_key": app.ProviderKey,
		"models": []app.Object{good, broken, {"id": "vectors", "embeds": true}}}
	d.call(member, "POST /v1/providers", lab, 403)
	d.call(admin, "POST /v1/providers", app.Object{}, 400)
	d.call(admin, "POST /v1/providers", lab, 200)
	d.call(admin, "PUT /v1/routes/coding", app.Object{"chain": []app.Object{{"provider": "lab", "model": "good"}}}, 200)
	d.call(admin, "PUT /v1/routes/shaky", app.Object{"chain": []app.Object{{"provider": "lab", "model": "broken"}, {"provider": "default", "model": scripted.DefaultModel}}}, 200)
}

func (d *apiDocument) tourKnowledge(member *app.Client) (id string) {
	id = d.call(member, "POST /v1/knowledgebases", app.Object{"name": "Handbook", "description": "Rules", "shared": true}, 200).JSON("id").Str
	base := "/v1/knowledgebases/" + id
	leave := textFile("leave.md", "# Leave\n\nParents get twelve weeks.")
	added := d.check("POST "+base+"/documents", nil, postFiles(member, base+"/documents", leave, unreadableFile(), leave), 200)
	member.WaitJSON(base+"/documents", "documents.#.status", `["ready","failed"]`)
	for _, path := range []string{"/v1/knowledgebases", base, base + "/documents"} {
		d.call(member, "GET "+path, nil, 200)
	}
	equal(d.t, "hits", d.call(member, "GET "+base+"/search?q=weeks&limit=5", nil, 200).JSON("hits.#").Int(), 1)
	d.call(member, "GET "+base+"/search", nil, 400)
	d.call(member, "DELETE "+base+"/documents/"+added.JSON("documents.1.id").Str, nil, 204)
	return id
}

func (d *apiDocument) tourTools(member *app.Client, base string) {
	searched := d.stream(member, "POST /v1/chat", app.Object{"message": `call search_knowledge {"query":"weeks"}`, "knowledgebases": []string{base}}, toEnd)
	equal(d.t, "the sources", searched.Join("meta", "sources.#.document"), `["leave.md"]`)
	d.readBack(member, searched.Join("meta", "session_id"))

	asked := d.stream(member, "POST /v1/chat", app.Object{"message": `call echo {"message":"hi"}`, "mcp_servers": []string{"notes"}}, func(s *app.Stream) {
		permission := "POST /v1/permissions/" + s.Until("permission_request").JSON("permission.id").Str
		d.call(member, permission+"/extend", nil, 200)
		d.call(member, permission, app.Object{"decision": "once"}, 200)
		d.call(member, permission+"/extend", nil, 400)
		s.ToEnd()
	})
	equal(d.t, "the tool's result", asked.Join("tool_result", "tool_result.status"), "ok")
	d.readBack(member, asked.Join("meta", "session_id"))
}

// readBack checks all of a conversation's messages and frames.
func (d *apiDocument) readBack(client *app.Client, id string) {
	head := d.call(client, "GET /v1/conversations/"+id+"/messages?after=0", nil, 200).JSON("seq").Raw
	d.stream(client, "GET /v1/conversations/"+id+"/stream?after=0", nil, func(s *app.Stream) {
		s.UntilFunc(func(e app.Event) bool { return e.ID == head })
	})
}

func (d *apiDocument) tourChat(server *app.Server, admin, member *app.Client) {
	file := d.check("POST /v1/files", nil, upload(member, textFile("note.txt", "A note")), 200).JSON("id").Str
	d.call(member, "GET /v1/files/"+file, nil, 200)
	d.call(member.WithHeader("If-None-Match", `"`+file+`"`), "GET /v1/files/"+file, nil, 304)
	seen := d.stream(member, "POST /v1/chat", app.Object{"message": "Hello", "attachments": []string{file}}, toEnd)
	id, reply := seen.Join("meta", "session_id"), seen.Join("meta", "message_id")
	c := "/v1/conversations/" + id
	say := func(message, category string, read func(*app.Stream)) {
		seen = append(seen, d.stream(member, "POST /v1/chat", app.Object{"message": message, "session_id": id, "task_category": category}, read)...)
	}
	say("Again", "shaky", toEnd)
	say("retry please", "mini", toEnd)
	say("fail now", "mini", toEnd)
	d.call(member, "POST "+c+"/dismiss", nil, 200)
	say("hang on", "mini", func(s *app.Stream) {
		s.Until("chunk")
		d.call(member, "GET "+c+"/messages", nil, 200)
		d.call(member, "GET /v1/ledger", nil, 200)
		d.call(member, "POST /v1/chat", app.Object{"message": "Too soon", "session_id": id}, 409)
		d.call(member, "POST "+c+"/stop", nil, 200)
		s.ToEnd()
	})
	for _, kind := range []string{"reasoning_chunk", "failover", "retry", "usage", "error", "incomplete"} {
		equal(d.t, "an event of the type "+kind, slices.Contains(seen.Types(), kind), true)
	}
	d.call(member, "POST /v1/chat", app.Object{}, 400)
	d.call(member, "POST /v1/chat", app.Object{"message": strings.Repeat("a", chat.MaxMessageBytes+1)}, 413)
	d.stream(member, "POST /v1/messages/"+reply+"/regenerate", nil, toEnd)
	first := member.Get(c + "/messages").JSON(`messages.#(role=="user").id`).Str
	d.stream(member, "POST /v1/messages/"+first+"/edit", app.Object{"message": "Hi", "model_hint": "lab/good"}, toEnd)
	d.call(member, "PATCH "+c, app.Object{"title": "Named", "pinned": true, "project_id": nil, "current_leaf_id": reply}, 200)
	d.call(member, "GET /v1/conversations?limit=1&status=waiting&archived=false", nil, 200)
	d.call(admin, "GET /v1/conversations?scope=all", nil, 200)
	d.call(admin, "GET "+c, nil, 200)
	d.call(admin, "GET "+c+"/messages", nil, 403)

	d.call(member, "POST "+c+"/ask", nil, 200)
	d.call(admin, "POST "+c+"/takeover", nil, 200)
	say("Anyone there?", "mini", toEnd)
	d.call(admin, "POST "+c+"/messages", app.Object{"text": "Yes"}, 200)
	d.call(admin, "POST "+c+"/release", nil, 200)
	d.call(member, "DELETE "+c+"/ask", nil, 200)
	d.stream(admin, "GET "+c+"/stream", nil, func(s *app.Stream) {
		s.Until("message")
		d.call(member, "DELETE "+c+"/supervision", nil, 200)
		equal(d.t, "the last event's name", s.Until("error").Name, "end")
	})
	d.readBack(member, id)
	d.tourSocket(server, c)
	d.tourDeletion(member, c, reply)
}

func (d *apiDocument) tourSocket(server *app.Server, conversation string) {
	header := http.Header{"Authorization": {"Bearer " + server.Token("member@example.com")}}
	socket, answer, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(server.URL, "http")+conversation+"/ws", header) //nolint:bodyclose // It is the socket.
	mustSucceed(d.t, err)
	defer func() { _ = socket.Close() }()
	d.response("GET "+conversation+"/ws", nil, answer.StatusCode)
	_, frame, err := socket.ReadMessage()
	mustSucceed(d.t, err)
	d.validate("a WebSocket's message", d.Get("components.schemas.Frame"), string(frame))
}

func (d *apiDocument) tourDeletion(member *app.Client, conversation, reply string) {
	deleted := func(e app.Event) bool { return e.JSON("deleted").Bool() }
	d.stream(member, "GET /v1/events?scope=own", nil, func(list *app.Stream) {
		list.UntilFunc(func(app.Event) bool { return true })
		d.stream(member, "GET "+conversation+"/stream", nil, func(frames *app.Stream) {
			frames.Until("message")
			d.call(member, "DELETE /v1/messages/"+reply, nil, 204)
			frames.Until("reset")
			d.call(member, "GET "+conversation+"/messages?after=1", nil, 200)
			d.call(member, "DELETE "+conversation, nil, 204)
			frames.UntilFunc(deleted)
		})
		list.UntilFunc(deleted)
	})
	d.call(member, "GET "+conversation, nil, 404)
}

func (d *apiDocument) tourOpenAI(member *app.Client) {
	ask := func(message string, stream bool) app.Object {
		return app.Object{"model": "mini", "messages": []app.Object{{"role": "user", "content": message}}, "stream": stream, "stream_options": app.Object{"include_usage": true}}
	}
	for _, message := range []string{"Hello", `call weather {"in":"Oslo"}`} {
		d.call(member, "POST /v1/chat/completions", ask(message, false), 200)
		d.stream(member, "POST /v1/chat/completions", ask(message, true), toEnd)
	}
	d.stream(member, "POST /v1/chat/completions", ask("fail now", true), toEnd)
	d.call(member, "POST /v1/chat/completions", ask("reject this", false), 400)
	for _, format := range []string{"float", "base64"} {
		d.call(member, "POST /v1/embeddings", app.Object{"model": "vectors", "input": []string{"Hi"}, "encoding_format": format}, 200)
	}
	d.call(member, "GET /v1/models", nil, 200)
	d.call(member, "GET /v1/models/good", nil, 200)
	d.call(member, "GET /v1/models/none", nil, 404)
}

func (d *apiDocument) tourSpending(admin, member *app.Client) {
	const budget = "PUT /v1/budgets/member@example.com"
	d.call(admin, budget, app.Object{"period": "day", "limit": "0"}, 200)
	equal(d.t, "budgets", d.call(member, "GET /v1/budgets", nil, 200).JSON("budgets.#").Int(), 1)
	d.call(member, "POST /v1/chat", app.Object{"message": "Hello"}, 402)
	d.call(admin, budget, app.Object{"period": "day", "limit": nil}, 200)
	d.call(admin, "GET /v1/ledger?limit=100", nil, 200)
}
