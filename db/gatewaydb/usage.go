package gatewaydb

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"glassbox/db"
	"glassbox/internal/ledger"
)

const (
	sumColumns = `day, user_id, token_id, category, provider, model, direct, user_email, requests, errors, unknown, estimated, uncounted,
		input_tokens, output_tokens, cached_tokens, cost, estimate, first_token_ms, first_tokens`
	figures = `sum(requests) AS requests, sum(errors) AS errors, sum(unknown) AS unknown, sum(estimated) AS estimated, sum(uncounted) AS uncounted,
		sum(input_tokens) AS input, sum(output_tokens) AS output, sum(cached_tokens) AS cached, sum(cost) AS cost, sum(estimate) AS estimate,
		sum(first_token_ms) AS firsttokenms, sum(first_tokens) AS firsttokens`
	// Under the "C" collation max compares bytes, which is several times faster.
	anEmail = `max(user_email COLLATE "C") AS email`
)

// monthsAndDays stands in for daily_spend where days need not be told apart: a selection's whole months, and the days around them.
const (
	firstWholeMonth = `(date_trunc('month', ($1::date - 1)::timestamp) + interval '1 month')::date`
	pastWholeMonths = `date_trunc('month', ($2::date + 1)::timestamp)::date`
	monthsAndDays   = `(SELECT * FROM monthly_spend WHERE day >= ` + firstWholeMonth + ` AND day < ` + pastWholeMonths + `
		UNION ALL SELECT * FROM daily_spend WHERE day >= $1::date AND day < ` + firstWholeMonth + ` OR day >= ` + pastWholeMonths + ` AND day <= $2::date) sums`
)

// selected is a FROM clause for the ended requests of a selection, out of a table of sums and the rows not yet in it.
func selected(table string) string {
	return ` FROM (SELECT ` + sumColumns + ` FROM ` + table + ` UNION ALL SELECT ` + sumColumns + ` FROM recent_spend WHERE NOT running) s
		WHERE day BETWEEN $1::date AND $2::date AND ($3::uuid IS NULL OR user_id = $3) AND ($4::uuid IS NULL OR token_id = $4)
			AND ($5 = '' OR provider = $5 AND model = $6) AND ($7 = '' OR category = $7) `
}

func selectionArgs(s ledger.Selection) []any {
	return []any{s.From.Format(time.DateOnly), s.To.Format(time.DateOnly), orNull(s.UserID), orNull(s.TokenID), s.Model.Provider, s.Model.Model, s.Category}
}

func orNull(id string) *string {
	if id == "" {
		return nil
	}
	return &id
}

// report reads one moment. Each statement is planned for its own values, which drops the filters that are not set.
func (s *Store) report(ctx context.Context, read func(*sqlx.Tx) error) error {
	return s.db.InSnapshot(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `SET LOCAL plan_cache_mode = force_custom_plan`); err != nil {
			return err
		}
		return read(tx)
	})
}

// Usage sums a selection. The caller decides who may leave its user open.
func (s *Store) Usage(ctx context.Context, of ledger.Selection) (usage ledger.Usage, err error) {
	byModel, byUser := "daily_spend", monthsAndDays
	if of.UserID == "" && of.TokenID == "" {
		byModel = "model_spend"
	}
	if of.TokenID == "" && of.Model.IsZero() && of.Category == "" {
		byUser = "user_spend"
	}
	err = s.report(ctx, func(tx *sqlx.Tx) error {
		for _, way := range []struct {
			into                *[]ledger.Line
			table, names, group string
		}{
			{&usage.Days, byModel, `to_char(day, 'YYYY-MM-DD') AS key`, `day`},
			{&usage.Users, byUser, `user_id AS key, ` + anEmail, `user_id`},
			{&usage.Models, byModel, `provider || '/' || model AS key`, `provider, model`},
			{&usage.Categories, byModel, `category AS key`, `category`},
		} {
			query := `SELECT ` + way.names + `, direct, ` + figures + selected(way.table) + `GROUP BY ` + way.group + `, direct ORDER BY key, direct`
			if err := tx.SelectContext(ctx, way.into, query, selectionArgs(of)...); err != nil {
				return err
			}
		}
		return nil
	})
	return usage, err
}

// UsageDetails splits a selection as finely as it is kept, oldest day first.
func (s *Store) UsageDetails(ctx context.Context, of ledger.Selection) (details []ledger.Detail, err error) {
	err = s.report(ctx, func(tx *sqlx.Tx) error {
		return tx.SelectContext(ctx, &details, `
			SELECT to_char(day, 'YYYY-MM-DD') AS day, `+anEmail+`, coalesce(nullif(token_id, `+nobody+`)::text, '') AS tokenid,
				coalesce((SELECT name FROM api_tokens WHERE id = token_id), '') AS tokenname, provider, model, category, direct, `+figures+
			selected("daily_spend")+`GROUP BY s.day, user_id, token_id, provider, model, category, direct
			ORDER BY s.day, email, tokenid, provider, model, category, direct`, selectionArgs(of)...)
	})
	return details, err
}

// UsageChoices lists what one user can filter their own usage by, or with no id what an admin can filter everyone's by.
func (s *Store) UsageChoices(ctx context.Context, userID string) (choices ledger.Choices, err error) {
	table := "monthly_spend"
	if userID == "" {
		table = "model_spend"
	}
	err = s.report(ctx, func(tx *sqlx.Tx) (err error) {
		err = tx.QueryRowContext(ctx, `
			WITH used AS (
				SELECT DISTINCT provider, model, category FROM `+table+` WHERE $1::uuid IS NULL OR user_id = $1
				UNION SELECT provider, model, category FROM recent_spend WHERE $1::uuid IS NULL OR spender = $1)
			SELECT ARRAY(SELECT DISTINCT provider || '/' || model FROM used ORDER BY 1), ARRAY(SELECT DISTINCT category FROM used WHERE category <> '' ORDER BY 1)`,
			orNull(userID)).Scan((*pq.StringArray)(&choices.Models), (*pq.StringArray)(&choices.Categories))
		if err != nil {
			return err
		}
		if choices.Tokens, err = namedTokens(ctx, tx, userID); err != nil || userID != "" {
			return err
		}
		// The recursion hops along the index from each user to the next.
		return tx.SelectContext(ctx, &choices.Users, `
			WITH RECURSIVE summed AS (
				(SELECT user_id, user_email FROM user_spend ORDER BY user_id LIMIT 1)
				UNION ALL
				SELECT next.* FROM summed, LATERAL (SELECT user_id, user_email FROM user_spend WHERE user_id > summed.user_id ORDER BY user_id LIMIT 1) next)
			SELECT id, email, false AS deleted FROM users
			UNION ALL
			SELECT user_id, max(user_email), user_id <> `+nobody+` FROM (TABLE summed UNION SELECT user_id, user_email FROM recent_spend) spenders
			WHERE NOT EXISTS (SELECT FROM users WHERE id = user_id) GROUP BY user_id
			ORDER BY deleted, email`)
	})
	return choices, err
}

// Tokens lists everyone's API tokens.
func (s *Store) Tokens(ctx context.Context) ([]ledger.NamedToken, error) {
	return namedTokens(ctx, s.db, "")
}

func namedTokens(ctx context.Context, q sqlx.QueryerContext, userID string) (tokens []ledger.NamedToken, err error) {
	err = sqlx.SelectContext(ctx, q, &tokens, `
		SELECT t.id, t.name, t.ending, u.email FROM api_tokens t JOIN users u ON u.id = t.user_id
		WHERE $1::uuid IS NULL OR u.id = $1 ORDER BY u.email, t.name, t.created_at`, orNull(userID))
	return tokens, db.Translate(err)
}
