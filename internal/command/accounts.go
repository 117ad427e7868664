package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"glassbox/internal/account"
	"glassbox/internal/auth"
)

func (p Program) addUser(ctx context.Context, l line) error {
	role := l.String("role", "member", "admin, operator or member")
	return p.onAccount(ctx, l, func(a Accounts, email string) error { return a.AddUser(ctx, email, *role) })
}

func (p Program) resetUser(ctx context.Context, l line) error {
	return p.onAccount(ctx, l, func(a Accounts, email string) error { return a.ResetUser(ctx, email) })
}

func (p Program) createToken(ctx context.Context, l line) error {
	name := l.String("name", "Command line", "what the token is for")
	supervised := l.Bool("supervised", false, "let operators read and take over the conversations that it starts at /v1/chat/completions")
	return p.onAccount(ctx, l, func(a Accounts, email string) error {
		return a.CreateToken(ctx, email, account.Token{Name: *name, Supervised: *supervised})
	})
}

func (p Program) onAccount(ctx context.Context, l line, do func(a Accounts, email string) error) error {
	settings, email, err := l.parse()
	if err != nil {
		return err
	}
	return p.WithAccounts(ctx, settings, p.Log(settings), func(a Accounts) error { return do(a, email) })
}

// Accounts runs the user and token commands.
type Accounts struct {
	Auth     *auth.Service
	In       *os.File
	Out, Err io.Writer
}

// AddUser creates an account, with the password on standard input.
func (a Accounts) AddUser(ctx context.Context, email, role string) error {
	password, err := a.password()
	if err != nil {
		return fmt.Errorf("read the password: %w", err)
	}
	user, err := a.Auth.AddUser(ctx, auth.NewUser{Email: email, Role: account.Role(role), Password: password})
	if err == nil {
		_, err = fmt.Fprintf(a.Out, "Added %s as %s.\n", user.Email, user.Role)
	}
	return err
}

func (a Accounts) password() (string, error) {
	if terminal := int(a.In.Fd()); term.IsTerminal(terminal) {
		_, _ = fmt.Fprint(a.Err, "Password: ")
		password, err := term.ReadPassword(terminal)
		_, _ = fmt.Fprintln(a.Err)
		return string(password), err
	}
	line, err := bufio.NewReader(a.In).ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimRight(line, "\r\n"), err
}

// ResetUser prints a one-time link that sets a new password.
func (a Accounts) ResetUser(ctx context.Context, email string) error {
	user, err := a.Auth.UserByEmail(ctx, email)
	if err != nil {
		return err
	}
	link, err := a.Auth.ResetLink(ctx, "", user.ID)
	if err == nil {
		_, err = fmt.Fprintln(a.Out, link.URL)
	}
	return err
}

// CreateToken prints a new bearer token and nothing else.
func (a Accounts) CreateToken(ctx context.Context, email string, asked account.Token) error {
	user, err := a.Auth.UserByEmail(ctx, email)
	if err != nil {
		return err
	}
	token, err := a.Auth.IssueToken(ctx, user.ID, asked)
	if err == nil {
		_, err = fmt.Fprintln(a.Out, token)
	}
	return err
}
