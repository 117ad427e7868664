package web_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/db/dbtest"
	"glassbox/handlers/web"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/problem"
	"glassbox/views/ui"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func routes(_ *webtest.Server, root fiber.Router) {
	page := func(c *fiber.Ctx) error {
		return web.Render(c, fiber.StatusOK, ui.Centered(web.Page(c, "Page of "+web.User(c).Email)))
	}
	root.Get("/login", web.Public, page)
	root.Get("/page", web.SignedIn, page)
	root.Get("/operators", web.SignedIn, web.Require(account.Operator), page)
	root.Post("/save", web.SignedIn, func(c *fiber.Ctx) error {
		web.Flash(c, fmt.Sprintf("Saved %d bytes.", len(c.FormValue("message"))))
		return web.Redirect(c, "/page")
	})
	root.Get("/v1/me", web.Bearer, func(c *fiber.Ctx) error { return c.SendString(web.User(c).Email) })
	root.Post("/v1/size", func(c *fiber.Ctx) error { return c.SendString(strconv.Itoa(len(c.Body()))) })
	root.Get("/v1/busy", func(c *fiber.Ctx) error {
		c.Set("X-Session-Id", "s1")
		return problem.New(problem.TurnInFlight, "Busy.")
	})
	root.Get("/addr", func(c *fiber.Ctx) error { return c.SendString(web.ClientAddr(c).String()) })
	root.Get("/fail/:secret", func(*fiber.Ctx) error { return errors.New("private cause") })
	root.Get("/panic/:secret", func(*fiber.Ctx) error { panic("private cause") })
}

func serve(t *testing.T) *webtest.Server { return webtest.Serve(t, dbtest.New(t), routes) }

func wantJSON(t *testing.T, page *webtest.Page, status int, code problem.Code) map[string]string {
	t.Helper()
	var body map[string]string
	if err := json.Unmarshal([]byte(page.Want(status).Body), &body); err != nil || body["error"] != string(code) || body["message"] == "" {
		t.Fatalf("%s answered %s, want the code %s", page.Route, page.Body, code)
	}
	return body
}

func TestErrorsTakeTheFormThatTheCallerReads(t *testing.T) {
	s := serve(t)
	wantJSON(t, s.Client().Get("/v1/nothing"), 404, problem.NotFound)
	wantJSON(t, s.Client().Post("/v1/busy"), 405, problem.BadRequest)
	if body := wantJSON(t, s.Client().Get("/v1/busy"), 409, problem.TurnInFlight); body["session_id"] != "s1" {
		t.Errorf("session_id = %q", body["session_id"])
	}
	if got := s.Client().With("HX-Request", "true").Get("/nothing").Want(404).Body; got != "There is nothing at this address." {
		t.Errorf("htmx got %q", got)
	}
	s.Client().Get("/nothing").Want(404, "Not found", "Go to the start")
	s.SignedIn(s.AddUser("member", account.Member)).Get("/nothing").Want(404, "Not found", "Sign out")
}

func TestInternalCausesAreLoggedAndNeverShown(t *testing.T) {
	s := serve(t)
	for i, route := range []string{"/fail/hidden-link", "/panic/hidden-link"} {
		page := s.Client().Get(route).Want(500, "Something went wrong", "Load the page again")
		if strings.Contains(page.Body, "private cause") || strings.Count(s.Log(), "private cause") != i+1 || strings.Contains(s.Log(), "hidden-link") {
			t.Errorf("%s showed %s\nand logged %s", route, page.Body, s.Log())
		}
	}
}

func TestBodyLimit(t *testing.T) {
	s := serve(t)
	escaped := `{"message":"` + strings.Repeat(`\u001b`, 1<<20) + `"}`
	s.Client().Do("POST", "/v1/size", "application/json", escaped).Want(200, strconv.Itoa(len(escaped)))
	client := s.SignedIn(s.AddUser("member", account.Member))
	client.Post("/save", ui.CSRFField, client.Get("/page").Value(ui.CSRFField), "message", strings.Repeat("\r\n", 1<<20)).Want(200, "Saved 2097152 bytes.")
	wantJSON(t, s.Client().With("Content-Encoding", "gzip").Post("/v1/size"), 400, problem.BadRequest)

	// The refusal comes before any of the body has been sent.
	for route, want := range map[string]string{"/v1/size": `"error":"too_large"`, "/save": "<h1>Too large</h1>"} {
		home, _ := url.Parse(s.Paths.Absolute("/"))
		conn, err := net.Dial("tcp", home.Host)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: test\r\nContent-Length: 9000000\r\n\r\n", s.Paths.To(route))
		answer, _ := io.ReadAll(conn)
		_ = conn.Close()
		if !strings.HasPrefix(string(answer), "HTTP/1.1 413") || !strings.Contains(string(answer), want) {
			t.Errorf("%s answered %s", route, answer)
		}
	}
}

func TestPagesAreCompressedAndStreamsAreNot(t *testing.T) {
	s := webtest.Serve(t, dbtest.New(t), func(s *webtest.Server, root fiber.Router) {
		routes(s, root)
		root.Get("/stream", func(c *fiber.Ctx) error {
			c.Context().SetBodyStreamWriter(func(w *bufio.Writer) { _, _ = w.WriteString(strings.Repeat("data: x\n\n", 1000)) })
			return nil
		})
	})
	client := s.SignedIn(s.AddUser("member", account.Member)).With("Accept-Encoding", "gzip")
	page, stream := client.Get("/page"), client.Get("/stream")
	if page.Header.Get("Content-Encoding") != "gzip" || stream.Header.Get("Content-Encoding") != "" || len(stream.Body) != 9000 {
		t.Errorf("page: %v\nstream: %v", page.Header, stream.Header)
	}
	if policy := page.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy: %s", policy)
	}
}

func TestClientAddrBelievesOnlyTrustedProxies(t *testing.T) {
	s := serve(t)
	for forwarded, want := range map[string]string{
		"":                       "127.0.0.1",
		"nonsense":               "127.0.0.1",
		"192.0.2.1":              "192.0.2.1",
		"192.0.2.9, 192.0.2.1":   "192.0.2.1",
		"2001:db8::1, 127.0.0.1": "2001:db8::1",
	} {
		if got := s.Client().With("X-Forwarded-For", forwarded).Get("/addr").Body; got != want {
			t.Errorf("X-Forwarded-For %q gave %s, want %s", forwarded, got, want)
		}
	}
	if _, err := web.NewApp(web.Config{TrustedProxies: []string{"10.0.0.0/8", "proxy"}}); !problem.Is(err, problem.BadRequest) {
		t.Errorf("a proxy that is no address gave %v", err)
	}
}

func TestSignedOutRequests(t *testing.T) {
	s := serve(t)
	s.Client().Get("/page?a=b").WantRoute("/login?next=" + url.QueryEscape(webtest.Prefix+"/page?a=b"))
	s.Client().With("HX-Request", "true").Get("/page").Want(401).WantRoute("/page")
	s.Client().With("Accept", "text/event-stream").Get("/page").Want(401).WantRoute("/page")
	s.Client().With("Cookie", web.SessionCookie+"=\xff\xfe").Get("/page").Want(200).WantRoute("/login?next=" + url.QueryEscape(webtest.Prefix+"/page"))
}

func TestRoles(t *testing.T) {
	s := serve(t)
	for role, status := range map[account.Role]int{account.Member: 403, account.Operator: 200, account.Admin: 200} {
		s.SignedIn(s.AddUser(string(role), role)).Get("/operators").Want(status)
	}
}

func TestCSRF(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	client := s.SignedIn(user)
	token := client.Get("/page").Value(ui.CSRFField)
	if token == client.Get("/page").Value(ui.CSRFField) {
		t.Error("two pages hold the same token")
	}
	client.Post("/save").Want(403, "nothing was changed")
	client.Post("/save", ui.CSRFField, s.SignedIn(user).Get("/page").Value(ui.CSRFField)).Want(403)
	client.With("Sec-Fetch-Site", "same-site").Post("/save", ui.CSRFField, token).Want(403, "another site")
	client.Post("/save", ui.CSRFField, token).Want(200, "Saved")
	if strings.Contains(client.Get("/page").Body, "Saved") {
		t.Error("the flash showed twice")
	}
	htmx := client.With(web.CSRFHeader, token).With("HX-Request", "true").Post("/save").Want(204)
	if got := htmx.Header.Get("HX-Redirect"); got != webtest.Prefix+"/page" {
		t.Errorf("HX-Redirect = %q", got)
	}
}

func TestBearer(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	wantJSON(t, s.SignedIn(user).Get("/v1/me"), 401, problem.Unauthorized)
	for _, header := range []string{"Bearer", "Bearer wrong", "Bearer \xff", "Basic abc"} {
		wantJSON(t, s.Client().With("Authorization", header).Get("/v1/me"), 401, problem.Unauthorized)
	}
	s.WithToken(user).Get("/v1/me").Want(200, user.Email)
}

func TestReadingWritesNothing(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	browser, script := s.SignedIn(user), s.WithToken(user)
	versions := func() (all string) {
		if err := s.DB.Get(&all, `SELECT concat_ws(' ', s.xmin, u.xmin, t.xmin, t.last_used_at) FROM sessions s, users u, api_tokens t`); err != nil {
			t.Fatal(err)
		}
		return all
	}
	unused := versions()
	script.Get("/v1/me").Want(200)
	used := versions()
	script.Get("/v1/me").Want(200)
	page := browser.Get("/page").Want(200)
	if unused == used || used != versions() || page.Header.Get("Set-Cookie") != "" {
		t.Errorf("row versions: %s, then %s, then %s; cookie %q", unused, used, versions(), page.Header.Get("Set-Cookie"))
	}
}

func TestAnOutageSignsNobodyOut(t *testing.T) {
	s := serve(t)
	user := s.AddUser("member", account.Member)
	browser, script := s.SignedIn(user), s.WithToken(user)
	away, err := db.Open("host=" + t.TempDir() + " port=5432 user=nobody sslmode=disable")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = away.Close() })
	cutOff := webtest.Serve(t, away, routes)
	browser.At(cutOff).Get("/page").Want(503, "cannot reach its database", "Load the page again").WantRoute("/page")
	browser.At(cutOff).With("Accept", "text/event-stream").Get("/page").Want(503)
	wantJSON(t, script.At(cutOff).Get("/v1/me"), 503, problem.Unavailable)
	if log := cutOff.Log(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "requests are getting 503") {
		t.Errorf("three refusals should log one line, and logged:\n%s", log)
	}
	browser.Get("/page").Want(200, user.Email)
}
