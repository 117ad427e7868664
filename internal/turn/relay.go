package turn

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/gateway/llm"
	"glassbox/internal/ledger"
	"glassbox/internal/provider"
)

// directCategory stands for a task category, which no direct reply is routed by.
const directCategory = "direct"

// Relay records the turns that a browser runs with its own key. No process holds such a turn: the
// browser's batches renew its lease, wherever they arrive. Its ledger row has the turn's id.
type Relay struct {
	runner     *Runner
	ledger     *gatewaydb.Store
	stuckAfter time.Duration
}

// NewRelay makes a relay whose replies count as stuck after so long without output.
func NewRelay(runner *Runner, ledger *gatewaydb.Store, stuckAfter time.Duration) *Relay {
	return &Relay{runner: runner, ledger: ledger, stuckAfter: stuckAfter}
}

// Errand is what a browser is to ask its provider.
type Errand struct {
	Turn chat.Turn
	// Messages is empty where there is nothing to ask: a person has taken over, or the request was run before.
	Messages []llm.Message
}

// Start stores a request, with an open reply from req.Model, for the viewer's browser to fill.
func (r *Relay) Start(ctx context.Context, viewer chat.Viewer, req Request) (Errand, error) {
	if err := req.validate(); err != nil {
		return Errand{}, err
	}
	if err := provider.CheckModelID(req.Model.Model); err != nil {
		return Errand{}, err
	}
	errand, err := r.begin(ctx, viewer, req)
	if err == nil || req.Key == "" {
		return errand, err
	}
	original, err := r.runner.original(ctx, viewer, req.Key, err)
	if err != nil {
		return Errand{}, err
	}
	return r.resume(ctx, viewer, original, req.Model)
}

func (r *Relay) begin(ctx context.Context, viewer chat.Viewer, req Request) (errand Errand, err error) {
	message := &chat.Message{ID: chatdb.NewID(), Role: chat.Assistant, Details: chat.Details{Route: chat.Route{
		Category: directCategory, Provider: req.Model.Provider, Model: req.Model.Model, Picked: true, Direct: true,
		Why: "It was picked on the Direct page.",
	}}}
	j := job{
		turn:    chat.Turn{ID: chatdb.NewID(), Key: req.Key, Digest: req.digest(), ReplyIDs: []string{message.ID}},
		replies: []*reply{{Message: message, plan: gateway.Plan{Routes: []gateway.Route{{Model: provider.Model{Ref: req.Model}}}}}},
	}
	write := func(tx *chatdb.Tx) error {
		err := j.open(ctx, tx, viewer, req)
		if err == nil && j.written {
			errand.Messages, err = handOver(ctx, tx, j.turn.ID, message)
		}
		if err != nil {
			return err
		}
		return tx.Join(func(sql *sqlx.Tx) error { return gatewaydb.AdmitTurn(ctx, sql, viewer.ID) })
	}
	if req.ConversationID == "" {
		err = r.runner.publish(r.runner.store.Create(ctx, viewer, write))
	} else {
		err = r.runner.publish(r.runner.store.Change(ctx, viewer, req.ConversationID, write))
	}
	errand.Turn = j.turn
	return errand, err
}

// handOver records what the browser will send, and opens the request's ledger row.
func handOver(ctx context.Context, tx *chatdb.Tx, turnID string, reply *chat.Message) ([]llm.Message, error) {
	p, err := pastBefore(ctx, tx, reply)
	if err != nil {
		return nil, err
	}
	messages := p.prompt()
	notes := noted(nil, "A direct chat sends no files, so the model did not see %s.", filesOf(p.messages...))
	tx.Write(chat.Frame{Type: chat.MessageUpdate, MessageID: reply.ID, Sent: &chat.Sent{At: chat.Now(), Digest: digest(messages), Notes: notes}})
	if err := tx.StartRelay(ctx, turnID); err != nil {
		return nil, err
	}
	return messages, tx.Join(func(sql *sqlx.Tx) error {
		return gatewaydb.OpenDirect(ctx, sql, ledger.Request{
			ID: turnID, UserID: tx.Conversation.OwnerID, ConversationID: tx.Conversation.ID, MessageID: reply.ID,
			Purpose: ledger.PurposeChat, Category: reply.Category, Model: provider.Ref{Provider: reply.Provider, Model: reply.Model}, Attempt: 1,
		})
	})
}

func pastBefore(ctx context.Context, tx *chatdb.Tx, reply *chat.Message) (past, error) {
	history, err := tx.Context(ctx, string(reply.ParentID))
	return pastOf(history, nil), err
}

// resume gives an errand again, to a browser that never got it.
func (r *Relay) resume(ctx context.Context, viewer chat.Viewer, original chat.Turn, model provider.Ref) (Errand, error) {
	errand := Errand{Turn: original}
	if len(original.ReplyIDs) == 0 {
		return errand, nil
	}
	_, err := r.runner.store.Change(ctx, viewer, original.ConversationID, func(tx *chatdb.Tx) error {
		relay, err := tx.Relay(ctx, original.ID)
		if err != nil || !relay.Running || relay.Batch > 0 {
			return err
		}
		reply, err := tx.Message(ctx, relay.ReplyID)
		if err != nil || reply.Provider != model.Provider || reply.Model != model.Model {
			return err
		}
		p, err := pastBefore(ctx, tx, reply)
		errand.Messages = p.prompt()
		return err
	})
	return errand, err
}
