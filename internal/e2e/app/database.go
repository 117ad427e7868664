package app

import "glassbox/db"

// ExecSQL runs a statement on the server's database, for a state that no route makes quickly.
func (s *Server) ExecSQL(statement string, args ...any) {
	s.t.Helper()
	pool, err := db.Open(s.DatabaseURL)
	check(s.t, err)
	defer func() { _ = pool.Close() }()
	_, err = pool.Exec(statement, args...)
	check(s.t, err)
}
