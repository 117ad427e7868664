// Package transform runs agents over workbooks. A run has a conversation, each of its steps is a turn
// there, and a background job takes it from step to step.
package transform

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/db/transformdb"
	"glassbox/internal/agent"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/jobs"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
	"glassbox/internal/turn"
)

// Parts are what the service works with.
type Parts struct {
	// Store reads agents and runs, and saves agents, as a user. Every other change goes through the service.
	Store   *transformdb.Store
	Chats   *chatdb.Store
	Runner  *turn.Runner
	Catalog *gateway.Catalog
	Gateway *gateway.Gateway
	Queue   *jobs.Runner
	Log     *slog.Logger
}

// Service starts runs, takes people's decisions on them, and reads their workbooks.
type Service struct {
	Parts
	desk *desk
}

// New makes the service, and gives the queue its worker and its upkeep.
func New(parts Parts) *Service {
	s := &Service{Parts: parts, desk: newDesk()}
	jobs.Register(s.Queue, &worker{Service: s}, jobs.SmallRunQueue)
	s.Queue.Chore("tidy runs", time.Minute, s.tidy)
	return s
}

// DeleteAgent deletes a person's agent, with its runs and their conversations.
func (s *Service) DeleteAgent(ctx context.Context, userID, id string) error {
	conversations, err := s.Store.Conversations(ctx, userID, id)
	if err != nil {
		return err
	}
	for _, conversationID := range conversations {
		if err := s.Runner.DeleteConversation(ctx, chat.Viewer{ID: userID}, conversationID); err != nil && !problem.Is(err, problem.NotFound) {
			return err
		}
	}
	return s.Store.DeleteAgent(ctx, userID, id)
}

// Delete deletes one of the viewer's runs in any state, with its versions and its conversation. Its ledger rows stay.
func (s *Service) Delete(ctx context.Context, viewer chat.Viewer, id string) error {
	if deleted, err := s.Store.DeleteDraft(ctx, viewer.ID, id); err != nil || deleted {
		return err
	}
	run, err := s.Store.Run(ctx, viewer.ID, id)
	if err != nil {
		return err
	}
	return s.Runner.DeleteConversation(ctx, viewer, run.ConversationID)
}

// change commits a change to a run together with its conversation, both locked.
func (s *Service) change(ctx context.Context, run agent.Run, fn func(*chatdb.Tx, *sqlx.Tx, transformdb.Held) error) error {
	return s.Runner.ChangeRun(ctx, chat.Viewer{ID: run.OwnerID}, run.ConversationID, func(tx *chatdb.Tx) error {
		return tx.Join(func(sql *sqlx.Tx) error {
			held, err := transformdb.Lock(ctx, sql, run.ID)
			if err != nil {
				return err
			}
			return fn(tx, sql, held)
		})
	})
}

// move puts a locked run in a state, has its idle conversation say so, and gives it a job if it is queued.
func (s *Service) move(ctx context.Context, tx *chatdb.Tx, sql *sqlx.Tx, held transformdb.Held, state agent.State, step int, reason string) error {
	if err := transformdb.Move(ctx, sql, held.ID, state, step, reason); err != nil {
		return err
	}
	var wait chat.Wait
	if state.Working() {
		wait = chat.OnRun
	} else if state == agent.Review {
		wait = chat.OnReview
	}
	if tx.Conversation.WaitingOn != wait {
		tx.Write(chat.Became(chat.Waiting, wait))
	}
	if state != agent.Failed && tx.Conversation.ErrorCode != "" {
		tx.Write(chat.Update(chat.Change{ErrorCode: chat.To[chat.Optional]("")}))
	}
	tx.SetConcerns(func(c *chat.Concerns) { c.Approval, c.Failed = state == agent.Review, state == agent.Failed })
	if state != agent.Queued {
		return nil
	}
	held.Ticket++
	return s.Queue.Insert(ctx, sql, jobOf(held))
}

func categoryOf(a agent.Agent) string { return cmp.Or(a.Category, provider.Categories()[0]) }

// plan lists the models that may work for an agent. One that it names is the only one: its owner chose who reads the sheet.
func (s *Service) plan(ctx context.Context, a agent.Agent) (gateway.Plan, error) {
	picked, _ := provider.ParseRef(a.Model)
	plan, err := s.Catalog.Plan(ctx, gateway.Ask{UserID: a.OwnerID, Category: categoryOf(a), Picked: picked})
	if problem.Is(err, problem.Unavailable) && problem.From(err).Cause == nil {
		// No model is set up, which unlike an outage does not pass.
		err = problem.New(problem.BadRequest, "%s", problem.From(err).Message)
	}
	return plan, err
}
