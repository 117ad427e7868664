package app

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"
)

// patience bounds every wait. It is generous because it costs time only on failure.
const patience = time.Minute

// Password is the password of every account that AddUser makes.
const Password = "a long password for tests"

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Run runs the program to its end, with this server's environment and the given standard input.
func (s *Server) Run(stdin string, args ...string) Result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := s.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || ctx.Err() != nil {
		s.t.Fatalf("%s: %v\n%s%s", cmd, errors.Join(err, ctx.Err()), &stdout, &stderr)
	}
	if crashLine.MatchString(stderr.String()) {
		s.t.Errorf("%s crashed:\n%s", cmd, &stderr)
	}
	return Result{Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// MustRun runs a command that has to succeed, and returns its standard output, trimmed.
func (s *Server) MustRun(stdin string, args ...string) string {
	s.t.Helper()
	result := s.Run(stdin, args...)
	if result.Code != 0 {
		s.t.Fatalf("glassbox %s exited with code %d:\n%s%s", strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// AddUser makes the account ROLE@example.com, and returns that address.
func (s *Server) AddUser(role string) (email string) {
	s.t.Helper()
	email = role + "@example.com"
	s.AddUserAs(email, role)
	return email
}

// AddUserAs makes an account, for a test that needs two of one role.
func (s *Server) AddUserAs(email, role string) {
	s.t.Helper()
	s.MustRun(Password+"\n", "user", "add", email, "--role", role)
}

// Token makes an API token for an account.
func (s *Server) Token(email string) string {
	s.t.Helper()
	return s.MustRun("", "token", "create", email)
}
