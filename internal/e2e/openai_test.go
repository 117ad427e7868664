package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

const completionsPath = "/v1/chat/completions"

// applicationScript answers by the last message, and otherwise echoes it.
func applicationScript(r scripted.Request) scripted.Reply {
	half := scripted.Text("Half")
	switch last := r.Last(); {
	case r.Model == "first", last == "down":
		return scripted.Fail(http.StatusUnauthorized, "invalid_api_key", "No.")
	case last == "rejected":
		return scripted.Fail(http.StatusBadRequest, "invalid_request_error", "Bad schema.")
	case last == "overflow":
		return scripted.Fail(http.StatusBadRequest, "context_length_exceeded", "Too long.")
	case last == "limited":
		return scripted.Fail(http.StatusTooManyRequests, "rate_limit", "Slow down.").WithHeader("Retry-After", "600")
	case last == "think":
		return scripted.Stream(scripted.Reasoning("Hm."), scripted.Text("Yes, "), scripted.Text("\"so\".\n"), scripted.Finish("stop"), scripted.CachedUsage(7, 30, 4))
	case last == "weather":
		return scripted.Stream(scripted.ToolCall("call_1", "weather", `{"city": "Oslo", "days": 2}`), scripted.ToolCall("call_2", "clock", `{}`), scripted.Finish("tool_calls"), scripted.Usage(5, 5))
	case last == "length", last == "content_filter", last == "model_context_window_exceeded":
		return scripted.Stream(half, scripted.Finish(last))
	case last == "nothing":
		return scripted.Stream()
	case last == "cut":
		return scripted.Stream(half, scripted.Cut())
	case last == "breaks":
		return scripted.Stream(half, scripted.Error("server_error", "Broken."))
	case last == "half" && r.Model == scripted.DefaultModel:
		return scripted.Stream(half, scripted.Wait(nil))
	case last == "hang" && r.Model == scripted.DefaultModel:
		return scripted.Stream(scripted.Wait(nil))
	default:
		return scripted.Say(fmt.Sprintf("Re: %.40s", last))
	}
}

// completionOf is a request whose messages are the user's and the assistant's in turn.
func completionOf(texts ...string) app.Object {
	var messages []app.Object
	for i, text := range texts {
		messages = append(messages, app.Object{"role": []string{"user", "assistant"}[i%2], "content": text})
	}
	return app.Object{"model": "coding", "messages": messages}
}

func withField(body app.Object, name string, value any) app.Object {
	body[name] = value
	return body
}

func complete(api *app.Client, body any) app.Response {
	return api.Do(http.MethodPost, completionsPath, body)
}

func completeStreamed(api *app.Client, body app.Object) *app.Stream {
	return api.Stream(http.MethodPost, completionsPath, withField(body, "stream", true))
}

// chunked joins one field of every chunk's choice.
func chunked(events app.Events, path string) string { return events.Join("", "choices.0."+path) }

func sessionOf(r app.Response) string { return r.Header.Get("X-Session-Id") }

func errorOf(r app.Response) string {
	return strings.TrimSpace(fmt.Sprint(r.Status, " ", r.JSON("error.code").Str, " ", r.JSON("error.param").Str))
}

func storedExchange(api *app.Client, id string) string {
	return api.Get("/v1/conversations/" + id + "/messages").JSON("messages.#.[role,text,outcome]").Raw
}

// pictureURL is a PNG of 3 by 2 pixels, padded to a size.
func pictureURL(t *testing.T, size int) string {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
		t.Fatal(err)
	}
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(append(picture.Bytes(), make([]byte, size)...))
}

func TestOpenAICompletions(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.ScriptAll(applicationScript))
	api := server.API(server.AddUser("member"))

	sent := app.Object{
		"model": "coding", "temperature": 0.2, "seed": 7, "max_tokens": 50, "vendor_thing": app.Object{"deep": []int{1}},
		"response_format": app.Object{"type": "json_object"}, "tools": []app.Object{{"type": "function", "function": app.Object{"name": "clock", "strict": true}}},
		"messages": []app.Object{{"role": "system", "content": "Be brief."}, {"role": "user", "name": "ann", "content": []app.Object{
			{"type": "text", "text": "think"}, {"type": "image_url", "image_url": app.Object{"url": pictureURL(t, 8<<20), "detail": "low"}},
		}}},
	}
	got := complete(api, sent)
	equal(t, "the completion", got.JSON("[object,model,choices.0.message,choices.0.finish_reason,usage]").Raw,
		`["chat.completion","scripted-model",{"content":"Yes, \"so\".\n","reasoning_content":"Hm.","refusal":null,"role":"assistant"},"stop",`+
			`{"prompt_tokens":37,"completion_tokens":4,"total_tokens":41,"prompt_tokens_details":{"cached_tokens":30}}]`)
	for name, value := range withField(sent, "model", scripted.DefaultModel) {
		if want, _ := json.Marshal(value); gjson.GetBytes(server.Provider.Requests()[0].Body, name).Raw != string(want) {
			t.Errorf("the field %s did not reach the provider as it was sent", name)
		}
	}
	equal(t, "the transcript", storedExchange(api, sessionOf(got)), `[["user","think\n\n[An image of 3 × 2 pixels]","complete"],["assistant","Yes, \"so\".\n","complete"]]`)

	stream := completeStreamed(api, withField(completionOf("think"), "stream_options", app.Object{"include_usage": true}))
	events := stream.ToEnd()
	equal(t, "the stream", []string{chunked(events, "delta.role"), chunked(events, "delta.reasoning_content"), chunked(events, "delta.content"), chunked(events, "finish_reason")},
		[]string{"assistant", "Hm.", "Yes, \"so\".\n", "stop"})
	equal(t, "its end", []string{events[len(events)-2].JSON("[choices,usage.prompt_tokens]").Raw, events[len(events)-1].Data}, []string{"[[],37]", "[DONE]"})
	equal(t, "its ledger", api.Get("/v1/ledger?session_id="+stream.Header.Get("X-Session-Id")).JSON("rows.#.[purpose,task_category,input_tokens]").Raw, `[["chat","coding",7]]`)
	equal(t, "usage that was not asked for", completeStreamed(api, completionOf("think")).ToEnd().Join("", "usage"), "")
	events = completeStreamed(api, completionOf("weather")).ToEnd()
	equal(t, "streamed calls", chunked(events, "delta.tool_calls.0.index")+chunked(events, "delta.tool_calls.0.function.name")+chunked(events, "finish_reason"), "01weatherclocktool_calls")
	equal(t, "the provider's requests, with none for a title", len(server.Provider.Requests()), 4)

	for text, want := range map[string]string{"length": "length", "content_filter": "content_filter", "nothing": "stop"} {
		equal(t, "the finish reason of "+text, complete(api, completionOf(text)).JSON("choices.0.finish_reason").Str, want)
	}
	for text, want := range map[string]string{
		"down": "502 provider_auth", "rejected": "400 provider_rejected", "overflow": "400 context_length_exceeded", "limited": "429 rate_limit_exceeded",
	} {
		for _, streamed := range []bool{false, true} {
			got := complete(api, withField(completionOf(text), "stream", streamed))
			equal(t, text, []any{errorOf(got), sessionOf(got) != ""}, []any{want, true})
		}
	}
	for _, text := range []string{"cut", "breaks"} {
		events := completeStreamed(api, completionOf(text)).ToEnd()
		equal(t, text+", streamed", []any{chunked(events, "delta.content"), chunked(events, "finish_reason"), events[len(events)-1].JSON("error.type").Str}, []any{"Half", "", "server_error"})
		equal(t, text, complete(api, completionOf(text)).Status, http.StatusBadGateway)
	}

	stream = completeStreamed(api, completionOf("half"))
	stream.Close()
	api.WaitJSON("/v1/conversations/"+stream.Header.Get("X-Session-Id")+"/messages", `messages.#(role=="assistant").reason`, "The application hung up.")
	api.WaitJSON("/v1/ledger", "rows.0.status", "incomplete")
	silent, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+completionsPath, strings.NewReader(`{"model":"coding","messages":[{"role":"user","content":"hang"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	silent.Header.Set("Authorization", "Bearer "+server.Token("member@example.com"))
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", silent.URL.Host)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "sending a request", silent.Write(conn), nil)
	id := api.WaitJSON("/v1/ledger", "rows.0.status", "open").JSON("rows.0.session_id").Str
	equal(t, "hanging up before any output", conn.Close(), nil)
	api.WaitJSON("/v1/conversations/"+id+"/messages", `messages.#(role=="assistant").outcome`, "stopped")
	equal(t, "the owner's own list", api.Get("/v1/conversations").JSON("conversations.#").Int(), 0)
}

func TestOpenAIRequestsReachAnAnthropicModel(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.ScriptAll(func(r scripted.Request) scripted.Reply {
		if r.Last() == "Look it up" {
			return scripted.Stream(scripted.Reasoning("Hm."), scripted.ToolCall("toolu_1", "clock", `{}`), scripted.Finish("tool_calls"))
		}
		return applicationScript(r)
	}))
	server.Provider.Key = ""
	server.ExecSQL(`WITH p AS (INSERT INTO providers (name, preset, kind, base_url) VALUES ('other', 'anthropic', 'anthropic', $1))
		INSERT INTO models (provider, id) VALUES ('other', 'claude')`, server.ProviderURL)
	api := server.API(server.AddUser("member"))
	ask := func(messages ...any) app.Response {
		return complete(api, app.Object{
			"model": "claude", "reasoning_effort": "low", "messages": messages, "tools": []app.Object{{"type": "function", "function": app.Object{"name": "clock"}}},
		})
	}
	showing := func(address string) app.Object {
		return app.Object{"role": "user", "content": []app.Object{{"type": "image_url", "image_url": app.Object{"url": address}}, {"type": "text", "text": "Look it up"}}}
	}

	picture := pictureURL(t, 0)
	called := ask(showing(picture)).JSON("choices.0.message")
	got := ask(showing(picture), json.RawMessage(called.Raw), app.Object{"role": "tool", "tool_call_id": "toolu_1", "content": "Noon"})
	equal(t, "the answer", got.JSON("choices.0.message.content").Str, "Re: Noon")
	sent := server.Provider.Requests()[1]
	equal(t, "the image, the tool and the signed thought", []any{sent.Images, sent.Tools[0].Name, bytes.Contains(sent.Body, []byte(scripted.Signature))}, []any{[]string{picture}, "clock", true})
	equal(t, "an image by address", errorOf(ask(showing(server.ProviderURL+"/picture.png"))), "400 model_unable")
	for text, want := range map[string]string{"length": "length", "content_filter": "content_filter", "model_context_window_exceeded": "length"} {
		equal(t, "the finish reason of "+text, ask(app.Object{"role": "user", "content": text}).JSON("choices.0.finish_reason").Str, want)
	}
}

func TestOpenAIRefusalsStoreNothing(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.WithoutProvider(), app.ScriptAll(applicationScript))
	pricedChain(server)
	email := server.AddUser("admin")
	api := server.API(email)
	for want, body := range map[string]any{
		"400 bad_request":                  "{",
		"400 bad_request n":                withField(completionOf("Hi"), "n", 2),
		"400 bad_request logprobs":         withField(completionOf("Hi"), "logprobs", true),
		"400 bad_request stream":           withField(completionOf("Hi"), "stream", "yes"),
		"400 bad_request max_tokens":       withField(completionOf("Hi"), "max_tokens", 0),
		"400 bad_request messages":         completionOf(),
		"400 bad_request messages[0].role": withField(completionOf(), "messages", []int{1}),
		"404 model_not_found model":        withField(completionOf("Hi"), "model", "other"),
		"413 too_large":                    strings.Repeat(" ", 50<<20+1),
	} {
		equal(t, "the refusal", errorOf(complete(api, body)), want)
	}
	equal(t, "a wrong key", errorOf(complete(server.Client("wrong"), completionOf("Hi"))), "401 invalid_api_key")
	equal(t, "no key", errorOf(server.Client("").Do(http.MethodGet, "/v1/models", nil)), "401 invalid_api_key")

	server.ExecSQL(`INSERT INTO budgets (scope, token_id, period, amount) SELECT 'token', id, 'day', 0.15 FROM api_tokens`)
	got := complete(api, completionOf("Hi"))
	equal(t, "the chain's answer", got.JSON("[model,choices.0.message.content]").Raw, `["second","Re: Hi"]`)
	equal(t, "its cap", server.Provider.Requests()[1].Cap, 100)
	server.ExecSQL(`UPDATE budgets SET amount = 0.002`)
	equal(t, "past the token's budget", errorOf(complete(api, completionOf("Hi", "Re: Hi", "More"))), "402 budget_exceeded")
	equal(t, "embeddings past it", errorOf(api.Do(http.MethodPost, "/v1/embeddings", app.Object{"model": "second", "input": "Hi"})), "402 budget_exceeded")
	other := server.API(email)
	server.ExecSQL(`UPDATE limits SET requests_a_minute = 1`)
	equal(t, "past the rate", errorOf(complete(other, completionOf("Hi"))), "429 rate_limit_exceeded")
	equal(t, "embeddings past it", errorOf(other.Do(http.MethodPost, "/v1/embeddings", app.Object{"model": "second", "input": "Hi"})), "429 rate_limit_exceeded")
	equal(t, "the conversations", api.Get("/v1/conversations?scope=all").JSON("conversations.#.id").Raw, `["`+sessionOf(got)+`"]`)
	equal(t, "the transcript", storedExchange(api, sessionOf(got)), `[["user","Hi","complete"],["assistant","Re: Hi","complete"]]`)
	equal(t, "the ledger's rows", api.Get("/v1/ledger").JSON("rows.#").Int(), 2)
}

// expectRows fails the test unless a table has so many rows.
func expectRows(server *app.Server, table string, want int) {
	server.ExecSQL(fmt.Sprintf(`DO $$ BEGIN ASSERT (SELECT count(*) FROM %[1]s) = %[2]d, (SELECT count(*) || ' rows' FROM %[1]s); END $$`, table, want))
}

func TestOpenAIRequestsJoinConversations(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, app.ScriptAll(applicationScript))
	email := server.AddUser("member")
	api := server.API(email)
	session := func(api *app.Client, body app.Object) string {
		t.Helper()
		got := complete(api, body)
		equal(t, "the status", got.Status, http.StatusOK)
		return sessionOf(got)
	}

	id := session(api, completionOf("A"))
	equal(t, "by history", session(api, completionOf("A", "Re: A", "B")), id)
	equal(t, "by a trimmed history", session(api, completionOf("A", "Re: A", "B", " Re: B\n", "C")), id)
	// The settings and five messages, each once.
	expectRows(server, "application_pieces", 6)
	second := api.Get("/v1/conversations/" + id + "/messages").JSON(`messages.#(text=="B").id`).Str
	api.Do(http.MethodDelete, "/v1/messages/"+second, nil)
	expectRows(server, "application_pieces", 2)
	equal(t, "by header", session(api.WithHeader("X-Session-Id", id), completionOf("D")), id)
	equal(t, "the context of that", len(server.Provider.Requests()[3].Messages), 1)

	session(api, completionOf("Twice"))
	twice := session(api, completionOf("Twice"))
	own := api.Chat(app.Object{"message": "Mine"}).Join("meta", "session_id")
	seen := map[string]bool{id: true, twice: true, own: true}
	apart := func(what, got string) {
		t.Helper()
		equal(t, what+" starts a conversation", seen[got], false)
		seen[got] = true
	}
	apart("another token", session(server.API(email), completionOf("A", "Re: A", "E")))
	apart("another user", session(api, withField(completionOf("A", "Re: A", "F"), "user", "bo")))
	apart("an ambiguous history", session(api, completionOf("Twice", "Re: Twice", "G")))
	apart("a deleted reply", session(api, completionOf("B", "Re: B", "H")))
	apart("an unknown header", session(api.WithHeader("X-Session-Id", "mine-1"), completionOf("I")))
	apart("the id of a person's chat", session(api.WithHeader("X-Session-Id", own), completionOf("J")))
	apart("someone else's id", session(server.API(server.AddUser("admin")).WithHeader("X-Session-Id", id), completionOf("K")))
	equal(t, "a request that runs on", completeStreamed(api, completionOf("A", "Re: A", "half")).Header.Get("X-Session-Id"), id)
	apart("a concurrent history", session(api, completionOf("A", "Re: A", "L")))
	apart("a concurrent header", session(api.WithHeader("X-Session-Id", id), completionOf("M")))

	called := complete(api, completionOf("weather"))
	equal(t, "a call", called.JSON("choices.0.[finish_reason,message.content,message.tool_calls.0.function.name]").Raw, `["tool_calls",null,"weather"]`)
	reply := strings.Replace(called.JSON("choices.0.message").Raw, `{\"city\": \"Oslo\", \"days\": 2}`, `{\"days\":2,\"city\":\"Oslo\"}`, 1)
	equal(t, "by tool calls", session(api, withField(completionOf(), "messages", []any{
		app.Object{"role": "user", "content": "weather"}, json.RawMessage(reply), app.Object{"role": "tool", "tool_call_id": "call_1", "content": "Rain"},
	})), sessionOf(called))
	equal(t, "as stored", api.Get("/v1/conversations/"+sessionOf(called)+"/messages").JSON("messages.[1.parts.#.call.name,1.outcome,2.text]").Raw,
		`[["weather","clock"],"complete","[Result of weather]\nRain"]`)
}

func embeddingModel(server *app.Server) {
	server.Provider.Key = ""
	server.ExecSQL(`WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('lab', 'other', $1)),
		m AS (INSERT INTO models (provider, id, embeds, aliases, closed_to) VALUES
			('lab', 'org/vectors', true, '{small}', '{}'), ('lab', 'spare', false, '{}', '{}'), ('lab', 'closed', false, '{}', '{member}'))
		INSERT INTO routes VALUES ('embedding', 1, 'lab', 'org/vectors')`, server.ProviderURL)
}

func TestOpenAIEmbeddingsAndModels(t *testing.T) {
	t.Parallel()
	server := program.Serve(t)
	embeddingModel(server)
	api := server.API(server.AddUser("member"))
	embed := func(body app.Object) app.Response { return api.Do(http.MethodPost, "/v1/embeddings", body) }

	got := embed(app.Object{"model": "embedding", "input": []string{"red fox", "blue"}, "dimensions": 64})
	want, _ := json.Marshal(scripted.Vector("blue"))
	equal(t, "floats", got.JSON("[model,usage.total_tokens,data.1.index,data.1.embedding]").Raw, `["org/vectors",3,1,`+string(want)+`]`)
	equal(t, "a field passed on", gjson.GetBytes(server.Provider.EmbeddingRequests()[0].Body, "dimensions").Int(), 64)
	bits, _ := binary.Append(nil, binary.LittleEndian, scripted.Vector("blue"))
	equal(t, "base64", embed(app.Object{"model": "small", "input": "blue", "encoding_format": "base64"}).JSON("data.0.embedding").Str, base64.StdEncoding.EncodeToString(bits))
	equal(t, "tokens", embed(app.Object{"model": "small", "input": [][]int{{1, 2}, {3}}}).JSON("data.#").Int(), 2)
	equal(t, "one list of tokens", embed(app.Object{"model": "small", "input": []int{7}}).JSON("data.#").Int(), 1)
	for _, input := range []any{nil, "", []int{}, []any{"a", 1}, []any{1, "a"}, 5} {
		equal(t, fmt.Sprint("the input ", input), errorOf(embed(app.Object{"model": "small", "input": input})), "400 bad_request input")
	}
	equal(t, "the ledger", api.Get("/v1/ledger").JSON(`rows.#(purpose=="embedding")#|#`).Int(), 4)
	equal(t, "chatting with it", errorOf(complete(api, withField(completionOf("Hi"), "model", "small"))), "400 bad_request model")
	equal(t, "a closed model", errorOf(complete(api, withField(completionOf("Hi"), "model", "closed"))), "403 model_closed")

	equal(t, "the models", api.Get("/v1/models").JSON("data.#.id").Raw,
		`["coding","reasoning","mini","summarize","realtime","embedding","scripted-model","org/vectors","small","spare"]`)
	for _, id := range []string{"org%2Fvectors", "lab/org/vectors", "small"} {
		equal(t, id, api.Get("/v1/models/"+id).JSON("[object,owned_by]").Raw, `["model","lab"]`)
	}
	equal(t, "a closed one", errorOf(api.Do(http.MethodGet, "/v1/models/closed", nil)), "404 model_not_found model")
}
