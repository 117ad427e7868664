package gatewaydb

import (
	"context"

	"github.com/shopspring/decimal"

	"glassbox/db"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

// SetBudget adds a budget or changes its limit. A user or token that doesn't exist is not_found.
func (s *Store) SetBudget(ctx context.Context, subject ledger.Subject, period ledger.Period, limit decimal.Decimal) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO budgets (scope, user_id, token_id, period, amount)
		VALUES ($1, CASE WHEN $1 = 'user' THEN $2::uuid END, CASE WHEN $1 = 'token' THEN $2::uuid END, $3, $4)
		ON CONFLICT (scope, period, coalesce(user_id, token_id, `+nobody+`)) DO UPDATE SET amount = excluded.amount`,
		subject.Scope, orNull(subject.ID), period, limit)
	if db.Violates(err, "budgets_user_id_fkey") || db.Violates(err, "budgets_token_id_fkey") {
		return problem.New(problem.NotFound, "That %s does not exist, or it was deleted.", subject.Scope)
	}
	return db.Translate(err)
}

// RemoveBudget removes a budget, if there is one.
func (s *Store) RemoveBudget(ctx context.Context, subject ledger.Subject, period ledger.Period) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM budgets WHERE scope = $1 AND coalesce(user_id, token_id) IS NOT DISTINCT FROM $2::uuid AND period = $3`,
		subject.Scope, orNull(subject.ID), period)
	return db.Translate(err)
}

// Budgets says how every budget stands, widest scope first. One for Members is listed for each member
// whom it limits, the one who has spent most first, or once with no email if it limits nobody.
func (s *Store) Budgets(ctx context.Context) ([]ledger.Budget, error) { return s.budgets(ctx, "") }

// TokenBudgets is Budgets for one user's tokens.
func (s *Store) TokenBudgets(ctx context.Context, userID string) ([]ledger.Budget, error) {
	return s.budgets(ctx, userID)
}

func (s *Store) budgets(ctx context.Context, tokensOf string) (all []ledger.Budget, err error) {
	err = s.db.SelectContext(ctx, &all, `
		SELECT `+standingColumns+`, coalesce(b.user_id::text, b.token_id::text, '') AS subjectid, b.email, b.tokenname FROM (
			SELECT g.*, u.id AS spender, coalesce(u.email, '') AS email, coalesce(t.name, '') AS tokenname
			FROM budgets g LEFT JOIN api_tokens t ON t.id = g.token_id
			LEFT JOIN users u ON u.id = coalesce(g.user_id, t.user_id)
				OR g.scope = 'members' AND u.role = 'member' AND NOT EXISTS (SELECT FROM budgets WHERE user_id = u.id AND period = g.period)
			WHERE $1::uuid IS NULL OR t.user_id = $1) b, `+standingJoin+`
		ORDER BY array_position('{instance,members,user,token}', b.scope), CASE WHEN b.scope <> 'members' THEN b.email END,
			b.tokenname, subjectid, b.period, spent DESC, b.email`, orNull(tokensOf))
	return all, db.Translate(err)
}

// Limits reads the limits for each user.
func (s *Store) Limits(ctx context.Context) (limits ledger.Limits, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT requests_a_minute, concurrent_turns FROM limits`).Scan(&limits.RequestsAMinute, &limits.ConcurrentTurns)
	return limits, db.Translate(err)
}

// SetLimits changes them.
func (s *Store) SetLimits(ctx context.Context, limits ledger.Limits) error {
	_, err := s.db.ExecContext(ctx, `UPDATE limits SET requests_a_minute = $1, concurrent_turns = $2`, limits.RequestsAMinute, limits.ConcurrentTurns)
	return db.Translate(err)
}
