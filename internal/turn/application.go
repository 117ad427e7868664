package turn

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"glassbox/db/chatdb"
	"glassbox/internal/account"
	"glassbox/internal/chat"
	"glassbox/internal/completion"
	"glassbox/internal/problem"
	"glassbox/internal/provider"
)

// errApart says that a request cannot join a conversation, and starts its own.
var errApart = errors.New("the request cannot join the conversation")

// Exchange is another application's request, from when it is stored until the application has its reply.
type Exchange struct {
	Viewer         chat.Viewer
	Request        *completion.Request
	ConversationID string
	// After is the conversation's seq before the request, and MessageID the message that stands for it.
	After     int64
	MessageID string
	// ReplyID is empty where a person has taken over. Unheard is then what they wrote while no request was open.
	ReplyID string
	Unheard []*chat.Message

	runner *Runner
	token  account.Token
}

// Complete stores an application's request and runs its turn in the background. It joins the conversation
// that sessionID names, or else the one that its history leads to, or else starts one.
func (r *Runner) Complete(ctx context.Context, viewer chat.Viewer, token account.Token, sessionID string, request *completion.Request) (*Exchange, error) {
	x := &Exchange{Viewer: viewer.AsOwner(), Request: request, runner: r, token: token}
	mark := request.Mark(token.ID, request.LastReply())
	if uuid.Validate(sessionID) == nil {
		if err := x.store(ctx, sessionID, "", mark); !errors.Is(err, errApart) {
			return x, err
		}
	}
	if mark != nil {
		conversationID, replyID, err := r.store.OnlyReply(ctx, mark)
		if err != nil {
			return x, err
		} else if conversationID != "" {
			if err := x.store(ctx, conversationID, replyID, nil); !errors.Is(err, errApart) {
				return x, err
			}
		}
	}
	return x, x.store(ctx, "", "", nil)
}

// store adds the request to a conversation: under the given parent, else under the reply with the mark, else at the leaf.
func (x *Exchange) store(ctx context.Context, conversationID, parentID string, mark []byte) error {
	err := x.start(ctx, conversationID, func(tx *chatdb.Tx, j *job) (err error) {
		if conversationID != "" {
			if err = x.mayJoin(ctx, tx); err == nil && mark != nil {
				parentID, err = tx.LatestReply(ctx, mark)
			}
		}
		if err == nil && tx.Conversation.Handler == chat.ByHuman {
			x.Unheard, err = tx.Unheard(ctx)
		}
		if err != nil {
			return err
		}
		req := Request{Action: Send, Target: parentID, Shown: true, Text: x.Request.News(), Supervised: conversationID == "" && x.token.Supervised}
		if err := j.open(ctx, tx, x.Viewer, req); err != nil {
			return err
		}
		if conversationID == "" {
			tx.Write(chat.Update(chat.Change{Application: chat.To(chat.Optional(x.token.Name)), SupervisedByToken: chat.To(x.token.Supervised)}))
		}
		x.ConversationID, x.After, x.MessageID = tx.Conversation.ID, j.turn.After, string(tx.Conversation.CurrentLeafID)
		if j.written {
			x.MessageID = string(j.replies[0].ParentID)
		}
		if err := tx.AddRequest(ctx, x.MessageID, chat.Request{TokenID: x.token.ID, Pieces: x.Request.Pieces}); err != nil {
			return err
		}
		return x.runner.allow(ctx, tx, j, true)
	})
	if gone := problem.Is(err, problem.NotFound) && problem.From(err).Field == ""; gone && conversationID != "" {
		return errApart
	}
	return err
}

// mayJoin keeps a token out of a person's own chats, and out of those that are supervised otherwise than its own.
func (x *Exchange) mayJoin(ctx context.Context, tx *chatdb.Tx) error {
	c := tx.Conversation
	if c.Busy() || c.Application == "" || c.SupervisedByToken != x.token.Supervised {
		return errApart
	} else if c.Handler == chat.ByAI {
		return nil
	}
	awaited, err := tx.Awaited(ctx)
	if awaited {
		return errApart
	}
	return err
}

// start runs the turn that write opens, in a new conversation if none is named.
func (x *Exchange) start(ctx context.Context, conversationID string, write func(*chatdb.Tx, *job) error) error {
	r := x.runner
	plan, category, err := r.catalog.PlanNamed(ctx, x.Viewer.ID, x.Request.Model)
	if err != nil {
		return err
	}
	route := plan.Routes[0]
	if route.Model.Embeds || category == provider.EmbeddingCategory {
		return problem.Invalid("model", "%.100s is for embeddings, and cannot chat.", x.Request.Model)
	}
	message := &chat.Message{ID: chatdb.NewID(), Role: chat.Assistant, Details: chat.Details{Route: chat.Route{
		Category: category, Provider: route.Model.Provider, Model: route.Model.Model, Picked: category == "", Why: route.Why,
	}}}
	if message.Picked {
		message.Pick = route.Model.String()
	}
	j := job{
		turn: chat.Turn{ID: chatdb.NewID(), ReplyIDs: []string{message.ID}}, replies: []*reply{{Message: message, plan: plan}},
		tokenID: x.token.ID, sent: x.Request,
	}
	if err := r.admit(); err != nil {
		return err
	}
	change := func(tx *chatdb.Tx) error { return write(tx, &j) }
	err = r.starting.pass(ctx, func() error {
		if conversationID == "" {
			return r.publish(r.store.Create(ctx, x.Viewer, change))
		}
		return r.publish(r.store.Change(ctx, x.Viewer, conversationID, change))
	})
	if r.launch(j, err); err == nil && j.written {
		x.ReplyID = message.ID
	}
	return err
}
