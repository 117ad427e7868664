package auth

import (
	"cmp"
	"context"
	"strings"

	"glassbox/internal/account"
	"glassbox/internal/problem"
)

// NewUser is what an account is made from.
type NewUser struct {
	Email string
	// Name defaults to the part of the email before the @.
	Name     string
	Role     account.Role
	Password string
}

// AddUser creates an account.
func (s *Service) AddUser(ctx context.Context, input NewUser) (account.User, error) {
	user, hash, err := s.prepare(ctx, input)
	if err != nil {
		return account.User{}, err
	}
	return s.store.AddUser(ctx, user, hash)
}

// prepare checks the input and hashes its password.
func (s *Service) prepare(ctx context.Context, input NewUser) (user account.User, hash string, err error) {
	if user.Email, err = account.ParseEmail(input.Email); err != nil {
		return user, "", err
	}
	mailbox, _, _ := strings.Cut(user.Email, "@")
	mailbox = mailbox[:min(len(mailbox), account.MaxName)]
	if user.Name, err = account.ParseName("name", cmp.Or(strings.TrimSpace(input.Name), mailbox)); err != nil {
		return user, "", err
	}
	if user.Role, err = account.ParseRole(string(input.Role)); err != nil {
		return user, "", err
	}
	hash, err = s.hashNew(ctx, input.Password)
	return user, hash, err
}

func (s *Service) hashNew(ctx context.Context, password string) (string, error) {
	if err := account.CheckNewPassword("password", password); err != nil {
		return "", err
	}
	return s.hasher.hash(ctx, password)
}

// User finds an account by id.
func (s *Service) User(ctx context.Context, id string) (account.User, error) {
	return s.store.User(ctx, id)
}

// UserByEmail finds an account by its email, in any case.
func (s *Service) UserByEmail(ctx context.Context, email string) (account.User, error) {
	email, err := account.ParseEmail(email)
	if err != nil {
		return account.User{}, err
	}
	user, _, err := s.store.UserByEmail(ctx, email)
	if problem.Is(err, problem.NotFound) {
		return account.User{}, problem.New(problem.NotFound, "No account has the email %s.", email)
	}
	return user, err
}

// Users lists every account by name.
func (s *Service) Users(ctx context.Context) ([]account.User, error) { return s.store.Users(ctx) }

// HasUsers reports whether any account exists.
func (s *Service) HasUsers(ctx context.Context) (bool, error) { return s.store.HasUsers(ctx) }

// SaveSettings stores the user's name, default model, theme and announcement mode. The caller
// checks that the model exists.
func (s *Service) SaveSettings(ctx context.Context, user account.User) (err error) {
	if user.Name, err = account.ParseName("name", user.Name); err != nil {
		return err
	}
	if err := user.CheckAppearance(); err != nil {
		return err
	}
	return s.store.SaveSettings(ctx, user)
}

// SetRole changes what a user may do. Like Disable and Delete, it refuses to take the last enabled admin.
func (s *Service) SetRole(ctx context.Context, userID string, role account.Role) (account.User, error) {
	if _, err := account.ParseRole(string(role)); err != nil {
		return account.User{}, err
	}
	return s.store.SetRole(ctx, userID, role)
}

// Disable shuts a user out, and ends their sessions, tokens and links for good.
func (s *Service) Disable(ctx context.Context, userID string) (account.User, error) {
	return s.store.Disable(ctx, userID)
}

// Enable lets a disabled user sign in again.
func (s *Service) Enable(ctx context.Context, userID string) (account.User, error) {
	return s.store.Enable(ctx, userID)
}

// Delete deletes an account and all that it owns.
func (s *Service) Delete(ctx context.Context, userID string) (account.User, error) {
	return s.store.DeleteUser(ctx, userID)
}
