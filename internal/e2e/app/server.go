package app

import (
	"context"
	"maps"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glassbox/db/dbtest"
	"glassbox/db/private"
	"glassbox/internal/e2e/faultproxy"
	"glassbox/internal/e2e/process"
	"glassbox/internal/scripted"
)

const secretKey = "a secret key that only these tests use"

var (
	readyLine = regexp.MustCompile(`Glassbox is serving at \S+\n`)
	linkLine  = regexp.MustCompile(`(?m)^\s*http\S+\n`)
	crashLine = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: ).*`)
)

// Server is one `glassbox serve`, with its database and its scripted provider.
type Server struct {
	// Process is the latest run: Kill, Stop, Signal and Log act on it.
	*process.Process

	// URL is where browsers find the server, sub-path included, with no slash at the end.
	URL string
	// DatabaseURL is empty with PrivatePostgres.
	DatabaseURL string
	DataDir     string
	Provider    *scripted.Provider
	ProviderURL string
	// Proxy is nil without BehindProxy.
	Proxy *faultproxy.Proxy
	// DatabaseProxy is nil without DatabaseBehindProxy.
	DatabaseProxy *faultproxy.Proxy

	t        testing.TB
	program  *Program
	config   config
	addr     string
	postgres *private.Server
}

// Serve starts a server on a fresh database, and waits until it is ready. It stops when the test ends.
func (p *Program) Serve(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := p.Prepare(t, options...)
	s.Start()
	return s
}

// Prepare is Serve without the Start, for a test that runs commands first or expects a refusal.
func (p *Program) Prepare(t testing.TB, options ...Option) *Server {
	t.Helper()
	s := &Server{t: t, program: p, config: newConfig(options)}
	s.Provider = scripted.New(s.config.script)
	s.Provider.Key = ProviderKey
	provider := httptest.NewServer(s.Provider)
	t.Cleanup(provider.Close)
	s.ProviderURL = provider.URL + "/v1"
	if s.config.ownPostgres {
		s.startPostgres()
	} else if !s.config.privatePostgres {
		s.DatabaseURL = dbtest.URL(t)
	}
	if s.config.databaseProxy {
		s.relayDatabase()
	}
	s.settle()
	return s
}

func (s *Server) relayDatabase() {
	address, err := url.Parse(s.DatabaseURL)
	check(s.t, err)
	query := address.Query()
	s.DatabaseProxy = faultproxy.Start(s.t, "unix", query.Get("host")+"/.s.PGSQL."+query.Get("port"))
	query.Del("host")
	query.Del("port")
	address.Host, address.RawQuery = s.DatabaseProxy.Addr(), query.Encode()
	s.DatabaseURL = address.String()
}

// StartPeer starts another process on the same database and provider, with its own port and data folder.
func (s *Server) StartPeer(options ...Option) *Server {
	s.t.Helper()
	peer := s.PreparePeer(options...)
	peer.Start()
	return peer
}

// PreparePeer is StartPeer without the Start.
func (s *Server) PreparePeer(options ...Option) *Server {
	s.t.Helper()
	if s.config.privatePostgres {
		s.t.Fatal("a private Postgres serves only one server")
	}
	peer := &Server{
		t: s.t, program: s.program, config: s.config.with(options),
		DatabaseURL: s.DatabaseURL, Provider: s.Provider, ProviderURL: s.ProviderURL,
	}
	peer.settle()
	return peer
}

// settle gives the server an address and a data folder.
func (s *Server) settle() {
	s.t.Helper()
	s.addr = process.FreeAddr(s.t)
	s.URL = s.directURL()
	if s.config.behindProxy {
		s.Proxy = faultproxy.Start(s.t, "tcp", s.addr)
		s.URL = "http://" + s.Proxy.Addr() + s.config.subPath
	}
	// Not t.TempDir: under root, Postgres runs as another user, and its socket's path must be short.
	folder, err := os.MkdirTemp("/tmp", "glassbox-")
	check(s.t, err)
	s.t.Cleanup(func() {
		s.stopLeftoverPostgres()
		check(s.t, os.RemoveAll(folder))
	})
	check(s.t, os.Chmod(folder, 0o755))
	s.DataDir = folder + "/data"
}

// stopLeftoverPostgres ends a private Postgres that outlived a killed server.
// Any command does that as it leaves, even one that fails.
func (s *Server) stopLeftoverPostgres() {
	if _, err := os.Stat(s.DataDir + "/postgres/postmaster.pid"); err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = s.command(ctx, "token", "create", "nobody@example.com").Run()
}

// Start runs the server, again after Kill or Stop, on the same port and data, and waits until it is ready.
// A data race, a crash or an unclean shutdown fails the test.
func (s *Server) Start() {
	s.t.Helper()
	s.Launch()
	s.WaitReady()
}

// Launch is Start without the wait.
func (s *Server) Launch() {
	s.t.Helper()
	s.spawn(s.command(context.Background(), "serve"))
}

// WaitReady waits until the server says that it is serving.
func (s *Server) WaitReady() {
	s.t.Helper()
	s.WaitStdout(readyLine)
}

func (s *Server) launch(cmd *exec.Cmd, ready *regexp.Regexp) {
	s.t.Helper()
	s.spawn(cmd)
	s.WaitStdout(ready)
}

func (s *Server) spawn(cmd *exec.Cmd) {
	s.t.Helper()
	run := process.Start(s.t, cmd)
	s.Process = run
	s.t.Cleanup(func() {
		// A signal's code is -1: that end was the test's doing.
		if code := run.Stop(); code > 0 {
			s.t.Errorf("the server exited with code %d", code)
		}
		if crash := crashLine.FindString(run.Log()); crash != "" {
			s.t.Errorf("the server printed %q", crash)
		}
	})
}

// SetEnv is the Env option for later commands and starts.
func (s *Server) SetEnv(name, value string) { s.config.env[name] = value }

// SetupLink returns the one-time link that a server with no account prints.
func (s *Server) SetupLink() string {
	s.t.Helper()
	return strings.TrimSpace(s.WaitStdout(linkLine))
}

func (s *Server) directURL() string { return "http://" + s.addr + s.config.subPath }

func (s *Server) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program.path, args...)
	// Whoever runs the tests may have set up a real Glassbox, which must stay out of them.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GLASSBOX_") || strings.HasPrefix(variable, "DATABASE_URL=")
	})
	for name, value := range s.variables() {
		if value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

func (s *Server) variables() map[string]string {
	env := map[string]string{
		"GLASSBOX_ADDR":     s.addr,
		"GLASSBOX_DATA_DIR": s.DataDir,
		"DATABASE_URL":      s.DatabaseURL,
		"GORACE":            "atexit_sleep_ms=0",
	}
	if s.config.subPath != "" || s.config.behindProxy {
		env["GLASSBOX_BASE_URL"] = s.URL
	}
	if !s.config.privatePostgres {
		env["GLASSBOX_SECRET_KEY"] = secretKey
	}
	if !s.config.withoutProvider {
		env["GLASSBOX_PROVIDER_URL"] = s.ProviderURL
		env["GLASSBOX_PROVIDER_KEY"] = ProviderKey
		env["GLASSBOX_MODEL"] = scripted.DefaultModel
	}
	maps.Copy(env, s.config.env)
	return env
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
