package dbseed

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"glassbox/db"
	"glassbox/db/gatewaydb"
)

// Spending is a year of ledger rows, over ten models and five categories, with no conversations.
type Spending struct {
	// People spend unevenly: of 200, the first makes about one request in fourteen.
	People int
	// First is the email of an account that exists, which stands for the first person.
	First string
	// Rows includes the Tail, which is left out of the daily sums for an hour.
	Rows, Tail int
}

// insertSpending makes rows 1 to $3 for $1 people, the first being $2. The last $4 are abandoned ones, which SumUp leaves.
// Everyone uses every model and category, though not equally. Some requests fail, are cut off, or are direct.
const insertSpending = `
	INSERT INTO ledger (id, started_at, user_id, user_email, purpose, category, provider, model, attempt, status, error_code, unserved, direct,
		input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost, estimate, latency_ms, first_token_ms)
	SELECT (lpad(to_hex((extract(epoch FROM at) * 1000)::bigint), 12, '0') || '70008' || lpad(to_hex(n), 15, '0'))::uuid, at,
		CASE WHEN person = 0 THEN (SELECT id FROM users WHERE email = $2) ELSE ('00000000-0000-4000-8000-' || lpad(to_hex(person), 12, '0'))::uuid END,
		CASE WHEN person = 0 THEN $2 ELSE 'seeded-' || person || '@example.com' END,
		'chat', (ARRAY['coding', 'mini', 'reasoning', 'summarize', 'realtime'])[1 + task], 'seeded', 'model-' || model, 1,
		CASE WHEN tail OR cut THEN 'incomplete' WHEN failed THEN 'error' ELSE 'ok' END,
		CASE WHEN tail THEN 'abandoned' WHEN cut THEN 'cancelled' WHEN failed THEN 'provider_error' ELSE '' END, failed, NOT tail AND n % 97 = 0,
		3 * output, output, output / 2, 0 * output, output * (1 + model) * 0.000004, CASE WHEN tail OR cut THEN 0.004 END,
		2000 + n % 3000, CASE WHEN NOT failed THEN 200 + 60 * model + n % 500 END
	FROM (
		SELECT n, n > $3::int - $4::int AS tail, floor($1::int * random() ^ 2)::int AS person, floor(10 * random() ^ 3)::int AS model,
			floor(5 * random() ^ 2)::int AS task, random() AS fate, 50 + floor(800 * random())::int AS length
		FROM generate_series(1, $3::int) n) drawn,
		LATERAL (SELECT NOT tail AND fate < 0.02 AS failed, NOT tail AND fate > 0.99 AS cut,
			now() - interval '364 days' * greatest(0, 1 - n::float8 / ($3::int - $4::int)) AS at) kind,
		LATERAL (SELECT CASE WHEN NOT (tail OR failed OR cut) THEN length END AS output) used`

// Fill adds the people and the rows, and sums them as the server would have.
func (s Spending) Fill(ctx context.Context, database *db.DB) error {
	err := database.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, insertPeople, s.People); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `SELECT setseed(0.5)`); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, insertSpending, s.People, s.First, s.Rows, s.Tail); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `ANALYZE ledger`)
		return err
	})
	if err == nil {
		err = gatewaydb.New(database).SumUp(ctx)
	}
	if err != nil {
		return fmt.Errorf("seed spending: %w", err)
	}
	return settle(ctx, database)
}
