package chaos

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"glassbox/internal/e2e/app"
)

const (
	retryPause = 150 * time.Millisecond
	// answerWait is how long a first try waits for headers. Each further one waits that much longer.
	answerWait = 500 * time.Millisecond
)

// site is the service as its users know it: two addresses, a token and a sign-in.
type site struct {
	urls  [2]string
	token string
	jar   http.CookieJar

	mu sync.Mutex
	// surprises are answers that no fault excuses.
	surprises []string
}

func signIn(t *testing.T, cluster *cluster) *site {
	jar, err := cookiejar.New(nil)
	must(t, err)
	s := &site{urls: [2]string{cluster.nodes[0].server.URL, cluster.nodes[1].server.URL}, token: cluster.token, jar: jar}
	browser := &http.Client{Jar: jar, Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	form, err := browser.Get(s.urls[0] + "/login")
	must(t, err)
	defer func() { _ = form.Body.Close() }()
	page, err := goquery.NewDocumentFromReader(form.Body)
	must(t, err)
	fields := url.Values{"email": {cluster.email}, "password": {app.Password}}
	for _, input := range page.Find("input[type=hidden]").EachIter() {
		fields.Set(input.AttrOr("name", ""), input.AttrOr("value", ""))
	}
	home, err := browser.PostForm(s.urls[0]+"/login", fields)
	must(t, err)
	defer func() { _ = home.Body.Close() }()
	if home.StatusCode != http.StatusOK || strings.HasSuffix(home.Request.URL.Path, "/login") {
		t.Fatalf("signing in ended at %s with status %d", home.Request.URL, home.StatusCode)
	}
	return s
}

func (s *site) surprise(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.surprises = append(s.surprises, fmt.Sprintf(format, args...))
}

// client is one goroutine's way to the site. Each of its requests goes to a process picked at random.
type client struct {
	*site
	wire   wire
	random *rand.Rand
}

func (s *site) client(seed uint64) *client {
	return &client{site: s, random: rand.New(rand.NewPCG(seed, 2))}
}

// request is for the API if its path says so, and otherwise a browser's.
type request struct {
	method, path, body string
	header             http.Header
}

// persist tries the processes by turns until attempt succeeds, and reports whether that was before ctx ended.
func (c *client) persist(ctx context.Context, attempt func(base string, wait time.Duration) bool) bool {
	for first, tries := c.random.IntN(2), 0; ctx.Err() == nil; tries++ {
		if attempt(c.urls[(first+tries)%2], answerWait*time.Duration(tries+1)) {
			return true
		}
		sleep(ctx, retryPause*time.Duration(tries%2))
	}
	return false
}

// do repeats a request until it gets 200 or one of the other statuses. It gives nil once ctx ends.
func (c *client) do(ctx context.Context, r request, statuses ...int) (response *http.Response) {
	answered := c.persist(ctx, func(base string, wait time.Duration) bool {
		outgoing, err := http.NewRequestWithContext(ctx, r.method, base+r.path, strings.NewReader(r.body))
		if err != nil {
			panic(err)
		}
		if r.header != nil {
			outgoing.Header = r.header.Clone()
		}
		if strings.HasPrefix(r.path, "/v1/") {
			outgoing.Header.Set("Authorization", "Bearer "+c.token)
			outgoing.Header.Set("Content-Type", "application/json")
		} else {
			for _, cookie := range c.jar.Cookies(outgoing.URL) {
				outgoing.AddCookie(cookie)
			}
		}
		transport := &http.Transport{DialContext: c.wire.dial, DisableKeepAlives: true, DisableCompression: true, ResponseHeaderTimeout: wait}
		if response, err = transport.RoundTrip(outgoing); err != nil { //nolint:bodyclose // The caller or refused closes it.
			return false
		}
		if response.StatusCode == http.StatusOK || slices.Contains(statuses, response.StatusCode) {
			return true
		}
		c.refused(r.method+" "+r.path, response)
		return false
	})
	if !answered {
		return nil
	}
	return response
}

// refused notes any refusal but "unavailable", which is the only one that a fault may cause.
func (c *client) refused(what string, response *http.Response) {
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusServiceUnavailable {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		c.surprise("%s got status %d: %s", what, response.StatusCode, body)
	}
}
