package app

import (
	"log/slog"
	"sync"
	"time"

	"glassbox/db"
	"glassbox/db/private"
)

func (s *Server) startPostgres() {
	s.t.Helper()
	postgres, err := private.Throwaway(s.t.Context(), slog.New(slog.DiscardHandler))
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, postgres.Close()) })
	s.postgres, s.DatabaseURL = postgres, postgres.URL()
}

// StopPostgres shuts down the Postgres of OwnPostgres. start returns once it takes connections again.
func (s *Server) StopPostgres(how private.Shutdown) (start func()) {
	s.t.Helper()
	resume, err := s.postgres.Halt(s.t.Context(), how)
	check(s.t, err)
	start = sync.OnceFunc(func() { check(s.t, resume()) })
	s.t.Cleanup(start)
	return start
}

// QuerySQL reads one value from the server's database, for a fact that no route shows.
func (s *Server) QuerySQL(query string, args ...any) (value string) {
	s.t.Helper()
	pool, err := db.Open(s.DatabaseURL)
	check(s.t, err)
	defer func() { _ = pool.Close() }()
	check(s.t, pool.Get(&value, query, args...))
	return value
}

// WaitSQL waits until QuerySQL gives want.
func (s *Server) WaitSQL(query, want string, args ...any) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if got := s.QuerySQL(query, args...); got == want {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("after %s, %s gives %q, not %q", patience, query, got, want)
		}
	}
}
