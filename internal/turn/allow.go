package turn

import (
	"context"

	"github.com/jmoiron/sqlx"

	"glassbox/db/chatdb"
	"glassbox/db/gatewaydb"
	"glassbox/internal/chat"
	"glassbox/internal/gateway"
	"glassbox/internal/ledger"
)

// allow holds a turn that the transaction has opened against its owner's budgets and, if limited,
// their rate limits. A refusal rolls all of it back. It comes last, since their other turns wait on its locks.
func (r *Runner) allow(ctx context.Context, tx *chatdb.Tx, j *job, limited bool) (err error) {
	if err := j.recall(ctx, tx); err != nil {
		return err
	}
	if j.written && j.sent == nil && j.replies[0].plan.Budgeted {
		if j.history, err = tx.Context(ctx, string(j.replies[0].ParentID)); err != nil {
			return err
		}
	}
	return tx.Join(func(sql *sqlx.Tx) error {
		if limited {
			if err := gatewaydb.AdmitTurn(ctx, sql, tx.Conversation.OwnerID); err != nil {
				return err
			}
		}
		if j.sent != nil {
			return r.reserveForwarded(ctx, sql, j)
		} else if j.history == nil {
			return nil
		}
		p := pastOf(j.history, nil)
		p.System = j.setup.System()
		for _, reply := range j.replies {
			call := j.call(reply, ledger.PurposeChat, reply.Category, p.prompt())
			call.MaxOutputTokens, call.Unfitted = j.setup.Assistant.MaxOutputTokens, true
			call.UnreadTokens = divide(p.messages, chat.Allowance{Tokens: maxFileTokens}).tokens()
			if reply.hold, err = r.gateway.Reserve(ctx, sql, reply.plan.Preferring(p.needs()), call); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Runner) releaseHolds(j job) {
	for _, reply := range j.replies {
		r.gateway.Release(r.working, reply.hold)
	}
}

// needs are those of the person's last message. An image further back rules out no model.
func (p past) needs() (needs gateway.Needs) {
	for _, file := range filesOf(p.latest().messages...) {
		needs.Images = needs.Images || file.Kind == chat.ImageFile
	}
	return needs
}
