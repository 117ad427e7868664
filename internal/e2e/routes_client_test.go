package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"glassbox/handlers/web"
	"glassbox/internal/e2e/app"
	"glassbox/views/ui"
)

var (
	csrfInput  = regexp.MustCompile(`name="` + ui.CSRFField + `" value="([^"]+)"`)
	headerWord = regexp.MustCompile(`^[A-Z][\w-]*:`)
)

// plainClient is one person's requests with no browser: to pages with their cookies and CSRF token,
// and to /v1 with their bearer token. It follows no redirect.
type plainClient struct {
	t             *testing.T
	baseURL       string
	pages, api    *http.Client
	email, bearer string
	// Public forms check the browser's CSRF token, and all others the session's.
	browserCSRF, sessionCSRF string
}

func newPlainClient(t *testing.T, server *app.Server) *plainClient {
	api := http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	pages := api
	pages.Jar, _ = cookiejar.New(nil) // It cannot fail without options.
	c := &plainClient{t: t, baseURL: server.URL, pages: &pages, api: &api}
	c.browserCSRF = c.csrfOf("/login")
	return c
}

func (c *plainClient) signIn(email string) *plainClient {
	c.email = email
	c.do("POST /login " + url.Values{"email": {email}, "password": {app.Password}}.Encode())
	c.sessionCSRF = c.csrfOf("/settings")
	return c
}

func (c *plainClient) csrfOf(path string) string {
	page := c.do("GET " + path)
	match := csrfInput.FindStringSubmatch(page.hangUp())
	if page.status != http.StatusOK || match == nil {
		c.t.Fatalf("GET %s: status %d, and no CSRF token", path, page.status)
	}
	return match[1]
}

// do sends a request written as in routeTable.
func (c *plainClient) do(line string) *plainAnswer {
	fields := strings.Fields(line)
	method, target := fields[0], fields[1]
	header, body := http.Header{}, ""
	for _, field := range fields[2:] {
		if name, value, _ := strings.Cut(field, ":"); headerWord.MatchString(field) {
			header.Set(name, value)
		} else {
			body = field
		}
	}
	client := c.pages
	if strings.HasPrefix(target, "/v1/") {
		if client = c.api; c.bearer != "" {
			header.Set("Authorization", "Bearer "+c.bearer)
		}
	} else if method != http.MethodGet {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
		header.Set(web.CSRFHeader, c.sessionCSRF)
		body += "&" + ui.CSRFField + "=" + c.browserCSRF
	}
	if header.Get("Upgrade") == "websocket" {
		header.Set("Connection", "Upgrade")
		header.Set("Sec-WebSocket-Version", "13")
		header.Set("Sec-WebSocket-Key", base64.StdEncoding.EncodeToString(make([]byte, 16)))
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.baseURL+target, strings.NewReader(body))
	mustSucceed(c.t, err)
	request.Header = header
	response, err := client.Do(request) //nolint:bodyclose // The answer closes it.
	mustSucceed(c.t, err)
	answer := readPlainAnswer(c.t, response)
	if strings.Contains(answer.soFar(), "That page was out of date") {
		c.t.Fatalf("%s was refused for its CSRF token, before any other check", line)
	}
	return answer
}

// plainAnswer is a response as text, headers first. A stream's goes on growing until hangUp.
type plainAnswer struct {
	status   int
	location string

	body  io.Closer
	ended chan struct{}
	mu    sync.Mutex
	text  strings.Builder
}

func readPlainAnswer(t *testing.T, response *http.Response) *plainAnswer {
	a := &plainAnswer{status: response.StatusCode, location: response.Header.Get("Location"), body: response.Body, ended: make(chan struct{})}
	t.Cleanup(func() { a.hangUp() })
	_, _ = fmt.Fprintln(a, response.Header)
	for _, cookie := range response.Cookies() {
		// A confirmation travels in a cookie, encoded.
		decoded, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
		_, _ = fmt.Fprintln(a, string(decoded))
	}
	go func() {
		defer close(a.ended)
		_, _ = io.Copy(a, response.Body)
	}()
	if a.status != http.StatusSwitchingProtocols && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		<-a.ended
	}
	return a
}

func (a *plainAnswer) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.text.Write(p)
}

func (a *plainAnswer) soFar() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.text.String()
}

// waitFor returns once the answer holds the text or has ended, or after a minute.
func (a *plainAnswer) waitFor(text string) {
	for deadline := time.Now().Add(time.Minute); !strings.Contains(a.soFar(), text) && time.Now().Before(deadline); {
		select {
		case <-a.ended:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// hangUp returns all that arrived.
func (a *plainAnswer) hangUp() string {
	_ = a.body.Close()
	<-a.ended
	return a.soFar()
}
