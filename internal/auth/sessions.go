package auth

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/alexedwards/scs/v2"

	"glassbox/db/accountdb"
	"glassbox/internal/account"
	"glassbox/internal/problem"
)

const sessionLifetime = 30 * 24 * time.Hour

// The values in a session.
const (
	keyUser  = "user"
	keyEpoch = "epoch"
	keyCSRF  = "csrf"
)

// Session is one browser's sign-in. It is written once, when it starts: scs saves by upsert, so a
// later write could bring back a session that another request has just ended.
type Session struct {
	// Token is the cookie's value.
	Token string
	User  account.User
	// CSRF is the secret that the session's forms must send back.
	CSRF    string
	Expires time.Time
}

func newSessionManager(store *accountdb.Store) *scs.SessionManager {
	return &scs.SessionManager{Store: store.Sessions(), Codec: scs.GobCodec{}, Lifetime: sessionLifetime, HashTokenInStore: true}
}

// load reads a session into a context of its own: scs would reuse one that the caller's holds.
func (s *Service) load(token string) (context.Context, error) {
	return s.sessions.Load(context.Background(), token)
}

// StartSession signs the user in under a new token. It ends the session that the browser had
// before, if any; where that was the same person's, their open forms stay valid.
func (s *Service) StartSession(ctx context.Context, user account.User, previous Session, browser string) (Session, error) {
	if err := s.store.Sweep(ctx); err != nil {
		return Session{}, err
	}
	if err := s.store.RememberBrowser(ctx, user.ID, digest(browser)); err != nil {
		return Session{}, err
	}
	session := Session{User: user, CSRF: rand.Text()}
	if previous.User.ID == user.ID {
		session.CSRF = previous.CSRF
	}
	data, err := s.load("")
	if err != nil {
		return Session{}, err
	}
	s.sessions.Put(data, keyUser, user.ID)
	s.sessions.Put(data, keyEpoch, user.SessionEpoch)
	s.sessions.Put(data, keyCSRF, session.CSRF)
	if session.Token, session.Expires, err = s.sessions.Commit(data); err != nil {
		return Session{}, err
	}
	if previous.Token != "" {
		err = s.EndSession(ctx, previous)
	}
	return session, err
}

// Session finds a live session. It fails with unauthorized only when the sign-in is truly over,
// never because the database is away.
func (s *Service) Session(ctx context.Context, token string) (Session, error) {
	data, err := s.load(token)
	if err != nil {
		return Session{}, err
	}
	userID := s.sessions.GetString(data, keyUser)
	if userID == "" {
		return Session{}, signedOut()
	}
	user, err := s.store.User(ctx, userID)
	if err != nil && !problem.Is(err, problem.NotFound) {
		return Session{}, err
	}
	if err != nil || user.Disabled || user.SessionEpoch != s.sessions.GetInt(data, keyEpoch) {
		return Session{}, signedOut()
	}
	return Session{Token: token, User: user, CSRF: s.sessions.GetString(data, keyCSRF), Expires: s.sessions.Deadline(data)}, nil
}

// EndSession signs one browser out.
func (s *Service) EndSession(ctx context.Context, session Session) error {
	data, err := s.load(session.Token)
	if err != nil {
		return err
	}
	if err := s.sessions.Destroy(data); err != nil {
		return err
	}
	return s.store.Announce(ctx, session.User.ID)
}

func signedOut() error {
	return problem.New(problem.Unauthorized, "You are signed out. Sign in to go on.")
}
