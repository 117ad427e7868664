package app

import (
	"context"
	"regexp"
	"strings"

	"glassbox/internal/e2e/process"
)

var demoLine = regexp.MustCompile(`The demo is serving at \S+\n`)

// StartDemo runs `glassbox demo` on a port of its own, with all of this server's other variables
// set, and returns it with its sign-in link. It has no provider or database that a test can reach.
func (s *Server) StartDemo() (demo *Server, link string) {
	s.t.Helper()
	demo = &Server{
		t: s.t, program: s.program, config: s.config, addr: process.FreeAddr(s.t),
		DatabaseURL: s.DatabaseURL, DataDir: s.DataDir, ProviderURL: s.ProviderURL,
	}
	demo.URL = demo.directURL()
	demo.launch(demo.command(context.Background(), "demo"), demoLine)
	return demo, strings.TrimSpace(demo.WaitStdout(linkLine))
}
