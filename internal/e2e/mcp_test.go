package e2e

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"glassbox/internal/e2e/app"
	"glassbox/internal/e2e/browser"
	"glassbox/internal/e2e/process"
	"glassbox/internal/scripted"
	"glassbox/internal/tools/mcptest"
)

const everythingScript = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"

// everythingOverHTTP starts the protocol's reference server on loopback, and returns its address.
func everythingOverHTTP(t *testing.T) string {
	addr := process.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	cmd := exec.Command("node", "-r", "./testdata/loopback.cjs", everythingScript, "streamableHttp")
	cmd.Env = []string{"PORT=" + port}
	running := process.Start(t, cmd)
	running.WaitUntil("it listens", func() bool { return strings.Contains(running.Log(), "listening on port") })
	return "http://" + addr + "/mcp"
}

func writeMCPConfig(t *testing.T, servers app.Object) app.Option {
	path := filepath.Join(t.TempDir(), "mcp.json")
	text, err := json.Marshal(app.Object{"mcpServers": servers})
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return app.Env("GLASSBOX_MCP_CONFIG", path)
}

// callsWhatIsSaid is a model that takes "TOOL ARGUMENTS" as an order, and then repeats the result.
func callsWhatIsSaid() app.Option {
	return app.Script(func(r scripted.Request) scripted.Reply {
		if last := r.Messages[len(r.Messages)-1]; last.Role == "tool" {
			return scripted.Stream(scripted.Text(last.Text), scripted.Finish("stop"))
		}
		name, arguments, _ := strings.Cut(r.Last(), " ")
		return scripted.Stream(scripted.ToolCall("call", name, arguments), scripted.Finish("tool_calls"))
	})
}

func decidedCall(t *testing.T, api *app.Client, order, decision string, servers ...string) app.Events {
	t.Helper()
	stream := api.Stream(http.MethodPost, "/v1/chat", app.Object{"message": order, "mcp_servers": servers})
	id := stream.Until("permission_request").JSON("permission.id").String()
	equal(t, "deciding", api.Do(http.MethodPost, "/v1/permissions/"+id, app.Object{"decision": decision}).Status, http.StatusOK)
	stream.ToEnd()
	return stream.Seen
}

func TestServerEverythingOverBothTransports(t *testing.T) {
	t.Parallel()
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	server := program.Serve(t, callsWhatIsSaid(), writeMCPConfig(t, app.Object{"child": app.Object{
		"command": "sh", "args": []string{"-c", "PID=$$ exec node " + everythingScript + " stdio"}, "cwd": here, "env": app.Object{"GIVEN": "by the file"},
	}}))
	email := server.AddUser("admin")
	server.ExecSQL(`WITH s AS (INSERT INTO mcp_servers (owner_id, url, public) SELECT id, $1, false FROM users RETURNING *)
		INSERT INTO mcp_uses (user_id, server_id, name, url) SELECT owner_id, id, 'web', url FROM s`, everythingOverHTTP(t))
	api := server.API(email)
	answers := func(order, status, part string, servers ...string) string {
		t.Helper()
		turn := decidedCall(t, api, order, "once", servers...)
		text := turn.Join("chunk", "text")
		if got := turn.Join("tool_result", "tool_result.status"); got != status || !strings.Contains(text, part) {
			t.Errorf("%s on %v gave %s %.300q, want %s with %q", order, servers, got, text, status, part)
		}
		return text
	}
	for _, name := range []string{"child", "web"} {
		turn := decidedCall(t, api, `echo {"message":"hi"}`, "once", name)
		equal(t, "events", turn.Types(), []string{"tool_start", "tool_end", "permission_request", "tool_result", "chunk", "done", "meta"})
		equal(t, "the request", turn.Join("permission_request", "permission.[tool,args]"), `["echo",{"message":"hi"}]`)
		equal(t, "the answer", turn.Join("chunk", "text"), "Echo: hi")
		answers(`get-sum {"a":"two"}`, "error", "nvalid", name)
		answers(`get-tiny-image {}`, "ok", "[Left out by Glassbox: an image, image/png", name)
		answers(`get-structured-content {"location":"Chicago"}`, "ok", `"temperature"`, name)

		slow := decidedCall(t, api, `trigger-long-running-operation {"duration":1,"steps":2}`, "once", name)
		frames := api.Stream(http.MethodGet, "/v1/conversations/"+slow.Join("meta", "session_id")+"/stream?after=0", nil)
		frames.UntilFunc(func(e app.Event) bool { return strings.Contains(e.Data, "1 of 2") })
		frames.Close()
	}
	equal(t, "a denied call", decidedCall(t, api, `echo {"message":"no"}`, "deny", "web").Join("tool_result", "tool_result.status"), "denied")
	answers(`web__echo {"message":"one"}`, "ok", "Echo: one", "child", "web")
	environment := answers(`child__get-env {}`, "ok", "by the file", "child", "web")
	if strings.Contains(environment, "GLASSBOX") || strings.Contains(environment, "DATABASE_URL") {
		t.Errorf("the child inherited Glassbox's settings: %s", environment)
	}
	refused(t, "someone else's server", server.API(server.AddUser("member")).Do(http.MethodPost, "/v1/chat",
		app.Object{"message": "Hi", "mcp_servers": []string{"web"}}), http.StatusBadRequest, "bad_request")

	pid, _ := strconv.Atoi(regexp.MustCompile(`"PID": "(\d+)"`).FindStringSubmatch(environment)[1])
	equal(t, "the child runs", syscall.Kill(pid, 0), nil)
	server.Stop()
	equal[error](t, "the child after shutdown", syscall.Kill(pid, 0), syscall.ESRCH)
}

func TestMCPServerPages(t *testing.T) {
	t.Parallel()
	notes := mcptest.Start(t, "notes")
	server := program.Serve(t, callsWhatIsSaid())
	tab := signIn(t, server, server.AddUser("admin"))
	check := func(state string) {
		t.Helper()
		tab.CheckAccessibility(state)
		tab.Set(browser.Viewport(360, 1100))
		tab.Screenshot(state + " on a phone")
		equal(t, state+" scrolls sideways", browser.Eval[bool](tab, "document.documentElement.scrollWidth > innerWidth"), false)
		equal(t, state+" holds a header", browser.Eval[bool](tab, "document.documentElement.outerHTML.includes('-secret')"), false)
		tab.Set(browser.Viewport(1280, 1000))
	}

	tab.Open("/workspace/tools")
	tab.Follow(browser.Link("New server"))
	tab.Fill(browser.Field("Name"), "<b>Notes</b>")
	tab.Fill(browser.Field("Address"), "notes")
	tab.Fill(browser.Field("Headers"), "X-Key: owner-secret")
	tab.Click(browser.Role("checkbox", "List it for everyone on this Glassbox"))
	tab.Follow(browser.Button("Create server"))
	tab.WaitFocus(browser.Field("Address"))
	check("a refused server")
	tab.Fill(browser.Field("Address"), notes.URL)
	tab.Fill(browser.Field("Headers"), "X-Key: owner-secret")
	tab.Follow(browser.Button("Create server"))
	tab.WaitText("Asks for: code, language.")
	check("a server")

	member := server.AddUser("member")
	tab = signIn(t, server, member)
	tab.Open("/workspace/tools")
	check("public servers")
	tab.Follow(browser.Link("Add: <b>Notes</b>"))
	tab.Fill(browser.Field("Name"), "notes")
	tab.Fill(browser.Field("Headers"), "X-Key: member-secret")
	tab.Follow(browser.Button("Add server"))
	tab.TabTo(browser.Role("checkbox", "echo"))
	tab.Press("Space")
	tab.TabTo(browser.Button("Save allowed tools"))
	tab.Press("Enter")
	tab.WaitText("Your allowed tools are saved.")
	equal(t, "headings", tab.StartReader().Headings(), []string{"heading, notes, level 1", "heading, Tools (4), level 2", "heading, Prompts, level 2"})
	equal(t, "headers sent", notes.Header("X-Key"), []string{"owner-secret", "member-secret"})
	turn := server.API(member).Chat(app.Object{"message": `echo {"message":"hi"}`, "mcp_servers": []string{"notes"}})
	equal(t, "an allowed call", turn.Join("chunk", "text"), "notes: hi")

	notes.Stop()
	tab.Follow(browser.Link("Test again: notes"))
	tab.WaitText("Not connected. It could not be reached")
	tab.Follow(browser.Link("Remove: notes"))
	tab.Follow(browser.Button("Remove server"))
	tab.WaitText("Public servers that you can add")
	equal(t, "the log holds a header", strings.Contains(server.Log(), "-secret"), false)
}
