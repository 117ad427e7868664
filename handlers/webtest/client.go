package webtest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/PuerkitoBio/goquery"
)

// Client is one browser without JavaScript. It follows redirects.
type Client struct {
	server *Server
	http   *http.Client
	header http.Header
}

// Client returns a new browser with no cookies.
func (s *Server) Client() *Client {
	jar, err := cookiejar.New(nil)
	must(s.t, err)
	transport := &http.Transport{}
	s.t.Cleanup(transport.CloseIdleConnections)
	return &Client{server: s, header: http.Header{}, http: &http.Client{Jar: jar, Transport: transport, Timeout: time.Minute}}
}

// With returns the same browser, sending one more header.
func (c *Client) With(name, value string) *Client {
	with := &Client{server: c.server, http: c.http, header: c.header.Clone()}
	with.header.Set(name, value)
	return with
}

// At returns the same browser, talking to another process of the same Glassbox.
func (c *Client) At(server *Server) *Client {
	return &Client{server: server, http: c.http, header: c.header}
}

func (c *Client) home() *url.URL {
	home, err := url.Parse(c.server.Paths.Absolute("/"))
	must(c.server.t, err)
	return home
}

// Cookie returns a cookie's value, or "".
func (c *Client) Cookie(name string) string {
	for _, cookie := range c.http.Jar.Cookies(c.home()) {
		if cookie.Name == name {
			return cookie.Value
		}
	}
	return ""
}

// SetCookie stores a cookie.
func (c *Client) SetCookie(name, value string) {
	c.http.Jar.SetCookies(c.home(), []*http.Cookie{{Name: name, Value: value, Path: Prefix}})
}

// Get loads a route, or a whole URL.
func (c *Client) Get(route string) *Page {
	c.server.t.Helper()
	return c.Do(http.MethodGet, route, "", "")
}

// Post sends just the given pairs of name and value as a form. It adds no CSRF token.
func (c *Client) Post(route string, fields ...string) *Page {
	c.server.t.Helper()
	return c.postForm(route, url.Values{}, fields)
}

func (c *Client) postForm(route string, form url.Values, fields []string) *Page {
	c.server.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return c.Do(http.MethodPost, route, "application/x-www-form-urlencoded", form.Encode())
}

// Do sends any request to a route, or to a whole URL, and reads all of the answer.
func (c *Client) Do(method, route, contentType, body string) *Page {
	t := c.server.t
	t.Helper()
	if strings.HasPrefix(route, "/") {
		route = c.server.Paths.Absolute(route)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, route, strings.NewReader(body))
	must(t, err)
	request.Header = c.header.Clone()
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.http.Do(request)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	document, err := goquery.NewDocumentFromReader(bytes.NewReader(answer))
	must(t, err)
	return &Page{
		Document: document, Status: response.StatusCode, Header: response.Header, Body: string(answer),
		Route: strings.TrimPrefix(response.Request.URL.RequestURI(), Prefix), client: c,
	}
}
