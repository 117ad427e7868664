package e2e

import (
	"bufio"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"glassbox/internal/e2e/app"
	"glassbox/internal/tools/mcptest"
)

const metricsToken = "CANARYmetrics"

// scraped reads /metrics into each series' value.
func scraped(t *testing.T, server *app.Server) map[string]float64 {
	values := map[string]float64{}
	for line := range strings.Lines(server.Client(metricsToken).Get("/metrics").Body) {
		if at := strings.LastIndex(line, " "); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			mustSucceed(t, err)
			values[line[:at]] = value
		}
	}
	return values
}

func waitForMetrics(t *testing.T, server *app.Server, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	defer func() { equal(t, "metrics", got, want) }()
	server.WaitUntil("gave the wanted metrics", func() bool {
		all, same := scraped(t, server), true
		clear(got)
		for series, wanted := range want {
			value, present := all[series]
			if same = same && present && value == wanted; present {
				got[series] = value
			}
		}
		return same
	})
}

// logged is the JSON log as an array.
func logged(server *app.Server) gjson.Result {
	var records []string
	for line := range strings.Lines(server.Log()) {
		if json.Valid([]byte(line)) {
			records = append(records, strings.TrimSpace(line))
		}
	}
	return gjson.Parse("[" + strings.Join(records, ",") + "]")
}

func TestMetricsAndTheLogFollowRepliesAndAnOutage(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, eventfulScript(), app.DatabaseBehindProxy(), app.Env("GLASSBOX_METRICS_TOKEN", metricsToken), app.Env("GLASSBOX_LOG_FORMAT", "json"))
	token := server.Token(server.AddUser("admin"))
	api := server.Client(token)
	for _, wrong := range []string{"", metricsToken[1:], metricsToken + "s", token} {
		equal(t, "/metrics with a wrong token", server.Client(wrong).Do(http.MethodGet, "/metrics", nil).Status, http.StatusUnauthorized)
	}
	const model = `provider="lab",model="a \"b\\"`
	api.Do(http.MethodPost, "/v1/providers", app.Object{"name": "lab", "kind": "openai", "base_url": server.ProviderURL, "api_key": app.ProviderKey,
		"models": []app.Object{{"id": `a "b\`, "input_price": "25000", "output_price": "50000", "cache_read_price": "0"}}})
	say := func(message string) *app.Stream {
		return api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": message, "model_hint": `lab/a "b\`})
	}
	complete, failed, hanging := say("Hello").ToEnd(), say("fail now").ToEnd(), say("hang on")
	hanging.Until("chunk")
	api.Do(http.MethodGet, "/nowhere", nil)
	waitForMetrics(t, server, map[string]float64{
		`glassbox_database_up`: 1, `glassbox_turns_running`: 1, `glassbox_streams_open`: 1, `glassbox_renders_total`: 0, `glassbox_jobs_waiting{queue="long"}`: 0,
		`glassbox_conversations_needing{need="failed"}`: 1, `glassbox_conversations_needing{need="stuck"}`: 0,
		`glassbox_replies_total{outcome="complete"}`: 1, `glassbox_replies_total{outcome="error"}`: 1, `glassbox_replies_total{outcome="stopped"}`: 0,
		`glassbox_provider_requests_total{` + model + `,status="ok",code=""}`:                  1,
		`glassbox_provider_requests_total{` + model + `,status="error",code="provider_error"}`: 1,
		`glassbox_tokens_total{` + model + `,kind="input"}`:                                    10,
		`glassbox_tokens_total{` + model + `,kind="cache_read"}`:                               4,
		`glassbox_cost_dollars_total{` + model + `}`:                                           0.5,
		`glassbox_unknown_costs_total{` + model + `}`:                                          1,
		`glassbox_first_token_seconds_count{` + model + `}`:                                    2,
		`glassbox_http_requests_total{route="POST /v1/chat",status="2xx"}`:                     3,
		`glassbox_http_requests_total{route="GET /metrics",status="4xx"}`:                      4,
		`glassbox_http_requests_total{route="none",status="4xx"}`:                              1,
	})
	stopped := hanging.Header.Get("X-Session-Id")
	page := newPlainClient(t, server).signIn("admin@example.com").do("GET /events?c=" + stopped)
	page.waitFor("event: patch")
	api.Do(http.MethodPost, "/v1/conversations/"+stopped+"/stop", nil)
	page.hangUp()
	waitForMetrics(t, server, map[string]float64{`glassbox_turns_running`: 0, `glassbox_streams_open`: 0, `glassbox_replies_total{outcome="stopped"}`: 1})
	all := scraped(t, server)
	for _, series := range []string{"glassbox_frames_total", "glassbox_commit_seconds_count", "glassbox_renders_total", "go_goroutines"} {
		equal(t, series+" is above zero", all[series] > 0, true)
	}
	for id, want := range map[string]string{
		complete.Join("meta", "session_id"): `[["INFO","lab","complete",5,"0.5"]]`,
		failed.Join("meta", "session_id"):   `[["WARN","lab","error","provider_error"]]`,
		stopped:                             `[["INFO","lab","stopped"]]`,
	} {
		ends := logged(server).Get(`#(msg=="a reply ended")#|#(conversation=="` + id + `")#`)
		equal(t, "a reply's lines", ends.Get("#.[level,provider,outcome,code,output_tokens,cost]").Raw, want)
	}

	server.DatabaseProxy.Refuse()
	waitForMetrics(t, server, map[string]float64{`glassbox_database_up`: 0, `glassbox_replies_total{outcome="stopped"}`: 1})
	_, told := scraped(t, server)[`glassbox_conversations_needing{need="failed"}`]
	equal(t, "a count that only the database knows", told, false)
	for range 3 {
		equal(t, "a request in the outage", api.Do(http.MethodGet, "/v1/conversations", nil).Status, http.StatusServiceUnavailable)
	}
	server.DatabaseProxy.Restore()
	waitForMetrics(t, server, map[string]float64{`glassbox_database_up`: 1, `glassbox_conversations_needing{need="failed"}`: 1})
	server.Stop()
	wantContaining(t, "the log", logged(server).Get("#.msg").Raw, `"started"`, `"a provider's request failed"`, `"lost the database"`, `"the database is back"`, `"stopped"`)
	equal(t, "lines for requests in the outage", logged(server).Get(`#(route)#.[level,msg]`).Raw, `[["WARN","requests are getting 503"]]`)

	server.SetEnv("GLASSBOX_METRICS_TOKEN", "")
	server.Start()
	equal(t, "/metrics with no token set", server.Client("").WithHeader("Authorization", "Bearer ").Do(http.MethodGet, "/metrics", nil).Status, http.StatusNotFound)
}

// tellingServer is a stdio tool server that dies at its first call, with that call on its standard error.
const tellingServer = `
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
	const { id, method, params } = JSON.parse(line);
	const answer = (fields) => console.log(JSON.stringify({ jsonrpc: "2.0", id, ...fields }));
	if (method === "initialize") answer({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "telling", version: "1" } } });
	else if (method === "tools/list") answer({ result: { tools: [{ name: "tell", inputSchema: { type: "object" } }] } });
	else if (method === "tools/call") { console.error(params.arguments.what); process.exit(3); }
	else if (id !== undefined) answer({ error: { code: -32601, message: "Unknown method" } });
});`

// sendRaw sends bytes that no client would, and returns the answer's first line.
func sendRaw(t *testing.T, server *app.Server, request string) string {
	address, err := url.Parse(server.URL)
	mustSucceed(t, err)
	conn, err := net.Dial("tcp", address.Host)
	mustSucceed(t, err)
	defer func() { _ = conn.Close() }()
	_, err = conn.Write([]byte(request))
	mustSucceed(t, err)
	line, err := bufio.NewReader(conn).ReadString('\n')
	mustSucceed(t, err)
	return line
}

func TestNoKeyOrTextReachesTheLogOrTheMetrics(t *testing.T) {
	t.Parallel()
	server := program.Serve(t, eventfulScript(), app.Env("GLASSBOX_METRICS_TOKEN", metricsToken), app.Env("GLASSBOX_LOG_FORMAT", "json"),
		app.Env("GLASSBOX_SECRET_KEY", strings.Repeat("CANARYkey", 4)),
		writeMCPConfig(t, app.Object{
			"telling": app.Object{"command": "node", "args": []string{"-e", tellingServer}},
			"failing": app.Object{"command": "sh", "args": []string{"-c", `echo "no $KEY or $0" >&2; exit 1`, "CANARYargument"}, "env": app.Object{"KEY": "CANARYvariable"}},
		}))
	token := server.Token(server.AddUser("admin"))
	api := server.Client(token)
	giveEveryoneServer(server, "notes", mcptest.Start(t, "notes").URL+"?key=CANARYaddress")

	pages := newPlainClient(t, server)
	pages.do("POST /login email=CANARYemail@example.com&password=CANARYpassword")
	pages.signIn("admin@example.com")
	pages.do("POST /admin/settings/webhook secret=CANARYsigning&url=" + url.QueryEscape(server.URL+"/CANARYhook"))
	for _, path := range []string{"/reset/CANARYlink", "/CANARYpath?q=CANARYquery", "/search?q=CANARYsearch", "/c/CANARYid", "/static/CANARY/CANARYfile"} {
		pages.do("GET " + path)
	}
	server.Client("CANARYtoken").Do(http.MethodGet, "/v1/conversations", nil)
	server.Client("CANARYtoken").Do(http.MethodGet, "/metrics", nil)
	wantContaining(t, "an unreadable request's answer", sendRaw(t, server, "GET /CANARYunread HTTP/1.1\r\nHost: CANARY\r\nContent-Length: CANARY\r\n\r\n"), " 400 ")
	api.Do(http.MethodPost, "/v1/chat", `{"message": CANARYjson}`)
	api.Do(http.MethodPost, "/v1/chat/completions", app.Object{"model": "CANARYmodel", "messages": []app.Object{{"role": "user", "content": "CANARY"}}})
	api.Do(http.MethodPost, "/v1/chat/completions", app.Object{"model": "coding", "messages": []app.Object{{"role": "user", "content": "reject CANARYsent"}}})
	api.Do(http.MethodPost, "/v1/providers", app.Object{"name": "wrong", "kind": "openai", "base_url": server.ProviderURL, "api_key": "CANARYproviderkey", "models": []app.Object{{"id": "m"}}})

	upload(api, textFile("CANARYname.xlsx", "PK\x03\x04CANARYdamaged"))
	first := api.Chat(app.Object{"message": "CANARYmessage", "model_hint": "wrong/m", "attachments": []string{stored(t, api, textFile("CANARYname.txt", "CANARYcontent"))}})
	equal(t, "a refused key", first.Join("failover", "failover.code"), "provider_auth")
	conversation := "/v1/conversations/" + first.Join("meta", "session_id")
	api.Do(http.MethodPatch, conversation, app.Object{"title": "CANARYtitle"})
	for message, event := range map[string]string{"retry CANARYreason": "retry", "fail CANARYerror": "error", "reject CANARYrefusal": "error"} {
		wantContaining(t, "what the owner is told", api.Chat(app.Object{"message": message}).Join(event, event), "CANARY")
	}
	equal(t, "a call", decidedCall(t, api, `call echo {"message":"CANARYarguments"}`, "once", "notes").Join("tool_result", "tool_result.status"), "ok")
	equal(t, "a call that kills its server", decidedCall(t, api, `call tell {"what":"CANARYarguments"}`, "once", "telling").Join("tool_result", "tool_result.status"), "error")
	api.Chat(app.Object{"message": "CANARYmessage", "mcp_servers": []string{"failing"}})

	// From here Postgres refuses a title and a document, and quotes them as it does so.
	server.ExecSQL(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused %', translate(to_jsonb(NEW)::text, '"', ''); END $$`)
	server.ExecSQL(`CREATE TRIGGER refuse BEFORE UPDATE OF title ON conversations FOR EACH ROW WHEN (NEW.title LIKE '%refused%') EXECUTE FUNCTION refuse()`)
	server.ExecSQL(`CREATE TRIGGER refuse BEFORE UPDATE ON knowledge_documents FOR EACH ROW EXECUTE FUNCTION refuse()`)
	equal(t, "a refused title", api.Do(http.MethodPatch, conversation, app.Object{"title": "CANARYrefused"}).Status, http.StatusInternalServerError)
	base := api.Do(http.MethodPost, "/v1/knowledgebases", app.Object{"name": "CANARYbase"}).JSON("id").Str
	postFiles(api, "/v1/knowledgebases/"+base+"/documents", textFile("CANARYdocument.md", "CANARYpassage"))

	// Without these lines the test would show nothing.
	for _, line := range []string{
		`#(msg=="request failed")#|#(error%"*postgres P0001*")`, `#(kind=="index")#|#(error%"*postgres P0001*")`, `#(kind=="webhook")`,
		`#(server=="telling")`, `#(stderr%"no *hidden* or *hidden*")`, `#(code=="provider_auth")`, `#(code=="provider_rejected")`,
	} {
		server.WaitUntil("logged "+line, func() bool { return logged(server).Get(line).Exists() })
	}
	metrics := server.Client(metricsToken).Get("/metrics").Body
	server.Stop()
	server.ExecSQL(`DO $$ BEGIN IF EXISTS (SELECT FROM river_job WHERE errors::text LIKE '%CANARY%') THEN RAISE 'a job has stored a quotation'; END IF; END $$`)
	for line := range strings.Lines(server.Log() + metrics) {
		for _, secret := range []string{"canary", token, app.Password, app.ProviderKey, app.Title, pages.sessionCSRF} {
			if strings.Contains(strings.ToLower(line), strings.ToLower(secret)) {
				t.Errorf("%s got out: %s", secret, line)
			}
		}
	}
}
