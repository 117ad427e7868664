package gatewaydb

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/internal/ledger"
	"glassbox/internal/problem"
)

// applyingBudgets selects the budgets that user $1 is under with token $2. Both are text, and may be empty.
const applyingBudgets = `
	SELECT * FROM budgets b WHERE scope = 'instance' OR user_id = nullif($1, '')::uuid OR token_id = nullif($2, '')::uuid
		OR scope = 'members' AND EXISTS (SELECT FROM users WHERE id = nullif($1, '')::uuid AND role = 'member')
			AND NOT EXISTS (SELECT FROM budgets WHERE user_id = nullif($1, '')::uuid AND period = b.period)`

// standingColumns and standingJoin turn budgets b, each with the id of a spender, into ledger.Standings.
// Each scope reads the coarsest sums that answer it. Without a bound on both sides of the day, the planner
// expects a third of the table and scans it all.
const (
	standingColumns = `b.scope, b.period, b.amount AS "limit", (p.began + ('1 ' || b.period)::interval) AT TIME ZONE 'UTC' AS resetsat, used.*`
	standingJoin    = `date_trunc(b.period, now() AT TIME ZONE 'UTC') AS p(began), LATERAL (
		SELECT coalesce(sum(cost + estimate), 0) AS spent, coalesce(sum(reserved), 0) AS reserved FROM (
			SELECT day, direct, cost, estimate, 0::numeric AS reserved FROM model_spend WHERE b.scope = 'instance' AND day < 'infinity'
			UNION ALL
			SELECT day, direct, cost, estimate, 0::numeric FROM user_spend WHERE b.scope IN ('members', 'user') AND user_id = b.spender
			UNION ALL
			SELECT day, direct, cost, estimate, 0::numeric FROM daily_spend
			WHERE b.scope = 'token' AND user_id = b.spender AND token_id = b.token_id AND day < 'infinity'
			UNION ALL
			SELECT day, direct, cost, estimate, reserved FROM recent_spend WHERE b.scope = 'instance'
			UNION ALL
			SELECT day, direct, cost, estimate, reserved FROM recent_spend
			WHERE b.scope <> 'instance' AND spender = b.spender AND (b.scope <> 'token' OR token_id = b.token_id)
		) s WHERE day >= p.began::date AND NOT direct) used`
)

// Standings says how each budget stands that a user is under with a token, whose id may be empty.
func (s *Store) Standings(ctx context.Context, userID, tokenID string) ([]ledger.Standing, error) {
	return standings(ctx, s.db, userID, tokenID)
}

func standings(ctx context.Context, q sqlx.QueryerContext, userID, tokenID string) (all []ledger.Standing, err error) {
	err = sqlx.SelectContext(ctx, q, &all, `
		SELECT `+standingColumns+` FROM (SELECT *, nullif($1, '')::uuid AS spender FROM (`+applyingBudgets+`) applying) b, `+standingJoin+`
		ORDER BY b.scope, b.period`, userID, tokenID)
	return all, db.Translate(err)
}

// nobody is the id that the sums have for no user and no token.
const nobody = `'00000000-0000-0000-0000-000000000000'::uuid`

// addTo adds the rows of a batch to a table of sums, under the seven columns of its key and an email.
func addTo(table, key, email string) string {
	return `INSERT INTO ` + table + ` AS d
		SELECT ` + key + `, ` + email + `, sum(requests), sum(errors), sum(unknown), sum(estimated), sum(uncounted),
			sum(input_tokens), sum(output_tokens), sum(cached_tokens), sum(cost), sum(estimate), sum(first_token_ms), sum(first_tokens)
		FROM batch GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 1, 2, 3, 4, 5, 6, 7
		ON CONFLICT (day, user_id, token_id, category, provider, model, direct) DO UPDATE SET
			requests = d.requests + excluded.requests, errors = d.errors + excluded.errors,
			unknown = d.unknown + excluded.unknown, estimated = d.estimated + excluded.estimated, uncounted = d.uncounted + excluded.uncounted,
			input_tokens = d.input_tokens + excluded.input_tokens, output_tokens = d.output_tokens + excluded.output_tokens,
			cached_tokens = d.cached_tokens + excluded.cached_tokens, cost = d.cost + excluded.cost, estimate = d.estimate + excluded.estimate,
			first_token_ms = d.first_token_ms + excluded.first_token_ms, first_tokens = d.first_tokens + excluded.first_tokens`
}

// summedAtOnce bounds one statement's work.
const summedAtOnce = 20_000

// SumUp moves closed rows into the daily sums. An abandoned one waits an hour, in case it is a browser's that comes back with the truth.
func (s *Store) SumUp(ctx context.Context) error {
	for summed := summedAtOnce; summed == summedAtOnce; {
		err := s.db.GetContext(ctx, &summed, `
			WITH marked AS (
				UPDATE ledger SET summed = true WHERE id = ANY(ARRAY(
					SELECT id FROM ledger WHERE NOT summed AND status <> 'open' AND (error_code <> $2 OR started_at < now() - interval '1 hour')
					LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED))
				RETURNING id
			), batch AS (SELECT * FROM recent_spend WHERE id = ANY(ARRAY(SELECT id FROM marked))),
			whole AS (`+addTo("daily_spend", `day, user_id, token_id, category, provider, model, direct`, `max(user_email)`)+`),
			by_month AS (`+addTo("monthly_spend", `date_trunc('month', day::timestamp)::date, user_id, token_id, category, provider, model, direct`, `max(user_email)`)+`),
			by_model AS (`+addTo("model_spend", `day, `+nobody+`, `+nobody+`, category, provider, model, direct`, `''`)+`),
			by_user AS (`+addTo("user_spend", `day, user_id, `+nobody+`, ''::text, ''::text, ''::text, direct`, `max(user_email)`)+`)
			SELECT count(*) FROM marked`, summedAtOnce, ledger.CodeAbandoned)
		if err != nil {
			return db.Translate(err)
		}
	}
	return nil
}

// Admit counts a request against its user's limit for a minute, and refuses one too many.
func (s *Store) Admit(ctx context.Context, userID string) error {
	return s.db.InTx(ctx, func(tx *sqlx.Tx) error {
		_, err := admit(ctx, tx, userID)
		return err
	})
}

// AdmitTurn is Admit for a turn that the transaction has started, which also must not be one too many at once.
// The user's other turns wait for the transaction, so it should end soon.
func AdmitTurn(ctx context.Context, tx *sqlx.Tx, userID string) error {
	limit, err := admit(ctx, tx, userID)
	if err != nil {
		return err
	}
	var running int
	if err = tx.GetContext(ctx, &running, `SELECT count(*) FROM turns WHERE owner_id = $1 AND ended_at IS NULL`, userID); err == nil && running > limit {
		return problem.New(problem.RateLimited, "You have as many replies running as one person may, which is %d. Wait for one, or stop it.", limit)
	}
	return err
}

func admit(ctx context.Context, tx *sqlx.Tx, userID string) (concurrentTurns int, err error) {
	var requests, limit int
	var seconds float64
	err = tx.QueryRowContext(ctx, `
		WITH counted AS (
			INSERT INTO request_counts AS c VALUES ($1, now() + interval '1 minute', 1) ON CONFLICT (user_id) DO UPDATE SET
				requests = CASE WHEN c.ends_at > now() THEN c.requests + 1 ELSE 1 END,
				ends_at = CASE WHEN c.ends_at > now() THEN c.ends_at ELSE excluded.ends_at END
			RETURNING requests, ends_at
		)
		SELECT requests, date_part('epoch', ends_at - now()), requests_a_minute, concurrent_turns FROM counted, limits`, userID).
		Scan(&requests, &seconds, &limit, &concurrentTurns)
	if err != nil || requests <= limit {
		return concurrentTurns, err
	}
	refusal := problem.From(problem.New(problem.RateLimited, "That is more than the %d requests that one person may make in a minute. Try again in %.0f s.", limit, seconds+0.5))
	refusal.RetryAfter = time.Duration(seconds * float64(time.Second))
	return 0, refusal
}
