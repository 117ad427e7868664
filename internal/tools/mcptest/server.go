// Package mcptest serves a small, real MCP server on loopback for tests.
//
// Its tools are echo(message), which answers "NAME: message", add(a, b), fail, and wait, which reports
// progress once and then waits to be cancelled. Its prompts are greeting, and review(code, language?).
package mcptest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Server is a running server. More tools and prompts can be added to its MCP.
type Server struct {
	URL string
	MCP *mcp.Server
	// Waiting counts the calls of wait that are running.
	Waiting atomic.Int32

	listener *httptest.Server
	mu       sync.Mutex
	headers  []http.Header
}

// Start serves over streamable HTTP until the test ends.
func Start(t testing.TB, name string) *Server {
	s := New(name)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.MCP }, nil)
	s.listener = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.headers = append(s.headers, r.Header.Clone())
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	s.URL = s.listener.URL + "/mcp"
	t.Cleanup(s.Stop)
	return s
}

// Stop makes it a dead server.
func (s *Server) Stop() {
	_ = s.listener.Listener.Close()
	s.listener.CloseClientConnections()
	s.listener.Close()
}

// Header lists the different values of a header that requests have carried, with "" for none.
func (s *Server) Header(name string) (values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, header := range s.headers {
		if value := header.Get(name); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// Sessions counts those that are open.
func (s *Server) Sessions() int { return len(slices.Collect(s.MCP.Sessions())) }

// Text is a result that holds only text.
func Text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// New makes a server that has no transport yet.
func New(name string) *Server {
	s := &Server{MCP: mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, nil)}
	type message struct {
		Message string `json:"message"`
	}
	type terms struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	mcp.AddTool(s.MCP, &mcp.Tool{Name: "echo", Description: "Repeats a message.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *mcp.CallToolRequest, in message) (*mcp.CallToolResult, any, error) {
			return Text(name + ": " + in.Message), nil, nil
		})
	mcp.AddTool(s.MCP, &mcp.Tool{Name: "add", Description: "Adds two numbers."},
		func(_ context.Context, _ *mcp.CallToolRequest, in terms) (*mcp.CallToolResult, any, error) {
			return Text(fmt.Sprint(in.A + in.B)), nil, nil
		})
	mcp.AddTool(s.MCP, &mcp.Tool{Name: "fail", Description: "Always fails."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, errors.New("it broke")
		})
	mcp.AddTool(s.MCP, &mcp.Tool{Name: "wait", Description: "Waits until it is cancelled."}, s.wait)
	addPrompt(s.MCP, &mcp.Prompt{Name: "greeting", Description: "Says hello."}, func(map[string]string) string { return "Say hello." })
	addPrompt(s.MCP, &mcp.Prompt{Name: "review", Description: "Reviews code.", Arguments: []*mcp.PromptArgument{
		{Name: "code", Description: "The code to review.", Required: true}, {Name: "language"},
	}}, func(given map[string]string) string {
		return fmt.Sprintf("Review this %s code: %s", given["language"], given["code"])
	})
	return s
}

func (s *Server) wait(ctx context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	s.Waiting.Add(1)
	defer s.Waiting.Add(-1)
	err := call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Message: "Waiting", Progress: 1, Total: 2})
	if err != nil {
		return nil, nil, err
	}
	<-ctx.Done()
	return nil, nil, ctx.Err()
}

func addPrompt(server *mcp.Server, prompt *mcp.Prompt, text func(map[string]string) string) {
	server.AddPrompt(prompt, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text(request.Params.Arguments)}}}}, nil
	})
}
