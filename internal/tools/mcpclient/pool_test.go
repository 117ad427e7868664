package mcpclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glassbox/internal/tools/mcptest"
	"glassbox/internal/toolserver"
)

// TestMain is also the stdio server that the tests start. It has a child of its own, which only a signal ends.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_MCP") == "" {
		os.Exit(m.Run())
	}
	grandchild := exec.Command("/bin/sleep", "60")
	if grandchild.Start() != nil {
		os.Exit(2)
	}
	server := mcptest.New("child").MCP
	addTool(server, "pids", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		return mcptest.Text(fmt.Sprintf("%d,%d", os.Getpid(), grandchild.Process.Pid))
	})
	addTool(server, "huge", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		return mcptest.Text(strings.Repeat("x", 2*maxResponseBytes))
	})
	addTool(server, "crash", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult { os.Exit(3); return nil })
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func addTool(server *mcp.Server, name string, run func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return run(ctx, call), nil
	})
}

func newPool(t *testing.T, limits Limits) *Pool {
	pool := NewPool(limits, slog.New(slog.DiscardHandler))
	t.Cleanup(pool.Close)
	return pool
}

func at(address string) Target { return Target{URL: address, Trusted: true} }

// expectCall compares a result's text, or "failed: " and the error's.
func expectCall(t *testing.T, pool *Pool, target Target, name, arguments, part string) string {
	t.Helper()
	text, err := pool.Call(t.Context(), target, name, []byte(arguments), func(string) {})
	if err != nil {
		text = "failed: " + err.Error()
	}
	if !strings.Contains(text, part) {
		t.Errorf("%s gave %.300q, want %q", name, text, part)
	}
	return text
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return listener.URL
}

// inFrontOf passes requests on to a server, but for those that intercept answers.
func inFrontOf(t *testing.T, server *mcptest.Server, intercept func(w http.ResponseWriter, body string) bool) string {
	address, _ := url.Parse(server.URL)
	proxy := httputil.NewSingleHostReverseProxy(address)
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); !intercept(w, string(body)) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			proxy.ServeHTTP(w, r)
		}
	})
}

func TestResults(t *testing.T) {
	t.Parallel()
	server := mcptest.Start(t, "a")
	addTool(server.MCP, "mixed", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("abc")}}, StructuredContent: map[string]int{"n": 1}}
	})
	pool, target := newPool(t, DefaultLimits()), at(server.URL)
	expectCall(t, pool, target, "echo", `{"message":"hi"}`, "a: hi")
	expectCall(t, pool, target, "echo", `{"message":`, "failed: The arguments must be one JSON object.")
	expectCall(t, pool, target, "echo", `{"message":1}`, "failed: ")
	expectCall(t, pool, target, "fail", ``, "failed: it broke")
	expectCall(t, pool, target, "absent", `{}`, "It refused: unknown tool")
	expectCall(t, pool, target, "mixed", `{}`, "[Left out by Glassbox: audio, audio/wav, 3 bytes.]\n{\"n\":1}")
	if server.Sessions() != 1 {
		t.Errorf("the calls used %d sessions", server.Sessions())
	}
}

func TestCallsEndWhenCancelledOrLate(t *testing.T) {
	t.Parallel()
	server := mcptest.Start(t, "a")
	addTool(server.MCP, "chatter", func(ctx context.Context, call *mcp.CallToolRequest) *mcp.CallToolResult {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken()})
		}
		return mcptest.Text("")
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reported string
	_, err := newPool(t, DefaultLimits()).Call(ctx, at(server.URL), "wait", nil, func(report string) { reported = report; cancel() })
	if err == nil || reported != "Waiting (1 of 2)" {
		t.Errorf("got %v after the progress %q", err, reported)
	}
	eventually(t, "the server was told to stop", func() bool { return server.Waiting.Load() == 0 })

	limits := DefaultLimits()
	limits.Silence, limits.Call = 2*time.Second, 3*time.Second
	pool := newPool(t, limits)
	expectCall(t, pool, at(server.URL), "wait", `{}`, "after 2 seconds without progress")
	expectCall(t, pool, at(server.URL), "chatter", `{}`, "after 3 seconds in all")
	expectCall(t, pool, at(server.URL), "add", `{"a":1,"b":2}`, "3")
}

func TestBrokenAnswersFailOneCallOnce(t *testing.T) {
	t.Parallel()
	flood := func(kind string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Content-Type", kind)
			line := []byte(":" + strings.Repeat("x", 1<<20) + "\n\n")
			for range 64 {
				if _, err := w.Write(line); err != nil {
					return
				}
			}
		}
	}
	for _, c := range []struct {
		want   string
		answer func(http.ResponseWriter)
	}{
		{"larger than 16 MB", flood("application/json")},
		{"larger than 16 MB", flood("text/event-stream")},
		{"connection ended", func(http.ResponseWriter) { panic(http.ErrAbortHandler) }},
		{"Check its headers", func(w http.ResponseWriter) { w.WriteHeader(http.StatusUnauthorized) }},
		{"Service Unavailable", func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) }},
		{"bad key [hidden]", func(w http.ResponseWriter) {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"bad key long-secret"}}`)
		}},
	} {
		var calls atomic.Int32
		target := at(inFrontOf(t, mcptest.Start(t, "a"), func(w http.ResponseWriter, body string) bool {
			broken := strings.Contains(body, "break")
			if broken {
				calls.Add(1)
				c.answer(w)
			}
			return broken
		}))
		target.Headers = http.Header{"Authorization": {"Bearer long-secret"}}
		pool := newPool(t, DefaultLimits())
		expectCall(t, pool, target, "echo", `{"message":"break"}`, c.want)
		expectCall(t, pool, target, "echo", `{"message":"next"}`, "a: next")
		if calls.Load() != 1 {
			t.Errorf("%s: the call was sent %d times", c.want, calls.Load())
		}
	}
}

func TestHeadersStayAtTheirOrigin(t *testing.T) {
	t.Parallel()
	other := mcptest.Start(t, "other")
	var carried atomic.Value
	front := listen(t, func(w http.ResponseWriter, r *http.Request) {
		to := "/moved"
		if r.URL.Path == to {
			carried.Store(r.Header.Get("X-Key"))
			to = other.URL
		}
		http.Redirect(w, r, to, http.StatusTemporaryRedirect)
	})
	target := at(front)
	target.Headers = http.Header{"X-Key": {"secret"}}
	expectCall(t, newPool(t, DefaultLimits()), target, "echo", `{"message":"hi"}`, "other: hi")
	if carried.Load() != "secret" || !slices.Equal(other.Header("X-Key"), []string{""}) || !slices.Equal(other.Header("Referer"), []string{""}) {
		t.Errorf("its own origin got %q, and the other %q from %q", carried.Load(), other.Header("X-Key"), other.Header("Referer"))
	}
}

func TestUntrustedTargetsNeverReachLoopback(t *testing.T) {
	t.Parallel()
	server, pool := mcptest.Start(t, "a"), newPool(t, DefaultLimits())
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		expectCall(t, pool, Target{URL: strings.Replace(server.URL, "127.0.0.1", host, 1)}, "echo", `{}`, string(errPrivate))
	}
	if len(server.Header("Accept")) > 0 {
		t.Error("a request arrived")
	}
}

func TestSessionsAreOnesOwnAndEnd(t *testing.T) {
	t.Parallel()
	limits := DefaultLimits()
	limits.Idle = time.Millisecond
	server := mcptest.Start(t, "a")
	pool := newPool(t, limits)
	first, second := at(server.URL), at(server.URL)
	second.UserID = "second"
	releaseFirst, releaseSecond := pool.Hold(first), pool.Hold(second)
	expectCall(t, pool, first, "add", `{"a":1,"b":2}`, "3")
	expectCall(t, pool, second, "add", `{"a":1,"b":2}`, "3")
	eventually(t, "each had a session", func() bool { return server.Sessions() == 2 })
	releaseFirst()
	eventually(t, "the idle one ended", func() bool { return server.Sessions() == 1 })

	for session := range server.MCP.Sessions() {
		_ = session.Close()
	}
	if tools, err := pool.Tools(t.Context(), second); len(tools) != 4 {
		t.Errorf("after the server forgot the session: %v, %v", tools, err)
	}
	releaseSecond()
	pool.Close()
	eventually(t, "all had ended", func() bool { return server.Sessions() == 0 })
}

func TestChildrenAreRestartedAndLeaveNothing(t *testing.T) {
	t.Parallel()
	pool := newPool(t, DefaultLimits())
	target := Target{Command: &toolserver.Command{Program: os.Args[0], Env: []string{"SERVE_MCP=1"}}}
	alive := func(pids string) int {
		states, _ := exec.Command("ps", "-o", "state=", "-p", pids).Output()
		return len(strings.Fields(strings.ReplaceAll(string(states), "Z", "")))
	}
	for _, end := range []func(){
		func() { expectCall(t, pool, target, "crash", `{}`, "failed: The server gave no result.") },
		func() { expectCall(t, pool, target, "huge", `{}`, "larger than 16 MB") },
		pool.Close,
	} {
		pids := expectCall(t, pool, target, "pids", `{}`, ",")
		if alive(pids) != 2 {
			t.Fatalf("%s are not both running", pids)
		}
		end()
		eventually(t, "the child and its child ended", func() bool { return alive(pids) == 0 })
	}
	expectCall(t, pool, target, "pids", `{}`, "failed: The server was not called.")

	pool = newPool(t, DefaultLimits())
	expectCall(t, pool, Target{Command: &toolserver.Command{Program: "/absent"}}, "echo", `{}`, string(errNoStart))
	expectCall(t, pool, Target{Command: &toolserver.Command{Program: "false"}}, "echo", `{}`, string(errExited))
}
