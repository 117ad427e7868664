package e2e

import (
	"bytes"
	"context"
	"html"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fasthttp/websocket"
	"github.com/tidwall/gjson"

	"glassbox/handlers/web"
	"glassbox/internal/e2e/app"
	"glassbox/internal/scripted"
)

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	for name, options := range map[string][]app.Option{
		// With no base URL, only nginx's headers say that browsers come over TLS.
		"at the root":      {app.AtRoot()},
		"under a sub-path": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			begin, finish := make(chan struct{}), make(chan struct{})
			reply := scripted.Stream(scripted.Wait(begin), scripted.Text("Firstword "), scripted.Wait(finish), scripted.Text("lastword."))
			p := behindNginx(t, append(options, app.Always(reply), app.Env("GLASSBOX_TRUSTED_PROXIES", "127.0.0.1"))...)
			if options == nil {
				p.server.SetEnv("GLASSBOX_BASE_URL", p.url)
			}
			p.server.Start()
			email := p.server.AddUser("member")
			person := p.client("127.0.0.1")
			person.bearer = p.server.Token(email)

			p.checkSignIn(person, email)
			p.checkStreams(person, begin, finish)
			p.checkUploads(person)
		})
	}
}

func (p *proxied) checkSignIn(person *plainClient, email string) {
	site, err := url.Parse(p.url + "/")
	mustSucceed(p.t, err)
	long := person.do("GET /?q=" + strings.Repeat("a", 6000))
	equal(p.t, "a long address leads to the sign-in page", strings.HasPrefix(long.location, site.Path+"login?next="), true)

	// The client's word on the scheme and the host counts for nothing.
	signedIn := person.do("POST /login X-Forwarded-Proto:http X-Forwarded-Protocol:http X-Url-Scheme:http X-Forwarded-Host:elsewhere.example " +
		url.Values{"email": {email}, "password": {app.Password}}.Encode())
	equal(p.t, "where signing in leads", signedIn.location, site.Path)
	equal(p.t, "the answer names the client's host", strings.Contains(signedIn.hangUp(), "elsewhere.example"), false)
	var names []string
	for _, cookie := range person.pages.Jar.Cookies(site) {
		names = append(names, cookie.Name)
	}
	equal(p.t, "the cookies sent over HTTPS", names, []string{"glassbox_browser", web.SessionCookie})
	site.Scheme = "http"
	equal(p.t, "the cookies sent over HTTP", len(person.pages.Jar.Cookies(site)), 0)
}

// checkStreams lets the provider go on only when every stream has shown its first word.
func (p *proxied) checkStreams(person *plainClient, begin, finish chan struct{}) {
	chat := person.do(`POST /v1/chat Content-Type:application/json {"message":"hello"}`)
	id := p.find(chat, `X-Session-Id:\[([^\]]+)\]`)
	events, err := url.Parse(html.UnescapeString(p.find(person.do("GET /c/"+id), `sse-connect="([^"]+)"`)))
	mustSucceed(p.t, err)
	streams := map[string]*plainAnswer{
		"the page's stream": person.do("GET /events?" + events.RawQuery + " Accept:text/event-stream"),
		"/v1/chat":          chat,
		"the frames":        person.do("GET /v1/conversations/" + id + "/stream?after=0"),
		"the WebSocket":     p.openSocket(person, "/v1/conversations/"+id+"/ws?after=0"),
	}
	close(begin)
	streams["/v1/chat/completions"] = person.do(`POST /v1/chat/completions Content-Type:application/json ` +
		`{"model":"coding","stream":true,"messages":[{"role":"user","content":"hello"}]}`)
	allShow := func(word string) {
		for name, stream := range streams {
			if stream.waitFor(word); !strings.Contains(stream.soFar(), word) {
				p.t.Fatalf("%s has not shown %q, but:\n%s", name, word, stream.soFar())
			}
		}
	}
	allShow("Firstword")
	close(finish)
	allShow("lastword")
}

func (p *proxied) find(answer *plainAnswer, pattern string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(answer.soFar())
	if match == nil {
		p.t.Fatalf("status %d, and nothing like %s in:\n%s", answer.status, pattern, answer.soFar())
	}
	return match[1]
}

// openSocket gathers a WebSocket's messages as if they were a body.
func (p *proxied) openSocket(person *plainClient, path string) *plainAnswer {
	dialer := websocket.Dialer{
		NetDial:         func(string, string) (net.Conn, error) { return net.Dial("tcp", p.addr) },
		TLSClientConfig: p.tlsConfig(), HandshakeTimeout: time.Minute,
	}
	socket, response, err := dialer.Dial("ws"+strings.TrimPrefix(p.url, "http")+path, http.Header{"Authorization": {"Bearer " + person.bearer}}) //nolint:bodyclose // The dialer has closed it.
	mustSucceed(p.t, err)
	response.Body = struct {
		io.Reader
		io.Closer
	}{websocket.JoinMessages(socket, "\n"), socket}
	return readPlainAnswer(p.t, response)
}

func (p *proxied) checkUploads(person *plainClient) {
	picture := imageFile("large.png")
	picture.Data = append(picture.Data, make([]byte, 20<<20)...)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", picture.Name)
	_, _ = part.Write(picture.Data)
	mustSucceed(p.t, form.Close())

	ctx, cancel := context.WithTimeout(p.t.Context(), 2*time.Minute)
	defer cancel()
	send := func(method, path string, body io.Reader, length int) (status int, answer []byte) {
		request, err := http.NewRequestWithContext(ctx, method, p.url+path, body)
		mustSucceed(p.t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + person.bearer}, "Content-Type": {form.FormDataContentType()}}
		request.ContentLength = int64(length)
		response, err := person.api.Do(request)
		mustSucceed(p.t, err)
		defer func() { _ = response.Body.Close() }()
		equal(p.t, "the protocol", response.Proto, "HTTP/2.0")
		answer, err = io.ReadAll(response.Body)
		mustSucceed(p.t, err)
		return response.StatusCode, answer
	}
	status, answer := send(http.MethodPost, "/v1/files", bytes.NewReader(body.Bytes()), body.Len())
	if status != http.StatusOK {
		p.t.Fatalf("uploading 20 MB: status %d: %s", status, answer)
	}
	_, back := send(http.MethodGet, "/v1/files/"+gjson.GetBytes(answer, "id").String(), nil, 0)
	equal(p.t, "the file came back whole", bytes.Equal(back, picture.Data), true)

	// The rest of this body never comes, so an nginx that gathered it first would never answer.
	unfinished, sender := io.Pipe()
	defer func() { _ = sender.Close() }()
	go func() { _, _ = sender.Write(body.Bytes()[:64<<10]) }()
	status, answer = send(http.MethodPost, "/v1/files", unfinished, 1<<30)
	equal(p.t, "the status past Glassbox's limit", status, http.StatusRequestEntityTooLarge)
	equal(p.t, "its error", gjson.GetBytes(answer, "error").String(), "too_large")
}
