package app

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Client calls a server's API. Its paths lie under the base URL, as in "/v1/chat".
// A body is sent as it is if it is a string, and as JSON otherwise.
type Client struct {
	t       testing.TB
	baseURL string
	header  http.Header
}

// Object is a JSON request body.
type Object = map[string]any

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// JSON picks a value out of the body by a gjson path, such as "messages.0.text" or "rows.#".
func (r Response) JSON(path string) gjson.Result { return gjson.Get(r.Body, path) }

// API returns a client with a new token of an account's.
func (s *Server) API(email string) *Client {
	s.t.Helper()
	return s.Client(s.Token(email))
}

// Client returns a client that sends a bearer token, or none if it is empty.
func (s *Server) Client(token string) *Client {
	c := &Client{t: s.t, baseURL: s.directURL(), header: http.Header{}}
	if token != "" {
		c.header.Set("Authorization", "Bearer "+token)
	}
	return c
}

// WithHeader returns a client that sends one more header.
func (c *Client) WithHeader(name, value string) *Client {
	changed := *c
	changed.header = c.header.Clone()
	changed.header.Set(name, value)
	return &changed
}

// For returns a client that reports to a subtest.
func (c *Client) For(t testing.TB) *Client {
	changed := *c
	changed.t = t
	return &changed
}

// Get reads a path that has to answer 200.
func (c *Client) Get(path string) Response {
	c.t.Helper()
	response := c.Do(http.MethodGet, path, nil)
	if response.Status != http.StatusOK {
		c.t.Fatalf("GET %s: status %d: %s", path, response.Status, response.Body)
	}
	return response
}

// WaitJSON reads a path until the value at a gjson path reads as want, and returns that answer.
func (c *Client) WaitJSON(path, field, want string) Response {
	c.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		response := c.Do(http.MethodGet, path, nil)
		if got := response.JSON(field); got.Exists() && got.String() == want {
			return response
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("GET %s: after %s, %s is not %q: status %d: %s", path, patience, field, want, response.Status, response.Body)
		}
	}
}

// Do makes a request and reads all of the answer, whatever its status. It follows no redirect.
func (c *Client) Do(method, path string, body any) Response {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	response := c.send(ctx, method, path, body)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatalf("%s %s: %v, after %q", method, path, err, text)
	}
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

func (c *Client) send(ctx context.Context, method, path string, body any) *http.Response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, c.encode(body))
	check(c.t, err)
	request.Header = c.header.Clone()
	if body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", "application/json")
	}
	// A connection for each request, so that none outlives a killed server.
	transport := &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: patience}
	response, err := transport.RoundTrip(request)
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, path, err)
	}
	return response
}

func (c *Client) encode(body any) io.Reader {
	c.t.Helper()
	switch body := body.(type) {
	case nil:
		return nil
	case string:
		return bytes.NewReader([]byte(body))
	default:
		encoded, err := json.Marshal(body)
		check(c.t, err)
		return bytes.NewReader(encoded)
	}
}
