package gatewaydb

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

const (
	leaseEnd        = `now() + interval '10 seconds'`
	defaultPageSize = 100
	maxPageSize     = 1000
)

// Reserve decides what a request holds against the budgets that it is under, or refuses it.
type Reserve func([]ledger.Standing) (ledger.Reservation, error)

const openRequest = `
	INSERT INTO ledger (id, user_id, token_id, user_email, conversation_id, message_id, purpose, category, provider, model, attempt,
		direct, reserved, estimate, lease_until)
	SELECT $3, nullif($1, '')::uuid, nullif($2, '')::uuid, coalesce((SELECT email FROM users WHERE id = nullif($1, '')::uuid), ''),
		nullif($4, '')::uuid, nullif($5, '')::uuid, $6, $7, $8, $9, $10, $11, $12, $13, ` + leaseEnd + `
	WHERE $14 OR NOT EXISTS (` + applyingBudgets + `)
	ON CONFLICT (id) DO UPDATE SET lease_until = ledger.lease_until`

// insertRequest reports whether the row is there, which unless checked it isn't under a budget.
func insertRequest(ctx context.Context, q sqlx.ExecerContext, r ledger.Request, held ledger.Reservation, checked bool) (bool, error) {
	err := changed(q.ExecContext(ctx, openRequest, r.UserID, r.TokenID, r.ID, r.ConversationID, r.MessageID, r.Purpose, r.Category,
		r.Model.Provider, r.Model.Model, r.Attempt, r.Direct, held.Most, held.Estimate, checked))
	if problem.Is(err, problem.NotFound) {
		return false, nil
	}
	return err == nil, err
}

// OpenRequest adds an open ledger row, under a lease. With no reserve it stands outside budgets. It is safe to repeat.
func (s *Store) OpenRequest(ctx context.Context, r ledger.Request, reserve Reserve) (err error) {
	var free ledger.Reservation
	if reserve != nil {
		if free, err = reserve(nil); err != nil {
			return err
		}
	}
	if opened, err := insertRequest(ctx, s.db, r, free, reserve == nil); opened || err != nil {
		return err
	}
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error { return OpenRequestIn(ctx, tx, r, reserve) })
}

// OpenRequestIn is OpenRequest within a transaction. Others under the same budgets wait until that ends.
func OpenRequestIn(ctx context.Context, tx *sqlx.Tx, r ledger.Request, reserve Reserve) error {
	// The instance's lock comes first in every transaction. A token's budget is under its user's.
	_, err := tx.ExecContext(ctx, `
		WITH repeated AS (DELETE FROM ledger WHERE id = $3)
		SELECT pg_advisory_xact_lock(hashtextextended(key, 0)) FROM (
			SELECT DISTINCT CASE WHEN scope = 'instance' THEN 'budget' ELSE 'budget ' || $1 END AS key FROM (`+applyingBudgets+`) b ORDER BY 1) keys`,
		r.UserID, r.TokenID, r.ID)
	if err != nil {
		return err
	}
	under, err := standings(ctx, tx, r.UserID, r.TokenID)
	if err != nil {
		return err
	}
	held, err := reserve(under)
	if err == nil {
		_, err = insertRequest(ctx, tx, r, held, true)
	}
	return err
}

// DropRequest removes the row of a request that was never sent.
func (s *Store) DropRequest(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM ledger WHERE id = $1 AND NOT summed`, id)
	return db.Translate(err)
}

// CloseRequest records how a request ended. It is safe to repeat. A row that a sweep has closed is
// not found, unless a browser made the request.
func (s *Store) CloseRequest(ctx context.Context, id string, o ledger.Outcome) error {
	var input, output, cacheRead, cacheWrite *int
	if t := o.Tokens; t != nil {
		input, output, cacheRead, cacheWrite = &t.Input, &t.Output, &t.CacheRead, &t.CacheWrite
	}
	return changed(s.db.ExecContext(ctx, `
		UPDATE ledger SET lease_until = NULL, status = $2, error_code = $3, unserved = $4, input_tokens = $5, output_tokens = $6,
			cache_read_tokens = $7, cache_write_tokens = $8, cost = $9, latency_ms = $10, first_token_ms = $11, estimate = $12
		WHERE id = $1 AND NOT summed AND (direct OR error_code <> '`+ledger.CodeAbandoned+`')`,
		id, o.Status, o.ErrorCode, o.Unserved, input, output, cacheRead, cacheWrite, o.Cost, toMillis(o.Latency), toMillis(o.FirstToken), o.Estimate))
}

// RenewLeases extends the leases of those of the given rows that are still open. It waits for none.
func (s *Store) RenewLeases(ctx context.Context, ids []string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE ledger SET lease_until = `+leaseEnd+`
		WHERE id = ANY(ARRAY(SELECT id FROM ledger WHERE id = ANY($1::uuid[]) AND status = 'open' FOR NO KEY UPDATE SKIP LOCKED))`, pq.Array(ids))
	return db.Translate(err)
}

// CloseLapsed closes the rows whose lease has lapsed, as incomplete with unknown usage. They keep the estimate that they opened with.
func (s *Store) CloseLapsed(ctx context.Context) error {
	// A locked row is being renewed or closed, and waiting for it could deadlock with a renewal.
	_, err := s.db.ExecContext(ctx, `
		UPDATE ledger SET lease_until = NULL, status = 'incomplete', error_code = $1
		WHERE id = ANY(ARRAY(SELECT id FROM ledger WHERE status = 'open' AND lease_until < now() FOR NO KEY UPDATE SKIP LOCKED))`,
		ledger.CodeAbandoned)
	return db.Translate(err)
}

// LedgerQuery chooses a page of the ledger.
type LedgerQuery struct {
	// UserID is whose rows to list, unless Everyone is set.
	UserID   string
	Everyone bool
	// ConversationID, if set, keeps only that conversation's rows.
	ConversationID string
	// Cursor is the NextCursor of the page before, or empty for the newest rows.
	Cursor string
	// Limit is 100 if not set, and at most 1,000.
	Limit int
}

// Ledger returns a page of rows, newest first. The caller decides who may ask for Everyone.
func (s *Store) Ledger(ctx context.Context, q LedgerQuery) (ledger.Page, error) {
	limit := min(q.Limit, maxPageSize)
	if limit <= 0 {
		limit = defaultPageSize
	}
	// Each mix of filters is its own statement, so that each gets the plan for its own index.
	filter, args := "true", []any{limit + 1}
	and := func(condition string, value any) {
		args = append(args, value)
		filter += fmt.Sprintf(" AND %s $%d", condition, len(args))
	}
	if q.Cursor != "" {
		before, err := uuid.Parse(q.Cursor)
		if err != nil {
			return ledger.Page{}, problem.Invalid("cursor", "The cursor is not valid. Use the next_cursor of the page before, or leave it out.")
		}
		and("id <", before)
	}
	if q.ConversationID != "" {
		conversation, err := uuid.Parse(q.ConversationID)
		if err != nil {
			// Ids are opaque to callers: this one is just another that has no rows.
			return ledger.Page{}, nil
		}
		and("conversation_id =", conversation)
	}
	if !q.Everyone {
		and("user_id =", q.UserID)
	}
	rows, err := s.ledgerRows(ctx, filter, args)
	if err != nil || len(rows) <= limit {
		return ledger.Page{Rows: rows}, db.Translate(err)
	}
	return ledger.Page{Rows: rows[:limit], NextCursor: rows[limit-1].ID}, nil
}

// ReplyRequests reads the requests made for one reply, oldest first. The caller has read the reply.
func (s *Store) ReplyRequests(ctx context.Context, conversationID, messageID string) ([]ledger.Row, error) {
	rows, err := s.ledgerRows(ctx, "conversation_id = $2 AND message_id = $3", []any{maxPageSize, conversationID, messageID})
	slices.Reverse(rows)
	return rows, db.Translate(err)
}

func (s *Store) ledgerRows(ctx context.Context, filter string, args []any) ([]ledger.Row, error) {
	rows, err := s.db.QueryContext(ctx, `
		SELECT id, started_at, coalesce(user_id::text, ''), user_email, coalesce(conversation_id::text, ''), coalesce(message_id::text, ''),
			purpose, category, provider, model, attempt, status, error_code, unserved, cost, latency_ms, first_token_ms,
			input_tokens IS NOT NULL, coalesce(input_tokens, 0), coalesce(output_tokens, 0),
			coalesce(cache_read_tokens, 0), coalesce(cache_write_tokens, 0),
			coalesce(token_id::text, ''), direct, CASE WHEN status <> 'open' THEN estimate END
		FROM ledger WHERE `+filter+` ORDER BY id DESC LIMIT $1`, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var found []ledger.Row
	for rows.Next() {
		var (
			r                   ledger.Row
			latency, firstToken *int64
			counted             bool
			tokens              ledger.Tokens
		)
		err := rows.Scan(&r.ID, &r.StartedAt, &r.UserID, &r.UserEmail, &r.ConversationID, &r.MessageID,
			&r.Purpose, &r.Category, &r.Model.Provider, &r.Model.Model, &r.Attempt, &r.Status, &r.ErrorCode, &r.Unserved,
			&r.Cost, &latency, &firstToken, &counted, &tokens.Input, &tokens.Output, &tokens.CacheRead, &tokens.CacheWrite,
			&r.TokenID, &r.Direct, &r.Estimate)
		if err != nil {
			return nil, err
		}
		if counted {
			r.Tokens = &tokens
		}
		r.Latency, r.FirstToken = fromMillis(latency), fromMillis(firstToken)
		found = append(found, r)
	}
	return found, rows.Err()
}

func toMillis(d *time.Duration) *int64 {
	if d == nil {
		return nil
	}
	return new(d.Milliseconds())
}

func fromMillis(ms *int64) *time.Duration {
	if ms == nil {
		return nil
	}
	return new(time.Duration(*ms) * time.Millisecond)
}
