package main

import (
	"context"
	"fmt"

	"glassbox/db"
	"glassbox/db/chatdb"
)

// insertLongConversation stores conversation $1 of the account $2, with $3 messages that say $4 and $5 in turn.
const insertLongConversation = `
	WITH ids AS (SELECT n, gen_random_uuid() AS id FROM generate_series(1, $3::int) n),
	conversation AS (
		INSERT INTO conversations (id, owner_id, title, task_category, current_leaf_id, status_since, created_at, active_at)
		SELECT $1, users.id, 'A long conversation', 'coding', ids.id, now(), now(), now() FROM users, ids WHERE email = $2 AND n = $3
	), head AS (INSERT INTO logs (id, seq, floor) VALUES ($1, $3, $3))
	INSERT INTO messages (id, conversation_id, parent_id, depth, position, chosen, seq, role, parts, outcome, details, created_at)
	SELECT id, $1, lag(id) OVER (ORDER BY n), n - 1, n, n, n, CASE WHEN n % 2 = 1 THEN 'user' ELSE 'assistant' END,
		jsonb_build_array(jsonb_build_object('type', 'text', 'text', CASE WHEN n % 2 = 1 THEN $4::text ELSE $5::text END)), 'complete', '{}', now()
	FROM ids`

// rowBytes adds up the rows of every table, whichever there are. River's hold only passing work.
func rowBytes(ctx context.Context, pool *db.DB) (total int64, err error) {
	var query string
	err = pool.GetContext(ctx, &query, `
		SELECT 'SELECT ' || string_agg(format('(SELECT coalesce(sum(pg_column_size(t.*)), 0) FROM %I t)', tablename), ' + ')
		FROM pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE 'river%'`)
	if err == nil {
		err = pool.GetContext(ctx, &total, query)
	}
	return total, err
}

func (r *longRun) addModels(ctx context.Context, baseURL string) error {
	return r.withDatabase(ctx, func(pool *db.DB) error {
		_, err := pool.ExecContext(ctx, `WITH p AS (INSERT INTO providers (name, preset, base_url) VALUES ('windowed', 'other', $1))
			INSERT INTO models (provider, id, context_window)
			VALUES ('windowed', 'small', 8192), ('windowed', 'large', 128000), ('windowed', 'unknown', 0)`, baseURL)
		return err
	})
}

func (r *longRun) seedConversation(ctx context.Context, s *subject, messages int) error {
	s.id = chatdb.NewID()
	return r.withDatabase(ctx, func(pool *db.DB) error {
		_, err := pool.ExecContext(ctx, insertLongConversation, s.id, email, messages, longQuestion, longAnswer)
		return err
	})
}

// storageRows grows one conversation by real turns, and weighs it at two lengths.
func (r *longRun) storageRows(ctx context.Context) (rows []row, err error) {
	err = r.withDatabase(ctx, func(pool *db.DB) error {
		empty, err := rowBytes(ctx, pool)
		if err != nil {
			return err
		}
		s := &subject{model: smallWindow}
		for _, messages := range []int{200, 2000} {
			if err := r.grow(ctx, s, (messages-s.messages)/2); err != nil {
				return err
			}
			now, err := rowBytes(ctx, pool)
			if err != nil {
				return err
			}
			s.messages = messages
			rows = append(rows, figure(fmt.Sprintf("Stored for each of %d messages", messages), float64((now-empty)/int64(messages)), "bytes"))
		}
		rows = append(rows, figure("  beside 200", rows[1].value/rows[0].value, "times").atMost(storageTarget))
		return nil
	})
	return rows, err
}
