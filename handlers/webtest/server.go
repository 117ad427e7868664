// Package webtest serves handlers over real HTTP, under a sub-path, to a client that keeps cookies,
// parses pages and submits their forms.
package webtest

import (
	"bytes"
	"log/slog"
	"net"
	"sync"
	"testing"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/db/accountdb"
	"glassbox/handlers/web"
	"glassbox/internal/account"
	"glassbox/internal/auth"
	"glassbox/internal/paths"
)

const (
	// Prefix is the sub-path of every test server.
	Prefix = "/sub/path"
	// Password is that of every account made by AddUser.
	Password = "a test password"
)

// Server is the app on a loopback port. It trusts loopback as a proxy, so that a client can choose
// its address with X-Forwarded-For.
type Server struct {
	DB    *db.DB
	Auth  *auth.Service
	Paths paths.Paths

	t      testing.TB
	origin string
	log    lockedBuffer
}

// Serve runs the routes that mount adds, until the test ends.
func Serve(t testing.TB, database *db.DB, mount func(s *Server, root fiber.Router)) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s := &Server{DB: database, t: t, origin: "http://" + listener.Addr().String()}
	s.Paths, err = paths.New(s.origin+Prefix, "")
	must(t, err)
	s.Paths = s.Paths.WithAssets("test")
	s.Auth = auth.New(accountdb.New(database), s.Paths)
	app, err := web.NewApp(web.Config{
		Paths: s.Paths, Auth: s.Auth, Log: slog.New(slog.NewTextHandler(&s.log, nil)), TrustedProxies: []string{"127.0.0.1"},
	})
	must(t, err)
	mount(s, app.Group(Prefix))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = app.Listener(listener)
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		<-stopped
	})
	return s
}

// Log is all that the app has logged.
func (s *Server) Log() string { return s.log.String() }

// AddUser makes the account NAME@example.com, with Password.
func (s *Server) AddUser(name string, role account.Role) account.User {
	s.t.Helper()
	user, err := s.Auth.AddUser(s.t.Context(), auth.NewUser{Email: name + "@example.com", Role: role, Password: Password})
	must(s.t, err)
	return user
}

// SignedIn returns a new browser in which the user is signed in.
func (s *Server) SignedIn(user account.User) *Client {
	s.t.Helper()
	session, err := s.Auth.StartSession(s.t.Context(), user, auth.Session{}, "")
	must(s.t, err)
	client := s.Client()
	client.SetCookie(web.SessionCookie, session.Token)
	return client
}

// WithToken returns a client that sends a new API token of the user's.
func (s *Server) WithToken(user account.User) *Client {
	s.t.Helper()
	token, err := s.Auth.CreateToken(s.t.Context(), user.ID, "test")
	must(s.t, err)
	return s.Client().With(fiber.HeaderAuthorization, "Bearer "+token)
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
