// Package apitest serves the API's reading routes from Postgres on loopback, and lets a test write the logs itself.
package apitest

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/gofiber/fiber/v2"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/db/dbtest"
	"glassbox/handlers/api"
	"glassbox/handlers/stream"
	"glassbox/handlers/webtest"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/live"
)

// Server is the API on a database of its own.
type Server struct {
	*webtest.Server
	// URL is what /v1 follows.
	URL    string
	Source *live.Source
	Hub    *live.Hub

	t     testing.TB
	store *chatdb.Store
}

// Serve runs a server until the test ends.
func Serve(t testing.TB) *Server {
	t.Helper()
	database := dbtest.New(t)
	s := &Server{t: t, store: chatdb.New(database)}
	s.Hub = live.NewHub(s.store)
	s.Source = live.NewSource(s.store, s.Hub, live.NewPresence(s.store, s.Hub))
	streams := stream.NewServer(db.NewContact(database), slog.Default())
	s.Server = webtest.Serve(t, database, func(_ *webtest.Server, root fiber.Router) {
		api.Handlers{Source: s.Source, Streams: streams}.Mount(root)
	})
	s.URL = s.Paths.Absolute("")

	var background sync.WaitGroup
	listening := make(chan struct{})
	heard := sync.OnceFunc(func() { close(listening) })
	background.Go(func() {
		database.Listen(t.Context(), func(notice db.Notice) {
			s.Hub.Notice(notice)
			streams.Notice(notice)
			heard()
		})
	})
	<-listening
	t.Cleanup(func() {
		streams.Close()
		background.Wait()
	})
	return s
}

// Person makes an account, and an API token for it.
func (s *Server) Person(name string, role account.Role) (viewer chat.Viewer, token string) {
	s.t.Helper()
	user := s.AddUser(name, role)
	token, err := s.Auth.CreateToken(s.t.Context(), user.ID, "test")
	s.must(err)
	return chat.Viewer{ID: user.ID, Name: user.Name, Operator: role.Operates()}, token
}

// Create makes a conversation with its first frames.
func (s *Server) Create(owner chat.Viewer, frames ...chat.Frame) (id string) {
	s.t.Helper()
	commit, err := s.store.Create(s.t.Context(), owner, func(*chatdb.Tx) error { return nil })
	s.must(err)
	s.Append(commit.Conversation.ID, frames...)
	return commit.Conversation.ID
}

// Append commits frames one by one, and publishes them.
func (s *Server) Append(id string, frames ...chat.Frame) {
	s.t.Helper()
	ctx := s.t.Context()
	for _, frame := range frames {
		commit, err := s.store.Oversee(ctx, chat.AnyOperator(), id, func(tx *chatdb.Tx) error { return write(ctx, tx, frame) })
		s.must(err)
		s.Hub.Publish(commit.Conversation.OwnerID, commit.Frames)
	}
}

func write(ctx context.Context, tx *chatdb.Tx, frame chat.Frame) error {
	switch {
	case frame.Message != nil:
		return tx.AddMessage(ctx, new(*frame.Message))
	case frame.Outcome != "":
		open, err := tx.OpenReplies(ctx)
		if err != nil {
			return err
		}
		return tx.EndReply(ctx, chat.State{Messages: open}.Message(frame.MessageID), frame.Outcome, chat.Ending{})
	}
	tx.Write(frame)
	return nil
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
