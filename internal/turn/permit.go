package turn

import (
	"context"
	"slices"
	"time"

	"glassbox/db"
	"glassbox/db/chatdb"
	"glassbox/internal/chat"
	"glassbox/internal/problem"
)

const (
	// permissionLasts is how long a request waits, and waits again when extended. warnBefore is ahead of its end.
	permissionLasts = 10 * time.Minute
	warnBefore      = 2 * time.Minute
	// The decision may be made on any process, so the turn looks for it.
	decisionPoll = 200 * time.Millisecond
)

// permit asks the owner whether a call may run, unless they have allowed its tool for the conversation, and waits for the decision.
func (c *caller) permit(ctx context.Context, call *chat.ToolCall, tool string, again bool) (chat.Permission, error) {
	r, lease := c.runner, c.job.lease
	change := func(fn func(*chatdb.Tx) error) error {
		return db.Persist(ctx, func() error { return r.publish(r.store.ChangeLeased(ctx, lease, fn)) })
	}
	p := chat.Permission{ID: chatdb.NewID(), MessageID: c.reply.ID, CallID: call.ID, Tool: tool, Again: again, Deadline: chat.Now().Add(permissionLasts)}
	allowed := false
	err := change(func(tx *chatdb.Tx) (err error) {
		if allowed, err = tx.Allowed(ctx, tool); err != nil || allowed && !again {
			return err
		}
		allowed = false
		return tx.PutPermission(ctx, p, false)
	})
	if err != nil || allowed {
		return chat.Permission{Decision: chat.AllowInConversation}, err
	}
	c.show(call, chat.Asking)
	var warnedOf time.Time
	for id := p.ID; p.Decision == "" && err == nil; {
		select {
		case <-ctx.Done():
			return p, ctx.Err()
		case <-time.After(decisionPoll):
		}
		err = db.Persist(ctx, func() (err error) {
			p, err = r.store.Permission(ctx, chat.Viewer{ID: lease.OwnerID}, id)
			return err
		})
		if left := time.Until(p.Deadline); err == nil && p.Decision == "" && (left <= 0 || left <= warnBefore && !warnedOf.Equal(p.Deadline)) {
			warnedOf, err = p.Deadline, change(func(tx *chatdb.Tx) error { return lapse(ctx, tx, id) })
		}
	}
	return p, err
}

// lapse warns of a request's deadline, or lets it expire, by the deadline as it stands under the lock.
func lapse(ctx context.Context, tx *chatdb.Tx, id string) error {
	pending, err := tx.Pending(ctx)
	for _, p := range pending {
		if left := time.Until(p.Deadline); p.ID == id && left <= warnBefore {
			if left <= 0 {
				p.Decision = chat.Expired
			}
			return tx.PutPermission(ctx, p, true)
		}
	}
	return err
}

// Decide answers a permission request in one of the viewer's own conversations, and returns that conversation's id.
// Allowing a tool for the conversation also allows its other calls that wait.
func (r *Runner) Decide(ctx context.Context, viewer chat.Viewer, id string, decision chat.Decision) (string, error) {
	if !slices.Contains([]chat.Decision{chat.AllowOnce, chat.AllowInConversation, chat.Deny}, decision) {
		return "", problem.Invalid("decision", "The decision must be once, conversation or deny.")
	}
	return r.changePending(ctx, viewer, id, decision, func(asked chat.Permission, other *chat.Permission) bool {
		other.Decision = decision
		return other.ID == asked.ID || decision == chat.AllowInConversation && other.Tool == asked.Tool && !other.Again
	})
}

// Extend gives a permission request its whole time again.
func (r *Runner) Extend(ctx context.Context, viewer chat.Viewer, id string) (string, error) {
	return r.changePending(ctx, viewer, id, "", func(asked chat.Permission, other *chat.Permission) bool {
		other.Deadline = chat.Now().Add(permissionLasts)
		return other.ID == asked.ID
	})
}

// changePending stores each waiting request that edit reports. A request that is no longer waiting is refused,
// unless it was given the same decision.
func (r *Runner) changePending(ctx context.Context, viewer chat.Viewer, id string, decision chat.Decision, edit func(asked chat.Permission, other *chat.Permission) bool) (string, error) {
	asked, err := r.store.Permission(ctx, viewer, id)
	if err != nil || decision != "" && asked.Decision == decision {
		return asked.ConversationID, err
	}
	return asked.ConversationID, r.publish(r.store.Change(ctx, viewer, asked.ConversationID, func(tx *chatdb.Tx) error {
		pending, err := tx.Pending(ctx)
		if err == nil && !slices.ContainsFunc(pending, func(p chat.Permission) bool { return p.ID == asked.ID }) {
			err = problem.New(problem.BadRequest, "That request is no longer waiting: it was decided, it ran out of time, or its reply has ended.")
		}
		for i := 0; i < len(pending) && err == nil; i++ {
			if edit(asked, &pending[i]) {
				err = tx.PutPermission(ctx, pending[i], false)
			}
		}
		return err
	}))
}
